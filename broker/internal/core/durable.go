package core

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/quota"
	"github.com/kafsim/kafsim/broker/internal/sasl"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// Each state machine has an Export, which returns what must outlive the process as plain data, and a
// Restore, which builds it from that. The coordinators need neither: they load from their logs.
// simulation/testdata/fields.txt says of every field whether it is saved.

// export returns all durable state but that of partitions.
func (c *Core) export() snapshot.Cluster {
	r := c.runner
	random, _ := r.source.MarshalBinary() // it cannot fail
	ids := r.producerIDs
	d := snapshot.Cluster{
		ID: c.id, KafkaVersion: r.opts.KafkaVersion, Skew: c.now.Skew, Advanced: c.ClockAhead(),
		Random: random, NextProducerID: ids.Next().ID,
		Features: map[string]int16{}, FeaturesEpoch: c.features.epoch,
		Settings: c.settings.Export(), Replication: c.cluster.Export(),
		ACLs: c.unenforcedACLs, Quotas: c.quotas.Export(), SCRAM: c.users.Export(r.users),
		Outages: c.exportOutages(), CoordinatorPartitions: c.exportCoordinatorPartitions(),
	}
	if c.acls != nil {
		d.ACLs = c.acls.Export()
	}
	for _, f := range c.features.all {
		d.Features[f.name] = f.level
	}
	return d
}

// Report records an event of what saves the state.
func (c *Core) Report(e journal.Event) { c.emit(e) }

// ClockAhead returns how far the clock has been advanced, in this process and before a state was saved.
func (c *Core) ClockAhead() time.Duration { return c.now.Skew + c.setBack }

// Restored is a saved state built into state machines, for one call of [Core.Replace].
type Restored struct {
	image    *snapshot.Image
	settings *config.Store
	arena    *log.Arena
	cluster  *replication.Cluster
	acls     *acl.Authorizer
	quotas   quota.Quotas
	users    *sasl.Users
	source   rand.PCG
}

// MemoryUsed returns the bytes that its stored data keeps alive.
func (s *Restored) MemoryUsed() int64 { return s.arena.Pinned() }

// Restore builds a saved state for this cluster, or says why it does not fit. It takes no lock and changes nothing.
func (r *Runner) Restore(image *snapshot.Image) (*Restored, error) {
	d := &image.Cluster
	if d.KafkaVersion != r.opts.KafkaVersion {
		return nil, fmt.Errorf("it is of Kafka %q, and this cluster stands in for %s", d.KafkaVersion, r.opts.KafkaVersion)
	}
	settings, err := r.settings.Restore(d.Settings)
	if err != nil {
		return nil, err
	}
	s := &Restored{image: image, settings: settings, arena: log.NewArena()}
	s.acls = acl.New(settings.Broker().SuperUsers, settings.Broker().AllowEveryoneIfNoACLFound)
	s.users, err = r.users.Restore(d.SCRAM)
	if err := cmp.Or(err, checkRanges(image), s.source.UnmarshalBinary(d.Random), s.acls.Restore(d.ACLs), s.quotas.Restore(d.Quotas)); err != nil {
		return nil, err
	}
	s.cluster, err = image.Restore(r.replicationOptions(settings, s.arena))
	return s, err
}

// checkRanges keeps saved numbers far from where they overflow.
func checkRanges(image *snapshot.Image) error {
	const longest = 2 * maxSkew
	d, wall := &image.Cluster, time.Duration(image.Commit.Wall)
	if wall < 0 || wall > 2*longest || d.Skew.Abs() > longest || d.Advanced.Abs() > longest {
		return errors.New("its clock is out of range")
	}
	if d.NextProducerID < 0 || d.NextProducerID > 1<<62 {
		return errors.New("its next producer id is out of range")
	}
	return nil
}

// Resume says how a saved state goes on.
type Resume int

const (
	// AsFixture sets the cluster's clock to when the state was saved, so that everything has the age that it had.
	AsFixture Resume = iota
	// AfterStop has real time pass since the state was saved. Nothing happened after it.
	AfterStop
	// AfterCrash is AfterStop for a state after which clients may have seen more.
	AfterCrash
)

// producerIDsAtRisk is more than a cluster hands out between two saves.
const producerIDsAtRisk = 1_000_000

// ScatterProducerIDs goes on from a producer id that no other start from the same saved state will use. It is
// for a start that cannot be recorded. The choice must not follow from the seed, which those starts share.
func (c *Core) ScatterProducerIDs() {
	ids := &c.runner.producerIDs
	ids.SkipTo(ids.Next().ID + 1<<32 + rand.Int64N(1<<44))
}

// Replace closes all connections and returns a Core with a restored state in c's place.
// The caller is in the controller's queue.
func (c *Core) Replace(s *Restored, how Resume, announce journal.Event) *Core {
	r, d := c.runner, &s.image.Cluster
	c.retire()
	next := blankCore(r, s.settings, s.arena)
	next.cluster = s.cluster
	next.resumeClock(s.image, how)
	next.start()
	r.core = next

	next.restoreFeatures(d)
	next.restoreOutages(d.Outages)
	next.restoreCoordinatorPartitions(d.CoordinatorPartitions)
	next.quotas, next.users = s.quotas, s.users
	if next.acls != nil {
		next.acls = s.acls
	} else {
		next.unenforcedACLs = d.ACLs
	}
	for _, b := range next.brokers {
		next.timers.Set(&b.session, b.FenceAt)
		next.updateQuorum(b)
	}
	next.id = cmp.Or(r.opts.ClusterID, d.ID)
	r.producerIDs.SkipTo(d.NextProducerID)
	source := s.source
	if how != AfterStop {
		// New topic and member ids must differ from those that clients saw after the state was saved.
		source.Seed(source.Uint64()^r.rand.Uint64(), source.Uint64()^r.rand.Uint64())
	}
	if how == AfterCrash {
		r.producerIDs.SkipTo(d.NextProducerID + producerIDsAtRisk)
	}
	*r.source = source
	next.raiseEpochs(c, how == AfterCrash)
	next.later(next.measureState) // once the coordinators have loaded
	next.emit(announce)
	next.emitNotices()
	if len(next.unenforcedACLs) > 0 {
		next.emit(journal.Event{Level: zapcore.WarnLevel, Kind: "setting-ignored", Cause: "no-effect", Message: "the saved state has ACLs, which are kept but not enforced without --acls"})
	}
	return next
}

// resumeClock never lets the cluster's clock be behind the saved one, even if the machine's is.
func (c *Core) resumeClock(image *snapshot.Image, how Resume) {
	d, wall := &image.Cluster, c.now.Time
	shift := time.Unix(0, image.Commit.Wall).Sub(wall)
	if how != AsFixture {
		shift = max(shift, 0)
	}
	c.now.Time, c.now.Skew = wall.Add(d.Skew+shift), d.Skew+shift
	c.setBack = d.Advanced - c.now.Skew
}

func (c *Core) restoreFeatures(d *snapshot.Cluster) {
	for name, level := range d.Features {
		f, _ := c.feature(name)
		f.level = level
	}
	c.features.epoch = d.FeaturesEpoch
	c.cluster.SetEligibleLeaders(d.Replication.EligibleLeaders)
}

// exportCoordinatorPartitions returns nil unless an internal topic has more partitions than its keys are spread over.
func (c *Core) exportCoordinatorPartitions() (counts map[string]int32) {
	for _, t := range c.cluster.Topics() {
		if !IsInternal(t.Name) || c.coordinatorPartitions(t) == len(t.Partitions) {
			continue
		}
		if counts == nil {
			counts = map[string]int32{}
		}
		counts[t.Name] = int32(c.coordinatorPartitions(t))
	}
	return counts
}

// restoreCoordinatorPartitions leaves each key with its records, whatever the settings of this start. As in
// Kafka, offsets.topic.num.partitions and its like count only until their topic exists.
func (c *Core) restoreCoordinatorPartitions(counts map[string]int32) {
	c.restoredPartitions = map[string]int32{}
	for _, t := range c.cluster.Topics() {
		if IsInternal(t.Name) {
			c.restoredPartitions[t.Name] = cmp.Or(max(counts[t.Name], 0), int32(len(t.Partitions)))
		}
	}
}

// raiseEpochs keeps leader epochs from going back for the clients that stay: Java's Metadata ignores an older one.
func (c *Core) raiseEpochs(old *Core, all bool) {
	for _, t := range c.cluster.Topics() {
		for _, p := range t.Partitions {
			if was := old.cluster.TopicByID(t.ID).Partition(p.Index); was != nil && was.LeaderEpoch > p.LeaderEpoch {
				p.RaiseEpoch(was.LeaderEpoch, c.now)
			} else if all {
				p.RaiseEpoch(p.LeaderEpoch, c.now)
			}
		}
	}
}
