package group

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file writes group metadata as Kafka's GroupCoordinatorRecordHelpers does; restore_decode.go reads it.

// metadataKey is a record's key within its group.
type metadataKey struct {
	recordType int16
	name       string // a member id, a regular expression, or nothing
}

func (k metadataKey) hasName() bool {
	return k.recordType == memberRecord || k.recordType == targetRecord || k.recordType == assignmentRecord || k.recordType == regexRecord
}

// encode returns nil for names that are too long for a key.
func (k metadataKey) encode(group string) []byte {
	if max(len(group), len(k.name)) > math.MaxInt16 {
		return nil
	}
	key := kbin.AppendString(kbin.AppendInt16(nil, k.recordType), group)
	if k.hasName() {
		key = kbin.AppendString(key, k.name)
	}
	return key
}

// decodeMetadataKey fails for offsets, and for the records of other kinds of group.
func decodeMetadataKey(encoded []byte) (group string, key metadataKey, ok bool) {
	r := kbin.Reader{Src: encoded}
	key.recordType = r.Int16()
	if !key.hasName() && key.recordType != classicRecord && key.recordType != epochRecord && key.recordType != targetEpochRecord {
		return "", key, false
	}
	group = r.String()
	if key.hasName() {
		key.name = r.String()
	}
	return group, key, r.Ok()
}

// classicValueVersion is the last before the flexible one, which Kafka reads and does not write.
const classicValueVersion = 3

// encodeClassic returns the one record of a classic group, with each member's assignment as given.
// It has no key if it cannot be encoded.
func (g *group) encodeClassic(assignment func(*member) []byte) Record {
	value := kmsg.GroupMetadataValue{
		Version: classicValueVersion, ProtocolType: g.protocolType, Generation: g.epoch, CurrentStateTimestamp: g.c.now.Wall(),
	}
	if len(g.members) > 0 {
		value.Protocol, value.Leader = &g.protocol, &g.leader.id
	}
	for _, m := range g.members {
		subscription, _ := m.metadata(g.protocol)
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID: m.id, InstanceID: m.instanceID, ClientID: m.classic.listed.ClientID, ClientHost: javaHost(m.classic.listed.Host),
			RebalanceTimeoutMillis: inMillis(m.rebalanceTimeout), SessionTimeoutMillis: inMillis(m.sessionTimeout),
			Subscription: subscription, Assignment: assignment(m),
		})
	}
	encoded := value.AppendTo(nil)
	if encoded == nil { // a string is too long, and a nil value would be a tombstone
		return Record{}
	}
	return Record{metadataKey{recordType: classicRecord}.encode(g.id), encoded}
}

func currentAssignment(m *member) []byte { return m.classic.assignment }

func inMillis(d time.Duration) int32 { return int32(d.Milliseconds()) }

// Every value of KIP-848 is at version 0, is flexible, and has at most one tagged field in each struct.

func newValue() []byte { return make([]byte, 2, 64) }

// appendTags ends a struct. Its tagged field is left out when nil, which stands for the default.
func appendTags(dst, field []byte) []byte {
	if field == nil {
		return append(dst, 0)
	}
	return append(kbin.AppendUvarint(append(dst, 1, 0), uint32(len(field))), field...)
}

func unlessZero(n int64) []byte {
	if n == 0 {
		return nil
	}
	return kbin.AppendInt64(nil, n)
}

func appendList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = kbin.AppendCompactArrayLen(dst, len(items))
	for _, item := range items {
		dst = appendItem(dst, item)
	}
	return dst
}

// encodeEpoch writes the group epoch with its metadata hash, or the target epoch with its time.
func encodeEpoch(epoch int32, tagged int64) []byte {
	return appendTags(kbin.AppendInt32(newValue(), epoch), unlessZero(tagged))
}

func encodeMember(m *member) []byte {
	const null, notNull = 0, 1
	v := kbin.AppendCompactNullableString(newValue(), m.instanceID)
	v = kbin.AppendCompactNullableString(v, m.rack)
	v = kbin.AppendCompactString(v, m.clientID)
	v = kbin.AppendCompactString(v, javaHost(m.host))
	v = appendList(v, m.subscription.names, kbin.AppendCompactString)
	v = kbin.AppendCompactString(v, m.subscription.regex)
	v = kbin.AppendInt32(v, inMillis(m.rebalanceTimeout))
	var assignor *string
	if m.assignor != "" {
		assignor = &m.assignor
	}
	v = kbin.AppendCompactNullableString(v, assignor)
	if m.classic == nil {
		return appendTags(v, []byte{null}) // Kafka writes this tag even at its default
	}
	classic := kbin.AppendInt32([]byte{notNull}, inMillis(m.sessionTimeout))
	classic = appendList(classic, m.classic.protocols, func(dst []byte, p kmsg.JoinGroupRequestProtocol) []byte {
		return appendTags(kbin.AppendCompactBytes(kbin.AppendCompactString(dst, p.Name), p.Metadata), nil)
	})
	return appendTags(v, appendTags(classic, nil))
}

// appendPartitions writes a list of topics. With owners, each has the epochs at which its partitions were assigned.
func appendPartitions(dst []byte, partitions partitionSet, owners map[partition]ownership) []byte {
	topics := 0
	for range partitions.runs() {
		topics++
	}
	dst = kbin.AppendCompactArrayLen(slices.Grow(dst, 4*len(partitions)+24*topics+8), topics)
	var epochs []byte
	for run := range partitions.runs() {
		dst = appendList(kbin.AppendUuid(dst, run[0].topic.id), run, func(dst []byte, p partition) []byte { return kbin.AppendInt32(dst, p.index) })
		if owners != nil {
			epochs = appendList(slices.Grow(epochs[:0], 4*len(run)+5), run, func(dst []byte, p partition) []byte { return kbin.AppendInt32(dst, owners[p].epoch) })
		}
		dst = appendTags(dst, epochs)
	}
	return dst
}
func encodeTarget(m *member) []byte {
	return appendTags(appendPartitions(newValue(), m.target, nil), nil)
}

// The values of Kafka's MemberState.
const (
	memberStable     = 0
	memberUnrevoked  = 1
	memberUnreleased = 2
)

func (g *group) encodeCurrentAssignment(m *member) []byte {
	state := int8(memberStable)
	if len(m.revoking) > 0 {
		state = memberUnrevoked
	} else if m.unreleased {
		state = memberUnreleased
	}
	v := kbin.AppendInt8(kbin.AppendInt32(kbin.AppendInt32(newValue(), m.epoch), m.previousEpoch), state)
	return appendTags(appendPartitions(appendPartitions(v, m.assigned, g.owners), m.revoking, g.owners), nil)
}

func encodePattern(p *pattern) []byte {
	v := appendList(newValue(), p.matches, kbin.AppendCompactString)
	return appendTags(kbin.AppendInt64(binary.BigEndian.AppendUint64(v, p.topicsVersion), p.resolvedMs), nil)
}
