package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	confluentURL = flag.String("confluent-url", "", "`URL` of an empty Confluent registry, for the benchmark")
	kafsimURL    = flag.String("kafsim-url", "", "`URL` of an empty kafsim, for the benchmark; by default one runs in the test's process")
)

// largeSchema is the request for an Avro record of about 10 KB. Revision adds optional fields.
func largeSchema(n, revision int) string {
	fields := make([]string, 100+revision)
	for i := range fields {
		fields[i] = fmt.Sprintf(`{"name":"field%03d","type":["null","string"],"doc":"The text of column %03d, if any","default":null}`, i, i)
	}
	body, _ := json.Marshal(map[string]string{"schema": fmt.Sprintf(`{"type":"record","name":"Row%d","fields":[%s]}`, n, strings.Join(fields, ","))})
	return string(body)
}

// timed makes a request that must succeed.
func timed(b *testing.B, method, url, body string) time.Duration {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	must(b, err)
	req.Header.Set("Content-Type", usualType)
	began := time.Now()
	resp, err := http.DefaultClient.Do(req)
	must(b, err)
	answer, err := io.ReadAll(resp.Body)
	took := time.Since(began)
	must(b, err)
	must(b, resp.Body.Close())
	if resp.StatusCode != http.StatusOK {
		b.Fatalf("%s %s: %d %.300s", method, url, resp.StatusCode, answer)
	}
	return took
}

// warmUp gives a JVM time to compile every path that is measured, and leaves no schema.
func warmUp(b *testing.B, url string) {
	for n := range 1500 {
		subject := url + "/subjects/:.warm:s"
		timed(b, "POST", subject+"/versions", largeSchema(n, 0))
		timed(b, "POST", subject+"/versions", largeSchema(n, 1))
		for range 10 {
			timed(b, "GET", fmt.Sprintf("%s/schemas/ids/%d?subject=:.warm:", url, 2*n+1), "")
		}
		timed(b, "DELETE", subject, "")
		timed(b, "DELETE", subject+"?permanent=true", "")
	}
}

// BenchmarkBesideConfluent reports medians. The registries take turns, one request at a time. Run it with -benchtime 1x.
func BenchmarkBesideConfluent(b *testing.B) {
	urls := []string{*kafsimURL}
	if *kafsimURL == "" {
		urls[0] = startOurs(b, newCluster(b))
	}
	if *confluentURL != "" {
		urls = append(urls, *confluentURL)
	}
	for _, url := range urls {
		warmUp(b, url)
	}
	stored := 0
	register := func(b *testing.B, url string, n, revision int) time.Duration {
		return timed(b, "POST", fmt.Sprintf("%s/subjects/s%d/versions", url, n), largeSchema(n, revision))
	}
	for _, size := range []int{1000, 10_000} {
		for ; stored < size; stored++ {
			for _, url := range urls {
				register(b, url, stored, 0)
			}
		}
		const writes, reads = 200, 3000
		first := stored
		measure(b, fmt.Sprint("read/", size), urls, reads, func(b *testing.B, url string, i int) time.Duration {
			return timed(b, "GET", fmt.Sprint(url, "/schemas/ids/", 1+rand.New(rand.NewPCG(uint64(i), 0)).IntN(size)), "")
		})
		measure(b, fmt.Sprint("register/", size), urls, writes, func(b *testing.B, url string, i int) time.Duration { return register(b, url, first+i, 0) })
		measure(b, fmt.Sprint("evolve/", size), urls, writes, func(b *testing.B, url string, i int) time.Duration { return register(b, url, first+i, 1) })
		stored += 2 * writes
	}
}

func measure(b *testing.B, name string, urls []string, count int, request func(b *testing.B, url string, i int) time.Duration) {
	b.Run(name, func(b *testing.B) {
		if b.N != 1 {
			b.Fatal("give -benchtime 1x: a second round would register nothing new")
		}
		times := make([][]time.Duration, len(urls))
		for i := range count {
			for j, url := range urls {
				times[j] = append(times[j], request(b, url, i))
			}
		}
		var medians []float64
		for j, unit := range []string{"kafsim-µs", "confluent-µs"}[:len(urls)] {
			slices.Sort(times[j])
			medians = append(medians, times[j][count/2].Seconds()*1e6)
			b.ReportMetric(medians[j], unit)
		}
		if len(medians) == 2 {
			b.ReportMetric(medians[0]/medians[1], "ratio")
		}
		b.ReportMetric(0, "ns/op")
	})
}
