package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
)

func liveCommand() *cobra.Command {
	var s search
	cmd := &cobra.Command{
		Use:   "live [FILTER...]",
		Short: "Run the scenarios on both a running Kafka and kafsim; without a filter, generated requests too",
		RunE: func(cmd *cobra.Command, filters []string) error {
			scenarios, err := load(filters)
			if err != nil {
				return err
			}
			err = onKafka(cmd.Context(), scenarios, compareLive)
			if len(filters) > 0 {
				return err
			}
			return errors.Join(err, s.run(cmd.Context()))
		},
	}
	s.addFlags(cmd)
	return cmd
}

// compareLive holds both kafsim and the recording to what Kafka has just answered.
func compareLive(s *engine.Scenario, live engine.Transcript) error {
	kafsim, err := simulated.Run(s)
	errs := []error{err, s.CheckStated(kafsim)}
	for _, d := range engine.Compare(live, kafsim) {
		errs = append(errs, errors.New(d.String()))
	}
	recorded, err := s.Recording()
	errs = append(errs, err)
	for i := range min(len(recorded), len(live)) {
		if recorded[i].Outcome != live[i].Outcome {
			errs = append(errs, fmt.Errorf("%s\n  Kafka now:      %s\n  Kafka recorded: %s", live[i].Step, live[i].Outcome, recorded[i].Outcome))
		}
	}
	return errors.Join(errs...)
}
