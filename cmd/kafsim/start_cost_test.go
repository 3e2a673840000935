package main

import (
	"regexp"
	"strconv"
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
