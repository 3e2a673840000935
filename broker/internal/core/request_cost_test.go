package core

import (
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/msgsize"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// A flood is a request in which one list is long.
type flood struct {
	name string
	// outer is the text of every string outside the list, and inner gives those of an item.
	outer string
	inner func(i int) string
	items int
}

var floods = []flood{
	{"empty names", "t", func(int) string { return "" }, 1000},
	{"one name", "t", func(int) string { return "t" }, 1000},
	{"distinct names", "t", strconv.Itoa, 1000},
	{"items under a long name", strings.Repeat("\x00", 8000), strconv.Itoa, 100},
}

// listsOf calls f with each list of a filled request, at any depth.
func listsOf(v reflect.Value, path string, f func(string, reflect.Value)) {
	switch {
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		f(path, v)
		listsOf(v.Index(0), path, f)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				listsOf(value, path+"."+field.Name, f)
			}
		}
	}
}

func setNames(v reflect.Value, name string) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(name)
	case v.Kind() == reflect.Pointer:
		setNames(v.Elem(), name)
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		setNames(v.Index(0), name)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				setNames(value, name)
			}
		}
	}
}

// frame returns the request in which the list at path is flooded.
func (f flood) frame(key kmsg.Key, version int16, path string) []byte {
	req := key.Request()
	root := reflect.ValueOf(req).Elem()
	fillRequest(root)
	setNames(root, f.outer)
	listsOf(root, "", func(at string, list reflect.Value) {
		if at != path {
			return
		}
		list.Set(reflect.MakeSlice(list.Type(), f.items, f.items))
		for i := range f.items {
			item := list.Index(i)
			fillRequest(item)
			setNames(item, f.inner(i))
			if item.Kind() == reflect.Struct {
				item = item.FieldByName("Partition")
			}
			if item.Kind() == reflect.Int32 && f.inner(i) == strconv.Itoa(i) {
				item.SetInt(int64(i))
			}
		}
	})
	req.SetVersion(version)
	return kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)[4:]
}

func allocated() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.TotalAlloc)
}

// costOf serves a frame on a new cluster. It returns the frame's size, what it is
// counted as, and the bytes allocated from its arrival to its encoded reply.
func costOf(opts config.Options, settings *config.Store, frame []byte) (size, counted, got int64) {
	r := NewRunner(opts, settings, []int{9092}, func() time.Time { return fuzzTime })
	defer r.Close()
	r.Step(func(c *Core) { _, _ = c.CreateTopic(config.TopicSpec{Name: "t", Partitions: 2}, "configured") })
	header, body, _ := wire.ParseRequest(frame)
	counted, _ = msgsize.Request(header.Key, header.Version, body)
	conn, _ := r.Connect(1, Peer{Disconnect: func() {}, Wake: func() {}})
	before := allocated()
	if conn.Handle(Frame{Bytes: frame}) == nil {
		select {
		case o := <-conn.Outcomes():
			if o.Response != nil {
				room, _ := conn.RoomToEncode(o.Response)
				wire.EncodeResponse(make([]byte, 0, room), 1, o.Response)
			}
		default:
		}
	}
	return int64(len(frame)), counted, allocated() - before
}

func TestNoRequestTakesMuchMoreThanItIsCountedAs(t *testing.T) {
	opts, settings, err := config.Options{Seed: 1, Settings: map[string]string{
		"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1", "auto.create.topics.enable": "false",
	}}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	apis := servedAPIs(settings.Release())
	for _, key := range slices.Sorted(maps.Keys(apis)) {
		var paths []string
		filled := reflect.ValueOf(key.Request()).Elem()
		fillRequest(filled)
		listsOf(filled, "", func(path string, _ reflect.Value) { paths = append(paths, path) })
		for _, version := range slices.Compact([]int16{apis[key].versions.Min, apis[key].versions.Max}) {
			for _, path := range paths {
				for _, f := range floods {
					one := f
					one.items = 1
					size, counted, got := costOf(opts, settings, f.frame(key, version, path))
					_, _, fixed := costOf(opts, settings, one.frame(key, version, path))
					// Lists that grow as they are filled allocate up to three times what they come to hold.
					most := 10*size + 3*counted + 16<<10
					if key == kmsg.CreateTopics {
						most += int64(f.items) * 8 << 10 // the topics themselves, of which a request makes 5,000 at most
					}
					if got-fixed > most {
						t.Errorf("%s v%d with %s in %s has %d bytes, counts as %d and allocates %d", key.Name(), version, f.name, path, size, counted, got-fixed)
					}
				}
			}
		}
	}
}
