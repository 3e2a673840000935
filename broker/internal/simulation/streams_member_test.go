package simulation

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
)

// streamsGroup speaks KIP-1071 where the release has it. Each topic is a subtopology of that name, and the safe one has state.
const streamsGroup = "streams"

var streamsTopology = &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
	{SubtopologyID: riskyTopic, SourceTopics: []string{riskyTopic}},
	{SubtopologyID: safeTopic, SourceTopics: []string{safeTopic}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "changelog", ReplicationFactor: 3}}},
}}

func (m *member) streamsHeartbeat() {
	req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	req.Group, req.MemberID, req.MemberEpoch = m.group, m.id, m.epoch
	req.ActiveTasks, req.StandbyTasks, req.WarmupTasks = asTasks(m.owned), asTasks(m.standbys), asTasks(nil)
	if m.epoch == 0 {
		req.Topology, req.ProcessID, req.RebalanceTimeoutMillis = streamsTopology, &m.process, int32(rebalanceTimeout.Milliseconds())
	}
	// A reply has the tasks only when they change, so a member that missed one must join again to learn them.
	switch resp := askCoordinator[*kmsg.StreamsGroupHeartbeatResponse](m.client, groupKey, m.group, req); {
	case resp == nil || m.coordinatorLost(resp.ErrorCode) || resp.ErrorCode != 0:
		m.epoch, m.standbys = 0, nil
		m.own(nil)
	case resp.ActiveTasks != nil:
		m.epoch, m.standbys = resp.MemberEpoch, fromTasks(resp.StandbyTasks)
		m.note("streams assignment")
		if len(m.standbys) > 0 {
			m.note("standby assignment")
		}
		m.own(fromTasks(resp.ActiveTasks))
		m.check.checkTasks()
	default:
		m.epoch = resp.MemberEpoch
	}
}

func (m *member) leaveStreams() {
	req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	req.Group, req.MemberID, req.MemberEpoch = m.group, m.id, -1
	askCoordinator[*kmsg.StreamsGroupHeartbeatResponse](m.client, groupKey, m.group, req)
}

func asTasks(owned []topicPartition) []kmsg.TaskIDs {
	tasks := []kmsg.TaskIDs{}
	for _, tp := range owned {
		if len(tasks) == 0 || tasks[len(tasks)-1].SubtopologyID != tp.topic {
			tasks = append(tasks, kmsg.TaskIDs{SubtopologyID: tp.topic})
		}
		last := &tasks[len(tasks)-1]
		last.Partitions = append(last.Partitions, tp.index)
	}
	return tasks
}

func fromTasks(tasks []kmsg.TaskIDs) (owned []topicPartition) {
	for _, t := range tasks {
		for _, index := range t.Partitions {
			owned = append(owned, topicPartition{t.SubtopologyID, index})
		}
	}
	return owned
}

// checkTasks asks the coordinator whom it counts only if a process claims a task twice.
func (k *checker) checkTasks() {
	if k.claimedTwice(func(m *member) (string, []topicPartition) {
		if m.group != streamsGroup {
			return "", nil
		}
		return m.process, slices.Concat(m.owned, m.standbys)
	}) {
		k.tasks()
	}
}

// tasks checks that the members which the coordinator counts have no task twice in one process,
// and returns their standby tasks. checker.owners checks that no two have the same active task.
func (k *checker) tasks() (standbys []topicPartition) {
	k.w.runner.Step(func(c *core.Core) {
		view, _, _ := c.FindGroup(streamsGroup) // empty if there is none
		held := map[string]*member{}
		for _, v := range view.Members {
			i := slices.IndexFunc(k.w.members, func(m *member) bool { return m.id == v.MemberID })
			if i < 0 {
				continue
			}
			m := k.w.members[i]
			standbys = append(standbys, m.standbys...)
			for _, tp := range slices.Concat(m.owned, m.standbys) {
				key := fmt.Sprint(m.process, tp)
				if other := held[key]; other != nil {
					violated("ownership", "%s and %s both have task %s in process %s", other.name, m.name, tp, m.process)
				}
				held[key] = m
			}
		}
	})
	return standbys
}

// streamsUnrest requires a standby for each task with state, if there are two processes.
func (k *checker) streamsUnrest() string {
	processes := map[string]bool{}
	for _, m := range k.w.members {
		if m.process != "" {
			processes[m.process] = true
		}
	}
	if standbys := k.tasks(); len(processes) > 1 && len(standbys) != len(safePartitions) {
		return fmt.Sprintf("the standby tasks are %v. ", standbys)
	}
	return ""
}
