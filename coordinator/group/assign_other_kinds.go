package group

// Subscriber is a member of another kind of group, as an assignor sees it.
type Subscriber struct {
	MemberID   string
	InstanceID *string
	Topics     []string
	// Target is the member's previous target, which Assign replaces. No two members' targets overlap.
	Target []TopicPartition
}

// Assign runs the "range" or else the "uniform" assignor over the topics that the coordinator knows.
func (c *Coordinator) Assign(assignor string, subscribers []Subscriber) {
	if len(subscribers) == 0 {
		return
	}
	members := make([]*member, len(subscribers))
	for i, s := range subscribers {
		m := &member{id: s.MemberID, instanceID: s.InstanceID, consumerMember: consumerMember{subscription: &subscription{}}}
		for _, size := range c.topics.topicSizes(sortedSet(s.Topics)) {
			m.subscription.topics = append(m.subscription.topics, size.topic)
		}
		for _, tp := range s.Target {
			m.target = c.topics.existing(m.target, tp.Topic, []int32{tp.Partition})
		}
		m.target, members[i] = newPartitionSet(m.target), m
	}
	assign(assignor, members)
	for i, m := range members {
		subscribers[i].Target = m.target.named()
	}
}
