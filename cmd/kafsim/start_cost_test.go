package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Every start pays for what a package builds before main. Bytes stand in for time, which a test cannot measure.
func TestNoPackageBuildsMuchBeforeMain(t *testing.T) {
	const most = 128 << 10
	cmd := process(t, "version")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "GODEBUG=inittrace=1"), nil, nil
	trace, err := cmd.CombinedOutput()
	must(t, err)
	packages := regexp.MustCompile(`(?m)^init (github.com/kafsim/\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1)
	if len(packages) == 0 {
		t.Fatalf("no package in %s", trace)
	}
	for _, p := range packages {
		if bytes, _ := strconv.Atoi(p[2]); bytes > most {
			t.Errorf("%s allocates %d bytes at each start: build its tables at their first use", p[1], bytes)
		}
	}
}

func TestOnlyAStartGoesWithoutTheOtherCommands(t *testing.T) {
	for line, want := range map[string]bool{
		"": true, "--brokers 3 --tls --port=0": true, "--topic status": true,
		"status": false, "--tls status": false, "--brokers=3 status": false, "--json status": false,
		"--help": false, "-h": false, "--brokers 3 --help": false, "--nonsense": false, "--": false, "brokers 3": false,
	} {
		if got := onlyFlagsOf(rootCommand(), strings.Fields(line)); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}
