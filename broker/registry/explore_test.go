package registry_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/broker/registry"
	"github.com/kafsim/kafsim/config"
)

// fetchesSchema is a program that tries so many times to read a schema by its id.
func fetchesSchema(tries int) explore.Test {
	return func(_ context.Context, run *explore.Run) (int, error) {
		cluster, err := run.Start(config.Options{Schemas: []config.SchemaSpec{{Subject: "s", Text: `"string"`}}})
		if err != nil {
			return 0, err
		}
		server := httptest.NewServer(registry.New(cluster))
		defer server.Close()
		for range tries {
			resp, err := server.Client().Get(server.URL + "/schemas/ids/1")
			if err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
				return 0, nil
			}
		}
		fmt.Fprintln(run.Output, "the record is skipped")
		return 1, nil
	}
}

func TestExploreDisturbsTheRegistry(t *testing.T) {
	for _, kind := range []string{"registry-error", "registry-disconnects"} {
		for tries, failures := range map[int]int{1: 1, 2: 0} {
			t.Run(fmt.Sprint(kind, " ", tries), func(t *testing.T) {
				t.Parallel()
				report, err := explore.Search(t.Context(), explore.Options{Runs: 1, Only: []string{kind}, Out: t.TempDir()}, fetchesSchema(tries))
				if err != nil || len(report.Failures) != failures {
					t.Fatalf("got %+v, %v; want %d failures", report, err, failures)
				}
				want := kind + ", at GetSchema of client Go-http-client (GET /schemas/ids/1) on the registry"
				for _, f := range report.Failures {
					if !slices.Contains(f.Done, want) || !strings.Contains(f.Cure, "Retry such a record") {
						t.Errorf("the failure is %+v, want %q", f, want)
					}
				}
			})
		}
	}
}
