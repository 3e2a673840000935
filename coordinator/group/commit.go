package group

import (
	"math"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// Commit is an OffsetCommit or a TxnOffsetCommit, for partitions that exist.
type Commit struct {
	Version       int16
	Transactional bool
	Group         string
	MemberID      string
	InstanceID    *string
	// Epoch is the generation or the member epoch.
	Epoch int32
	// RetentionMs is the client's own retention in versions 2 to 4, or -1.
	RetentionMs int64
	Offsets     []CommitOffset
}

// CommitOffset is one partition of a Commit.
type CommitOffset struct {
	TopicPartition
	Offset      int64
	LeaderEpoch int32
	Metadata    string
	// Err is set by Commit when it refuses this partition alone.
	Err *wire.Error
}

// Commit validates a commit and returns its records. They take effect when
// they have been appended and given to Apply. An error refuses every partition.
func (c *Coordinator) Commit(now wire.Now, client Client, commit *Commit) ([]Record, *wire.Error) {
	c.now = now
	g, err := c.groupForCommit(commit)
	if err != nil {
		return nil, err
	}
	for i := range commit.Offsets {
		if o := &commit.Offsets[i]; javaLength(o.Metadata) > int(c.cluster.Settings().OffsetMetadataMaxBytes) {
			o.Err = wire.Err(kerr.OffsetMetadataTooLarge)
		}
	}
	switch {
	case g.tenant != nil:
		err = g.checkTenantCommit(commit)
	case g.kind == typeConsumer:
		err = g.checkConsumerCommit(commit)
	default:
		err = g.checkClassicCommit(client, commit)
	}
	if err == nil {
		err = g.checkOffsetLimit(commit)
	}
	if err != nil {
		return nil, err
	}
	if m := g.byID[commit.MemberID]; m != nil {
		m.lastCommit = now.Time
	} else if g.tenant != nil {
		g.tenant.Committed(now, commit.MemberID)
	}
	var records []Record
	for _, o := range commit.Offsets {
		if o.Err == nil {
			g.reportRewind(client, commit, o)
			records = append(records, Record{offsetKey(g.id, o.TopicPartition), c.encodeOffset(commit, o)})
		}
	}
	return records, nil
}

// javaLength counts UTF-16 units, as OffsetMetadataManager does, although the setting is named for bytes.
func javaLength(s string) int {
	length := 0
	for _, r := range s {
		length += utf16.RuneLen(r)
	}
	return length
}

func (c *Coordinator) groupForCommit(commit *Commit) (*group, *wire.Error) {
	g := c.offsetsHolder(commit.Group)
	switch {
	case len(commit.Group) > math.MaxInt16:
		return nil, wire.Err(kerr.InvalidGroupID) // too long for a record's key
	case g != nil:
		return g, nil
	case commit.Epoch < 0:
		if err := c.checkNewGroup(commit.Group); err != nil {
			return nil, err
		}
		return c.createGroup(commit.Group), nil
	case (commit.Version >= 9 || c.heldByOtherKind(commit.Group)) && !commit.Transactional:
		return nil, noSuchGroup(commit.Group)
	}
	return nil, wire.Err(kerr.IllegalGeneration)
}

func (commit *Commit) anonymous() bool {
	return commit.Epoch < 0 && commit.MemberID == "" && commit.InstanceID == nil
}

// checkClassicCommit does not check who owns the partitions (ClassicGroup.validateOffsetCommit).
func (g *group) checkClassicCommit(client Client, commit *Commit) *wire.Error {
	if commit.Epoch < 0 && g.phase == stateEmpty || commit.Transactional && commit.anonymous() {
		return nil
	}
	m, err := g.identify(client, commit.MemberID, commit.InstanceID)
	switch {
	case err != nil:
		return err
	case commit.Epoch != g.epoch:
		return wire.Err(kerr.IllegalGeneration)
	case commit.Transactional:
		return nil
	case g.phase == stateCompletingRebalance:
		return wire.Err(kerr.RebalanceInProgress)
	}
	g.renewSession(m)
	return nil
}

// checkConsumerCommit accepts an older epoch for partitions that the member has
// owned ever since (ConsumerGroup.validateOffsetCommit).
func (g *group) checkConsumerCommit(commit *Commit) *wire.Error {
	if commit.Epoch < 0 && len(g.members) == 0 || commit.Transactional && commit.anonymous() && commit.Epoch == -1 {
		return nil
	}
	m := g.byID[commit.MemberID]
	switch {
	case m == nil:
		return wire.Err(kerr.UnknownMemberID)
	case m.classic == nil && !commit.Transactional && commit.Version < 9:
		return wire.Err(kerr.UnsupportedVersion)
	case commit.Epoch == m.epoch:
		return nil
	case commit.Epoch > m.epoch:
		return m.wrongEpoch(commit.Transactional)
	}
	for _, o := range commit.Offsets {
		if ownership := g.ownershipOf(o.TopicPartition); o.Err == nil && (ownership.owner != m || ownership.epoch > commit.Epoch) {
			return m.wrongEpoch(commit.Transactional)
		}
	}
	return nil
}

func (m *member) wrongEpoch(transactional bool) *wire.Error {
	if m.classic != nil || transactional {
		return wire.Err(kerr.IllegalGeneration)
	}
	return wire.Err(kerr.StaleMemberEpoch)
}

func (g *group) reportRewind(client Client, commit *Commit, o CommitOffset) {
	current := g.shard.offsets[g.id].get(o.TopicPartition)
	if current == nil || o.Offset >= current.offset {
		return
	}
	e := Event{
		Kind: OffsetRewound, Partitions: []TopicPartition{o.TopicPartition}, From: current.offset, To: o.Offset,
		Member: Identity{MemberID: commit.MemberID, InstanceID: text(commit.InstanceID), ClientID: client.ID, Host: client.Host},
	}
	if owner := g.ownershipOf(o.TopicPartition).owner; owner != nil {
		e.Other = owner.identity()
	} else if g.tenant != nil {
		e.Other, _ = g.tenant.Owner(o.TopicPartition)
	}
	g.emit(e)
}

func (c *Coordinator) encodeOffset(commit *Commit, o CommitOffset) []byte {
	value := kmsg.OffsetCommitValue{
		Version: valueVersion, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: o.Metadata, CommitTimestamp: c.now.Wall(),
	}
	if t := c.topics.byName[o.Topic]; t != nil && !commit.Transactional {
		value.TopicID = t.id
	}
	if commit.RetentionMs != -1 {
		value.Version, value.ExpireTimestamp = valueVersionWithExpiry, value.CommitTimestamp+commit.RetentionMs
	}
	return value.AppendTo(nil)
}
