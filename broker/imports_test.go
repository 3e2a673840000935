package broker_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEmbeddingLinksNeitherCobraNorPrometheusNorTheRegistry(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".", "./brokertest").Output()
	must(t, err)
	if !strings.Contains(string(out), "kafsim/broker/internal/core") {
		t.Fatalf("go list gave %s", out)
	}
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "spf13/") || strings.Contains(line, "prometheus/") || strings.Contains(line, "broker/registry") || strings.Contains(line, "protobuf") {
			t.Errorf("package broker links %s", line)
		}
	}
}
