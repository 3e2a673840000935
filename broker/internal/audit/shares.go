package audit

import (
	"fmt"

	"github.com/kafsim/kafsim/replication"
)

// DeliveryLimitReached reports a share group's records that were archived because no delivery of them was accepted or rejected.
func (a *Auditor) DeliveryLimitReached(client Client, group string, p *replication.Partition, first, last int64, deliveries int16) {
	s := subject(archivedAtDeliveryLimit, client, p)
	s.Group = group
	a.report(s, func() Evidence {
		return Evidence{
			Message: fmt.Sprintf("Share group %q was given %s of %s %d times, the last time to %s, and never accepted or rejected it. It is archived, and no member will see it again.",
				group, offsetRange(first, last+1), p, deliveries, client),
			Fix: "Reject a record that cannot be processed, once a copy is safe. If the work is slow, renew the lock or raise share.record.lock.duration.ms. " +
				"The limit is the group's share.delivery.count.limit.",
			Offsets: []int64{first, last},
		}
	})
}
