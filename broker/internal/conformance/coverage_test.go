package conformance

import (
	"maps"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type apiVersion struct {
	name    string
	version int16
}

type seen struct{ success, failure, closed bool }

// coverage returns the outcomes that the scenarios hold kafsim to, as the current release.
func coverage(t *testing.T) map[apiVersion]seen {
	t.Helper()
	covered := map[apiVersion]seen{}
	for _, r := range replays(t) {
		for _, e := range r.transcript(t) {
			if name, version, ok := e.API(); ok && e.Differs == "" && r.Shape.Release == "" {
				s := covered[apiVersion{name, version}]
				covered[apiVersion{name, version}] = seen{s.success || e.Answered() && !e.Failed(), s.failure || e.Failed(), s.closed || e.Closed()}
			}
		}
	}
	return covered
}

// onlyCloses reports whether no request can make a healthy Kafka answer with an
// error code, so that the error to cover is a closed connection.
func onlyCloses(key kmsg.Key, version int16) bool {
	firstWithErrors := map[kmsg.Key]int16{kmsg.ApiVersions: 3, kmsg.DescribeLogDirs: 3, kmsg.DescribeCluster: 1, kmsg.ListTransactions: 2}
	return version < firstWithErrors[key] || key == kmsg.ListGroups
}

func TestEveryAdvertisedVersionHasASuccessAndAnError(t *testing.T) {
	t.Parallel() // so that TestScenarios, which replays side by side, goes first
	covered, served := coverage(t), advertised(t, "")
	for _, key := range slices.Sorted(maps.Keys(served)) {
		var noSuccess, noError []int16
		for version := served[key].oldest; version <= served[key].newest; version++ {
			s := covered[apiVersion{kmsg.NameForKey(key), version}]
			refused := kmsg.Key(key) == kmsg.Produce && version < 3 // advertised and not served, as in Kafka
			if !s.success && !refused {
				noSuccess = append(noSuccess, version)
			}
			if failed := s.failure || s.closed && (refused || onlyCloses(kmsg.Key(key), version)); !failed {
				noError = append(noError, version)
			}
		}
		if noSuccess != nil || noError != nil {
			t.Errorf("%s: no scenario has a success at versions %v, or an error at %v", kmsg.NameForKey(key), noSuccess, noError)
		}
	}
}
