package generate

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

func TestSequencesRunToTheirEndAndRepeat(t *testing.T) {
	for _, kind := range Kinds {
		for seed := range uint64(4) {
			s, err := engine.Parse("generated", New(kind, seed*RoundSize, 200).String())
			if err != nil {
				t.Fatal(err)
			}
			var runs [2]engine.Transcript
			for i := range runs {
				runs[i], err = simulated.Run(s)
				if err != nil {
					t.Fatalf("%s, round %d: %v", kind, seed, err)
				}
			}
			if len(runs[0]) < 170 {
				t.Errorf("%s, round %d: only %d requests", kind, seed, len(runs[0]))
			}
			for _, d := range engine.Compare(runs[0], runs[1]) {
				t.Errorf("%s, round %d gave two answers: %v", kind, seed, d)
			}
		}
	}
}

// A generator whose requests were all refused would agree with Kafka too.
func TestSequencesGetPastTheChecksOfEachArea(t *testing.T) {
	for kind, patterns := range map[Kind][]string{
		One: {
			`^StreamsGroupHeartbeat .*\n.*ActiveTasks=\[\{`, `^StreamsGroupHeartbeat .*\n.*StandbyTasks=\[\{`,
			`^ShareFetch .*\n.*DeliveryCount=2`, `^ShareGroupHeartbeat .*\n.*MemberEpoch=[1-9]`,
			`^ConsumerGroupHeartbeat .*\n.*Assignment=\{Topics=\[\{`, `^Fetch .*SessionEpoch=[2-9].*\n.*Records=`,
		},
		ACLs: {`^Produce .*\n.*TOPIC_AUTHORIZATION_FAILED`, `^DeleteACLs .*\n.*MatchingACLs=\[\{`},
		Three: {
			`^Produce .*\n.*NOT_LEADER`, `^Produce .*\n.*NOT_ENOUGH_REPLICAS`,
			`^ListPartitionReassignments .*\n.*AddingReplicas=\[\d`, `^DescribeTopicPartitions .*\n.*EligibleLeaderReplicas=\[\d`,
		},
	} {
		for seed := uint64(0); seed < 40 && len(patterns) > 0; seed++ {
			s, err := engine.Parse("generated", New(kind, seed, 800).String())
			if err != nil {
				t.Fatal(err)
			}
			transcript, err := simulated.Run(s)
			if err != nil {
				t.Fatalf("%s %d: %v", kind, seed, err)
			}
			text := transcript.String()
			patterns = slices.DeleteFunc(patterns, func(p string) bool { return regexp.MustCompile("(?m)" + p).MatchString(text) })
		}
		if len(patterns) > 0 {
			t.Errorf("%s: no exchange matches %q", kind, patterns)
		}
	}
}

func TestTheSeedsOfARoundGetTheSameAnswersTogetherAsAlone(t *testing.T) {
	var scenarios []*engine.Scenario
	for seed := range uint64(4) {
		s, err := engine.Parse("generated", New(Three, seed, 150).String())
		if err != nil {
			t.Fatal(err)
		}
		scenarios = append(scenarios, s)
	}
	together, err := simulated.RunTogether(scenarios)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range scenarios {
		alone, err := simulated.Run(s)
		if err := errors.Join(err, together[i].Err); err != nil {
			t.Fatalf("seed %d: %v", i, err)
		}
		for _, d := range engine.Compare(alone, together[i].Transcript) {
			t.Errorf("seed %d: %v", i, d)
		}
	}
}

func TestShrinkKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	s := New(One, 1, 100)
	s.Steps[10], s.Steps[77] = "cause", "effect"
	got := Shrink(s, func(s Sequence) bool { return slices.Contains(s.Steps, "cause") && slices.Contains(s.Steps, "effect") })
	if want := []string{"cause", "effect"}; !slices.Equal(got.Steps, want) {
		t.Errorf("shrank to %q, want %q", got.Steps, want)
	}
}
