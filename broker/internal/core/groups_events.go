package core

import (
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/coordinator/group"
)

// groupEvent receives every event of the group coordinator, in order.
func (c *Core) groupEvent(e group.Event) {
	level, message := describeGroupEvent(e)
	event := journal.Event{
		Level: level, Kind: string(e.Kind), Cause: string(e.Cause), Group: e.Group, Member: e.Member.MemberID, Client: e.Member.ClientID,
		Message: fmt.Sprintf("group %q: %s", e.Group, message),
	}
	if e.Kind == group.OffsetRewound {
		event.Topic, event.Partition = e.Partitions[0].Topic, &e.Partitions[0].Partition
	}
	c.emit(groupChange{event, e})
}

func describeGroupEvent(e group.Event) (zapcore.Level, string) {
	who := describeMember(e.Member)
	switch e.Kind {
	case group.MemberJoined:
		return zapcore.DebugLevel, who + " joins" + clientReason(e)
	case group.MemberLeft:
		return zapcore.InfoLevel, fmt.Sprintf("%s is out (%s)%s", who, e.Cause, clientReason(e))
	case group.MemberAway:
		return zapcore.InfoLevel, who + " stops, and its partitions are kept until its session ends"
	case group.MemberReplaced:
		return zapcore.InfoLevel, fmt.Sprintf("%s takes over instance id %q from member %q", who, e.Member.InstanceID, e.Other.MemberID)
	case group.InstanceClash:
		return zapcore.WarnLevel, fmt.Sprintf("%s is refused, because %s holds instance id %q", who, describeMember(e.Other), e.Other.InstanceID)
	case group.RebalanceStarted:
		if e.Member.MemberID == "" {
			return zapcore.InfoLevel, fmt.Sprintf("rebalance %d starts (%s)", e.Rebalance, e.Cause)
		}
		return zapcore.InfoLevel, fmt.Sprintf("rebalance %d starts (%s) because of %s%s", e.Rebalance, e.Cause, who, clientReason(e))
	case group.WaitStarted:
		return zapcore.DebugLevel, fmt.Sprintf("the group waits for a %s by %s", e.Debt, who)
	case group.WaitEnded:
		return zapcore.DebugLevel, fmt.Sprintf("the wait for a %s by %s ends after %s", e.Debt, who, e.Took.Round(time.Millisecond))
	case group.PartitionsReleased:
		return zapcore.DebugLevel, who + " gives up " + describePartitions(e.Partitions)
	case group.PartitionsAssigned:
		return zapcore.DebugLevel, who + " gets " + describePartitions(e.Partitions)
	case group.RebalanceCompleted:
		return zapcore.InfoLevel, fmt.Sprintf("rebalance %d completes at epoch %d after %s", e.Rebalance, e.Epoch, e.Took.Round(time.Millisecond))
	case group.OffsetRewound:
		return zapcore.InfoLevel, fmt.Sprintf("%s moves the offset of %s back from %d to %d", who, describePartitions(e.Partitions), e.From, e.To)
	case group.OffsetsExpired:
		return zapcore.InfoLevel, "the offsets of " + describePartitions(e.Partitions) + " expire"
	case group.LimitReached:
		return zapcore.WarnLevel, "a request is refused: " + e.Reason
	default:
		return zapcore.InfoLevel, "the group is deleted"
	}
}

func describeMember(m group.Identity) string {
	if m.MemberID == "" {
		return fmt.Sprintf("client %q at %s", m.ClientID, m.Host)
	}
	return fmt.Sprintf("member %q (client %q at %s)", m.MemberID, m.ClientID, m.Host)
}

func clientReason(e group.Event) string {
	if e.Reason == "" {
		return ""
	}
	return fmt.Sprintf(", saying %q", e.Reason)
}

func describePartitions(partitions []group.TopicPartition) string {
	const most = 8
	var names []string
	for _, tp := range partitions[:min(len(partitions), most)] {
		names = append(names, fmt.Sprintf("%s-%d", tp.Topic, tp.Partition))
	}
	if len(partitions) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(partitions)-most)
	}
	return strings.Join(names, ", ")
}
