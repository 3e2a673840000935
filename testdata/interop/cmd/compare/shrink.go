package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
	"github.com/kafsim/kafsim/testdata/interop/generate"
)

func sequenceCommand() *cobra.Command {
	var shrunk bool
	cmd := &cobra.Command{
		Use:   "sequence one|acls|three SEED",
		Short: "Print a seed's generated requests as a scenario",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			seed, err := strconv.ParseUint(args[1], 10, 64)
			if err != nil || !slices.Contains(generate.Kinds, generate.Kind(args[0])) {
				return fmt.Errorf("want one of %v and a number, not %q", generate.Kinds, args)
			}
			sequence := generate.New(generate.Kind(args[0]), seed, stepsPerSeed)
			if shrunk {
				sequence, err = shrink(cmd.Context(), sequence)
				if err != nil {
					return err
				}
			}
			fmt.Print(sequence)
			return nil
		},
	}
	cmd.Flags().BoolVar(&shrunk, "shrink", false, "run it on Kafka again and again, and leave out the steps that its first difference does not need")
	return cmd
}

func shrink(ctx context.Context, sequence generate.Sequence) (generate.Sequence, error) {
	whole, err := engine.Parse("generated", sequence.String())
	if err != nil {
		return sequence, err
	}
	target, closeTarget, err := obtain(ctx, whole.Shape, whole.Disrupts)
	if err != nil {
		return sequence, err
	}
	defer closeTarget()
	want := firstDifference(sequence, target)
	if want == "" {
		return sequence, errors.New("the seed shows no difference")
	}
	small := generate.Shrink(sequence, func(shorter generate.Sequence) bool {
		return ctx.Err() == nil && firstDifference(shorter, target) == want
	})
	return small, ctx.Err()
}

// firstDifference returns its kind, or "" if there is none or the sequence cannot run to its end on kafsim.
func firstDifference(sequence generate.Sequence, target engine.Target) string {
	scenario, err := engine.Parse("generated", sequence.String())
	if err != nil {
		return ""
	}
	scenario.Patience = 2 * time.Second
	kafsim, err := simulated.Run(scenario)
	if err != nil {
		return ""
	}
	scenario.Patience = 0
	reference, _ := engine.Run(scenario, target) // a run that breaks off differs at that step
	if differences := engine.Compare(reference, kafsim); differences != nil {
		return kindOf(differences[0])
	}
	return ""
}

var errorCode = regexp.MustCompile(`ErrorCode=\w+|^closed`)

// kindOf tells differences apart by their API and by the error codes that only one side gave.
func kindOf(d engine.Difference) string {
	api, _, _ := d.Kafka.API()
	kafka, kafsim := errorCode.FindAllString(d.Kafka.Outcome, -1), errorCode.FindAllString(d.Kafsim.Outcome, -1)
	only := func(a, b []string) []string {
		a = slices.DeleteFunc(slices.Clone(a), func(code string) bool { return slices.Contains(b, code) })
		return slices.Compact(slices.Sorted(slices.Values(a)))
	}
	return fmt.Sprint(api, only(kafka, kafsim), only(kafsim, kafka))
}
