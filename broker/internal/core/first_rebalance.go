package core

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/coordinator/group"
)

// Kafka's initial rebalance delay also gives a group's leader the time to load its topics' metadata,
// and some clients never recover from assigning without it. The quick defaults wait only where that may happen.

const (
	firstRebalanceWindow = 40 * time.Millisecond
	firstRebalanceLimit  = 3 * time.Second
	// firstMetadataWait covers the 100 ms between a client's Metadata for no topic and its next one.
	firstMetadataWait = 110 * time.Millisecond
	// metadataRetryWait covers the longest backoff, of 1 s and a fifth, before a client asks again for a topic that it was refused.
	metadataRetryWait = 1250 * time.Millisecond
	// pythonBackoff is a little under the 100 ms that kafka-python always leaves between two Metadata requests.
	pythonBackoff = 90 * time.Millisecond
	// metadataHeadStart lets a Metadata response reach the client before a JoinGroup response on another connection.
	metadataHeadStart = 5 * time.Millisecond

	maxMetadataGaps  = 1000
	maxRefusedTopics = 100
	maxGapNameBytes  = 255
)

// metadataGap is what a client may still have to learn from Metadata.
type metadataGap struct {
	waiting *Conn // where it has a request with no answer yet
	// at is the time of its latest answer, which described no topic, or refused some.
	at      time.Time
	noTopic bool
	refused []string
	// asksAgain is set for a client that is known to ask for its topics while it waits to join.
	asksAgain bool
}

func (g metadataGap) open() bool { return g.waiting != nil || g.noTopic || g.refused != nil }

// metadataGaps holds the clients whose latest Metadata left or closed a gap. It is nil if group.initial.rebalance.delay.ms applies.
type metadataGaps map[audit.Client]metadataGap

// firstRebalance returns how a group's first rebalance waits, or nil if group.initial.rebalance.delay.ms decides that.
func (c *Core) firstRebalance() *group.FirstRebalance {
	if _, set := c.runner.opts.Settings["group.initial.rebalance.delay.ms"]; set || !c.settings.Broker().Quick {
		return nil
	}
	c.metadataGaps = metadataGaps{}
	return &group.FirstRebalance{Window: firstRebalanceWindow, Limit: firstRebalanceLimit, AwaitsMetadata: c.awaitsMetadata}
}

func (c *Core) awaitsMetadata(leader group.Identity, topics []string, waited time.Duration) bool {
	gap := c.metadataGaps[audit.Client{ID: leader.ClientID, Host: leader.Host}]
	switch {
	case gap.waiting != nil, c.now.Sub(gap.at) < metadataHeadStart:
		return true
	case c.now.Sub(gap.at) > metadataRetryWait:
		return false
	case gap.noTopic:
		return gap.asksAgain || waited < firstMetadataWait
	}
	return slices.ContainsFunc(gap.refused, func(topic string) bool { return slices.Contains(topics, topic) })
}

// noteMetadataDelay records a Metadata request that is not answered in the step of its arrival.
func (c *Core) noteMetadataDelay(call *Call) {
	gap := c.metadataGaps[call.auditedClient()]
	gap.waiting = call.conn
	c.setMetadataGap(call, gap)
}

// noteMetadataAnswer records the outcome of a Metadata request.
func (c *Core) noteMetadataAnswer(call *Call, o Outcome) {
	before := c.metadataGaps[call.auditedClient()]
	gap := metadataGap{at: c.now.Time, noTopic: true, asksAgain: call.conn.joinsBeforeMetadata}
	if resp, answered := o.Response.(*kmsg.MetadataResponse); answered {
		gap.noTopic = len(resp.Topics) == 0
		for _, t := range resp.Topics {
			if t.ErrorCode != 0 && t.Topic != nil && len(*t.Topic) <= maxGapNameBytes && len(gap.refused) < maxRefusedTopics {
				gap.refused = append(gap.refused, *t.Topic)
			}
		}
	}
	if before.asksAgain && before.noTopic && !gap.noTopic && c.now.Sub(before.at) < pythonBackoff {
		gap = before // this answer went to another consumer with the same client id
	}
	gap.waiting = before.waiting
	if gap.waiting == call.conn {
		gap.waiting = nil
	}
	if gap.open() || before.open() {
		c.setMetadataGap(call, gap)
	}
}

func (c *Core) setMetadataGap(call *Call, gap metadataGap) {
	client := call.auditedClient()
	delete(c.metadataGaps, client)
	if c.metadataGaps == nil || len(client.ID) > maxGapNameBytes {
		return
	}
	if len(c.metadataGaps) == maxMetadataGaps {
		maps.DeleteFunc(c.metadataGaps, func(_ audit.Client, g metadataGap) bool {
			return !g.open() || g.waiting == nil && c.now.Sub(g.at) > metadataRetryWait
		})
	}
	if len(c.metadataGaps) < maxMetadataGaps {
		c.metadataGaps[client] = gap
	}
}
