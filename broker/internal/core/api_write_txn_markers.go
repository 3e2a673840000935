package core

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/txn"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// writeTxnMarkers serves WriteTxnMarkers v1 to v2 (KIP-98, KIP-664).
// It lets an operator end a transaction that its coordinator no longer knows.
func (c *Core) writeTxnMarkers(call *Call, req *kmsg.WriteTxnMarkersRequest) {
	var denied *wire.Error
	if !c.mayUseCluster(call, kmsg.ACLOperationClusterAction) {
		denied = c.authorizeCluster(call, kmsg.ACLOperationAlter)
	}
	results := markerResults{}
	outstanding := 1
	finish := func() {
		outstanding--
		if outstanding == 0 {
			call.reply(results.response())
		}
	}
	for _, asked := range req.Markers {
		m := txn.Marker{
			Producer: txn.Producer{ID: asked.ProducerID, Epoch: asked.ProducerEpoch},
			Commit:   asked.Committed, Style: styleIf(asked.TransactionVersion >= 2),
		}
		for _, topic := range asked.Topics {
			for _, index := range topic.Partitions {
				outstanding++
				done := func(err *wire.Error) {
					results.set(asked.ProducerID, topic.Topic, index, err)
					finish()
				}
				if p, err := c.markerTarget(call, txn.Partition{Topic: topic.Topic, Index: index}, denied); err != nil {
					done(err)
				} else {
					c.writeMarker(p, m, asked.CoordinatorEpoch, done)
				}
			}
		}
	}
	finish()
}

func (c *Core) markerTarget(call *Call, name txn.Partition, denied *wire.Error) (*replication.Partition, *wire.Error) {
	switch p := c.txnPartition(name); {
	case denied != nil:
		return nil, denied
	case p == nil || p.Replica(call.conn.broker) == nil:
		return nil, wire.Err(kerr.UnknownTopicOrPartition)
	case p.Leader != call.conn.broker:
		return nil, wire.Err(kerr.NotLeaderForPartition)
	default:
		return p, nil
	}
}

// markerResults holds error codes by producer id, topic and partition: Kafka
// merges the markers of one producer in its reply.
type markerResults map[int64]map[string]map[int32]int16

func (r markerResults) set(producer int64, topic string, index int32, err *wire.Error) {
	if r[producer] == nil {
		r[producer] = map[string]map[int32]int16{}
	}
	if r[producer][topic] == nil {
		r[producer][topic] = map[int32]int16{}
	}
	r[producer][topic][index] = err.Code()
}

func (r markerResults) response() *kmsg.WriteTxnMarkersResponse {
	resp := kmsg.NewPtrWriteTxnMarkersResponse()
	for _, producer := range slices.Sorted(maps.Keys(r)) {
		marker := kmsg.WriteTxnMarkersResponseMarker{ProducerID: producer}
		for _, name := range slices.Sorted(maps.Keys(r[producer])) {
			topic, codes := kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: name}, r[producer][name]
			for _, index := range slices.Sorted(maps.Keys(codes)) {
				topic.Partitions = append(topic.Partitions, kmsg.WriteTxnMarkersResponseMarkerTopicPartition{Partition: index, ErrorCode: codes[index]})
			}
			marker.Topics = append(marker.Topics, topic)
		}
		resp.Markers = append(resp.Markers, marker)
	}
	return resp
}
