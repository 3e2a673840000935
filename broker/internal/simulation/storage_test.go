package simulation

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// The runs of TestSeeds keep every record, so that their checker can. These runs delete and compact
// records and change all that an admin client can, and check only that the state survives a restart.

func TestEveryKindOfStateSurvivesARestart(t *testing.T) {
	used := map[string]bool{}
	for seed := *first; seed < *first+*seeds/50; seed++ {
		runStorage(t, seed, used, func(w *world) {
			if w.saving != nil || w.chance(0.03) {
				w.saveAndRestart()
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(declared())) {
		if declared()[name] != "transient" && !used[name] && *seeds >= usualSeeds && !slices.Contains(setOnlyByALoad, name) {
			t.Errorf("%s was zero at every restart, so nothing shows that it is saved: make a run change it", name)
		}
	}
}

// The tests of package broker cover these.
var setOnlyByALoad = []string{"core.Core.setBack", "core.Core.unenforcedACLs", "config.Store.inherited"}

// runStorage calls afterChange after each of many random changes.
func runStorage(t *testing.T, seed int64, usedFields map[string]bool, afterChange func(*world)) {
	t.Helper()
	defer func() {
		if p := recover(); p != nil {
			t.Fatalf("seed %d: %v\n%s", seed, p, debug.Stack())
		}
	}()
	w := emptyWorld(seed, config.Options{
		Brokers: 4, Seed: seed, ACLs: true, Racks: []string{"a", "b"}, KafkaDefaults: seed%3 == 0,
		Settings: map[string]string{
			"super.users": "User:ANONYMOUS", "replica.lag.time.max.ms": "2000", "broker.session.timeout.ms": "1500",
			"log.retention.check.interval.ms": "1000", "log.cleaner.backoff.ms": "1000", "min.insync.replicas": "2",
			"log.dirs": "/a,/b", "unclean.leader.election.interval.ms": "300000",
		},
	})
	w.usedFields = usedFields
	defer w.close()
	for range 300 {
		w.now = w.now.Add(w.duration(longestTick))
		if w.chance(0.05) {
			w.administer()
		} else {
			w.runner.Step(w.changeStorage)
		}
		afterChange(w)
	}
}

func (w *world) changeStorage(c *core.Core) {
	name := pick(w, "compact", "delete", "compact,delete")
	topic := fmt.Sprint("t", len(name))
	if c.Cluster().Topic(topic) == nil {
		_, _ = c.CreateTopic(config.TopicSpec{Name: topic, Partitions: 2, Replicas: 3, Configs: map[string]string{ // refused while all brokers are down
			"cleanup.policy": name, "segment.ms": "3000", "retention.ms": "20000", "delete.retention.ms": "5000", "unclean.leader.election.enable": fmt.Sprint(w.chance(0.5)),
			"leader.replication.throttled.replicas": pick(w, "", "*"), "follower.replication.throttled.replicas": pick(w, "", "*"),
		}}, "requested")
		return
	}
	switch id, p, n := w.anyBroker(), w.anyPartition(c), w.rand.IntN(100); {
	case n < 1:
		must(c.DeleteTopic(topic))
	case n < 9:
		pick(w, mishaps[:6]...)(w, c, id) // those that need no checker
	case n < 10:
		must(c.KillBroker(id))
		must(c.StartBroker(id, true))
	case n < 13:
		w.reassign(c, id)
	case p.Leader == replication.NoLeader && w.chance(0.3):
		overrides := c.Settings().TopicOverrides(p.Topic.Name)
		overrides["unclean.leader.election.enable"] = "true"
		must(c.Settings().SetTopic(p.Topic.Name, overrides))
		p.Topic.Reconfigure(c.Now())
	case n < 25:
		repair(c, id)
	case !p.Available():
	case n < 28:
		p.LeaderLog().DeleteBefore(w.rand.Int64N(1 + p.LeaderLog().EndOffset()))
		p.Sync(c.Now())
	default:
		for range 1 + w.rand.IntN(4) {
			_, _ = p.Append(w.anyBatch(c), c.Now()) // its producer's state may refuse it
		}
	}
}

func (w *world) anyBatch(c *core.Core) *log.Batch {
	id, epoch := w.rand.Int64N(4), int16(w.now.Unix()%3600/20)
	if w.chance(0.2) {
		return log.Marker(id, epoch, w.chance(0.5), 1, c.Now())
	}
	records := make([]log.Record, 1+w.rand.IntN(3))
	for i := range records {
		records[i] = log.Record{
			Key: []byte{byte(w.rand.IntN(20))}, Value: pick(w, nil, []byte("small"), make([]byte, 300)),
			Timestamp: c.Now().Wall() + w.rand.Int64N(2000),
		}
	}
	batch := log.Build(records, pick(w, log.NoProducer(), log.Producer{ID: id, Epoch: epoch, Transactional: id < 2}), c.Now())
	if batch.Header().ProducerID >= 0 {
		batch.Bytes()[56] = byte(w.rand.IntN(100)) // the low byte of its first sequence
	}
	return batch
}

// administer sends a request that changes the cluster's metadata.
func (w *world) administer() {
	broker, name := w.anyBroker(), fmt.Sprint("name\xff", w.rand.IntN(3))
	alter := func(kind kmsg.ConfigResourceType, resource, key, value string) kmsg.Request {
		return &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{
			{ResourceType: kind, ResourceName: resource, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}}},
		}}
	}
	req := pick(w,
		alter(kmsg.ConfigResourceTypeBroker, pick(w, "", fmt.Sprint(broker)), "message.max.bytes", fmt.Sprint(100_000+w.rand.IntN(9))),
		alter(kmsg.ConfigResourceTypeBroker, "", "follower.replication.throttled.rate", "50"),
		alter(kmsg.ConfigResourceTypeGroupConfig, name, "consumer.session.timeout.ms", "50000"),
		alter(kmsg.ConfigResourceTypeClientMetrics, name, "interval.ms", "5000"),
		kmsg.Request(&kmsg.CreateACLsRequest{Version: 3, Creations: []kmsg.CreateACLsRequestCreation{{
			ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: name, Principal: pick(w, "User:a", "User:b"), Host: "*",
			ResourcePatternType: pick(w, kmsg.ACLResourcePatternTypeLiteral, kmsg.ACLResourcePatternTypePrefixed),
			Operation:           kmsg.ACLOperationRead, PermissionType: kmsg.ACLPermissionTypeAllow,
		}}}),
		kmsg.Request(&kmsg.AlterClientQuotasRequest{Version: 1, Entries: []kmsg.AlterClientQuotasRequestEntry{{
			Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: pick(w, "user", "client-id"), Name: pick(w, nil, &name)}},
			Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 1e9}},
		}}}),
		kmsg.Request(&kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
			{Name: name, Mechanism: pick[int8](w, 1, 2), Iterations: 4096, Salt: []byte{0xff}, SaltedPassword: []byte(name)},
		}}),
		kmsg.Request(&kmsg.UpdateFeaturesRequest{Version: 1, FeatureUpdates: []kmsg.UpdateFeaturesRequestFeatureUpdate{
			{Feature: pick(w, "eligible.leader.replicas.version", "transaction.version"), UpgradeType: 2},
		}}),
		kmsg.Request(&kmsg.UnregisterBrokerRequest{BrokerID: w.anyBroker()}),
		kmsg.Request(&kmsg.InitProducerIDRequest{Version: 2}),
	)
	w.request(broker, req)
}

// request returns once a new client has its answer, or has given up.
func (w *world) request(broker int32, req kmsg.Request) {
	done := false
	admin := w.spawn("admin", func(c *client) {
		ask[kmsg.Response](c, broker, req)
		done = true
	})
	for admin.resume(); !done; admin.resume() {
		w.now = w.now.Add(100 * time.Millisecond)
	}
}
