package group

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// client is a consumer of either protocol that does one step at a time.
type client struct {
	*rig
	Client
	classic, cooperative bool
	instanceID           *string
	subscribed           []string
	regex                *string
	reason               *string

	memberID string
	epoch    int32
	// held is what the client itself believes that it owns.
	held []TopicPartition
	// next is the classic request to send next, or empty while one is waiting.
	next    string
	members []kmsg.JoinGroupResponseMember // for the leader
	lastErr string
}

func (r *rig) consumer(name string) *client {
	c := &client{rig: r, Client: Client{ID: name, Host: "10.0.0.1", Conn: int64(len(r.clients) + 1)}, subscribed: []string{"t"}, next: "join"}
	r.clients[name] = c
	return c
}

func (r *rig) eager(name string) *client {
	c := r.consumer(name)
	c.classic = true
	return c
}

func (r *rig) cooperativeClient(name string) *client {
	c := r.eager(name)
	c.cooperative = true
	return c
}

func (c *client) static(id string) *client {
	c.instanceID = &id
	return c
}

func (c *client) crash() { c.dead[c.Conn] = true }

// stabilize steps the clients until the group is at rest.
func (r *rig) stabilize(clients ...*client) {
	r.t.Helper()
	for range 50 {
		for _, c := range clients {
			c.step()
		}
		if len(r.view().Waiting) == 0 && !slices.ContainsFunc(clients, func(c *client) bool { return !c.atRest() }) {
			return
		}
	}
	r.t.Fatalf("the group does not settle: %+v", r.view())
}

func (c *client) atRest() bool { return c.lastErr == "NONE" && (!c.classic || c.next == "heartbeat") }

func (c *client) step() {
	switch {
	case !c.classic:
		c.consumerHeartbeat()
	case c.next == "join":
		c.join()
	case c.next == "sync":
		c.sync()
	case c.next == "heartbeat":
		req := &kmsg.HeartbeatRequest{Group: "g", MemberID: c.memberID, InstanceID: c.instanceID, Generation: c.epoch}
		c.classicAnswer(c.Heartbeat(c.clock, c.Client, req).Code(), "heartbeat")
	}
	c.flush()
}

func (c *client) consumerHeartbeat() {
	req := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "g", MemberID: c.ID, MemberEpoch: c.epoch, InstanceID: c.instanceID, RebalanceTimeoutMillis: 300_000,
		SubscribedTopicNames: c.subscribed, SubscribedTopicRegex: c.regex, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	for _, tp := range c.held {
		req.Topics = append(req.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: c.ids[tp.Topic], Partitions: []int32{tp.Partition}})
	}
	resp, err := c.ConsumerHeartbeat(c.clock, c.Client, req)
	c.lastErr, c.memberID, c.epoch, c.held = wire.ErrorName(err.Code()), c.ID, 0, nil
	if err != nil {
		return
	}
	c.epoch = resp.MemberEpoch
	for _, t := range resp.Assignment.Topics {
		for _, index := range t.Partitions {
			c.held = append(c.held, TopicPartition{c.topics.byID[t.TopicID].name, index})
		}
	}
}

func (c *client) leave(epoch int32) {
	c.held = nil
	if c.classic {
		c.Leave(c.clock, c.Client, "g", []kmsg.LeaveGroupRequestMember{{MemberID: c.memberID, Reason: c.reason}})
	} else {
		req := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: "g", MemberID: c.ID, MemberEpoch: epoch, InstanceID: c.instanceID}
		_, err := c.ConsumerHeartbeat(c.clock, c.Client, req)
		c.lastErr = wire.ErrorName(err.Code())
	}
	c.flush()
}

func (c *client) classicAnswer(code int16, next string) bool {
	c.lastErr, c.next = wire.ErrorName(code), next
	switch c.lastErr {
	case "NONE":
		return true
	case "UNKNOWN_MEMBER_ID", "FENCED_INSTANCE_ID":
		c.memberID, c.held = "", nil
	case "ILLEGAL_GENERATION":
		c.held = nil
	}
	c.next = "join"
	return false
}

func (c *client) join() {
	if !c.cooperative {
		c.held = nil
	}
	subscription := kmsg.ConsumerMemberMetadata{Version: 1, Topics: c.subscribed}
	for _, tp := range c.held {
		subscription.OwnedPartitions = append(subscription.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition{Topic: tp.Topic, Partitions: []int32{tp.Partition}})
	}
	c.next = ""
	c.Join(c.clock, c.Client, &kmsg.JoinGroupRequest{
		Version: 9, Group: "g", MemberID: c.memberID, InstanceID: c.instanceID, Reason: c.reason,
		SessionTimeoutMillis: 45_000, RebalanceTimeoutMillis: 300_000, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "test", Metadata: subscription.AppendTo(nil)}},
	}, func(resp *kmsg.JoinGroupResponse) {
		if resp.MemberID != "" {
			c.memberID = resp.MemberID
		}
		if c.classicAnswer(resp.ErrorCode, "sync") {
			c.epoch, c.members = resp.Generation, resp.Members
		}
	})
}

func (c *client) sync() {
	c.next = ""
	req := &kmsg.SyncGroupRequest{Group: "g", MemberID: c.memberID, InstanceID: c.instanceID, Generation: c.epoch, GroupAssignment: c.assignAsLeader()}
	c.Sync(c.clock, c.Client, req, func(resp *kmsg.SyncGroupResponse) {
		if !c.classicAnswer(resp.ErrorCode, "heartbeat") {
			return
		}
		before := c.held
		assignment, _ := parseAssignment(resp.MemberAssignment)
		c.held = c.topics.assigned(assignment).named()
		if slices.ContainsFunc(before, func(tp TopicPartition) bool { return !slices.Contains(c.held, tp) }) {
			c.next = "join"
		}
	})
}

// assignAsLeader deals topic "t" round, and holds back a partition that another member still claims.
func (c *client) assignAsLeader() []kmsg.SyncGroupRequestGroupAssignment {
	claimant := map[int32]int{}
	for i, m := range c.members {
		subscription, _ := parseSubscription(m.ProtocolMetadata)
		for _, p := range c.topics.claimed(subscription) {
			claimant[p.index] = i
		}
	}
	var assignments []kmsg.SyncGroupRequestGroupAssignment
	for i, m := range c.members {
		topic := kmsg.ConsumerMemberAssignmentTopic{Topic: "t"}
		for index := int32(i); index < c.topics.byName["t"].partitions; index += int32(len(c.members)) {
			if holder, claimed := claimant[index]; !claimed || holder == i {
				topic.Partitions = append(topic.Partitions, index)
			}
		}
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{topic}}
		assignments = append(assignments, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: assignment.AppendTo(nil)})
	}
	return assignments
}
