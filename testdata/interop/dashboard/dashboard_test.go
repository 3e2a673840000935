// Package dashboard_test drives the dashboard in headless Chromium and Firefox. The checks are in the *.test.js files.
package dashboard_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var (
	screenshots = flag.String("screenshots", "", "directory that gets pictures of the page")
	allVariants = flag.Bool("all-variants", false, "run each check in all 16 mixes of browser, width, scheme and input")
	only        = flag.String("only", "", "run only the checks of the page whose names match this pattern")
)

func TestDashboard(t *testing.T) {
	if _, err := os.Stat("node_modules"); err != nil {
		run(t, exec.Command("npm", "ci", "--no-audit", "--no-fund"))
	}
	stage := httptest.NewServer(serveScenes(t))
	t.Cleanup(stage.Close)
	for _, browser := range []string{"chromium", "firefox"} {
		t.Run(browser, func(t *testing.T) {
			t.Parallel()
			test := exec.Command("node", "--test-reporter=spec", "--test-name-pattern="+*only+".*", "page.test.js")
			test.Env = append(os.Environ(), "STAGE="+stage.URL, "MARKUP="+markup, "SCREENSHOTS="+*screenshots, "VARIANT="+browser)
			if *allVariants {
				test.Env = append(test.Env, "ALL_VARIANTS=1")
			}
			run(t, test)
		})
	}
}

// serveScenes answers GET /NAME with a line that holds the URL of a new cluster, which lasts as long as the request.
func serveScenes(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s := &scene{TB: t}
		defer s.end()
		_, _ = fmt.Fprintln(w, scenes[strings.TrimPrefix(r.URL.Path, "/")](s))
		_ = http.NewResponseController(w).Flush() // a failure ends the request too
		<-r.Context().Done()
	}
}

// scene is a test whose clean-ups run when its request ends.
type scene struct {
	testing.TB
	cleanups []func()
}

func (s *scene) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *scene) end() {
	for i := len(s.cleanups) - 1; i >= 0; i-- {
		s.cleanups[i]()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
}
