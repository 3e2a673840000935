package explore

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestACalmRunThatSendsNothingForLongIsWarnedOf(t *testing.T) {
	for name, test := range map[string]struct {
		took               time.Duration
		ownCluster, warned bool
	}{
		"it ends":                  {took: silentPeriod / 2},
		"it waits":                 {took: 2 * silentPeriod, warned: true},
		"it has started a cluster": {took: 2 * silentPeriod, ownCluster: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var warning string
			_, err := execute(t.Context(), Plan{}, warnIfSilent(func(_ context.Context, run *Run) (int, error) {
				_, err := run.Environment()
				if test.ownCluster {
					_, _, err = claim(run.dir, "own")
				}
				time.Sleep(test.took)
				return 0, err
			}, func(p Progress) { warning = p.Warning }))
			if err != nil || strings.Contains(warning, "--env NAME") != test.warned {
				t.Errorf("%s: got %q, %v", name, warning, err)
			}
		})
	}
}
