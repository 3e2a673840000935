package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/frame"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// maxSubjectStarts bounds the subjects whose start is known by offsets. The others' is judged by timestamps.
const maxSubjectStarts = 10_000

// subjectStart is how far a subject's topic had come when the subject was registered. Topic is nil if there was none.
type subjectStart struct {
	topic *replication.Topic
	ends  []int64
}

// topicOf returns the topic and the side that a subject is named after.
func topicOf(subject string) (topic string, side frame.Side, ok bool) {
	for _, side := range []frame.Side{frame.Value, frame.Key} {
		if topic, found := strings.CutSuffix(subject, side.Subject("")); found {
			return topic, side, true
		}
	}
	return "", "", false
}

// Appended notes the start of each subject that a batch registers, since only later records need its frame.
func (a *Auditor) Appended(t *replication.Topic, b *log.Batch) {
	if t.Name != schemasTopic {
		return
	}
	for r := range b.Records() {
		var key schemaKey
		_ = json.Unmarshal(r.Key, &key) // any other key has no subject
		name, _, named := topicOf(key.Subject)
		_, known := a.subjects[key.Subject]
		switch {
		case !named || len(name) > maxTopicName || key.Type != "SCHEMA" && key.Type != "DELETE_SUBJECT":
		case key.Type != "SCHEMA" || r.Value == nil || bytes.Contains(r.Value, []byte(`"deleted":true`)):
			delete(a.subjects, key.Subject)
		case !known && len(a.subjects) < maxSubjectStarts:
			a.subjects[key.Subject] = startOf(a.cluster.Topic(name))
		}
	}
}

const maxTopicName = 249

func startOf(t *replication.Topic) subjectStart {
	start := subjectStart{topic: t}
	if t == nil {
		return start
	}
	start.ends = make([]int64, len(t.Partitions))
	for i, p := range t.Partitions {
		start.ends[i] = unknownEnd
		if l := p.LeaderLog(); l != nil {
			start.ends[i] = l.EndOffset()
		}
	}
	return start
}

const unknownEnd = -1

// forgetStarts makes every record of a later topic with t's name count.
func (a *Auditor) forgetStarts(t *replication.Topic) {
	for _, side := range []frame.Side{frame.Key, frame.Value} {
		if _, known := a.subjects[side.Subject(t.Name)]; known {
			a.subjects[side.Subject(t.Name)] = subjectStart{}
		}
	}
}

// A FrameScan looks for the records of a topic that a deserializer could not read. Run needs no lock.
type FrameScan struct {
	topic    string
	side     frame.Side
	at       time.Time
	registry registered
	// from is, by partition, the first offset that came after the subject, or unknownEnd.
	from    []int64
	batches [][]*log.Batch
	acked   [][]span
}

// PlanFrameScans takes what the scans need. It calls pause, which may give up the lock, before each partition, and reads the
// registry's topic through unlocked.
func (a *Auditor) PlanFrameScans(pause func(), unlocked func(func())) (scans []FrameScan) {
	schemas := a.cluster.Topic(schemasTopic)
	if schemas == nil || schemas.Partitions[0].LeaderLog() == nil {
		return nil
	}
	l := schemas.Partitions[0].LeaderLog()
	// A record that comes during the audit may name a schema that comes during it too.
	began, end := a.cluster.Wall(), l.EndOffset()
	batches, whole := l.CollectBatches(l.StartOffset(), end)
	if !whole {
		return nil
	}
	var registry registered
	unlocked(func() { registry = readRegistered(batches) })
	for _, subject := range slices.Sorted(maps.Keys(registry.since)) {
		pause()
		name, side, _ := topicOf(subject)
		if t := a.cluster.Topic(name); t != nil {
			s := FrameScan{topic: name, side: side, at: began, registry: registry}
			a.collectFrames(&s, t, pause)
			scans = append(scans, s)
		}
	}
	if l.EndOffset() != end {
		for i := range scans {
			scans[i].registry.frames = nil
		}
	}
	return scans
}

func (a *Auditor) collectFrames(s *FrameScan, t *replication.Topic, pause func()) {
	start, known := a.subjects[s.side.Subject(t.Name)]
	for i, p := range t.Partitions {
		pause()
		var from int64
		var batches []*log.Batch
		var acked []span
		if !known {
			from = unknownEnd
		} else if i < len(start.ends) {
			from = start.ends[i]
		}
		if l := p.LeaderLog(); l != nil {
			batches, _ = l.CollectBatches(l.StartOffset(), l.HighWatermark()) // a part shows no false fault
		}
		if state := a.partitions[p]; state != nil {
			acked = slices.Clone(state.acked)
		}
		s.from, s.batches, s.acked = append(s.from, from), append(s.batches, batches), append(s.acked, acked)
	}
}

// Run returns a finding for each rule and partition, which counts the records.
func (s FrameScan) Run() (found []Finding) {
	since := s.registry.since[s.side.Subject(s.topic)]
	for partition, batches := range s.batches {
		from, byRule := s.from[partition], map[Rule]int{}
		for _, b := range batches {
			if b.Header().Control || b.LastOffset() < from { // a start is between two batches
				continue
			}
			for r := range b.Records() {
				rule, named, faulty := s.judge(r)
				if !faulty || from == unknownEnd && r.Timestamp <= since {
					continue
				}
				if i, seen := byRule[rule]; seen {
					found[i].Count++
				} else {
					byRule[rule], found = len(found), append(found, s.finding(rule, int32(partition), r.Offset, named))
				}
			}
		}
	}
	return found
}

func (s FrameScan) judge(r log.Record) (rule Rule, named frame.Frame, faulty bool) {
	data := r.Value
	if s.side == frame.Key {
		data = r.Key
	}
	if len(data) == 0 { // some clients cannot tell empty from null
		return Rule{}, named, false
	}
	for _, h := range r.Headers {
		if h.Key == s.side.Header() && h.Value != nil {
			data = h.Value
		}
	}
	named, _, framed := frame.Read(data)
	if !framed {
		return unframedRecord, named, true
	}
	checkable := s.registry.frames != nil && (named.GUID == "" || s.registry.allGUIDs)
	return unknownSchemaID, named, checkable && !s.registry.frames[named]
}

func (s FrameScan) finding(rule Rule, partition int32, offset int64, named frame.Frame) Finding {
	client := soleWriter(s.acked[partition], func(s span) bool { return s.first <= offset && offset < s.end })
	what := fmt.Sprintf("The %s at offset %d of %s-%d", s.side, offset, s.topic, partition)
	if client != (Client{}) {
		what += fmt.Sprintf(" (from %s)", client)
	}
	evidence := Evidence{
		Message: fmt.Sprintf("%s names no schema, though the subject %s was registered before it. A deserializer will fail on it.", what, s.side.Subject(s.topic)),
		Fix:     fmt.Sprintf("Give the producer the registry's serializer as its %s.serializer, or use kafsim produce --%[1]s-schema.", s.side),
		Offsets: []int64{offset},
	}
	if rule == unknownSchemaID {
		evidence.Message = fmt.Sprintf("%s names the schema with %s, which the registry does not have. A deserializer will fail on it.", what, named)
		evidence.Fix = "Point the producer's schema.registry.url at this registry, and make a new serializer after a reset or a permanent deletion: it caches ids."
	}
	return Finding{Subject: Subject{Rule: rule, Client: client, Topic: s.topic, Partition: partition}, Evidence: evidence, Count: 1, Time: s.at}
}
