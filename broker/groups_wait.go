package broker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
)

// WaitOptions adds conditions to [Cluster.WaitGroup]. A nil field sets none.
type WaitOptions struct {
	// Members is the exact number of members. When nil, the group must have at least one.
	Members *int `json:"members,omitempty"`
	// Lag is the most that the group's total lag may be.
	Lag *int64 `json:"lag,omitempty"`
}

// minWaitPause keeps a waiter on a busy cluster from holding the lock all the time.
const minWaitPause = 2 * time.Millisecond

// WaitGroup blocks until a group is stable and meets the conditions, and
// describes it. The group need not exist yet. If ctx ends first, the error wraps
// ctx's and says what the group was waiting for.
//
// With a Lag and no Members, a group that has offsets but no members also qualifies.
func (c *Cluster) WaitGroup(ctx context.Context, id string, opts WaitOptions) (Group, error) {
	if opts.Members != nil && *opts.Members < 0 || opts.Lag != nil && *opts.Lag < 0 {
		return Group{}, errors.New("the number of members and the lag cannot be negative")
	}
	for {
		// A reset replaces the core, and shows only in the journal.
		_, emitted := c.runner.Journal().After(math.MaxUint64)
		var changed <-chan struct{}
		c.runner.Step(func(state *core.Core) { changed = state.GroupsChanged() })
		began := time.Now()
		g, err := c.Group(id)
		unmet := opts.unmet(g, err == nil)
		if len(unmet) == 0 {
			return g, nil
		}
		if changed == nil {
			return g, ErrClosed
		}
		if ctx.Err() != nil {
			return g, fmt.Errorf("group %q is still waiting for %s: %w", id, listSome(unmet), ctx.Err())
		}
		time.Sleep(max(minWaitPause, time.Since(began)))
		select {
		case <-changed:
		case <-emitted:
		case <-ctx.Done():
		}
	}
}

func (opts WaitOptions) unmet(g Group, exists bool) []string {
	if !exists {
		if opts.Members != nil && *opts.Members == 0 && opts.Lag == nil {
			return nil
		}
		return []string{"its first member: no client has used this group id"}
	}
	var unmet []string
	if opts.Members != nil && len(g.Members) != *opts.Members {
		unmet = append(unmet, fmt.Sprintf("its members to number %d, not %d", *opts.Members, len(g.Members)))
	} else if opts.Members == nil && len(g.Members) == 0 && (opts.Lag == nil || len(g.Partitions) == 0) {
		unmet = append(unmet, "a member")
	}
	unmet = append(unmet, g.WaitingFor...)
	if opts.Lag == nil {
		return unmet
	}
	if g.Lag > *opts.Lag {
		unmet = append(unmet, fmt.Sprintf("its lag of %d to fall to %d", g.Lag, *opts.Lag))
	}
	for _, p := range g.Partitions {
		if p.Lag < 0 {
			unmet = append(unmet, fmt.Sprintf("a leader for %s-%d", p.Topic, p.Partition))
		} else if p.Lag > 0 && g.Lag > *opts.Lag && g.Type == "share" {
			unmet = append(unmet, fmt.Sprintf("acknowledgements of %d records of %s-%d, of which %d are locked", p.Lag, p.Topic, p.Partition, p.Acquired))
		} else if p.Lag > 0 && g.Lag > *opts.Lag {
			unmet = append(unmet, fmt.Sprintf("a commit on %s-%d, which is %d behind", p.Topic, p.Partition, p.Lag))
		}
	}
	return unmet
}

func listSome(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:most], "; "), len(items)-most)
	}
	return strings.Join(items, "; ")
}
