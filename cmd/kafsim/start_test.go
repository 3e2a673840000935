package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func TestABadStartGetsOneLine(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	port := fmt.Sprint(taken.Addr().(*net.TCPAddr).Port)
	for args, cause := range map[string]string{
		"--port " + port:               "broker 1 cannot open its port: listen tcp 127.0.0.1:" + port,
		"--http-port " + port:          "the control API cannot open its port",
		"--http-port 70000":            "invalid port",
		"--brokres 3":                  "unknown flag: --brokres; the nearest is --brokers",
		"--brokers three":              `"three" is not a whole number`,
		"--brokers 0":                  "at least one broker",
		"--topic a:0":                  "NAME[:PARTITIONS[:REPLICAS]]",
		"--topic a:1:1:1":              "NAME[:PARTITIONS[:REPLICAS]]",
		"--topic a:1:2":                "2 replicas",
		"--set num.partitons=2":        "num.partitions",
		"--set num.partitions":         "KEY=VALUE",
		"--memory-limit 0":             "not a size",
		"--memory-limit 2GiBs":         "not a size",
		"--log-level loud":             "debug, info, warn, error",
		"--on-full panic":              "refuse or evict",
		"--config missing.yaml":        "missing.yaml",
		"--ready-file " + t.TempDir():  "not a regular file",
		"--host 0.0.0.0 --user me:abc": "set --http-token",
		"serve":                        "with no command, kafsim starts a cluster",
		"statsu":                       "the nearest is kafsim status",
		"--topic \x1b[2J":              `\x1b[2J`,
	} {
		kafsim(t, "", append([]string{"--port=0", "--http-port=0"}, strings.Fields(args)...)...).refuses(t, cause)
	}
	t.Setenv("KAFSIM_KAFKA_DEFAULTS", "sure")
	kafsim(t, "", "--port=0", "--http-port=0").refuses(t, `KAFSIM_KAFKA_DEFAULTS: "sure" is neither`)
}

func TestABadFlagInAFileIsNamedWithItsLine(t *testing.T) {
	for _, line := range []string{"brokers: 0", "log-level: loud", "on-full: panic", "kafka-version: 3.8"} {
		name, _, _ := strings.Cut(line, ":")
		kafsim(t, "", "run", "--config", writeFile(t, "k.yaml", "\n"+line), "true").refuses(t, "k.yaml:2: "+name+": ")
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	file := writeFile(t, "kafsim.yaml", "brokers: 5\nseed: 5\nmemory-limit: 5MiB\nsettings:\n  num.partitions: 5\n  default.replication.factor: 1\n")
	for name, value := range map[string]string{
		"KAFSIM_CONFIG": file, "KAFSIM_BROKERS": "4", "KAFSIM_SEED": "4", "KAFSIM_TOPIC": "a b:2", "KAFSIM_SET": "log.cleanup.policy=compact,delete",
		"KAFKA_NUM_PARTITIONS": "4", "KAFKA_HEAP_OPTS": "-Xmx1g",
	} {
		t.Setenv(name, value)
	}
	serve(t, "--brokers=3", "--rack=east,west")
	kafsim(t, "", "status", "--json").prints(t, `"seed": "4"`, `"memoryLimitBytes": 5242880`, `"rack": "west"`)
	kafsim(t, "", "topic", "list").prints(t, "a 4 1", "b 2 1")
	kafsim(t, "", "broker", "kill", "4").refuses(t, "broker 4")
}

func TestKubernetesServiceVariablesAreNotFlags(t *testing.T) {
	t.Setenv("KAFSIM_PORT", "tcp://192.0.2.1:9092")
	// run has free ports by default, so it can show that the variable is passed over.
	if r := kafsim(t, "", "run", "--", "go", "env", "GOOS"); r.status != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestSeedFilesAreFoundBesideTheSettings(t *testing.T) {
	seed := writeFile(t, "orders.jsonl", "\uFEFF{\"key\":\"a\",\"value\":\"größe\"}\r\n")
	file := filepath.Join(filepath.Dir(seed), "kafsim.yaml")
	must(t, os.WriteFile(file, []byte("topics:\n  - name: orders\n    seed: orders.jsonl\n"), 0o600))
	serve(t, "--config", file)
	kafsim(t, "", "topic", "delete", "orders").prints(t, "deleted")
	kafsim(t, "", "reset").prints(t, "state at start")
	kafsim(t, "", "consume", "orders").prints(t, "größe\n")
}

func TestCommandsSendTheToken(t *testing.T) {
	serve(t, "--http-token=sesame")
	kafsim(t, "", "health").prints(t, "ok")
	kafsim(t, "", "status").refuses(t, "--http-token")
	kafsim(t, "", "status", "--http-token=sesame").prints(t, "running")
	t.Setenv("KAFSIM_HTTP_TOKEN", "sesame")
	kafsim(t, "", "status").prints(t, "running")
}

func TestALogEntryIsOneLineOfText(t *testing.T) {
	var out strings.Builder
	newLogger(&out, zapcore.InfoLevel).With(zap.String("id", "\u009b")).Warn("größe\n\x1b[2J\u202e\xff")
	if want := ` WARN größe\n\x1b[2J\u202e\xff {"id": "\u009b"}` + "\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q", out.String())
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]byteSize{"1024": 1024, "2GiB": 2 << 30, "1.5 mib": 3 << 19, "100MB": 1e8, "512m": 512 << 20, "-1": 0, "NaN": 0, "MiB": 0, "1e30": 0, "1ib": 0} {
		var got byteSize
		if err := got.Set(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
