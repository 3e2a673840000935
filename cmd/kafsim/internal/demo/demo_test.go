package demo

import (
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/brokertest"
)

func TestStories(t *testing.T) {
	// Each story prints these, in this order.
	want := map[string][]string{
		"explore": {
			"the test passes", `is lost, and the command still passes, when the first Produce with "refund"`, "failures: 2", "runs: 12, failures: 0",
		},
		"lost-ack": {`[0:"charge $20" 1:"charge $20"]`, `safe-payments`, `can read [0:"charge $20"]`, "duplicate-write"},
		"min-isr": {
			`"b" and is told: stored at offset 1`, `"c" and is refused: NOT_ENOUGH_REPLICAS`, `"d" and is told: stored at offset 2`,
			`log end 3; consumers can read [0:"a" 1:"b"]`, `[0:"a" 1:"b" 2:"d" 3:"e"]`,
		},
		"unclean-election": {
			`reads "deposit" at offset 1`, "ledger has no leader", `[0:"opening" 1:"withdrawal"]`,
			"had read up to offset 2, and goes back to 1", `reads "withdrawal" at offset 1`, "acked-write-lost",
		},
		"rebalance":         {"eager         6 of 6", "cooperative   3 of 6", "kip-848       3 of 6"},
		"queue":             {"ann is given job-1 (delivery 1)", "bob is given job-1 (delivery 2)", "job-3 (delivery 5)", "start offset 3, locked 0, lag 0", "archived-at-delivery-limit"},
		"static-membership": {"rebalances: 2", "member-left, by pod-2", "member-joined, by pod-2", "rebalances: 0"},
		"add-partitions":    {"while its earlier record is in", "key-moved", "Partitions were added"},
	}
	if len(Stories()) != len(want) {
		t.Errorf("there are %d stories, and %d are tested", len(Stories()), len(want))
	}
	for _, story := range Stories() {
		t.Run(story.Name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			if err := story.Run(t.Context(), brokertest.New(t, brokertest.Brokers(Brokers)), &out, func() error { return nil }); err != nil {
				t.Fatal(err, "\n", &out)
			}
			t.Log(&out)
			rest := out.String()
			for _, piece := range want[story.Name] {
				var found bool
				_, rest, found = strings.Cut(rest, piece)
				if !found {
					t.Fatalf("%q is missing, or out of order", piece)
				}
			}
		})
	}
}
