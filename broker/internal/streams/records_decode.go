package streams

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func decodeKey(encoded []byte) (groupID string, k key, ok bool) {
	if !IsKey(encoded) {
		return "", k, false
	}
	r := kbin.Reader{Src: encoded}
	k.recordType = r.Int16()
	groupID = r.String()
	if k.hasMember() {
		k.memberID = r.String()
	}
	return groupID, k, r.Ok()
}

// reader reads a record's value. After an error it returns zero values, and Ok is false.
type reader struct{ kbin.Reader }

func newReader(value []byte) *reader {
	r := &reader{kbin.Reader{Src: value}}
	r.Int16()
	return r
}

// endStruct returns the tagged fields 0 and 1, each nil if it is absent.
func (r *reader) endStruct() (tagged [2]*reader) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		tag, size := r.Uvarint(), r.Uvarint()
		if field := r.Span(int(size)); tag < uint32(len(tagged)) {
			tagged[tag] = &reader{kbin.Reader{Src: field}}
		}
	}
	return tagged
}

func readList[T any](r *reader, readItem func() T) (items []T) {
	for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
		items = append(items, readItem())
	}
	return items
}

func (r *reader) pair() kmsg.TopicInfoConfig {
	defer r.endStruct()
	return kmsg.TopicInfoConfig{Key: r.CompactString(), Value: r.CompactString()}
}

func (r *reader) metadata() metadata {
	m := metadata{epoch: r.Int32(), topicsHash: r.Int64(), validatedTopology: -1}
	tagged := r.endStruct()
	if validated := tagged[0]; validated != nil {
		m.validatedTopology = validated.Int32()
	}
	if settings := tagged[1]; settings != nil {
		for _, setting := range readList(settings, settings.pair) {
			if n, err := strconv.ParseUint(setting.Value, 10, 31); err == nil && setting.Key == standbysSetting {
				m.standbys = int32(n)
			}
		}
	}
	return m
}

func (r *reader) targetEpoch(skew time.Duration) (epoch int32, at time.Time) {
	epoch = r.Int32()
	if wall := r.endStruct()[0]; wall != nil {
		at = time.UnixMilli(wall.Int64()).Add(skew)
	}
	return epoch, at
}

func (r *reader) member() *member {
	r.CompactNullableString() // the instance id
	m := &member{
		rack: r.CompactNullableString(), clientID: r.CompactString(), host: strings.TrimPrefix(r.CompactString(), "/"),
		rebalanceTimeoutMs: r.Int32(), topologyEpoch: r.Int32(), processID: r.CompactString(),
	}
	if r.Int8() > 0 {
		m.endpoint = &kmsg.Endpoint{Host: r.CompactString(), Port: r.Uint16()}
		r.endStruct()
	}
	m.tags = readList(r, func() kmsg.StreamsGroupHeartbeatRequestClientTag {
		return kmsg.StreamsGroupHeartbeatRequestClientTag(r.pair())
	})
	r.endStruct()
	return m
}

// tasks reads the three lists. Active tasks that have no epochs of their own get the one given.
func (r *reader) tasks(epoch int32) taskSet {
	read := func(as role) []heldTask {
		return slices.Concat(readList(r, func() (run []heldTask) {
			subtopology, partitions := r.CompactString(), readList(r, r.Int32)
			var epochs []int32
			if field := r.endStruct()[0]; field != nil {
				epochs = readList(field, field.Int32)
			}
			for i, partition := range partitions {
				t := heldTask{task: task{subtopology, partition}, role: as}
				if as == active && len(epochs) == len(partitions) {
					t.since = epochs[i]
				} else if as == active {
					t.since = epoch
				}
				run = append(run, t)
			}
			return run
		})...)
	}
	tasks := append(read(active), read(standby)...)
	read(standby) // the warm-up tasks
	return newTaskSet(tasks)
}

func (r *reader) assignment() *assignment {
	a := &assignment{epoch: r.Int32(), previousEpoch: r.Int32(), phase: phase(r.Int8())}
	a.tasks = r.tasks(a.epoch)
	a.revoking = r.tasks(a.epoch)
	r.endStruct()
	return a
}

func (r *reader) topology() *kmsg.StreamsGroupHeartbeatRequestTopology {
	defer r.endStruct()
	return &kmsg.StreamsGroupHeartbeatRequestTopology{Epoch: r.Int32(), Subtopologies: readList(r, r.subtopology)}
}

func (r *reader) subtopology() subtopology {
	defer r.endStruct()
	return subtopology{
		SubtopologyID: r.CompactString(), SourceTopics: readList(r, r.CompactString), SourceTopicRegex: readList(r, r.CompactString),
		StateChangelogTopics: readList(r, r.topicInfo), RepartitionSinkTopics: readList(r, r.CompactString),
		RepartitionSourceTopics: readList(r, r.topicInfo), CopartitionGroups: readList(r, r.copartitionGroup),
	}
}

func (r *reader) copartitionGroup() copartitionGroup {
	defer r.endStruct()
	return copartitionGroup{SourceTopics: readList(r, r.Int16), SourceTopicRegex: readList(r, r.Int16), RepartitionSourceTopics: readList(r, r.Int16)}
}

func (r *reader) topicInfo() kmsg.TopicInfo {
	defer r.endStruct()
	return kmsg.TopicInfo{Topic: r.CompactString(), NumPartitions: r.Int32(), ReplicationFactor: r.Int16(), Configs: readList(r, r.pair)}
}
