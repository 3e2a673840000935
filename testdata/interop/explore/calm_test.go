package explore

import (
	"flag"
	"testing"
)

var all = flag.Bool("all", false, "run every application, not only the two quick ones")

// eachApplication runs a subtest for each chosen application, named open/NAME or held-out/NAME.
func eachApplication(t *testing.T, test func(*testing.T, application)) {
	for _, app := range applications {
		if !*all && app.name != "ledger" && app.name != "tenants" {
			continue
		}
		half := "open/"
		if app.heldOut {
			half = "held-out/"
		}
		t.Run(half+app.name, func(t *testing.T) {
			t.Parallel()
			test(t, app)
		})
	}
}

// This is the lint of the Java, in which every warning is an error.
func TestEveryApplicationBuilds(t *testing.T) {
	for _, app := range applications {
		_, err := app.suite(app.test)
		must(t, err)
	}
}

func TestBothTwinsPassOnACalmCluster(t *testing.T) {
	eachApplication(t, func(t *testing.T, app application) {
		for _, mended := range []bool{false, true} {
			if out, err := app.under(t, mended, "run", "--brokers", "3").CombinedOutput(); err != nil {
				t.Errorf("mended=%t: %v\n%s", mended, err, out)
			}
		}
	})
}
