package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
)

// describeLogDirs serves DescribeLogDirs v1 to v5 (KIP-113, KIP-827), by the rules of ReplicaManager.
func (c *Core) describeLogDirs(call *Call, req *kmsg.DescribeLogDirsRequest) {
	resp := kmsg.NewPtrDescribeLogDirsResponse()
	if err := c.authorizeCluster(call, kmsg.ACLOperationDescribe); err != nil {
		resp.ErrorCode = err.Code()
		call.reply(resp)
		return
	}
	asked := map[*replication.Partition]bool{}
	for _, t := range req.Topics {
		for _, index := range t.Partitions {
			asked[c.partition(t.Topic, index)] = true
		}
	}
	limit := c.runner.opts.MemoryLimit
	dir := kmsg.DescribeLogDirsResponseDir{Dir: logDir, TotalBytes: limit, UsableBytes: max(limit-c.arena.Pinned(), 0)}
	for _, t := range c.cluster.Topics() {
		topic := kmsg.DescribeLogDirsResponseDirTopic{Topic: t.Name}
		for _, p := range t.Partitions {
			if r := p.Replica(call.conn.broker); r != nil && (req.Topics == nil || asked[p]) {
				topic.Partitions = append(topic.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: p.Index, Size: r.Log.Size()})
			}
		}
		if len(topic.Partitions) > 0 {
			dir.Topics = append(dir.Topics, topic)
		}
	}
	resp.Dirs = append(resp.Dirs, dir)
	call.reply(resp)
}
