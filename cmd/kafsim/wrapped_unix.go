//go:build unix

package main

import (
	"io"
	"os"
	"syscall"
)

const (
	// wrappedVariable is set by a command that only wraps this one, and so cannot pass on its own SIGKILL.
	wrappedVariable = "KAFSIM_WRAPPED"
	// wrapperPipe is the descriptor whose other end the wrapper holds.
	wrapperPipe = 3
)

// endWithWrapper ends this process, as SIGKILL would, once its wrapper has ended.
func endWithWrapper() {
	if os.Getenv(wrappedVariable) == "" {
		return
	}
	// The processes that this one starts have no wrapper.
	_ = os.Unsetenv(wrappedVariable)
	var stat syscall.Stat_t
	_ = syscall.Fstat(wrapperPipe, &stat) // a descriptor that is closed has no type
	if kind := stat.Mode & syscall.S_IFMT; kind != syscall.S_IFIFO && kind != syscall.S_IFSOCK {
		_, _ = io.WriteString(os.Stderr, "kafsim: "+wrappedVariable+" is set, but descriptor 3 is not a pipe\n")
		os.Exit(1)
	}
	syscall.CloseOnExec(wrapperPipe)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(wrapperPipe, "the wrapper's pipe"))
		os.Exit(128 + int(syscall.SIGKILL))
	}()
}
