package group

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A log need not be consistent: an unclean election can choose a replica that had copied
// half of a compacted log, and a client can write to the topic. So a record that cannot
// be read is skipped, and of two members that claim a partition the first keeps it.

// decodeGroup builds a group from its records, as GroupMetadataManager.replay does.
// The group has no timers, and the coordinator does not know of it yet.
func (c *Coordinator) decodeGroup(id string, stored storedRecords) *group {
	g := c.newGroup(id)
	g.silent = true
	if stored.isConsumerGroup() {
		g.decodeConsumer(stored)
	} else {
		g.decodeClassic(stored[metadataKey{recordType: classicRecord}])
	}
	g.silent = false
	return g
}

func (r storedRecord) time(wallMs int64) time.Time { return time.UnixMilli(wallMs).Add(r.skew) }

// decodeClassic leaves the group Stable or Empty, and each member with the chosen protocol alone.
func (g *group) decodeClassic(record storedRecord) {
	value := kmsg.NewGroupMetadataValue()
	if value.ReadFrom(record.value) != nil {
		return
	}
	g.epoch, g.protocolType, g.protocol = value.Generation, value.ProtocolType, text(value.Protocol)
	if value.CurrentStateTimestamp > 0 {
		g.emptySince = record.time(value.CurrentStateTimestamp)
	}
	for _, stored := range value.Members {
		m := &member{
			id: stored.MemberID, instanceID: stored.InstanceID, clientID: stored.ClientID, host: strings.TrimPrefix(stored.ClientHost, "/"),
			sessionTimeout: millis(stored.SessionTimeoutMillis), rebalanceTimeout: millis(stored.RebalanceTimeoutMillis),
			classic: &classicMember{
				protocols: []kmsg.JoinGroupRequestProtocol{{Name: g.protocol, Metadata: stored.Subscription}}, assignment: stored.Assignment,
			},
		}
		m.classic.listed = m.identity()
		g.insertUnlessTaken(m)
	}
	if len(g.members) > 0 {
		g.phase, g.leader = stateStable, g.byID[text(value.Leader)]
		if g.leader == nil {
			g.leader = g.members[0]
		}
	}
	g.readSubscriptions()
	g.trackOwners()
}

func (g *group) insertUnlessTaken(m *member) bool {
	if g.byID[m.id] != nil || m.instanceID != nil && g.statics[*m.instanceID] != nil {
		return false
	}
	g.insert(m)
	return true
}

// valueReader reads a value of KIP-848.
type valueReader struct{ kbin.Reader }

func readValue(record storedRecord) *valueReader {
	r := &valueReader{kbin.Reader{Src: record.value}}
	r.Int16()
	return r
}

// tags ends a struct and returns a reader of its tagged field 0, which gives zeros if that is absent.
func (r *valueReader) tags() *valueReader {
	field := &valueReader{}
	tags := kmsg.ReadTags(&r.Reader)
	tags.Each(func(tag uint32, data []byte) {
		if tag == 0 {
			field.Src = data
		}
	})
	return field
}

func readList[T any](r *valueReader, readItem func() T) []T {
	var items []T
	for range r.CompactArrayLen() {
		items = append(items, readItem())
	}
	return items
}

func (g *group) decodeConsumer(stored storedRecords) {
	g.resetToConsumer(firstGroupEpoch)
	for _, id := range stored.names(memberRecord) {
		g.decodeMember(id, stored[metadataKey{memberRecord, id}])
	}
	for regex, p := range g.patterns {
		g.decodePattern(p, stored[metadataKey{regexRecord, regex}])
	}
	g.decodeAssignments(stored)
	g.refreshTopics()

	loggedHash := int64(0)
	if r := readValue(stored[metadataKey{recordType: epochRecord}]); r.Ok() {
		g.epoch, loggedHash = r.Int32(), r.tags().Int64()
	}
	// If the topics have changed since the epoch, the next heartbeat finds that and raises it.
	g.stale, g.metadataHash = g.metadataHash != loggedHash, loggedHash

	record := stored[metadataKey{recordType: targetEpochRecord}]
	if r := readValue(record); r.Ok() {
		g.targetEpoch, g.targetMs = r.Int32(), r.tags().Int64()
		g.targetAt = record.time(g.targetMs)
	}
}

func (g *group) decodeMember(id string, record storedRecord) {
	r, m := readValue(record), &member{id: id}
	m.instanceID, m.rack = r.CompactNullableString(), r.CompactNullableString()
	m.clientID, m.host = r.CompactString(), strings.TrimPrefix(r.CompactString(), "/")
	names, regex := readList(r, r.CompactString), text(r.CompactNullableString())
	m.rebalanceTimeout, m.assignor = millis(r.Int32()), text(r.CompactNullableString())
	m.sessionTimeout, m.previousEpoch = millis(g.c.cluster.GroupSettings(g.id).ConsumerSessionTimeoutMs), -1
	if classic := r.tags(); classic.Int8() > 0 {
		m.sessionTimeout = millis(classic.Int32())
		m.classic = &classicMember{protocols: readList(classic, func() kmsg.JoinGroupRequestProtocol {
			defer classic.tags()
			return kmsg.JoinGroupRequestProtocol{Name: classic.CompactString(), Metadata: bytes.Clone(classic.CompactBytes())}
		})}
		if len(m.classic.protocols) == 0 || !g.sharesProtocol(m.classic.protocols) {
			return
		}
	}
	p, err := g.c.compilePattern(g, regex)
	if r.Ok() && err == nil && g.insertUnlessTaken(m) {
		g.subscribe(m, sortedSet(names), p)
	}
}

// decodePattern leaves resolvedFor's versions at zero, so the pattern is resolved again when that is next allowed.
func (g *group) decodePattern(p *pattern, record storedRecord) {
	r := readValue(record)
	matches, version, resolvedMs := readList(r, r.CompactString), r.Int64(), r.Int64()
	if !r.Ok() {
		return
	}
	p.resolved, p.matches, p.topicsVersion, p.resolvedMs = true, sortedSet(matches), uint64(version), resolvedMs
	if at := record.time(resolvedMs); at.After(g.resolvedFor.at) {
		g.resolvedFor.at = at
	}
}

func (g *group) decodeAssignments(stored storedRecords) {
	deleted := map[[16]byte]*topic{}
	// claim reads a list of topics, and returns the partitions that it could enter in owners for m.
	claim := func(r *valueReader, m *member, owners map[partition]ownership) partitionSet {
		var claimed []partition
		for range r.CompactArrayLen() {
			t := g.c.topics.findOrDeleted(r.Uuid(), deleted)
			indexes, tagged := readList(r, r.Int32), r.tags()
			epochs := readList(tagged, tagged.Int32)
			for i, index := range indexes {
				p, owner := partition{t, index}, ownership{m, max(m.epoch, 0)}
				if i < len(epochs) {
					owner.epoch = epochs[i]
				}
				if index >= 0 && (t.deleted || index < t.partitions) && owners[p].owner == nil {
					owners[p], claimed = owner, append(claimed, p)
				}
			}
		}
		return newPartitionSet(slices.Clip(claimed))
	}
	targeted := map[partition]ownership{}
	for _, m := range g.members {
		if r := readValue(stored[metadataKey{targetRecord, m.id}]); r.Ok() {
			m.hasTarget, m.target = true, claim(r, m, targeted)
		}
		if r := readValue(stored[metadataKey{assignmentRecord, m.id}]); r.Ok() {
			m.epoch, m.previousEpoch, m.unreleased = r.Int32(), r.Int32(), r.Int8() == memberUnreleased
			m.assigned, m.revoking = claim(r, m, g.owners), claim(r, m, g.owners)
		}
	}
}

// findOrDeleted returns the topic with an id. The log does not have the name of a deleted one, so its id stands for that.
func (t *topicIndex) findOrDeleted(id [16]byte, deleted map[[16]byte]*topic) *topic {
	if found := t.byID[id]; found != nil {
		return found
	}
	if deleted[id] == nil {
		deleted[id] = &topic{name: base64.RawURLEncoding.EncodeToString(id[:]), id: id, deleted: true}
	}
	return deleted[id]
}
