package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

type versions struct{ oldest, newest int16 }

func (v versions) String() string {
	if v.oldest == v.newest {
		return fmt.Sprint(v.oldest)
	}
	return fmt.Sprintf("%d–%d", v.oldest, v.newest)
}

var apiEntry = regexp.MustCompile(`\{ApiKey=(\d+)(?: MinVersion=(\d+))?(?: MaxVersion=(\d+))?\}`)

// listed reads the outcome of an ApiVersions step.
func listed(t *testing.T, e engine.Exchange) map[int16]versions {
	t.Helper()
	number := func(text string) int16 {
		n, _ := strconv.Atoi(text) // a zero is left out
		return int16(n)
	}
	apis := map[int16]versions{}
	for _, m := range apiEntry.FindAllStringSubmatch(e.Outcome, -1) {
		apis[number(m[1])] = versions{number(m[2]), number(m[3])}
	}
	if len(apis) == 0 {
		t.Fatalf("%s lists no APIs: %s", e.Step, e.Outcome)
	}
	return apis
}

// advertised returns what kafsim offers as a release of Kafka, after a scenario's declaration.
func advertised(t *testing.T, declaration string) map[int16]versions {
	t.Helper()
	s, err := engine.Parse("advertised", declaration+"\nApiVersions v0")
	if err != nil {
		t.Fatal(err)
	}
	transcript, err := simulated.Run(s)
	if err != nil {
		t.Fatal(err)
	}
	return listed(t, transcript[0])
}

// advertisedByKafka returns the recorded list.
func advertisedByKafka(t *testing.T) map[int16]versions {
	t.Helper()
	all := replays(t)
	recording, err := all[slices.IndexFunc(all, func(r replay) bool { return r.Name == "protocol/api-versions" })].Recording()
	if err != nil {
		t.Fatal(err)
	}
	return listed(t, recording[0])
}

func TestEveryServedAPIHasKafkasRange(t *testing.T) {
	kafka := advertisedByKafka(t)
	for key, served := range advertised(t, "") {
		if want, ok := kafka[key]; !ok || served != want {
			t.Errorf("%s: kafsim advertises %v, and Kafka %v (listed: %t)", kmsg.NameForKey(key), served, want, ok)
		}
	}
	for key, want := range kafka {
		if oldest, newest := engine.Versions(key); newest != want.newest || oldest != want.oldest && key != int16(kmsg.Produce) {
			t.Errorf("%s: the engine's v* means %d to %d, and Kafka advertises %v", kmsg.NameForKey(key), oldest, newest, want)
		}
	}
}
