package project

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// stopsCleanly is false because a process with no console can be sent no signal.
const stopsCleanly = false

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func terminate(p *os.Process) error { return p.Kill() }

func isOwn(fs.FileInfo) bool { return true }
