// Package snapshot is the format in which a cluster's state outlives its process.
// docs/reference/state-format.md describes it.
//
// A state is a set of checksummed frames, each with a key: one for the cluster, one
// for each partition, and pages that hold each partition's batches once, whichever
// replicas have them. A snapshot file is those frames and a commit. A data directory
// (package datadir) keeps the same frames, and rewrites only those that change.
//
// Invariants:
//   - What an earlier release wrote can be read. A field's number and a kind's are never used again.
//   - A new field is left out while it is zero. A reader refuses a field that it does
//     not know, since it would lose that state.
//   - Equal states give equal bytes.
package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/quota"
	"github.com/kafsim/kafsim/broker/internal/sasl"
	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// Cluster is all durable state but that of partitions. Groups and transactions
// are in the partitions of their internal topics.
type Cluster struct {
	ID           string `cbor:"1,keyasint,omitzero"`
	KafkaVersion string `cbor:"2,keyasint,omitzero"`
	// Skew is the cluster's clock less the wall clock, and Advanced the part of it that "clock advance" added.
	Skew     time.Duration `cbor:"3,keyasint,omitzero"`
	Advanced time.Duration `cbor:"4,keyasint,omitzero"`
	// Random is the position of the random source, as math/rand/v2's PCG marshals it.
	Random         []byte              `cbor:"5,keyasint,omitzero"`
	NextProducerID int64               `cbor:"6,keyasint,omitzero"`
	Features       map[string]int16    `cbor:"7,keyasint,omitzero"`
	FeaturesEpoch  int64               `cbor:"8,keyasint,omitzero"`
	Settings       config.Durable      `cbor:"9,keyasint"`
	Replication    replication.Durable `cbor:"10,keyasint"`
	ACLs           []acl.Durable       `cbor:"11,keyasint,omitzero"`
	Quotas         []quota.Durable     `cbor:"12,keyasint,omitzero"`
	SCRAM          sasl.Durable        `cbor:"13,keyasint"`
	// Outages says, by broker, when one that is down or frozen for a while returns, in Unix nanoseconds on the cluster's clock.
	Outages map[int32]int64 `cbor:"14,keyasint,omitzero"`
	// CoordinatorPartitions says, by internal topic, over how many of its partitions the keys are spread, unless over all.
	CoordinatorPartitions map[string]int32 `cbor:"15,keyasint,omitzero"`
}

// Commit ends a consistent state.
type Commit struct {
	// Wall is the wall-clock time of the state, in Unix nanoseconds.
	Wall int64 `cbor:"1,keyasint,omitzero"`
	// Digest is the wrapping sum of the digests of the state's frames, which shows if one is missing.
	Digest uint64 `cbor:"2,keyasint,omitzero"`
	// Closed says that the process stopped cleanly. Only a data directory has it.
	Closed bool `cbor:"3,keyasint,omitzero"`
}

// The options are constants that the tests use, so the errors cannot happen.
var (
	encoder = sync.OnceValue(func() cbor.UserBufferEncMode {
		// Byte strings, because a client may give a name that is not UTF-8.
		mode, _ := cbor.EncOptions{Sort: cbor.SortCoreDeterministic, String: cbor.StringToByteString}.UserBufferEncMode()
		return mode
	})
	decoder = sync.OnceValue(func() cbor.DecMode {
		mode, _ := cbor.DecOptions{
			ByteStringToString: cbor.ByteStringToStringAllowed, ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
			MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
		}.DecMode()
		return mode
	})
)

type document interface {
	Cluster | Commit | replication.DurablePartition
}

func encode[T document](d *T) []byte { return encodeIn(&bytes.Buffer{}, d) }

func encodeIn[T document](buffer *bytes.Buffer, d *T) []byte {
	if err := encoder().MarshalToBuffer(d, buffer); err != nil {
		panic("snapshot: durable state is not plain data: " + err.Error())
	}
	return buffer.Bytes()
}

func decode[T document](b []byte, d *T) error {
	err := decoder().Unmarshal(b, d)
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return fmt.Errorf("%w: it holds state that this release does not know", ErrTooNew)
	} else if err != nil {
		return damaged("%v", err)
	}
	return nil
}

// Encode returns the value of a commit's frame.
func (c Commit) Encode() []byte { return encode(&c) }

// DecodeCommit reads the value of a commit's frame.
func DecodeCommit(value []byte) (c Commit, err error) {
	err = decode(value, &c)
	return c, err
}

// Encode returns the value of the cluster's frame. It sorts what was exported in no order.
func (c *Cluster) Encode() []byte {
	sorting.Sort(c.Quotas, quota.Durable.Compare)
	return encode(c)
}

// Changes is a cluster's state at one instant, with the partitions that changed since an earlier one.
type Changes struct {
	Wall    time.Time
	Cluster Cluster
	// Whole says that Partitions has them all.
	Whole      bool
	Partitions []*Captured
}

// Captured is a partition with references to its batches.
type Captured struct {
	ID PartitionID
	// Deleted leaves the rest empty.
	Deleted bool
	State   replication.DurablePartition
	// Logs are in the order of State.Replicas, and have the batches that end at From or later.
	// They may begin with some that have been deleted since.
	Logs []CapturedLog
	From int64
}

// CapturedLog is the batches of one replica.
type CapturedLog struct {
	Revision uint64
	// runs are of bounded length, so that adding a batch never copies a long list.
	runs [][]*log.Batch
}

// Add appends a batch.
func (l *CapturedLog) Add(b *log.Batch) {
	const longestRun = 4096
	if n := len(l.runs); n == 0 {
		l.runs = append(l.runs, nil)
	} else if len(l.runs[n-1]) >= longestRun {
		l.runs = append(l.runs, make([]*log.Batch, 0, longestRun))
	}
	run := &l.runs[len(l.runs)-1]
	*run = append(*run, b)
}

// Next returns the offset after the last batch, or from if there is none.
func (l *CapturedLog) Next(from int64) int64 {
	if len(l.runs) == 0 {
		return from
	}
	run := l.runs[len(l.runs)-1]
	return run[len(run)-1].LastOffset() + 1
}
