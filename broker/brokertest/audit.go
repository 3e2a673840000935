package brokertest

import (
	"testing"

	"github.com/kafsim/kafsim/broker"
)

// Audit fails the test for each error that the cluster's clients have made so far,
// and with opts.Strict for each warning. Otherwise warnings are only logged, as notices are.
func Audit(t testing.TB, cluster *broker.Cluster, opts broker.AuditOptions) {
	t.Helper()
	audit, err := cluster.Audit(opts)
	if err != nil {
		t.Fatalf("brokertest: %v", err)
	}
	for _, f := range append(audit.Findings, audit.Notices...) {
		report := t.Logf
		if f.Severity == "error" || f.Severity == "warning" && opts.Strict {
			report = t.Errorf
		}
		report("audit %s, %s: %s %s", f.Severity, f.Rule, f.Message, f.Fix)
	}
}
