package core

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxMovableName is the room that a file name of 255 bytes leaves for a topic and a partition
// number, beside the rest of the name that LocalLog gives the copy of a moving replica.
const maxMovableName = 255 - len("-.-future") - 32

// alterReplicaLogDirs serves AlterReplicaLogDirs v1 to v2 (KIP-113), as ReplicaManager does.
func (c *Core) alterReplicaLogDirs(call *Call, req *kmsg.AlterReplicaLogDirsRequest) {
	resp := kmsg.NewPtrAlterReplicaLogDirsResponse()
	if denied := c.authorizeCluster(call, kmsg.ACLOperationAlter); denied != nil {
		for _, dir := range req.Dirs {
			for _, t := range dir.Topics {
				topic := kmsg.AlterReplicaLogDirsResponseTopic{Topic: t.Topic}
				for _, index := range t.Partitions {
					topic.Partitions = append(topic.Partitions, kmsg.AlterReplicaLogDirsResponseTopicPartition{Partition: index, ErrorCode: denied.Code()})
				}
				resp.Topics = append(resp.Topics, topic)
			}
		}
		call.reply(resp)
		return
	}
	type replica struct {
		topic string
		index int32
	}
	var replicas []replica
	destination := map[replica]string{} // the last one asked for
	for _, dir := range req.Dirs {
		for _, t := range dir.Topics {
			for _, index := range t.Partitions {
				r := replica{t.Topic, index}
				if _, repeated := destination[r]; !repeated {
					replicas = append(replicas, r)
				}
				destination[r] = dir.Dir
			}
		}
	}
	entry := map[string]int{}
	for _, r := range replicas {
		if _, listed := entry[r.topic]; !listed {
			entry[r.topic] = len(resp.Topics)
			resp.Topics = append(resp.Topics, kmsg.AlterReplicaLogDirsResponseTopic{Topic: r.topic})
		}
		topic := &resp.Topics[entry[r.topic]]
		topic.Partitions = append(topic.Partitions, kmsg.AlterReplicaLogDirsResponseTopicPartition{
			Partition: r.index, ErrorCode: c.moveReplica(call.conn.broker, r.topic, r.index, destination[r]),
		})
	}
	call.reply(resp)
}

// moveReplica starts a move, or returns the code of the error.
func (c *Core) moveReplica(broker int32, topic string, index int32, dir string) int16 {
	p, to := c.partition(topic, index), slices.Index(c.settings.BrokerOn(broker).LogDirs, dir)
	switch {
	case len(topic)+len(strconv.Itoa(int(index))) > maxMovableName:
		return kerr.InvalidTopicException.Code
	case to < 0:
		return kerr.LogDirNotFound.Code
	case c.cluster.Cordoned(broker, dir):
		return kerr.InvalidReplicaAssignment.Code
	case p == nil:
		return kerr.UnknownTopicOrPartition.Code
	case p.Replica(broker) == nil:
		return kerr.ReplicaNotAvailable.Code
	}
	p.MoveToDir(p.Replica(broker), to, c.now)
	return 0
}
