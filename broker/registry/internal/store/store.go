// Package store is the registry's state and its rules, which are those of Confluent Schema Registry 8.3.
//
// The state is an index of a [Log] of records in Confluent's format, and changes only by reading that log.
// A write decides against the state at one position, and is appended only if the log still ends there.
// So several stores can share a log, and the log can be replaced at any moment.
package store

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"
)

// Record is a record of the log. A nil Value is a tombstone.
type Record struct {
	Key, Value []byte
	// Timestamp is in milliseconds. The log sets it.
	Timestamp int64
}

// Position is the end of what has been read. The zero value is the start of a first log.
type Position struct {
	// Generation changes when records that were read are gone, as after a reset.
	Generation int
	Offset     int64
}

// Log holds the records. It is safe for concurrent use.
type Log interface {
	// Read returns the committed records that follow a position, and the position after them.
	// If that is of another generation, the records are the whole log.
	Read(after Position) (iter.Seq[Record], Position)
	// Append adds all of the records or none, and returns once Read gives them. It returns [ErrMoved] if
	// the log does not end at the position, [ErrTooLarge], or ctx's error if the write is not committed by its end.
	Append(ctx context.Context, at Position, records []Record) error
}

// The errors of [Log.Append].
var (
	ErrMoved    = errors.New("the log has changed")
	ErrTooLarge = errors.New("the record is too large")
)

// The errors of [Store.Write] when the log does not take its records in time.
var (
	ErrTimeout = errors.New("the write to the _schemas topic timed out")
	// ErrUnavailable is a timeout that follows another. Confluent tells the two apart, because it first probes the topic.
	ErrUnavailable = errors.New("the _schemas topic takes no writes")
)

// writeTimeout is Confluent's default for kafkastore.timeout.ms.
const writeTimeout = 500 * time.Millisecond

// Store is a registry's state. It is safe for concurrent use, and starts no goroutine.
type Store struct {
	log Log

	writing sync.Mutex // before the others
	failing bool       // the last write timed out

	following sync.Mutex // before mu; either guards at
	mu        sync.RWMutex
	state     *State
	at        Position
}

// New returns a store that has read nothing yet.
func New(log Log) *Store { return &Store{log: log, state: newState()} }

// Read calls f with the state as of the log's end. Of what f is given, only versions and parsed schemas may be kept.
func (s *Store) Read(f func(*State) error) error {
	s.follow()
	s.mu.RLock()
	defer s.mu.RUnlock()
	return f(s.state)
}

// Change is the state, and the records that will change it. They take effect only after the change is decided.
type Change struct {
	*State
	records []Record
}

// Write calls f, perhaps more than once, and appends the records of its last call, even if that gave an error.
func (s *Store) Write(f func(*Change) error) error {
	// Most registrations repeat an earlier one. They add no record, and so wait for no other write.
	records, at, refusal := s.decide(f)
	if len(records) == 0 {
		return refusal
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	for len(records) > 0 {
		err := s.append(at, records)
		if err == nil {
			break
		}
		if !errors.Is(err, ErrMoved) {
			return err
		}
		records, at, refusal = s.decide(f)
	}
	return refusal
}

func (s *Store) decide(f func(*Change) error) (records []Record, at Position, err error) {
	err = s.Read(func(state *State) error {
		change := &Change{State: state}
		err := f(change)
		records, at = change.records, s.at
		return err
	})
	return records, at, err
}

func (s *Store) append(at Position, records []Record) error {
	for _, r := range records {
		if len(r.Key)+len(r.Value) > maxRecordBytes {
			return ErrTooLarge
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	err := s.log.Append(ctx, at, records)
	timedOut, failedBefore := errors.Is(err, context.DeadlineExceeded), s.failing
	s.failing = timedOut
	switch {
	case timedOut && failedBefore:
		return ErrUnavailable
	case timedOut:
		return ErrTimeout
	}
	return err
}

func (s *Store) follow() {
	s.following.Lock()
	defer s.following.Unlock()
	records, end := s.log.Read(s.at)
	if end == s.at {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if end.Generation != s.at.Generation {
		s.state = newState()
	}
	for r := range records {
		s.state.apply(r)
	}
	s.at = end
}
