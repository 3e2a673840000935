package kafka

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

func noticePath(shape engine.Shape) (string, error) {
	dir, err := maven.CacheDir("kafka")
	return filepath.Join(dir, shape.Key()+".serving"), err
}

// Serve keeps a cluster running for other processes to find, until ctx ends.
// Its notice is a file of addresses that stays locked for as long as it lives.
func Serve(ctx context.Context, shape engine.Shape, ready func(addrs []string)) error {
	if _, ok := Find(shape); ok {
		return errors.New("a Kafka of this shape is already being served")
	}
	path, err := noticePath(shape)
	if err != nil {
		return err
	}
	c, err := Start(ctx, shape)
	if err != nil {
		return err
	}
	defer c.Close()
	notice, err := os.Create(path)
	if err != nil {
		return err
	}
	defer notice.Close()
	if _, err := notice.WriteString(strings.Join(c.Brokers, " ")); err != nil {
		return err
	}
	if err := syscall.Flock(int(notice.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	ready(c.Brokers)
	select {
	case <-ctx.Done():
		return nil
	case <-c.nodes[1].exited:
		return errors.Join(errors.New("the broker exited"), c.Complaints())
	}
}

// Find returns the cluster of that shape that Serve is running, if there is one.
func Find(shape engine.Shape) (Remote, bool) {
	path, err := noticePath(shape)
	if err != nil {
		return Remote{}, false
	}
	notice, err := os.Open(path)
	if err != nil {
		return Remote{}, false
	}
	defer notice.Close()
	if syscall.Flock(int(notice.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return Remote{}, false
	}
	addrs, err := os.ReadFile(path)
	return Remote{Brokers: strings.Fields(string(addrs))}, err == nil
}
