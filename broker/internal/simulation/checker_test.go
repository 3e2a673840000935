package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

var offsetsPartition = topicPartition{"__consumer_offsets", 0}

// checker judges a run from what the clients were told, the replicas' bytes and who was elected.
type checker struct {
	w         *world
	minISR    int
	lastEvent uint64
	histories map[topicPartition]*history

	transactions []*transaction
	migrations   map[string]int // by group
	// migrating holds the groups whose change of protocol has yet to complete its rebalance.
	// interrupted counts the loads in such a time, and those that lack what an earlier one had.
	migrating   map[string]bool
	interrupted map[string]int
	acks        []ack
	judged      map[findingKey]bool
	lastCommit  int
	// transactionsLost is set by an unclean election in __transaction_state, after which a transaction hangs on Kafka too.
	transactionsLost bool
	// unreplicated holds the transactions that were loaded from above the high watermark, by the partition of their state.
	unreplicated map[topicPartition][]heldState
	commits      map[commitKey]int // the last that was acknowledged
}

type commitKey struct {
	group string
	topicPartition
}

var eventKinds = strings.Fields(journal.Kinds)

var watched = append(slices.Clone(partitions), offsetsPartition)

func newChecker(w *world, minISR int) *checker {
	k := &checker{w: w, minISR: minISR, histories: map[topicPartition]*history{}, commits: map[commitKey]int{}, migrations: map[string]int{}, judged: map[findingKey]bool{}}
	k.migrating, k.interrupted = map[string]bool{}, map[string]int{}
	k.unreplicated = map[topicPartition][]heldState{}
	for _, tp := range watched {
		k.histories[tp] = &history{topicPartition: tp, emptied: map[int32]bool{}, agreed: map[*log.Log]int64{}}
	}
	k.observe()
	return k
}

func (k *checker) history(tp topicPartition) *history { return k.histories[tp] }

func (k *checker) observe() { k.observeOnly(watched...) }

func (k *checker) observeOnly(these ...topicPartition) {
	k.w.runner.Step(func(c *core.Core) {
		k.readJournal()
		for _, tp := range these {
			if p := c.Cluster().Topic(tp.topic).Partition(tp.index); p != nil {
				h := k.histories[tp]
				if h.lastLeader == 0 {
					h.elected(p.Leader, false)
				}
				h.observe(k.w, p, k.minISR)
			}
		}
	})
}

func (k *checker) readJournal() {
	events, _ := k.w.runner.Journal().After(k.lastEvent)
	for _, e := range events {
		k.lastEvent = e.Seq
		k.w.note(e.Kind)
		if k.w.seen[e.Kind] == 1 && !slices.Contains(eventKinds, e.Kind) {
			violated("events", "journal.Kinds lacks %q, so a filter for it is refused", e.Kind)
		}
		if e.Cause == "transaction-timeout" {
			k.w.note(e.Cause)
		}
		k.w.record([]byte(e.Message))
		if *trace {
			k.w.tracef("* %s", e.Message)
		}
		if e.Kind == "leader-changed" && e.Broker != nil {
			k.w.note("election")
		}
		if e.Kind == "rebalance-started" && e.Cause == "protocol-migrated" {
			k.migrations[e.Group]++
			k.migrating[e.Group] = true
		}
		if e.Kind == "rebalance-completed" {
			delete(k.migrating, e.Group)
		}
		if e.Kind == restoredEvent.Kind || e.Kind == "leader-changed" && e.Topic == offsetsPartition.topic {
			for id := range k.migrating {
				k.interrupted[id]++
			}
		}
		if e.Partition == nil {
			continue
		}
		if e.Topic == "__transaction_state" && strings.Contains(e.Message, "unclean election") {
			k.transactionsLost = true
		}
		switch h := k.histories[topicPartition{e.Topic, *e.Partition}]; {
		case h == nil:
		case e.Kind == "leader-changed":
			h.elected(*cmp.Or(e.Broker, new(int32)), strings.Contains(e.Message, "unclean election"))
		case e.Kind == "marker-skipped" && h.leader == 0:
			h.unmarked = append(h.unmarked, e.Transaction)
		}
	}
}

// loaded excuses an id whose coordinator went by a record that a later one lacks. Kafka too loads up to the log's end
// (TransactionStateManager.loadTransactionMetadata, CoordinatorLoaderImpl). So a partition may be written to that the
// next coordinator never marks, and a classic member may get an assignment that the next does not know.
func (k *checker) loaded(state topicPartition, l *log.Log, loaded map[string]heldState) {
	for _, h := range k.unreplicated[state] {
		switch {
		case h.isIn(l):
		case state == offsetsPartition:
			k.interrupted[h.id]++
		default:
			k.w.note("loaded transaction lost")
			k.forgotten(h.id)
		}
	}
	for _, h := range loaded {
		if h.end > l.HighWatermark() {
			k.unreplicated[state] = append(k.unreplicated[state], h)
		}
	}
}

// transactionsWiped excuses the ids of a partition whose last leader has come back without its disk.
func (k *checker) transactionsWiped(held []heldState) {
	for _, h := range held {
		k.w.note("transaction state wiped")
		k.forgotten(h.id)
	}
}

func (k *checker) forgotten(transactionalID string) {
	for _, tp := range safePartitions {
		k.histories[tp].unmarked = append(k.histories[tp].unmarked, transactionalID)
	}
}

func (k *checker) diskLost(broker int32) {
	k.w.note("disk lost")
	for _, h := range k.histories {
		h.emptied[broker] = true
	}
}

// intactSince reports whether a partition has been safe from losses since it had had so many.
func (k *checker) intactSince(tp topicPartition, losses int) bool {
	k.observeOnly(tp)
	return k.histories[tp].losses == losses
}

func (k *checker) lossesAnywhere() (n int) {
	for _, h := range k.histories {
		n += h.losses
	}
	return n
}

func (k *checker) resumed(key commitKey, serial, acknowledged int) {
	if serial < acknowledged && k.intactSince(offsetsPartition, 0) {
		violated("offsets", "group %s resumes %s from commit %d, after commit %d was acknowledged", key.group, key.topicPartition, serial, acknowledged)
	}
	if serial > 0 {
		k.w.note("offset resumed")
	}
}

// checkOwnership asks the coordinators whom they count only if a partition is claimed twice.
func (k *checker) checkOwnership() {
	k.readJournal()
	if k.claimedTwice(func(m *member) (string, []topicPartition) { return m.group, m.owned }) {
		k.owners()
	}
}

// claimedTwice reports whether the members claim a partition twice within one scope.
func (k *checker) claimedTwice(claims func(*member) (scope string, claimed []topicPartition)) bool {
	all := make([]commitKey, 0, 32)
	for _, m := range k.w.members {
		scope, claimed := claims(m)
		for _, tp := range claimed {
			if slices.Contains(all, commitKey{scope, tp}) {
				return true
			}
			all = append(all, commitKey{scope, tp})
		}
	}
	return false
}

// owners returns who reads each partition. A member that has been put out may believe what
// it likes, but no two that the coordinator still counts may believe that they own the same one.
func (k *checker) owners() map[commitKey]*member {
	owners := map[commitKey]*member{}
	k.w.runner.Step(func(c *core.Core) {
		k.readJournal()
		for _, id := range k.w.mix.groups {
			view, _, _ := c.FindGroup(id) // empty if there is none
			for _, m := range k.w.members {
				if !slices.ContainsFunc(view.Members, func(v group.MemberView) bool { return v.MemberID == m.id }) {
					continue
				}
				for _, tp := range m.owned {
					if other := owners[commitKey{id, tp}]; other != nil && !k.misremembered(m) && !k.misremembered(other) {
						violated("ownership", "%s and %s both own %s", other.name, m.name, tp)
					}
					owners[commitKey{id, tp}] = m
				}
			}
		}
	})
	return owners
}

// misremembered reports whether a classic member has sat through a migration and back. On the
// way down Kafka takes its target for what it owns, and on the way up gives away the rest.
// A coordinator that loads the group after the way down takes it for stable, and hands out those targets too.
func (k *checker) misremembered(m *member) bool {
	return m.classic && (m.migrationsAtJoin+2 <= k.migrations[m.group] || m.interruptionsAtJoin < k.interrupted[m.group])
}

// unrest names something that has not converged yet, or nothing.
func (k *checker) unrest() (what string) {
	if k.w.writing > 0 {
		return fmt.Sprintf("%d producers have not finished", k.w.writing)
	}
	k.checkOwnership()
	k.checkTasks()
	k.w.runner.Step(func(c *core.Core) {
		for _, t := range c.Cluster().Topics() {
			for _, p := range t.Partitions {
				if what == "" {
					what = replicaUnrest(p)
				}
			}
		}
	})
	if what != "" {
		return what
	}
	for _, id := range k.w.mix.groups {
		for _, tp := range partitions {
			if !slices.ContainsFunc(k.w.members, func(m *member) bool { return m.group == id && k.hasCommittedAll(m, tp) }) {
				return "group " + id + " has not committed all of " + tp.String()
			}
		}
	}
	owners := k.owners()
	for _, id := range k.w.mix.groups {
		for _, tp := range partitions {
			if m := owners[commitKey{id, tp}]; m == nil || !k.hasCommittedAll(m, tp) {
				return fmt.Sprintf("no member that group %s counts has committed all of %s", id, tp)
			}
		}
	}
	return k.streamsUnrest()
}

func (k *checker) hasCommittedAll(m *member, tp topicPartition) bool {
	return m.positions[tp] != nil && m.positions[tp].committed == int64(len(k.histories[tp].committed))
}

func replicaUnrest(p *replication.Partition) string {
	if !p.Available() || len(p.ISR) != len(p.Assignment) || p.Reassigning() {
		return fmt.Sprintf("%s has leader %d, ISR %v and replicas %v. ", p, p.Leader, p.ISR, p.Assignment)
	}
	end := p.LeaderLog().EndOffset()
	for _, r := range p.Replicas() {
		if l := r.Log; l.EndOffset() != end || l.HighWatermark() != end || l.LastStableOffset() != end {
			return fmt.Sprintf("%s ends at %d, but on broker %d at %d, committed to %d and stable to %d. ", p, end, r.Broker.ID, l.EndOffset(), l.HighWatermark(), l.LastStableOffset())
		}
	}
	return ""
}

// finish makes the checks that need the whole run.
func (k *checker) finish() {
	outcomes := map[record]outcome{}
	for _, tp := range partitions {
		h := k.histories[tp]
		h.checkIsolation()
		clear(h.agreed) // so that every byte is compared again
		for _, r := range h.committed {
			key := record{writer: r.writer, number: r.number}
			if _, again := outcomes[key]; again && r.producer < 0 {
				k.w.note("plain duplicate")
			}
			outcomes[key] = committed
			if r.transactional {
				outcomes[key] = h.outcomeAt(r.offset)
			}
		}
	}
	k.observe()
	for _, t := range k.transactions {
		k.checkAtomic(t, outcomes)
	}
}

func (k *checker) checkAtomic(t *transaction, outcomes map[record]outcome) {
	visible := 0
	for _, b := range t.batches {
		if h := k.histories[b.topicPartition]; h.losses > 0 || slices.Contains(h.unmarked, t.id) {
			return
		}
		if outcomes[record{writer: b.writer, number: b.first}] == committed {
			visible++
		}
	}
	if all := visible == len(t.batches); (visible > 0 && (!all || !t.commitAsked)) || (t.commitSure && !all) {
		violated("atomicity", "%d of the %d batches of %s from record %d are committed (commit asked: %t, confirmed: %t)",
			visible, len(t.batches), t.batches[0].writer, t.batches[0].first, t.commitAsked, t.commitSure)
	}
}
