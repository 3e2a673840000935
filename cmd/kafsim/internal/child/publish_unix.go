//go:build unix

package child

import (
	"context"
	"io"
	"os"
)

// Publish renames draft to path, where it stays until remove is called or this process
// ends in any way. A file that has taken its place by then is left alone.
func Publish(draft, path string) (remove func(), err error) {
	file, err := os.Open(draft)
	if err != nil {
		return nil, err
	}
	remover, err := helper(context.Background(), removerName, path)
	if err == nil {
		remover.ExtraFiles = []*os.File{file}
		_, err = remover.StdinPipe() // closes when this process ends
	}
	if err == nil {
		err = remover.Start()
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	remove = func() {
		removeIfSame(file, path)
		_ = remover.Process.Kill()
		_ = remover.Wait()
	}
	if err := os.Rename(draft, path); err != nil {
		remove()
		return nil, err
	}
	return remove, nil
}

func removeAfterParent(path string) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	removeIfSame(os.NewFile(3, path), path)
}

// removeIfSame removes path if it is the open file, and closes that.
func removeIfSame(file *os.File, path string) {
	published, _ := file.Stat() // SameFile is false for nil
	current, _ := os.Stat(path)
	if os.SameFile(published, current) {
		_ = os.Remove(path)
	}
	_ = file.Close()
}
