package streams

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// The member epochs that a heartbeat sends to join or leave.
const (
	joinEpoch  = 0
	leaveEpoch = -1
)

// CheckHeartbeat makes the checks that any broker makes, coordinator or not, in the order of GroupCoordinatorService.
func CheckHeartbeat(req *kmsg.StreamsGroupHeartbeatRequest) *wire.Error {
	if part := unsupportedPart(req); part != "" {
		return wire.Errorf(kerr.InvalidRequest, "streams groups in Kafka 4.3 do not support %s", part)
	}
	if reason := invalidReason(req); reason != "" {
		return wire.Errorf(kerr.InvalidRequest, "%s", reason)
	}
	if req.Topology == nil {
		return nil
	}
	for _, s := range req.Topology.Subtopologies {
		for _, t := range s.StateChangelogTopics {
			if t.NumPartitions != 0 {
				return wire.Errorf(kerr.StreamsInvalidTopology, "changelog topic %s states %d partitions, and only the broker may choose that number", t.Topic, t.NumPartitions)
			}
		}
	}
	return nil
}

func unsupportedPart(req *kmsg.StreamsGroupHeartbeatRequest) string {
	switch {
	case req.InstanceID != nil:
		return "static members"
	case req.TaskOffsets != nil || req.TaskEndOffsets != nil:
		return "task offsets"
	case len(req.WarmupTasks) > 0:
		return "warm-up tasks"
	case req.Topology != nil && slices.ContainsFunc(req.Topology.Subtopologies, func(s subtopology) bool { return len(s.SourceTopicRegex) > 0 }):
		return "regular expressions for source topics"
	}
	return ""
}

// blank trims as Java does.
func blank(s *string) bool {
	return s != nil && strings.TrimFunc(*s, func(r rune) bool { return r <= ' ' }) == ""
}

func invalidReason(req *kmsg.StreamsGroupHeartbeatRequest) string {
	joining, stated := req.MemberEpoch == joinEpoch, req.ActiveTasks != nil
	switch {
	case blank(&req.MemberID):
		return "the member id is empty"
	case blank(&req.Group):
		return "the group id is empty"
	case blank(req.RackID):
		return "the rack id is empty"
	case req.MemberEpoch < leaveEpoch:
		return "the member epoch is below -1"
	case stated != (req.StandbyTasks != nil) || stated != (req.WarmupTasks != nil):
		return "the lists of active, standby and warm-up tasks must come together"
	case joining && req.RebalanceTimeoutMillis == -1:
		return "a joining member must state its rebalance timeout"
	case joining && (!stated || len(req.ActiveTasks)+len(req.StandbyTasks) > 0):
		return "a joining member must send empty lists of tasks"
	case joining != (req.Topology != nil):
		return "a member states its topology when it joins, and at no other time"
	}
	return ""
}

// kafkaFails is the answer to a request on which Kafka's coordinator throws an exception that it does not expect.
// Kafka gives no message, and kafsim says what is wrong.
func kafkaFails(format string, args ...any) *wire.Error {
	return wire.Errorf(kerr.UnknownServerError, format, args...)
}

// repeated returns a name that two items have.
func repeated[T any](items []T, name func(T) string) (string, bool) {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		if seen[name(item)] {
			return name(item), true
		}
		seen[name(item)] = true
	}
	return "", false
}

func noSuchGroup(id string) *wire.Error {
	return wire.Errorf(kerr.GroupIDNotFound, "there is no streams group %q", id)
}

func (c *Coordinator) groupWithMember(id, memberID string) (*streamsGroup, *wire.Error) {
	g := c.find(id)
	switch {
	case g == nil:
		return nil, noSuchGroup(id)
	case g.members[memberID] == nil:
		return nil, wire.Errorf(kerr.UnknownMemberID, "group %q has no member %q", id, memberID)
	}
	return g, nil
}
