package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
)

func groupExplainCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "explain ID", Short: "Tell why a group rebalanced, whom it waited for, and what moved",
		Example: examples("kafsim group explain billing"), ValidArgsFunction: completeGroup,
	}, func(s *session, args []string) error {
		return show(s, "GET", client.Path("/v1/groups/%s/rebalances", args[0]), nil, func(p *page, list httpapi.RebalanceList) {
			printRebalances(p, list.Rebalances)
		})
	})
}

// causeWords says what a member did, for each cause that has one behind it.
var causeWords = map[string]string{
	"member-joined":        "joined",
	"member-left":          "left",
	"session-timeout":      "sent no heartbeat for a whole session, and was removed",
	"poll-timeout":         "left because it had not polled within max.poll.interval.ms",
	"rebalance-timeout":    "kept a rebalance waiting past its timeout, and was removed",
	"subscription-changed": "changed its subscription",
	"partitions-changed":   "noticed that its topics' partitions had changed",
	"settings-changed":     "changed what it says of itself, such as its endpoint or tags",
	"member-rejoined":      "asked to join again",
	"evicted":              "was evicted",
	"protocol-migrated":    "made the group change its protocol",
	"coordinator-moved":    "is unknown to the new coordinator",
	"write-failed":         "could not be written to __consumer_offsets",
}

// routineSyncMs hides the exchange of the assignment, which every classic member makes, unless it is slow.
const routineSyncMs = 250

var waitWords = map[string]string{"rejoin": "to join again", "sync": "to exchange the assignment", "revocation": "to give up partitions"}

func printRebalances(p *page, rebalances []broker.Rebalance) {
	if len(rebalances) == 0 {
		p.line("the group has not rebalanced")
	}
	names := memberNames{}
	for i, r := range rebalances {
		if i > 0 {
			p.line("")
		}
		p.line("%s  rebalance %d: %s", r.Time.Local().Format(clockLayout), r.Number, r.Cause)
		for _, step := range timeline(r, names) {
			p.line("  %9s  %s", "+"+lasting(step.atMs), step.text)
		}
	}
}

type timelineStep struct {
	atMs float64
	text string
}

func timeline(r broker.Rebalance, names memberNames) []timelineStep {
	steps := []timelineStep{{0, "the subscribed topics or their partitions changed"}}
	if r.Member != nil {
		steps[0].text = names.did(*r.Member, r.Cause, r.Reason)
	} else if r.Cause == "settings-changed" {
		steps[0].text = "the number of standby tasks changed"
	} else if r.Cause != "partitions-changed" {
		steps[0].text = "the coordinator began it"
	}
	for _, c := range r.Changes {
		steps = append(steps, timelineStep{c.AtMs, names.did(c.Member, c.Cause, c.Reason)})
	}
	for _, w := range r.Waits {
		if w.For == "sync" && !w.Open && w.TookMs < routineSyncMs {
			continue
		}
		verb := "waited"
		if w.Open {
			verb = "has so far waited"
		}
		steps = append(steps, timelineStep{w.AtMs + w.TookMs, fmt.Sprintf("the group %s %s for %s %s", verb, lasting(w.TookMs), names.of(w.Member), waitWords[w.For])})
	}
	steps = append(steps, moveSteps(r.Moves, names)...)
	steps = append(steps, timelineStep{r.TookMs, map[string]string{
		"completed": "done", "superseded": "the next rebalance began before this one was done", "running": "still going on",
	}[r.Outcome]})
	// Sums of rounded times can be a microsecond off, which must not reorder what happened in one step.
	slices.SortStableFunc(steps, func(a, b timelineStep) int { return cmp.Compare(int64(a.atMs+0.5), int64(b.atMs+0.5)) })
	return steps
}

// moveSteps has one step for the partitions that went the same way at the same time.
func moveSteps(moves []broker.PartitionMove, names memberNames) (steps []timelineStep) {
	partitions := map[timelineStep][]string{}
	for _, m := range moves {
		step := timelineStep{atMs: m.AtMs}
		switch {
		case m.To == nil:
			step.text = fmt.Sprintf("given up by %s, and left with no owner", names.of(*m.From))
		case m.From == nil:
			step.text = "assigned to " + names.of(*m.To)
		case m.From.ID == m.To.ID:
			step.text = fmt.Sprintf("back with %s, after %s with no owner", names.of(*m.To), lasting(m.UnownedMs))
		default:
			step.text = fmt.Sprintf("moved from %s to %s, after %s with no owner", names.of(*m.From), names.of(*m.To), lasting(m.UnownedMs))
		}
		if partitions[step] == nil {
			steps = append(steps, step)
		}
		partitions[step] = append(partitions[step], fmt.Sprintf("%s-%d", m.Topic, m.Partition))
	}
	for i, step := range steps {
		const most = 6
		list := partitions[step]
		if len(list) > most {
			list = append(list[:most], fmt.Sprintf("and %d more", len(list)-most))
		}
		steps[i].text = strings.Join(list, ", ") + ": " + step.text
	}
	return steps
}

// memberNames calls members by their client ids, numbering those that share one. It maps a client id to its members' ids.
type memberNames map[string][]string

func (n memberNames) of(m broker.Member) string {
	i := slices.Index(n[m.ClientID], m.ID)
	if i < 0 {
		i, n[m.ClientID] = len(n[m.ClientID]), append(n[m.ClientID], m.ID)
	}
	if i == 0 {
		return fmt.Sprintf("%q", m.ClientID)
	}
	return fmt.Sprintf("%q#%d", m.ClientID, i+1)
}

func (n memberNames) did(m broker.Member, cause, reason string) string {
	text := fmt.Sprintf("%s %s", n.of(m), causeWords[cause])
	if reason != "" {
		text += fmt.Sprintf(", saying %q", reason)
	}
	return fmt.Sprintf("%s (member %s at %s)", text, m.ID, m.Host)
}

// lasting words a number of milliseconds.
func lasting(ms float64) string {
	if ms < 999.5 {
		return fmt.Sprintf("%.0fms", ms)
	}
	return time.Duration(ms * float64(time.Millisecond)).Round(10 * time.Millisecond).String()
}
