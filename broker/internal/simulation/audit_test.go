package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/broker/internal/core"
)

// ack is the last record of a batch whose producer read a success.
type ack struct {
	topicPartition
	offset int64
	epoch  int32 // a late request can put the same record at the same offset in a later one
	writer string
	number uint64
	at     time.Time
}

type findingKey struct {
	audit.Subject
	at time.Time
}

// checkAudit requires a reason, known apart from the audit, for each new finding.
func (k *checker) checkAudit() {
	var finish func() []audit.Finding
	k.w.runner.Step(func(c *core.Core) { finish = c.BeginAudit([]string{"key-moved", "write-never-stored"}) })
	for _, f := range finish() {
		key := findingKey{f.Subject, f.Time}
		if k.judged[key] {
			continue
		}
		k.judged[key] = true
		if !k.justified(f) {
			violated("audit", "false alarm: %s: %s", f.Rule.Name, f.Message)
		}
		if !strings.HasPrefix(f.Client.ID, "plain") && strings.Contains(f.Fix, "enable.idempotence") {
			violated("audit", "%s is advised: %s", f.Client, f.Fix)
		}
		k.w.note("audit: " + f.Rule.Name)
	}
}

func (k *checker) justified(f audit.Finding) bool {
	tp := topicPartition{f.Topic, f.Partition}
	h := k.histories[tp]
	switch client := f.Client.ID; f.Rule.Name {
	case "acked-write-lost":
		return h.losses > 0 || (client == "plain0" && !k.leaderHasAcked(tp, f))
	case "weak-durability":
		return client == "plain0" && k.minISR > 1
	case "duplicate-write":
		first, again := k.leadersRecord(tp, f.Offsets[0]), k.leadersRecord(tp, f.Offsets[1])
		lostSince := again.writer != client
		return strings.HasPrefix(client, "plain") && (lostSince || (first.writer == client && first.number == again.number))
	case "hanging-transaction":
		if len(f.Offsets) == 1 { // it is stuck, and did not time out
			k.w.note("audit: stuck transaction")
			return len(h.unmarked) > 0 || k.lossesAnywhere() > 0 || k.transactionsLost
		}
		return k.w.seen["transaction-timeout"] > 0
	case "archived-at-delivery-limit":
		return f.Group == shareGroup && strings.Contains(f.Message, fmt.Sprintf(" %d times", deliveryLimit))
	case "redelivered", "idle-consumer", "rebalance-loop":
		// Members do not commit when they give up a partition, are dealt partitions at random, and stall.
		return slices.ContainsFunc(k.w.members, func(m *member) bool { return m.name == client && m.group == f.Group })
	}
	return false
}

// leaderHasAcked reports whether the leader has the last record that a finding calls lost.
func (k *checker) leaderHasAcked(tp topicPartition, f audit.Finding) bool {
	r := k.leadersRecord(tp, f.Offsets[1])
	return slices.ContainsFunc(k.acks, func(a ack) bool {
		return a.topicPartition == tp && a.offset == r.offset && a.epoch == r.leaderEpoch && a.writer == r.writer && a.number == r.number && a.at.Before(f.Time)
	})
}

// leadersRecord returns the zero record if there is no leader, or it lacks the offset.
func (k *checker) leadersRecord(tp topicPartition, offset int64) (found record) {
	k.w.runner.Step(func(c *core.Core) {
		if l := c.Cluster().Topic(tp.topic).Partition(tp.index).LeaderLog(); l != nil {
			for b := range l.Batches(offset, offset+1) {
				found = decode(b.Bytes())[offset-b.BaseOffset()]
			}
		}
	})
	return found
}
