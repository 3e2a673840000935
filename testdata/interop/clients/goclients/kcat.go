package goclients

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// Kcat runs a job with the kcat command.
func Kcat(ctx context.Context, j *Job) error {
	switch {
	case j.Kind == job.Producer:
		j.eachSend(ctx, func(records []job.Record) {
			byPartition := map[int32][]job.Record{}
			for _, r := range records {
				byPartition[r.Partition] = append(byPartition[r.Partition], r)
			}
			for _, partition := range slices.Sorted(maps.Keys(byPartition)) {
				kcatProduce(ctx, j, partition, byPartition[partition])
			}
		})
		return nil
	case j.Kind == job.Consumer:
		return kcatConsume(ctx, j)
	case j.Call == job.DescribeTopic:
		return kcatDescribe(ctx, j)
	}
	return j.unsupported()
}

// kcat returns the command and the buffer that takes its standard error.
func kcat(ctx context.Context, j *Job, settings map[string]string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	s := j.Security
	all := map[string]string{
		"client.id": j.ClientID, "security.protocol": s.Protocol(),
		"sasl.mechanism": s.Mechanism, "sasl.username": s.User, "sasl.password": s.Password,
		"ssl.ca.location": s.CAFile, "ssl.certificate.location": s.CertFile, "ssl.key.location": s.KeyFile,
	}
	maps.Copy(all, settings)
	maps.Copy(all, j.Config)
	cmd := exec.CommandContext(ctx, "kcat", "-b", j.Bootstrap)
	for key, value := range all {
		if value != "" {
			cmd.Args = append(cmd.Args, "-X", key+"="+value)
		}
	}
	cmd.Args = append(cmd.Args, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	return cmd, &stderr
}

var kcatDelivery = regexp.MustCompile(`Message delivered to partition \d+ \(offset (-?\d+)\)`)

// kcatProduce runs kcat once for one partition, since that is how it takes a partition.
func kcatProduce(ctx context.Context, j *Job, partition int32, records []job.Record) {
	args := []string{"-P", "-vv", "-t", j.Topic, "-p", strconv.Itoa(int(partition)), "-K", "\t"}
	for key, value := range j.Headers {
		args = append(args, "-H", key+"="+value)
	}
	settings := map[string]string{"compression.codec": j.Codec, "enable.idempotence": strconv.FormatBool(j.Idempotent)}
	cmd, stderr := kcat(ctx, j, settings, args...)
	var lines strings.Builder
	for _, r := range records {
		fmt.Fprintf(&lines, "%s\t%s\n", r.Key, r.Value)
	}
	cmd.Stdin = strings.NewReader(lines.String())
	runErr := cmd.Run()
	reports := kcatDelivery.FindAllStringSubmatch(stderr.String(), -1)
	for i, r := range records {
		if i >= len(reports) {
			j.delivered(r.ID, partition, -1, errors.Join(runErr, fmt.Errorf("not delivered: %s", stderr)))
			continue
		}
		offset, err := strconv.ParseInt(reports[i][1], 10, 64)
		j.delivered(r.ID, partition, offset, err)
	}
}

func kcatConsume(ctx context.Context, j *Job) error {
	settings := map[string]string{
		"auto.offset.reset": "earliest", "auto.commit.interval.ms": "200", "heartbeat.interval.ms": "200",
	}
	if j.Protocol == job.Cooperative {
		settings["partition.assignment.strategy"] = "cooperative-sticky"
	}
	cmd, stderr := kcat(ctx, j, settings, "-J", "-u", "-G", j.Group, j.Topic)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // it leaves the group first
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := kcatRead(j, stdout)
	if err := cmd.Wait(); err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w: %s", err, stderr)
	}
	return readErr
}

func kcatRead(j *Job, stdout io.Reader) error {
	for decoder := json.NewDecoder(stdout); decoder.More(); {
		var m struct {
			Partition    int32
			Offset       int64
			Key, Payload string
			Headers      []string // names and values in turn
		}
		if err := decoder.Decode(&m); err != nil {
			return err
		}
		headers := map[string]string{}
		for pair := range slices.Chunk(m.Headers, 2) {
			headers[pair[0]] = pair[1]
		}
		j.received(m.Partition, m.Offset, []byte(m.Key), []byte(m.Payload), headers)
	}
	return nil
}

func kcatDescribe(ctx context.Context, j *Job) error {
	cmd, stderr := kcat(ctx, j, nil, "-L", "-J", "-t", j.Topic)
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, stderr)
	}
	var metadata struct {
		Topics []struct {
			Partitions []struct{ Partition, Leader int32 }
		}
	}
	err = json.Unmarshal(out, &metadata)
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			j.foundForPartition(p.Partition, int64(p.Leader))
		}
	}
	return err
}
