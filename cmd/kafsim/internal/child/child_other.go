//go:build !unix

package child

import (
	"context"
	"os"
	"os/exec"
)

// Ctrl-C is caught so that the cluster outlives the command's clean-up.
var passedSignals = []os.Signal{os.Interrupt}

// sentByTerminal is true because the console gives Ctrl-C to every process attached to it.
func sentByTerminal(os.Signal) bool { return true }

// prepare runs the command with no supervisor, so only the command itself is ended.
func prepare(ctx context.Context, path string, args []string) (*exec.Cmd, error) {
	return exec.CommandContext(ctx, path, args[1:]...), nil
}

// Publish renames draft to path, and returns the function that removes it.
func Publish(draft, path string) (remove func(), err error) {
	return func() { _ = os.Remove(path) }, os.Rename(draft, path)
}
