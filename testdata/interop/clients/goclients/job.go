// Package goclients runs the jobs of the Go clients, and of kcat, inside the test's process.
package goclients

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// A classic member hears of a rebalance by heartbeat, and some clients finish their fetch first.
const (
	heartbeat = 200 * time.Millisecond
	fetchWait = 200 * time.Millisecond
)

// Job is one job. Its context ends when it is told to stop.
type Job struct {
	job.Spec
	Sends  <-chan []job.Record
	Emit   func(job.Event)
	Result map[string]string // what an Admin job found
}

func (j *Job) brokers() []string { return strings.Split(j.Bootstrap, ",") }

func (j *Job) eachSend(ctx context.Context, send func([]job.Record)) {
	for {
		select {
		case records := <-j.Sends:
			send(records)
		case <-ctx.Done():
			return
		}
	}
}

func (j *Job) delivered(id int, partition int32, offset int64, err error) {
	event := job.Event{Type: job.Delivered, ID: id, Partition: partition, Offset: offset}
	if err != nil {
		event.Error = err.Error()
	}
	j.Emit(event)
}

func (j *Job) received(partition int32, offset int64, key, value []byte, headers map[string]string) {
	j.Emit(job.Event{Type: job.Received, Partition: partition, Offset: offset, Key: string(key), Value: string(value), Values: headers})
}

// report emits an event for err, if there is one.
func (j *Job) report(eventType job.Type, err error) {
	if err != nil {
		j.Emit(job.Event{Type: eventType, Error: err.Error()})
	}
}

func (j *Job) found(key, value string) {
	if j.Result == nil {
		j.Result = map[string]string{}
	}
	j.Result[key] = value
}

func (j *Job) foundForPartition(partition int32, value int64) {
	j.found(strconv.Itoa(int(partition)), strconv.FormatInt(value, 10))
}

func (j *Job) unsupported() error {
	return fmt.Errorf("%s cannot run a %s job %s", j.Library, j.Kind, j.Call)
}

// tlsConfig returns nil for a connection without TLS.
func (j *Job) tlsConfig() (*tls.Config, error) {
	if j.Security.CAFile == "" {
		return nil, nil
	}
	ca, err := os.ReadFile(j.Security.CAFile)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(ca)
	if j.Security.CertFile == "" {
		return config, nil
	}
	cert, err := tls.LoadX509KeyPair(j.Security.CertFile, j.Security.KeyFile)
	config.Certificates = []tls.Certificate{cert}
	return config, err
}
