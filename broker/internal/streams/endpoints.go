package streams

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

type (
	activePartitions  = kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpointActivePartition
	standbyPartitions = kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpointStandbyPartition
)

// listEndpoints tells the member which partitions each member with an endpoint
// has, for interactive queries (EndpointToPartitionsManager). own are its own new tasks.
func (h *heartbeat) listEndpoints(own taskSet) *wire.Error {
	h.Response.PartitionsByUserEndpoint = []kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpoint{}
	for _, id := range sortedKeys(h.g.members) {
		if id != h.MemberID {
			if err := h.addEndpoint(h.g.members[id], h.g.assignmentOf(id).tasks); err != nil {
				return err
			}
		}
	}
	return h.addEndpoint(h.member, own)
}

func (h *heartbeat) addEndpoint(m *member, tasks taskSet) *wire.Error {
	if m.endpoint == nil {
		return nil
	}
	if h.layout.tasks == nil {
		return kafkaFails("Kafka 4.3 cannot list the endpoints of application.server while %s", h.layout.problem.detail)
	}
	entry := kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpoint{UserEndpoint: *m.endpoint}
	for _, r := range []role{active, standby} {
		for run := range tasks.bySubtopology(r) {
			for _, topic := range h.layout.topology.inputs[run[0].subtopology] {
				size := h.layout.actualSize(topic)
				if size == 0 {
					return kafkaFails("Kafka 4.3 cannot list the endpoints of application.server while topic %s is missing", topic)
				}
				listed := activePartitions{Topic: topic, Partitions: slices.DeleteFunc(run.partitions(), func(p int32) bool { return p >= size })}
				switch {
				case len(listed.Partitions) == 0:
				case r == active:
					entry.ActivePartitions = append(entry.ActivePartitions, listed)
				default:
					entry.StandbyPartitions = append(entry.StandbyPartitions, standbyPartitions(listed))
				}
			}
		}
	}
	h.g.c.pacer.Charge(time.Duration(1+len(entry.ActivePartitions)+len(entry.StandbyPartitions)) * itemCost)
	h.Response.PartitionsByUserEndpoint = append(h.Response.PartitionsByUserEndpoint, entry)
	return nil
}
