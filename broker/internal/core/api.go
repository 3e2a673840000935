package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// servedAPIs is the table of handlers. ApiVersions advertises exactly these.
func servedAPIs(release config.Release) map[kmsg.Key]api {
	apis := map[kmsg.Key]api{}
	for _, a := range []api{
		handle((*Core).apiVersions),
		handle((*Core).metadata).describes(),
		handle((*Core).findCoordinator).inSlices(),
		handle((*Core).produce).withPrepare((*Runner).prepareProduce),
		handle((*Core).fetch),
		handle((*Core).listOffsets).inSlices(),
		handle((*Core).deleteRecords),
		handle((*Core).describeLogDirs).describes(),
		handle((*Core).alterReplicaLogDirs),
		handle((*Core).offsetForLeaderEpoch).inSlices(),
		handle((*Core).electLeaders).inController(),
		handle((*Core).alterReassignments).inController(),
		handle((*Core).listReassignments).describes(),

		handle((*Core).createTopics).inController(),
		handle((*Core).deleteTopics).inController(),
		handle((*Core).createPartitions).inController(),
		handle((*Core).describeConfigs).describes(),
		handle((*Core).alterConfigs).inController(),
		handle((*Core).incrementalAlterConfigs).inController(),
		handle((*Core).listConfigResources).describes(),
		handle((*Core).describeCluster),
		handle((*Core).describeQuorum),
		handle((*Core).unregisterBroker).inController(),
		handle((*Core).describeTopicPartitions).describes(),
		handle((*Core).updateFeatures).inController(),
		handle((*Core).describeClientQuotas).describes(),
		handle((*Core).alterClientQuotas),

		handle((*Core).joinGroup),
		handle((*Core).syncGroup),
		handle((*Core).heartbeat),
		handle((*Core).leaveGroup),
		handle((*Core).consumerGroupHeartbeat).inSlices(),
		handle((*Core).consumerGroupDescribe).describes(),
		handle((*Core).streamsGroupHeartbeat),
		handle((*Core).streamsGroupDescribe).describes(),
		handle((*Core).describeGroups).describes(),
		handle((*Core).listGroups).describes(),
		handle((*Core).deleteGroups).inSlices(),
		handle((*Core).offsetCommit),
		handle((*Core).txnOffsetCommit),
		handle((*Core).offsetFetch).describes(),
		handle((*Core).offsetDelete),

		handle((*Core).shareGroupHeartbeat),
		handle((*Core).shareGroupDescribe).describes(),
		handle((*Core).shareFetch),
		handle((*Core).shareAcknowledge),
		handle((*Core).describeShareGroupOffsets),
		handle((*Core).alterShareGroupOffsets),
		handle((*Core).deleteShareGroupOffsets),
		handle((*Core).initializeShareGroupState),
		handle((*Core).readShareGroupState),
		handle((*Core).writeShareGroupState),
		handle((*Core).deleteShareGroupState),
		handle((*Core).readShareGroupStateSummary),

		handle((*Core).initProducerID),
		handle((*Core).addPartitionsToTxn),
		handle((*Core).addOffsetsToTxn),
		handle((*Core).endTxn),
		handle((*Core).writeTxnMarkers),
		handle((*Core).describeProducers).describes(),
		handle((*Core).describeTransactions).describes(),
		handle((*Core).listTransactions).describes(),

		handle((*Core).saslHandshake),
		handle((*Core).saslAuthenticate).withPrepare((*Runner).judgeAuthenticate),
		handle((*Core).describeUserCredentials).describes(),
		handle((*Core).alterUserCredentials),
		handle((*Core).describeACLs).describes(),
		handle((*Core).createACLs),
		handle((*Core).deleteACLs),
	} {
		var known bool
		a.versions, known = versionsIn(release, a.key)
		if known {
			apis[a.key] = a
		}
	}
	return apis
}

// api is one row of the table.
type api struct {
	key      kmsg.Key
	versions wire.Range
	// prepare, if set, does the slow part of the work before the lock is taken.
	prepare func(*Runner, *Call)
	// serve runs under the lock and answers the call once, now or in a later step.
	serve func(*Core, *Call)
}

// handle makes a row from a handler, whose request type gives the key.
func handle[R any, P interface {
	*R
	kmsg.Request
}](handler func(*Core, *Call, P)) api {
	return api{
		key:   kmsg.Key(P(nil).Key()),
		serve: func(c *Core, call *Call) { handler(c, call, call.request.(P)) },
	}
}

func (a api) withPrepare(prepare func(*Runner, *Call)) api {
	a.prepare = prepare
	return a
}

func versionsIn(release config.Release, key kmsg.Key) (wire.Range, bool) {
	if release == config.Kafka39 {
		return wire.Versions39(key)
	}
	return wire.Versions(key)
}

// unsupportedVersion says why a connection is closed, and which release would have served it.
func (r *Runner) unsupportedVersion(h wire.Header) error {
	served := r.apis[h.Key].versions
	advice := "no --kafka-version serves it"
	for _, release := range []config.Release{config.Kafka39, config.Kafka43} {
		if versions, _ := versionsIn(release, h.Key); versions.Contains(h.Version) {
			advice = fmt.Sprintf("--kafka-version %s serves it", release)
		}
	}
	return fmt.Errorf("client %q sent %s v%d, and as Kafka %s the versions served are %d to %d; %s",
		h.ClientID, h.Key.Name(), h.Version, r.opts.KafkaVersion, served.Min, served.Max, advice)
}
