package main

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func packageNode(j job) error {
	for _, name := range []string{"package.json", "package-lock.json", ".npmrc", "tsconfig.json"} {
		if err := copyFile(filepath.Join(j.source, name), filepath.Join(j.work, name), 0o644); err != nil {
			return err
		}
	}
	if err := os.CopyFS(filepath.Join(j.work, "src"), os.DirFS(filepath.Join(j.source, "src"))); err != nil {
		return err
	}
	if err := run(j.work, nil, "npm", "ci", "--prefer-offline", "--no-audit", "--no-fund"); err != nil {
		return err
	}
	if err := run(j.work, nil, "npm", "exec", "--no", "--", "tsc"); err != nil {
		return err
	}
	return packNode(j, filepath.Join(j.work, "lib"))
}

// packNode writes one package with every binary inside, which installs from a file with no registry. The folder
// registry gets the form to publish: a package for each binary, of which npm installs the one that fits.
func packNode(j job, lib string) error {
	manifest, version, err := readNodeManifest(filepath.Join(j.source, "package.json"))
	if err != nil {
		return err
	}
	code := npmFiles{}
	err = fs.WalkDir(os.DirFS(lib), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			code["lib/"+name] = filepath.Join(lib, name)
		}
		return err
	})
	if err != nil {
		return err
	}

	whole, optional := maps.Clone(code), map[string]string{}
	for _, b := range j.binaries {
		system := strings.Replace(b.os, "windows", "win32", 1)
		cpu := strings.Replace(b.arch, "amd64", "x64", 1)
		name, file := system+"-"+cpu, "kafsim"+b.suffix()
		whole["bin/"+name+"/"+file] = b.path
		optional["@kafsim/"+name] = version
		own := map[string]any{
			"name": "@kafsim/" + name, "version": version, "description": "The kafsim binary for " + name,
			"os": []string{system}, "cpu": []string{cpu}, "preferUnplugged": true,
		}
		if err := (npmFiles{file: b.path}).pack(filepath.Join(j.out, "registry", "kafsim-"+name+"-"+version+".tgz"), own); err != nil {
			return err
		}
	}
	if err := whole.pack(filepath.Join(j.out, "kafsim-"+version+".tgz"), manifest); err != nil {
		return err
	}
	manifest["optionalDependencies"] = optional
	return code.pack(filepath.Join(j.out, "registry", "kafsim-"+version+".tgz"), manifest)
}

// readNodeManifest keeps the values as they are written, since the order of the exports matters.
func readNodeManifest(path string) (manifest map[string]any, version string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(text, &fields), json.Unmarshal(fields["version"], &version)); err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	manifest = map[string]any{}
	for name, value := range fields {
		manifest[name] = value
	}
	delete(manifest, "devDependencies")
	return manifest, version, nil
}

// npmFiles maps the names in a package to the files that they are read from.
type npmFiles map[string]string

// pack does not call npm pack, which on Windows would drop the mode that makes a binary runnable.
func (f npmFiles) pack(path string, manifest map[string]any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	add := func(name string, data []byte) error {
		// A fixed time makes the same sources give the same bytes.
		header := &tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(data)), ModTime: time.Unix(1e9, 0)}
		if base := filepath.Base(name); base == "cli.js" || strings.HasPrefix(base, "kafsim") {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := archive.Write(data)
		return err
	}
	text, err := json.MarshalIndent(manifest, "", "  ")
	if err := errors.Join(err, add("package.json", text)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		data, err := os.ReadFile(f[name])
		if err := errors.Join(err, add(name, data)); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close(), out.Close())
}
