//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"

	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// What the two tools print last: the records that they handled, and how many a second.
var (
	producerSummary = regexp.MustCompile(`(\d+) records sent, ([\d.]+) records/sec.*99.9th`)
	consumerSummary = regexp.MustCompile(`(?m), (\d+), [\d.]+, \d+, \d+, [\d.]+, ([\d.]+)$`)
)

// tools runs kafka-producer-perf-test and kafka-consumer-perf-test. The consumer's
// rate is the one that leaves out its wait to join the group.
func (b *bench) tools(ctx context.Context, target string) error {
	classPath, err := maven.Kafka(ctx, maven.KafkaVersion)
	if err != nil {
		return err
	}
	c, err := b.launch(ctx, target, brokers)
	if err != nil {
		return err
	}
	defer c.stop()
	records := b.mebibytes << 20 / recordSize
	for _, codec := range []string{"none", "lz4", "zstd"} {
		if _, err := c.createTopic(ctx, codec, brokers); err != nil {
			return err
		}
		for _, tool := range []struct {
			name, class string
			summary     *regexp.Regexp
			args        []string
		}{
			{"producer", "ProducerPerformance", producerSummary, []string{
				"--record-size", strconv.Itoa(recordSize), "--throughput", "-1", "--command-property", "compression.type=" + codec,
			}},
			{"consumer", "ConsumerPerformance", consumerSummary, []string{"--timeout", "60000"}},
		} {
			cmd := exec.CommandContext(ctx, "java", append([]string{
				"-Xmx512m", "-cp", classPath, "org.apache.kafka.tools." + tool.class,
				"--bootstrap-server", c.addrs[0], "--topic", codec, "--num-records", strconv.Itoa(records),
			}, tool.args...)...)
			rate, cpu, err := runTool(c, cmd, tool.summary, records)
			if err != nil {
				return fmt.Errorf("%s: %w", tool.class, err)
			}
			b.table.add(fmt.Sprintf("%s-perf-test, %s, records a second", tool.name, codec), target, rate)
			b.table.add(fmt.Sprintf("%s-perf-test, %s, broker CPU, ms", tool.name, codec), target, cpu)
		}
	}
	return nil
}

func runTool(c *cluster, cmd *exec.Cmd, summary *regexp.Regexp, records int) (rate, cpu float64, err error) {
	var out []byte
	cpu, err = c.spend(func() (err error) { out, err = cmd.CombinedOutput(); return err })
	if err != nil {
		return 0, 0, fmt.Errorf("%w\n%s", err, out)
	}
	match := summary.FindSubmatch(out)
	if match == nil || string(match[1]) != strconv.Itoa(records) {
		return 0, 0, fmt.Errorf("it did not handle %d records:\n%s", records, out)
	}
	rate, err = strconv.ParseFloat(string(match[2]), 64)
	return rate, cpu, err
}
