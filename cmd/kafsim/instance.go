package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
)

// instance is a running cluster with its control API.
type instance struct {
	Bootstrap string `json:"bootstrap"`
	URL       string `json:"http"`
	// Registry is the URL of --registry-port.
	Registry string `json:"registry,omitempty"`

	cluster *broker.Cluster
	server  *http.Server
	served  sync.WaitGroup
	cancel  context.CancelFunc // ends the requests that wait or stream
	// removeReadyFile is nil without a ready file.
	removeReadyFile func()
	// leaveRun is nil unless the cluster was started by a command that is being explored.
	leaveRun func()
}

// start starts what resolved flags describe. Every port listens before any answers.
func (f *startFlags) start() (*instance, error) {
	control, err := f.openControlPort(f.opts.Host)
	if err != nil {
		return nil, f.loaded.Explain(err)
	}
	registry, err := f.openRegistryPort(control)
	if err != nil {
		control.close()
		return nil, f.loaded.Explain(err)
	}
	if info, err := os.Stat(f.readyFile); err == nil && info.Mode().IsRegular() {
		_ = os.Remove(f.readyFile) // an earlier cluster's; announce reports a file that cannot be replaced
	}
	// Otherwise the process ends at its first log line after the reader of its output has gone.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	cluster, err := broker.Start(f.opts)
	if err != nil {
		control.close()
		registry.close()
		return nil, f.loaded.Explain(err)
	}
	i := &instance{
		Bootstrap: strings.Join(cluster.Addrs(), ","),
		URL:       control.url(),
		cluster:   cluster,
	}
	api := builtOnFirstUse(func() http.Handler { return httpapi.New(cluster, control.guards) })
	if registry.sockets != nil {
		i.Registry = registry.url()
		api = registry.divert(builtOnFirstUse(func() http.Handler { return httpapi.NewRegistry(cluster, control.guards) }), api)
		f.opts.Logger.Info("the schema registry is also at " + i.Registry)
	}
	i.serve(append(control.sockets, registry.sockets...), api, f.opts.Logger)
	if err := i.joinRun(f); err != nil {
		i.stop()
		return nil, err
	}
	if err := i.announce(f.readyFile); err != nil {
		i.stop()
		return nil, fmt.Errorf("cannot write the ready file: %w", err)
	}
	status := cluster.Status()
	f.opts.Brokers, f.opts.KafkaVersion = len(status.Brokers), status.KafkaVersion // a saved state may have given them
	logListeners(f.opts, status)
	logOAuth(f.opts, i.URL, control.guards)
	if control.warning != "" {
		f.opts.Logger.Warn(control.warning)
	}
	f.opts.Logger.Info(fmt.Sprintf("ready: %s as Kafka %s, seed %d", plural(len(status.Brokers), "broker"), status.KafkaVersion, status.Seed))
	return i, nil
}

// builtOnFirstUse spares the start the cost of routes, since most clusters are never asked.
func builtOnFirstUse(build func() http.Handler) http.Handler {
	handler := sync.OnceValue(build)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler().ServeHTTP(w, r) })
}

func (i *instance) serve(sockets []net.Listener, handler http.Handler, logger *zap.Logger) {
	ctx, cancel := context.WithCancel(context.Background())
	i.cancel = cancel
	errorLog, _ := zap.NewStdLogAt(logger, zap.ErrorLevel) // fails only for an unknown level
	i.server = &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: errorLog,
		ConnState: limitConnections(logger),
	}
	go processCollector.serve(ctx, i.cluster.Status().MemoryLimitBytes, i.cluster.MemoryFreed())
	for _, socket := range sockets {
		i.served.Go(func() {
			if err := i.server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
				logger.Error(fmt.Sprintf("the control API has stopped: %v", err))
			}
		})
	}
}

// announce writes the ready file by a rename, so that a reader finds all of it or none.
func (i *instance) announce(path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	text, err := json.Marshal(i)
	if err != nil {
		return err
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, append(text, '\n'), 0o644); err != nil {
		return err
	}
	i.removeReadyFile, err = child.Publish(draft, path)
	return err
}

// stop closes every port, and removes the ready file, whose addresses are then dead.
func (i *instance) stop() {
	if i.leaveRun != nil {
		i.leaveRun()
	}
	if i.removeReadyFile != nil {
		i.removeReadyFile()
	}
	i.cancel()
	_ = i.server.Close()
	i.served.Wait()
	i.cluster.Close()
}
