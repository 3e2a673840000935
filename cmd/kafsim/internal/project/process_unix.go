//go:build unix

package project

import (
	"io/fs"
	"os"
	"syscall"
)

const stopsCleanly = true

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func terminate(p *os.Process) error { return p.Signal(syscall.SIGTERM) }

// isOwn keeps another user's directory, as in /tmp, from redirecting commands.
func isOwn(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
