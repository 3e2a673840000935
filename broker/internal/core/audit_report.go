package core

import (
	"slices"
	"sync"

	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// BeginAudit takes what an audit needs, and may suspend the calling job. The function that it returns gives the findings, and runs outside the lock.
// It skips the scans of the ignored rules.
func (c *Core) BeginAudit(ignore []string) (finish func() []audit.Finding) {
	found := append(c.auditor.Findings(), c.stuckTransactions()...)
	var scans []audit.KeyScan
	for _, t := range c.cluster.Topics() {
		if !slices.Contains(ignore, "key-moved") && !IsInternal(t.Name) {
			scans = append(scans, c.auditor.PlanKeyScan(t, func() { c.Spend(ItemCost) }))
		}
		c.Spend(ItemCost)
	}
	var unstored []audit.UnstoredScan
	if !slices.Contains(ignore, "write-never-stored") {
		unstored = c.auditor.PlanUnstoredScans(func() { c.Spend(ItemCost) })
	}
	var frames []audit.FrameScan
	if !slices.Contains(ignore, "unframed-record") || !slices.Contains(ignore, "unknown-schema-id") {
		frames = c.auditor.PlanFrameScans(func() { c.Spend(ItemCost) }, c.Unlocked)
	}
	return func() []audit.Finding {
		for _, scan := range frames {
			found = append(found, scan.Run()...)
		}
		for _, scan := range unstored {
			found = append(found, scan.Run()...)
		}
		for _, scan := range scans {
			found = append(found, scan.Run()...)
		}
		return found
	}
}

// stuckTransactions finds the transactions that are open in a log, and that no coordinator will end.
func (c *Core) stuckTransactions() (found []audit.Finding) {
	unstable := c.unstablePartitions() // first: the logs and the coordinators must be compared in one step
	// A coordinator without its state may yet turn out to know any of them.
	if t := c.cluster.Topic(transactionsTopic); t != nil && slices.ContainsFunc(t.Partitions, func(p *replication.Partition) bool {
		return !p.Available() || c.txns.log.Loading(p) || p.LeaderLog().HighWatermark() < p.LeaderLog().EndOffset()
	}) {
		return nil
	}
	coordinated := sync.OnceValue(func() map[int64]txn.Description {
		byProducer := map[int64]txn.Description{}
		all, _ := c.txns.List(c.now, txn.Filter{}) // only a pattern can fail
		for _, t := range all {
			byProducer[t.Producer.ID] = t
		}
		return byProducer
	})
	for _, p := range unstable {
		l := p.LeaderLog()
		if l == nil {
			continue
		}
		for _, producer := range l.Producers() {
			open := producer.TransactionStart >= 0 && producer.TransactionStart < l.HighWatermark()
			if open && len(found) < audit.MaxFindings && !c.willWriteMarker(coordinated()[producer.ID], p, producer) {
				found = append(found, c.auditor.StuckTransaction(p, producer))
			}
		}
	}
	return found
}

// unstablePartitions returns those with an open transaction. It may suspend the calling job.
func (c *Core) unstablePartitions() (unstable []*replication.Partition) {
	for _, t := range c.cluster.Topics() {
		for _, p := range t.Partitions {
			if l := p.LeaderLog(); l != nil && l.LastStableOffset() != l.HighWatermark() {
				unstable = append(unstable, p)
			}
			c.Spend(ItemCost)
		}
	}
	return unstable
}

// willWriteMarker reports whether a coordinator's transaction includes a partition whose log will accept its marker.
func (c *Core) willWriteMarker(t txn.Description, p *replication.Partition, producer log.ProducerInfo) bool {
	return slices.Contains(t.Partitions, txn.Partition{Topic: p.Topic.Name, Index: p.Index}) &&
		int(producer.Epoch) <= int(t.Producer.Epoch)+1 && // a timeout raises the epoch
		producer.CoordinatorEpoch <= c.coordinatorPartition(transactionsTopic, t.ID).LeaderEpoch
}

// KeptFindings is an audit that resets do not empty.
type KeptFindings struct {
	runner *Runner
	ignore []string
	// earlier gives the findings of the cores that were replaced. The runner's lock guards it.
	earlier func() []audit.Finding
}

// KeepFindings starts an audit that covers this core and those that replace it.
func (r *Runner) KeepFindings(ignore []string) *KeptFindings {
	k := &KeptFindings{runner: r, ignore: ignore, earlier: func() []audit.Finding { return nil }}
	r.Step(func(*Core) { r.audits = append(r.audits, k) })
	return k
}

// All returns the findings so far.
func (k *KeptFindings) All() []audit.Finding {
	var finish func() []audit.Finding
	k.runner.Step(func(c *Core) { finish = k.including(c) })
	return finish()
}

func (k *KeptFindings) including(c *Core) func() []audit.Finding {
	earlier := k.earlier
	return sync.OnceValue(func() []audit.Finding {
		var finish func() []audit.Finding
		k.runner.Run(func(*Core) { finish = c.BeginAudit(k.ignore) }) // c may have been replaced by now
		return audit.Merge(earlier(), finish())
	})
}

// keepFindings audits a core that is about to be replaced. The scan of keys starts at once, since it holds the core's batches.
func (c *Core) keepFindings() {
	for _, k := range c.runner.audits {
		finish := k.including(c)
		k.earlier = finish
		c.runner.background.Go(func() { finish() })
	}
}
