package main

import (
	"path/filepath"
	"runtime"
)

// wheelTags has each platform's name in a wheel. The binary is static, so it suits glibc and musl alike.
var wheelTags = map[platform]string{
	{"linux", "amd64"}:   "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
	{"linux", "arm64"}:   "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
	{"darwin", "amd64"}:  "macosx_12_0_x86_64",
	{"darwin", "arm64"}:  "macosx_12_0_arm64",
	{"windows", "amd64"}: "win_amd64",
	{"windows", "arm64"}: "win_arm64",
}

// packagePython writes a wheel for each binary. It needs python3, and installs the build backend for itself.
func packagePython(j job) error {
	system, python := "python3", filepath.Join(j.work, "bin", "python")
	if runtime.GOOS == "windows" {
		system, python = "python", filepath.Join(j.work, "Scripts", "python.exe")
	}
	if err := run(j.work, nil, system, "-m", "venv", j.work); err != nil {
		return err
	}
	if err := run(j.source, nil, python, "-m", "pip", "install", "--no-compile", "--constraint", "requirements.txt", "hatchling"); err != nil {
		return err
	}
	for _, b := range j.binaries {
		env := []string{"WHEEL_BINARY=" + b.path, "WHEEL_PLATFORM=" + wheelTags[b.platform]}
		if err := run(j.source, env, python, "-B", "-m", "hatchling", "build", "--target", "wheel", "--directory", j.out); err != nil {
			return err
		}
	}
	return nil
}
