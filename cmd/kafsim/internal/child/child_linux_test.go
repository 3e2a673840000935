package child

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestCancellingEndsEveryProcess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	var pid int
	go func() {
		_, _ = fmt.Fscanln(r, &pid)
		cancel()
	}()
	status, err := Command{Args: []string{"sh", "-c", `setsid sh -c 'echo $$; exec sleep 100' & wait`}, Stdout: w}.Run(ctx)
	if status != 128+int(syscall.SIGTERM) || err != nil {
		t.Errorf("got %d, %v", status, err)
	}
	if _, err := os.Stat(fmt.Sprint("/proc/", pid)); pid == 0 || err == nil {
		t.Errorf("process %d is left", pid)
	}
}

func TestAProgramThatTheSystemRefusesIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(path, []byte("no interpreter line"), 0o700); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	status, err := Command{Args: []string{path}, Stderr: &stderr}.Run(t.Context())
	if status != 126 || err != nil || !strings.Contains(stderr.String(), "exec format error") {
		t.Errorf("got %d, %v, %q", status, err, stderr.String())
	}
}
