// Package audit finds what clients did wrong, from what the broker saw.
//
// A false alarm is a bug, so a rule reports nothing where a correct client
// could have left the same evidence. An Auditor runs under the core's lock and does little
// there; the scan of keys, which reads every record, runs outside it on request.
package audit

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
)

// MaxFindings bounds the findings kept for each rule. Later ones are dropped.
const MaxFindings = 1000

// Rule is one kind of mistake.
type Rule struct {
	Name string
	// Error is false for a warning.
	Error bool
}

// Notice reports whether the rule fails an audit only when it is named. Every rule that is added
// after a release is a notice, so that a strict audit which passed still does.
func (r Rule) Notice() bool {
	return r == writeNeverStored || r == archivedAtDeliveryLimit || r == producerPerRecord || r == unframedRecord || r == unknownSchemaID
}

var (
	ackedWriteLost      = Rule{"acked-write-lost", true}
	duplicateWrite      = Rule{"duplicate-write", true}
	reorderedWrite      = Rule{"reordered-write", true}
	commitNotOwner      = Rule{"commit-not-owner", true}
	duplicateInstanceID = Rule{"duplicate-instance-id", true}
	keyMoved            = Rule{"key-moved", false}
	idleConsumer        = Rule{"idle-consumer", false}
	sharedGroupID       = Rule{"shared-group-id", false}
	rebalanceLoop       = Rule{"rebalance-loop", false}
	redelivered         = Rule{"redelivered", false}
	weakDurability      = Rule{"weak-durability", false}
	hangingTransaction  = Rule{"hanging-transaction", false}
	writeNeverStored    = Rule{"write-never-stored", false}
	producerPerRecord   = Rule{"producer-per-record", false}
	unframedRecord      = Rule{"unframed-record", false}
	unknownSchemaID     = Rule{"unknown-schema-id", false}

	archivedAtDeliveryLimit = Rule{"archived-at-delivery-limit", false}
)

// RuleNames returns the name of every rule, errors first.
func RuleNames() (names []string) {
	for _, r := range []Rule{
		ackedWriteLost, duplicateWrite, reorderedWrite, commitNotOwner, duplicateInstanceID,
		keyMoved, idleConsumer, sharedGroupID, rebalanceLoop, redelivered, weakDurability, hangingTransaction,
		writeNeverStored, producerPerRecord, unframedRecord, unknownSchemaID, archivedAtDeliveryLimit,
	} {
		names = append(names, r.Name)
	}
	return names
}

// Client is a client as far as a broker can tell one from another.
type Client struct{ ID, Host string }

func (c Client) String() string { return fmt.Sprintf("client %q at %s", c.ID, c.Host) }

// describeAfter names c in a sentence that has named the other already. Clients often share a default id.
func (c Client) describeAfter(other Client) string {
	if c == other {
		return "a consumer with the same client id and address"
	}
	return c.String()
}

func clientOf(m group.Identity) Client { return Client{m.ClientID, m.Host} }

// Subject is what a finding is about. A repeat on the same subject is counted, not listed again.
type Subject struct {
	Rule      Rule
	Client    Client
	Group     string
	Topic     string
	Partition int32 // NoPartition where none applies
}

// NoPartition is the Partition of a subject that has none.
const NoPartition = -1

func subject(rule Rule, client Client, p *replication.Partition) Subject {
	return Subject{Rule: rule, Client: client, Topic: p.Topic.Name, Partition: p.Index}
}

// Finding is a mistake, with the evidence of its first occurrence.
type Finding struct {
	Subject
	Evidence
	Count int
	Time  time.Time // on the wall clock
}

// Evidence says what happened and which setting prevents it.
type Evidence struct {
	Message, Fix string
	Offsets      []int64 // those that Message names
}

// Cluster is what the auditor asks of the cluster, and tells it.
type Cluster interface {
	Wall() time.Time
	Topic(name string) *replication.Topic
	Committed(groupID string, tp group.TopicPartition) (int64, bool)
	Seats(groupID string) []group.Seat
	// Found is told of each new finding.
	Found(*Finding)
}

// Auditor watches one cluster. It is not safe for concurrent use.
type Auditor struct {
	cluster   Cluster
	findings  []*Finding
	bySubject map[Subject]*Finding
	perRule   map[Rule]int
	ruleBytes map[Rule]int

	maxBytes, added int64

	partitions map[*replication.Partition]*partition
	sizes      map[*replication.Topic][]int // each partition count that a topic has had
	groups     map[string]*groupState
	failed     []failedBatch
	streaks    map[*replication.Topic]streak
	subjects   map[string]subjectStart
	tick       uint64 // counts fetches, to order them with changes of owner
}

// partition is what is remembered about one partition. Each list has a bound.
type partition struct {
	acked     []span
	lost      []span // acknowledged, and reported as lost
	unacked   []*unackedBatch
	readers   []reader
	handovers []handover
}

// New returns an auditor with no findings. maxBytes bounds what it remembers of partitions.
func New(cluster Cluster, maxBytes int64) *Auditor {
	return &Auditor{
		maxBytes: maxBytes, ruleBytes: map[Rule]int{}, streaks: map[*replication.Topic]streak{}, subjects: map[string]subjectStart{},
		cluster: cluster, bySubject: map[Subject]*Finding{}, perRule: map[Rule]int{},
		partitions: map[*replication.Partition]*partition{}, sizes: map[*replication.Topic][]int{}, groups: map[string]*groupState{},
	}
}

// Findings returns a copy of the findings, oldest first. Those of a KeyScan are not among them.
func (a *Auditor) Findings() []Finding {
	findings := make([]Finding, len(a.findings))
	for i, f := range a.findings {
		findings[i] = *f
	}
	return findings
}

// Merge returns the findings of two audits as one. Repeats are counted, and MaxFindings holds.
func Merge(earlier, later []Finding) []Finding {
	merged := slices.Clone(earlier)
	bySubject, perRule := map[Subject]int{}, map[Rule]int{}
	for i, f := range merged {
		bySubject[f.Subject] = i
		perRule[f.Rule]++
	}
	for _, f := range later {
		if i, repeat := bySubject[f.Subject]; repeat {
			merged[i].Count += f.Count
		} else if perRule[f.Rule] < MaxFindings {
			perRule[f.Rule]++
			bySubject[f.Subject] = len(merged)
			merged = append(merged, f)
		}
	}
	return merged
}

// TopicChanged takes note of a topic that was created, grown or deleted.
func (a *Auditor) TopicChanged(t *replication.Topic, deleted bool) {
	if !deleted {
		a.sizes[t] = bounded(a.sizes[t], len(t.Partitions))
		return
	}
	delete(a.sizes, t)
	delete(a.streaks, t)
	a.forgetStarts(t)
	a.failed = slices.DeleteFunc(a.failed, func(b failedBatch) bool { return b.partition.Topic == t })
	for _, p := range t.Partitions {
		delete(a.partitions, p)
	}
	for _, g := range a.groups { // a later topic may take the name
		maps.DeleteFunc(g.ownerships, func(tp group.TopicPartition, _ ownership) bool { return tp.Topic == t.Name })
	}
}

// report counts a mistake. It asks for the evidence only if the finding is new.
func (a *Auditor) report(s Subject, evidence func() Evidence) {
	if f := a.bySubject[s]; f != nil {
		f.Count++
	} else if a.perRule[s.Rule] < MaxFindings && a.ruleBytes[s.Rule] < maxFindingBytes {
		f = &Finding{Subject: s, Evidence: evidence(), Count: 1, Time: a.cluster.Wall()}
		a.perRule[s.Rule]++
		a.ruleBytes[s.Rule] += f.bytes()
		a.bySubject[s] = f
		a.findings = append(a.findings, f)
		a.cluster.Found(f)
	}
}

// withdraw takes back one report that later events have explained.
func (a *Auditor) withdraw(s Subject) {
	f := a.bySubject[s]
	if f == nil {
		return
	}
	f.Count--
	if f.Count == 0 {
		a.perRule[s.Rule]--
		a.ruleBytes[s.Rule] -= f.bytes()
		delete(a.bySubject, s)
		a.findings = slices.DeleteFunc(a.findings, func(other *Finding) bool { return other == f })
	}
}

func (a *Auditor) partition(p *replication.Partition) *partition {
	state := a.partitions[p]
	if state == nil {
		state = &partition{}
		a.partitions[p] = state
	}
	return state
}

// maxRemembered bounds each list that is kept for a partition, topic or group.
const maxRemembered = 64

// bounded appends an item, dropping the oldest from a full list.
func bounded[T any](list []T, item T) []T {
	if len(list) == maxRemembered {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// offsetRange words the offsets from first up to end.
func offsetRange(first, end int64) string {
	if end == first+1 {
		return fmt.Sprint("offset ", first)
	}
	return fmt.Sprintf("offsets %d to %d", first, end-1)
}
