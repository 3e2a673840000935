package audit

import (
	"fmt"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// TransactionTimedOut checks a transaction that has timed out, before its markers are written.
func (a *Auditor) TransactionTimedOut(t txn.Description) {
	for _, tp := range t.Partitions {
		p := a.cluster.Topic(tp.Topic).Partition(tp.Index)
		if p == nil || p.LeaderLog() == nil {
			continue
		}
		l := p.LeaderLog()
		for _, producer := range l.Producers() {
			start := producer.TransactionStart
			if producer.ID != t.Producer.ID || start < 0 || start >= l.HighWatermark() {
				continue
			}
			client := a.clientOfProducer(p, producer.ID)
			a.report(subject(hangingTransaction, client, p), func() Evidence {
				return Evidence{
					Message: fmt.Sprintf("Transactional id %q left a transaction open until its timeout of %s. Meanwhile read_committed consumers could not read %s of %s.",
						t.ID, t.Timeout, offsetRange(start, l.HighWatermark()), p),
					Fix:     "Commit or abort on every path, restart with the same transactional.id, and keep transaction.timeout.ms short.",
					Offsets: []int64{start, l.HighWatermark() - 1},
				}
			})
		}
	}
}

// StuckTransaction describes an open transaction in a partition's log that no coordinator will end.
func (a *Auditor) StuckTransaction(p *replication.Partition, producer log.ProducerInfo) Finding {
	start := producer.TransactionStart
	return Finding{
		Subject: subject(hangingTransaction, a.clientOfProducer(p, producer.ID), p), Count: 1, Time: a.cluster.Wall(),
		Evidence: Evidence{
			Message: fmt.Sprintf("The last stable offset of %s cannot pass %d. Producer %d has a transaction open there that no coordinator will end, so no timeout frees its read_committed consumers.",
				p, start, producer.ID),
			Fix: fmt.Sprintf("End it with kafka-transactions.sh abort --topic %s --partition %d --start-offset %d. Keep a leader for every partition, "+
				"unclean.leader.election.enable=false and transaction.partition.verification.enable=true.", p.Topic.Name, p.Index, start),
			Offsets: []int64{start},
		},
	}
}

func (a *Auditor) clientOfProducer(p *replication.Partition, id int64) Client {
	return soleWriter(a.partition(p).acked, func(s span) bool { return s.producerID == id })
}
