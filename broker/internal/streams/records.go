package streams

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file writes Kafka 4.3's records (StreamsCoordinatorRecordHelpers), and records_decode.go reads them.
// Every value is at version 0, and flexible.

// The record types, which begin their keys (Kafka's CoordinatorRecordType).
const (
	metadataRecord    = 17
	memberRecord      = 19
	targetEpochRecord = 20
	targetRecord      = 21
	assignmentRecord  = 22
	topologyRecord    = 23
)

// key is a record's key within its group.
type key struct {
	recordType int16
	memberID   string
}

func (k key) hasMember() bool {
	return k.recordType == memberRecord || k.recordType == targetRecord || k.recordType == assignmentRecord
}

// encode returns nil, which the log refuses, for ids that are too long for a key.
func (k key) encode(groupID string) []byte {
	if max(len(groupID), len(k.memberID)) > math.MaxInt16 {
		return nil
	}
	encoded := kbin.AppendString(kbin.AppendInt16(nil, k.recordType), groupID)
	if k.hasMember() {
		encoded = kbin.AppendString(encoded, k.memberID)
	}
	return encoded
}

// IsKey reports whether a key of __consumer_offsets belongs to a streams group.
func IsKey(encoded []byte) bool {
	if len(encoded) < 2 {
		return false
	}
	recordType := binary.BigEndian.Uint16(encoded)
	return recordType == metadataRecord || recordType >= memberRecord && recordType <= topologyRecord
}

// standbysSetting is the assignor's one setting, which the group's metadata keeps by name.
const standbysSetting = "num.standby.replicas"

func newValue() []byte { return make([]byte, 2, 64) }

// endStruct appends tagged fields, numbered from 0. A nil one has its default, and is left out.
func endStruct(dst []byte, tagged ...[]byte) []byte {
	count := len(dst)
	dst = append(dst, 0)
	for tag, field := range tagged {
		if field != nil {
			dst[count]++
			dst = append(kbin.AppendUvarint(append(dst, byte(tag)), uint32(len(field))), field...)
		}
	}
	return dst
}

func appendList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = kbin.AppendCompactArrayLen(dst, len(items))
	for _, item := range items {
		dst = appendItem(dst, item)
	}
	return dst
}

func appendPair(dst []byte, name, value string) []byte {
	return endStruct(kbin.AppendCompactString(kbin.AppendCompactString(dst, name), value))
}

func (m metadata) encode() []byte {
	var validated []byte
	if m.validatedTopology != -1 {
		validated = kbin.AppendInt32(nil, m.validatedTopology)
	}
	settings := appendPair(kbin.AppendCompactArrayLen(nil, 1), standbysSetting, strconv.Itoa(int(m.standbys)))
	return endStruct(kbin.AppendInt64(kbin.AppendInt32(newValue(), m.epoch), m.topicsHash), validated, settings)
}

func encodeTargetEpoch(epoch int32, wallMs int64) []byte {
	var at []byte
	if wallMs != 0 {
		at = kbin.AppendInt64(nil, wallMs)
	}
	return endStruct(kbin.AppendInt32(newValue(), epoch), at)
}

// javaHost writes an address as Java prints one that has no name.
func javaHost(host string) string { return "/" + host }

func (m *member) encode() []byte {
	const null, notNull = -1, 1
	v := kbin.AppendCompactNullableString(newValue(), nil) // the instance id
	v = kbin.AppendCompactNullableString(v, m.rack)
	v = kbin.AppendCompactString(kbin.AppendCompactString(v, m.clientID), javaHost(m.host))
	v = kbin.AppendInt32(kbin.AppendInt32(v, m.rebalanceTimeoutMs), m.topologyEpoch)
	v = kbin.AppendCompactString(v, m.processID)
	if m.endpoint == nil {
		v = kbin.AppendInt8(v, null)
	} else {
		v = endStruct(kbin.AppendUint16(kbin.AppendCompactString(kbin.AppendInt8(v, notNull), m.endpoint.Host), m.endpoint.Port))
	}
	return endStruct(appendList(v, m.tags, func(dst []byte, tag kmsg.StreamsGroupHeartbeatRequestClientTag) []byte {
		return appendPair(dst, tag.Key, tag.Value)
	}))
}

// appendTasks writes the lists of active, standby and warm-up tasks.
func appendTasks(dst []byte, tasks taskSet, withEpochs bool) []byte {
	for _, r := range []role{active, standby} {
		dst = appendList(dst, slices.Collect(tasks.bySubtopology(r)), func(dst []byte, run taskSet) []byte {
			var epochs []byte
			if withEpochs && r == active {
				epochs = appendList(nil, run, func(dst []byte, t heldTask) []byte { return kbin.AppendInt32(dst, t.since) })
			}
			return endStruct(appendList(kbin.AppendCompactString(dst, run[0].subtopology), run.partitions(), kbin.AppendInt32), epochs)
		})
	}
	return kbin.AppendCompactArrayLen(dst, 0)
}

func encodeTarget(tasks taskSet) []byte { return endStruct(appendTasks(newValue(), tasks, false)) }

func (a *assignment) encode() []byte {
	v := kbin.AppendInt8(kbin.AppendInt32(kbin.AppendInt32(newValue(), a.epoch), a.previousEpoch), int8(a.phase))
	return endStruct(appendTasks(appendTasks(v, a.tasks, true), a.revoking, true))
}

func encodeTopology(epoch int32, subtopologies []subtopology) []byte {
	return endStruct(appendList(kbin.AppendInt32(newValue(), epoch), subtopologies, appendSubtopology))
}

func appendSubtopology(dst []byte, s subtopology) []byte {
	dst = kbin.AppendCompactString(dst, s.SubtopologyID)
	dst = appendList(dst, s.SourceTopics, kbin.AppendCompactString)
	dst = appendList(dst, s.SourceTopicRegex, kbin.AppendCompactString)
	dst = appendList(dst, s.StateChangelogTopics, appendTopicInfo)
	dst = appendList(dst, s.RepartitionSinkTopics, kbin.AppendCompactString)
	dst = appendList(dst, s.RepartitionSourceTopics, appendTopicInfo)
	return endStruct(appendList(dst, s.CopartitionGroups, func(dst []byte, g copartitionGroup) []byte {
		for _, indexes := range [][]int16{g.SourceTopics, g.SourceTopicRegex, g.RepartitionSourceTopics} {
			dst = appendList(dst, indexes, kbin.AppendInt16)
		}
		return endStruct(dst)
	}))
}

func appendTopicInfo(dst []byte, t kmsg.TopicInfo) []byte {
	dst = kbin.AppendInt16(kbin.AppendInt32(kbin.AppendCompactString(dst, t.Topic), t.NumPartitions), t.ReplicationFactor)
	return endStruct(appendList(dst, t.Configs, func(dst []byte, c kmsg.TopicInfoConfig) []byte { return appendPair(dst, c.Key, c.Value) }))
}
