package broker

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
)

// SnapshotInfo says what a snapshot holds.
type SnapshotInfo struct {
	// Format is the version of the file's format.
	Format  int       `json:"format"`
	SavedAt time.Time `json:"savedAt"`
	// Bytes is the size of the file, and MemoryBytes what it counts against the memory limit once loaded.
	Bytes        int64    `json:"bytes"`
	MemoryBytes  int64    `json:"memoryBytes"`
	ClusterID    string   `json:"clusterId"`
	KafkaVersion string   `json:"kafkaVersion"`
	Brokers      []int32  `json:"brokers"`
	Topics       []Topic  `json:"topics"`
	Groups       []string `json:"groups"`
	// OpenTransactions counts the producers that have written in a transaction which has not ended.
	OpenTransactions int `json:"openTransactions"`
	ACLs             int `json:"acls"`
	// Quotas counts the users, client ids and addresses that have any.
	Quotas int `json:"quotas"`
	// Users are those with a SCRAM verifier.
	Users []string `json:"users"`
}

// InspectSnapshot checks and describes a snapshot. It needs no cluster, but as much memory as one.
func InspectSnapshot(r io.Reader) (SnapshotInfo, error) {
	image, err := snapshot.Read(r, math.MaxInt64)
	if err != nil {
		return SnapshotInfo{}, fmt.Errorf("cannot read the snapshot: %w", err)
	}
	d := &image.Cluster
	info := SnapshotInfo{
		Format: snapshot.Version, SavedAt: time.Unix(0, image.Commit.Wall).UTC(), Bytes: image.Bytes,
		ClusterID: d.ID, KafkaVersion: d.KafkaVersion, ACLs: len(d.ACLs), Quotas: len(d.Quotas), Topics: []Topic{}, Users: []string{},
	}
	for _, v := range d.SCRAM.Verifiers {
		info.Users = append(info.Users, v.User)
	}
	info.Users = slices.Compact(info.Users)
	if err := info.describeRestored(image); err != nil {
		return SnapshotInfo{}, fmt.Errorf("cannot read the snapshot: %w", err)
	}
	return info, nil
}

// describeRestored builds a cluster with no ports and a clock that stands still, since only a coordinator can read its log.
func (info *SnapshotInfo) describeRestored(image *snapshot.Image) error {
	opts, settings, err := adoptShape(config.Options{}, image).Resolve()
	if err != nil {
		return err
	}
	runner := core.NewRunner(opts, settings, make([]int, opts.Brokers), func() time.Time { return info.SavedAt })
	defer runner.Close()
	restored, err := runner.Restore(image)
	if err != nil {
		return err
	}
	info.MemoryBytes = restored.MemoryUsed()
	runner.Step(func(state *core.Core) { state.Replace(restored, core.AsFixture, core.ResetEvent()) })
	runner.Step(func(state *core.Core) {
		for _, b := range state.Cluster().Brokers() {
			info.Brokers = append(info.Brokers, b.ID)
		}
		open := map[int64]bool{}
		for _, t := range state.Cluster().Topics() {
			info.Topics = append(info.Topics, describeTopic(state, t))
			for _, p := range t.Partitions {
				if p.LeaderLog() == nil {
					continue
				}
				for _, producer := range p.LeaderLog().Producers() {
					if producer.TransactionStart >= 0 {
						open[producer.ID] = true
					}
				}
			}
		}
		info.OpenTransactions = len(open)
		for _, id := range info.Brokers { // a group is listed only while its coordinator runs
			if state.ThawBroker(id) != nil {
				_ = state.StartBroker(id, false) // it is down, so this cannot fail
			}
		}
	})
	runner.Step(func(state *core.Core) { info.Groups = append([]string{}, state.GroupIDs()...) })
	return nil
}
