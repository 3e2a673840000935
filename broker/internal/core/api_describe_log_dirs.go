package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
)

// describeLogDirs serves DescribeLogDirs v1 to v5 (KIP-113, KIP-827, KIP-1066), by the rules of ReplicaManager.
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
			c.Spend(ItemCost)
			asked[c.partition(t.Topic, index)] = true
		}
	}
	broker, limit := call.conn.broker, c.runner.opts.MemoryLimit
	for _, name := range c.settings.BrokerOn(broker).LogDirs { // all on one volume, the memory limit
		resp.Dirs = append(resp.Dirs, kmsg.DescribeLogDirsResponseDir{
			Dir: name, TotalBytes: limit, UsableBytes: max(limit-c.counted(), 0), IsCordoned: c.cluster.Cordoned(broker, name),
		})
	}
	for _, t := range c.cluster.Topics() {
		for _, p := range t.Partitions {
			c.Spend(2 * ItemCost)
			r := p.Replica(broker)
			if r == nil || (req.Topics != nil && !asked[p]) {
				continue
			}
			at := p.Locate(r, c.now)
			addToDir(&resp.Dirs[at.Dir], t.Name, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: p.Index, Size: r.Log.Size()})
			if at.Moving {
				addToDir(&resp.Dirs[at.FutureDir], t.Name, kmsg.DescribeLogDirsResponseDirTopicPartition{
					Partition: p.Index, Size: at.FutureSize, OffsetLag: at.FutureLag, IsFuture: true,
				})
			}
		}
	}
	call.reply(resp)
}

func addToDir(dir *kmsg.DescribeLogDirsResponseDir, topic string, partition kmsg.DescribeLogDirsResponseDirTopicPartition) {
	if n := len(dir.Topics); n == 0 || dir.Topics[n-1].Topic != topic {
		dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: topic})
	}
	last := &dir.Topics[len(dir.Topics)-1]
	last.Partitions = append(last.Partitions, partition)
}
