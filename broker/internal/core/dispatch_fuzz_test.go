package core

import (
	"bytes"
	"encoding/binary"
	"iter"
	"maps"
	"reflect"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

var fuzzTime = time.UnixMilli(1_800_000_000_000)

// FuzzDispatch feeds a stream of frames to one broker, each on a new connection.
// Whatever they hold, each must be refused or answered by the time its longest
// possible timeout has passed, with a reply that decodes, in bounded memory.
func FuzzDispatch(f *testing.F) {
	opts, settings, err := config.Options{Seed: 1, Settings: map[string]string{
		"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1",
	}}.Resolve()
	if err != nil {
		f.Fatal(err)
	}
	addDispatchSeeds(f, servedAPIs(settings.Release()))
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := NewRunner(opts, settings, []int{9092}, func() time.Time { return fuzzTime })
		defer r.Close()
		r.Step(func(c *Core) { _, _ = c.CreateTopic(config.TopicSpec{Name: "t", Partitions: 2}, "configured") })
		var conns []*Conn
		for frame := range framesOf(stream) {
			conn, _ := r.Connect(1, Peer{Disconnect: func() {}, Wake: func() {}})
			before := allocatedBytes()
			reserved := conn.Reserve(len(frame))
			copy(reserved.Bytes, frame)
			if conn.Handle(reserved) == nil {
				conns = append(conns, conn)
			}
			// The most that a small request may cost is a decompressed batch, or the partitions that it may create.
			if grown := allocatedBytes() - before; grown > 1<<30 {
				t.Fatalf("a frame of %d bytes allocated %d", len(frame), grown)
			}
		}
		r.Step(func(c *Core) { _ = c.AdvanceClock(100 * 24 * time.Hour) })
		for _, conn := range conns {
			select {
			case outcome := <-conn.Outcomes():
				checkEncodes(t, outcome.Response)
			default:
				t.Fatalf("%s is never answered", conn.call.header.Key.Name())
			}
		}
	})
}

// framesOf splits a stream as a connection does, and stops where one would hang up.
func framesOf(stream []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for count := 0; len(stream) >= wire.PrefixSize && count < 16; count++ {
			prefix, err := wire.ParsePrefix(stream, len(stream)-4)
			if err != nil || !yield(stream[4:4+prefix.Size]) {
				return
			}
			stream = stream[4+prefix.Size:]
		}
	}
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func checkEncodes(t *testing.T, resp kmsg.Response) {
	if resp == nil {
		return
	}
	key := kmsg.Key(resp.Key())
	frame := bytes.Join(wire.EncodeResponse(nil, 1, resp), nil)
	header := 8
	if resp.IsFlexible() && key != kmsg.ApiVersions {
		header++
	}
	decoded := key.Response()
	decoded.SetVersion(resp.GetVersion())
	if len(frame) < header || int(binary.BigEndian.Uint32(frame)) != len(frame)-4 || decoded.ReadFrom(frame[header:]) != nil {
		t.Fatalf("the reply to %s v%d does not decode: %x", key.Name(), resp.GetVersion(), frame)
	}
}

// addDispatchSeeds adds every API at its oldest and newest version, empty and
// filled, and then filled ones in pairs, so that the second meets some state.
func addDispatchSeeds(f *testing.F, apis map[kmsg.Key]api) {
	encode := func(key kmsg.Key, version int16, filled bool) []byte {
		req := key.Request()
		if filled {
			fillRequest(reflect.ValueOf(req).Elem())
		}
		req.SetVersion(version)
		return kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)
	}
	prelude := slices.Concat(encode(kmsg.Produce, 9, true), encode(kmsg.JoinGroup, 5, true), encode(kmsg.InitProducerID, 4, true))
	for _, key := range slices.Sorted(maps.Keys(apis)) {
		versions := apis[key].versions
		f.Add(slices.Concat(encode(key, versions.Min, false), encode(key, versions.Max, false)))
		f.Add(slices.Concat(encode(key, versions.Min, true), encode(key, versions.Max, true)))
		f.Add(slices.Concat(prelude, encode(key, versions.Max, true)))
	}
	f.Add([]byte("GET / HTTP/1.1\r\n\r\n"))
}

// fillRequest gives every list one item and every name "t", and leaves numbers but timeouts at their defaults.
func fillRequest(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("t")
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillRequest(v.Elem())
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes(log.Build([]log.Record{{Key: []byte("k")}}, log.NoProducer(), wire.Now{Time: fuzzTime}).Bytes())
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillRequest(v.Index(0))
	case reflect.Struct:
		if defaults, ok := v.Addr().Interface().(interface{ Default() }); ok {
			defaults.Default()
		}
		for field, value := range v.Fields() {
			if field.Type.Kind() == reflect.Int32 && strings.HasSuffix(field.Name, "Millis") {
				value.SetInt(30_000)
			} else if field.IsExported() {
				fillRequest(value)
			}
		}
	}
}
