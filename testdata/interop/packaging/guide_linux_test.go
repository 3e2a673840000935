package packaging

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var composeExample = regexp.MustCompile("(?s)```yaml\n(services:\n  kafka:\n.*?)```")

func TestTheServicesOfTheComposeGuide(t *testing.T) {
	needRoot(t, "ip", "nft", "nsenter", "unshare", "chroot")
	page, err := os.ReadFile("../../../docs/compose.md")
	must(t, err)
	examples := composeExample.FindAllSubmatch(page, -1)
	wants := []service{
		{Name: "a changed image", FirstBroker: new(int32(0)), Clients: []visitor{{From: "host", At: "localhost:9092"}, {From: "neighbour", At: "kafka:29092"}}},
		{Name: "from nothing", Topics: map[string]int{"orders": 6}, Clients: []visitor{
			{From: "host", At: "localhost:9092", Told: []string{"localhost:9092", "localhost:9093", "localhost:9094"}},
			{From: "neighbour", At: "kafka:9092", Told: []string{containerIP + ":9092", containerIP + ":9093", containerIP + ":9094"}},
		}},
	}
	if len(examples) != len(wants) {
		t.Fatalf("the guide has %d services named kafka", len(examples))
	}
	kafsim, b := build(t, "linux", runtime.GOARCH), newBridge(t)
	for i, s := range wants {
		var file struct{ Services struct{ Kafka service } }
		must(t, yaml.Unmarshal(examples[i][1], &file))
		s.Environment, s.Ports = file.Services.Kafka.Environment, singlePorts(t, file.Services.Kafka.Ports)
		t.Run(s.Name, func(t *testing.T) {
			b.host.t, b.container.t, b.neighbour.t = t, t, t
			c := chrooted{bridge: b, service: s, dir: t.TempDir()}
			c.fill(t, kafsim)
			c.try(t)
			if port := s.Environment["KAFSIM_REGISTRY_PORT"]; port != "" {
				expect(t, "the registry's subjects", c.neighbour.get(t, "http://kafka:"+port+"/subjects"), "[]")
			}
		})
	}
}

// singlePorts turns Compose's [ADDRESS:]FIRST[-LAST]:FIRST[-LAST] into pairs of ports.
func singlePorts(t *testing.T, mappings []string) (pairs []string) {
	for _, mapping := range mappings {
		outside, inside, _ := strings.Cut(strings.TrimPrefix(mapping, "127.0.0.1:"), ":")
		var first, last, target int
		_, _ = fmt.Sscanf(outside, "%d-%d", &first, &last) // a single port has no last
		_, err := fmt.Sscanf(inside, "%d", &target)
		must(t, err)
		for port := first; port <= max(first, last); port++ {
			pairs = append(pairs, fmt.Sprintf("%d:%d", port, target+port-first))
		}
	}
	return pairs
}

func (m machine) get(t *testing.T, url string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
		return m.dial(ctx, address)
	}}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}
