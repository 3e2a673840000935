//go:build !race

package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

var large = flag.Bool("large", false, "run the tests of resident memory that take minutes and gigabytes")

// What docs/reference/limits.md allows, in MiB.
const (
	inProgress = 256
	oneRequest = 256
)

func promised(limit int) int { return limit*5/4 + 100 }

// measured is a kafsim process whose memory is watched.
type measured struct {
	t         *testing.T
	pid       int
	Bootstrap string
	HTTP      string
}

func startMeasured(t *testing.T, limit int, args ...string) *measured {
	path := filepath.Join(t.TempDir(), "ready.json")
	cmd, next := spawn(t, append([]string{"--brokers=1", "--port=0", "--http-port=0", "--ready-file", path, fmt.Sprintf("--memory-limit=%dMiB", limit)}, args...)...)
	next()
	m := &measured{t: t, pid: cmd.Process.Pid}
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(text, m))
	var watchdog sync.WaitGroup
	watchdog.Go(func() { // so that a failure does not take the machine's memory
		for t.Context().Err() == nil && m.mib("VmRSS") < promised(limit)+2000 {
			pause(t.Context(), 50*time.Millisecond)
		}
		_ = cmd.Process.Kill()
	})
	t.Cleanup(func() { watchdog.Wait(); _ = cmd.Wait() })
	return m
}

// mib reads a figure of the process's status.
func (m *measured) mib(name string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.pid))
	_, rest, _ := strings.Cut(string(status), name+":")
	kib := -1 << 10
	_, _ = fmt.Sscan(rest, &kib)
	return kib >> 10
}

func (m *measured) peakIsUnder(most int) {
	m.t.Helper()
	peak := m.mib("VmHWM")
	m.t.Logf("peak %d MiB of %d allowed", peak, most)
	if peak < 0 || peak > most {
		m.t.Fail()
	}
}

func (m *measured) fallsUnder(most int) {
	m.t.Helper()
	// Go collects by itself after two idle minutes, so this gives up well before.
	for deadline := time.Now().Add(40 * time.Second); m.mib("VmRSS") > most; pause(m.t.Context(), 20*time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("%d MiB stay resident, where %d are allowed", m.mib("VmRSS"), most)
		}
	}
}

func (m *measured) call(method, path, body string) int {
	req, err := http.NewRequestWithContext(m.t.Context(), method, m.HTTP+path, strings.NewReader(body))
	must(m.t, err)
	resp, err := http.DefaultClient.Do(req)
	must(m.t, err)
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode
}

type kafkaConn struct{ net.Conn }

func (m *measured) dial() kafkaConn {
	conn, err := net.Dial("tcp", m.Bootstrap)
	must(m.t, err)
	must(m.t, conn.SetDeadline(time.Now().Add(10*time.Minute)))
	m.t.Cleanup(func() { _ = conn.Close() })
	return kafkaConn{conn}
}

func (c kafkaConn) send(req kmsg.Request) {
	_, _ = c.Write(kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)) // a failure shows in the answer
}

// ask returns nil if the connection closes.
func (c kafkaConn) ask(req kmsg.Request) kmsg.Response {
	c.send(req)
	var size int32
	_ = binary.Read(c, binary.BigEndian, &size)
	frame, resp := make([]byte, size), req.ResponseKind()
	if _, err := io.ReadFull(c, frame); err != nil || size == 0 {
		return nil
	}
	body := frame[4:]
	if resp.IsFlexible() {
		body = body[1:]
	}
	_ = resp.ReadFrom(body)
	return resp
}

// atOnce runs f on n connections at the same time.
func (m *measured) atOnce(n int, f func(kafkaConn)) {
	var all sync.WaitGroup
	for range n {
		conn := m.dial()
		all.Go(func() { f(conn) })
	}
	all.Wait()
}

// writeOf has a batch of one record for each of a topic's first partitions.
func writeOf(topic string, partitions, valueBytes int) *kmsg.ProduceRequest {
	batch := log.Build([]log.Record{{Value: make([]byte, valueBytes)}}, log.NoProducer(), wire.Now{Time: time.Now()}).Bytes()
	req := &kmsg.ProduceRequest{Version: 9, Acks: 1, TimeoutMillis: 60_000, Topics: []kmsg.ProduceRequestTopic{{Topic: topic}}}
	for i := range int32(partitions) {
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, kmsg.ProduceRequestTopicPartition{Partition: i, Records: batch})
	}
	return req
}

// fill repeats a write until it is refused, at most n times, and reports whether it was.
func (m *measured) fill(req *kmsg.ProduceRequest, n int) bool {
	conn := m.dial()
	for range n {
		if code := conn.ask(req).(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode; code == kerr.KafkaStorageError.Code {
			return true
		} else if code != 0 {
			m.t.Fatal(kerr.ErrorForCode(code))
		}
	}
	return false
}

func TestResidentMemoryFallsAfterAResetOrADeletion(t *testing.T) {
	limit := 200
	if *large {
		limit = 500
	}
	m := startMeasured(t, limit, "--topic=t")
	for _, request := range [][2]string{{"POST", "/v1/reset"}, {"DELETE", "/v1/topics/t"}} {
		if !m.fill(writeOf("t", 1, 500_000), 2000) || m.call(request[0], request[1], "") != http.StatusOK {
			t.Fatal("the cluster did not fill and empty")
		}
		m.fallsUnder(60)
		t.Logf("%d MiB are left", m.mib("VmRSS"))
	}
	m.peakIsUnder(promised(limit))
}

func TestResidentMemoryUnderLoad(t *testing.T) {
	if !*large {
		t.Skip("give -large")
	}
	run := func(name string, limit int, args string, load func(m *measured) (beside int)) {
		t.Run(name, func(t *testing.T) {
			m := startMeasured(t, limit, strings.Fields(args)...)
			m.peakIsUnder(promised(limit) + load(m))
			if m.dial().ask(&kmsg.MetadataRequest{Version: 12}) == nil {
				t.Error("the broker answers no more")
			}
		})
	}
	run("69-byte batches", 512, "--topic=t:1000", func(m *measured) int {
		if !m.fill(writeOf("t", 1000, 1), 100_000) {
			m.t.Error("no write was refused")
		}
		return 0
	})
	run("eviction of small and large batches", 128, "--topic=t:1000 --on-full=evict", func(m *measured) int {
		for range 2 {
			m.fill(writeOf("t", 1000, 1), 1500)
			m.fill(writeOf("t", 1, 500_000), 600)
		}
		return 0
	})
	run("a small batch beside a recompressed one", 128, "--topic=t", func(m *measured) int {
		m.call("POST", "/v1/topics", `{"name":"z","configs":{"compression.type":"zstd"}}`)
		req := writeOf("t", 1, 1)
		req.Topics = append(req.Topics, writeOf("z", 1, 500_000).Topics...)
		if m.fill(req, 1000) {
			m.t.Error("a write was refused")
		}
		return -100
	})
	for _, connections := range []int{50, 400} {
		run(fmt.Sprint(connections, " unread fetches"), 128, "--topic=t", func(m *measured) int {
			m.fill(writeOf("t", 1, 800), 60_000)
			fetch := kmsg.NewPtrFetchRequest()
			fetch.Version, fetch.Topics = 4, []kmsg.FetchRequestTopic{{Topic: "t", Partitions: []kmsg.FetchRequestTopicPartition{{PartitionMaxBytes: 50 << 20}}}}
			m.atOnce(connections, func(conn kafkaConn) {
				for range 20 {
					conn.send(fetch)
				}
				_, _ = conn.Read(make([]byte, 1))
			})
			return inProgress
		})
	}
	run("unread descriptions of 100,000 partitions", 16, "--topic=t:100000", func(m *measured) int {
		conns, answered := make([]kafkaConn, 100), make(chan struct{}, 100)
		for i := range conns {
			conns[i] = m.dial()
			conns[i].send(&kmsg.MetadataRequest{Version: 12})
			go func() { _, _ = conns[i].Read(make([]byte, 1)); answered <- struct{}{} }()
		}
		for range 5 { // each further one may wait for a stalled connection to be closed
			<-answered
		}
		for _, conn := range conns {
			_ = conn.Close()
		}
		return 100 + inProgress + 100 // the partitions, and the collector's headroom for it all
	})
	run("5,000 idle connections", 16, "", func(m *measured) int {
		for range 5000 {
			m.dial().ask(&kmsg.MetadataRequest{Version: 12})
		}
		return 5000 * 20 >> 10
	})
	run("requests that never end", 16, "--topic=t", func(m *measured) int {
		m.atOnce(12, func(conn kafkaConn) {
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, 100<<20), make([]byte, 90<<20)...))
		})
		return inProgress + 100
	})
	for _, names := range []int{16<<20 - 100, 1600 << 10, 500_000} {
		run(fmt.Sprint("descriptions of ", names, " groups with no name"), 16, "", func(m *measured) int {
			groups := make([]string, names)
			m.atOnce(4, func(conn kafkaConn) { conn.ask(&kmsg.DescribeGroupsRequest{Version: 5, Groups: groups}) })
			m.atOnce(4, func(conn kafkaConn) { conn.ask(&kmsg.ConsumerGroupDescribeRequest{Groups: groups}) })
			m.fallsUnder(promised(16))
			return inProgress + oneRequest
		})
	}
	run("batches that decompress to 120 MiB", 16, "", func(m *measured) int {
		m.call("POST", "/v1/topics", `{"name":"t","configs":{"compression.type":"gzip"}}`)
		req := writeOf("t", 1, 0)
		req.Topics[0].Partitions[0].Records = zstdOf(writeOf("t", 1, 120<<20).Topics[0].Partitions[0].Records)
		m.atOnce(8, func(conn kafkaConn) {
			if code := conn.ask(req).(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode; code != 0 {
				m.t.Error(kerr.ErrorForCode(code))
			}
		})
		return 512
	})
	for name, test := range map[string]struct {
		record string
		status int
	}{
		"tiny records":     {`{"value":"x"}`, http.StatusBadRequest},
		"small records":    {`{"value":"` + strings.Repeat("x", 113) + `"}`, http.StatusOK},
		"large records":    {`{"value":"` + strings.Repeat("x", 500_000) + `"}`, http.StatusOK},
		"records' headers": {`{"value":"","headers":{` + strings.Repeat(`"0123456789":"01234",`, 99) + `"":""}}`, http.StatusOK},
	} {
		run("120 MiB of "+name+" over HTTP", 256, "--topic=t", func(m *measured) int {
			body := `{"records":[` + strings.Repeat(test.record+",", 120<<20/(len(test.record)+1)) + test.record + `]}`
			if status := m.call("POST", "/v1/topics/t/records", body); status != test.status {
				m.t.Errorf("got status %d", status)
			}
			m.fallsUnder(promised(256))
			return 10*120 - promised(256)
		})
	}
	run("100 groups with 4 MiB of metadata", 16, "", func(m *measured) int {
		conn, joined := m.dial(), 0
		conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
		for i := range 100 {
			resp := conn.ask(&kmsg.JoinGroupRequest{
				Version: 3, Group: strconv.Itoa(i), SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: 600_000, ProtocolType: "other",
				Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: make([]byte, 4<<20)}},
			})
			if resp.(*kmsg.JoinGroupResponse).ErrorCode == 0 {
				joined++
			}
		}
		if joined == 0 {
			m.t.Error("no group formed")
		}
		return 0
	})
}

// zstdOf compresses an uncompressed batch.
func zstdOf(raw []byte) []byte {
	var batch kmsg.RecordBatch
	_ = batch.ReadFrom(raw)
	encoder, _ := zstd.NewWriter(nil)
	batch.Attributes, batch.Records = 4, encoder.EncodeAll(batch.Records, nil)
	raw = batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}
