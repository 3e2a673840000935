//go:build unix

package httpapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

// BenchmarkDashboard asks what each view of the page asks, whatever -benchtime says. It reports the time of the first
// answers, which should be far under a second, and the CPU that the view then takes while it is left open, which should
// be under 1% of a core. That counts the HTTP client too, which is in the same process.
func BenchmarkDashboard(b *testing.B) {
	for _, scene := range []struct {
		name                        string
		topics, partitions, records int
	}{{"one-topic-of-10000", 1, 10_000, 100_000}, {"10000-topics", 10_000, 1, 1000}, {"million-records", 1, 6, 1_000_000}} {
		b.Run(scene.name, func(b *testing.B) {
			c := largeCluster(b, scene.topics, scene.partitions, scene.records)
			server := httptest.NewServer(httpapi.New(c, httpapi.Options{}))
			defer server.Close()
			for _, view := range [][2]string{
				{"topics", "topics"}, {"unhealthy", "partitions?unhealthy=true"}, {"settings", "topic?topic=t-0"}, {"records", "records?topic=t-0"},
				{"search", "records?topic=t-0&text=nowhere"}, {"groups", "groups"}, {"group", "group?group=all"}, {"findings", "findings"},
			} {
				page := openPage{b: b, url: server.URL + "/dashboard/api/", view: view[1]}
				runtime.GC() // of what came before
				began := time.Now()
				pause := page.refresh()
				b.ReportMetric(time.Since(began).Seconds()*1000, view[0]+"-open-ms")
				b.ReportMetric(100*page.idleShare(pause), view[0]+"-idle-%")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// largeCluster has the records in t-0, and a group with an offset in every partition.
func largeCluster(b *testing.B, topics, partitions, records int) *broker.Cluster {
	c := brokertest.New(b, brokertest.Brokers(3))
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var offsets kadm.Offsets
	for i := range topics {
		name := fmt.Sprint("t-", i)
		_, err := c.CreateTopic(config.TopicSpec{Name: name, Partitions: partitions})
		check(err)
		for p := range partitions {
			offsets.AddOffset(name, int32(p), 0, -1)
		}
	}
	producer, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("t-0"))
	check(err)
	defer producer.Close()
	check(kadm.NewClient(producer).CommitAllOffsets(b.Context(), "all", offsets))
	for i := range records {
		producer.Produce(b.Context(), &kgo.Record{Key: fmt.Append(nil, "order-", i), Value: fmt.Appendf(nil, `{"order":%d,"note":"%060d"}`, i, 7*i)}, nil)
	}
	check(producer.Flush(b.Context()))
	return c
}

// openPage polls as the dashboard does.
type openPage struct {
	b                  *testing.B
	url, view, version string
}

// refresh returns how long the page then waits.
func (p *openPage) refresh() time.Duration {
	view := p.view
	if strings.HasPrefix(view, "records") {
		view += "&unless=" + p.version
	}
	return min(max(250*(p.get("overview")+p.get(view)), time.Second), 5*time.Second)
}

func (p *openPage) get(path string) (work time.Duration) {
	resp, err := http.Get(p.url + path)
	if err != nil {
		p.b.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body) // a part is not JSON
	var answer struct{ Version string }
	millis, err := strconv.ParseFloat(strings.TrimPrefix(resp.Header.Get("Server-Timing"), "work;dur="), 64)
	if err != nil || resp.StatusCode != http.StatusOK || json.Unmarshal(body, &answer) != nil {
		p.b.Fatalf("%s answers %d %.200s", path, resp.StatusCode, body)
	}
	p.version = answer.Version
	return time.Duration(millis * float64(time.Millisecond))
}

// idleShare really waits, since a poll after a pause finds the processor's caches cold.
func (p *openPage) idleShare(pause time.Duration) float64 {
	const rounds = 2
	runtime.GC()
	began, used := time.Now(), cpuTime()
	for range rounds {
		time.Sleep(pause)
		pause = p.refresh()
	}
	return float64(cpuTime()-used) / float64(time.Since(began))
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
