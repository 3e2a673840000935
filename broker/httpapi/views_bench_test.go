//go:build unix

package httpapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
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
			c := largeCluster(b, scene.topics, scene.partitions, scene.records, 1)
			server := httptest.NewServer(httpapi.New(c, httpapi.Options{}))
			defer server.Close()
			for _, view := range [][2]string{
				{"topics", "topics"}, {"unhealthy", "partitions?unhealthy=true"}, {"settings", "topic?topic=t-0"}, {"records", "records?topic=t-0"},
				{"search", "records?topic=t-0&text=nowhere"}, {"groups", "groups"}, {"group", "group?group=g-0"}, {"findings", "findings"},
			} {
				page := openPage{b: b, url: server.URL + "/dashboard/api/", view: view[1], beforeRound: func() {}}
				page.report(view[0])
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkDashboardWhileWritten leaves the costliest views open while a record is written before each round,
// so that the server can keep nothing from the round before. Eight groups read all 10,000 partitions.
func BenchmarkDashboardWhileWritten(b *testing.B) {
	c := largeCluster(b, 1, 10_000, 100_000, 8)
	server := httptest.NewServer(httpapi.New(c, httpapi.Options{}))
	defer server.Close()
	write := func() {
		_, err := c.Produce("t-0", broker.Record{})
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, view := range [][2]string{{"groups", "groups"}, {"search", "records?topic=t-0&text=nowhere"}} {
		page := openPage{b: b, url: server.URL + "/dashboard/api/", view: view[1], beforeRound: write}
		page.report(view[0])
	}
	b.ReportMetric(0, "ns/op")
}

// largeCluster has the records in t-0, and groups with an offset in every partition.
func largeCluster(b *testing.B, topics, partitions, records, groups int) *broker.Cluster {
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
	for i := range groups {
		check(kadm.NewClient(producer).CommitAllOffsets(b.Context(), fmt.Sprint("g-", i), offsets))
	}
	for i := range records {
		producer.Produce(b.Context(), &kgo.Record{Key: fmt.Append(nil, "order-", i), Value: fmt.Appendf(nil, `{"order":%d,"note":"%060d"}`, i, 7*i)}, nil)
	}
	check(producer.Flush(b.Context()))
	return c
}

// openPage polls as dashboard/core/load.js does.
type openPage struct {
	b                  *testing.B
	url, view, version string
	beforeRound        func()
	reads              int // of the view
	lastWork           time.Duration
	restsUntil         time.Time
}

func (p *openPage) report(name string) {
	debug.FreeOSMemory() // of what came before
	began := time.Now()
	pause := p.round()
	p.b.ReportMetric(time.Since(began).Seconds()*1000, name+"-open-ms")
	p.b.ReportMetric(100*p.idleShare(pause), name+"-idle-%")
}

// round returns how long the page then waits.
func (p *openPage) round() time.Duration {
	const restPerWork, longestRest = 250, 5 * time.Second
	p.beforeRound()
	work := p.get("overview", new(string))
	if time.Now().After(p.restsUntil) {
		view := p.view
		if strings.HasPrefix(view, "records") {
			view += "&unless=" + p.version
		}
		viewWork := p.get(view, &p.version)
		rest := restPerWork * min(viewWork, p.lastWork)
		if rest > longestRest {
			p.restsUntil = time.Now().Add(2 * rest)
		}
		work, p.lastWork, p.reads = work+viewWork, viewWork, p.reads+1
	}
	return min(max(restPerWork*work, time.Second), longestRest)
}

func (p *openPage) get(path string, version *string) (work time.Duration) {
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
	*version = answer.Version
	return time.Duration(millis * float64(time.Millisecond))
}

// idleShare really waits, since a poll after a pause finds the processor's caches cold.
func (p *openPage) idleShare(pause time.Duration) float64 {
	pause = p.nextRead(pause) // which settles its pace
	debug.FreeOSMemory()      // or the cost of opening the view would be spread over the next seconds
	began, used := time.Now(), cpuTime()
	p.nextRead(p.nextRead(pause))
	return float64(cpuTime()-used) / float64(time.Since(began))
}

// nextRead goes on with the rounds until one has read the view.
func (p *openPage) nextRead(pause time.Duration) time.Duration {
	for before := p.reads; p.reads == before; {
		time.Sleep(pause)
		pause = p.round()
	}
	return pause
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
