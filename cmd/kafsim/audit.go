package main

import (
	"fmt"
	"io"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", Short: "Report what the clients did wrong",
		Long: `Report what the clients did wrong since the start or the last reset, each with its
evidence and the setting that fixes it. The exit status is 1 if there is an error,
or with --strict a warning.`,
		Example: examples("kafsim audit", "kafsim audit --strict --ignore idle-consumer"),
	}
	opts := addAuditFlags(cmd)
	return remote(cmd, func(s *session, _ []string) error {
		query := url.Values{"ignore": opts.Ignore, "failOn": opts.FailOn, "strict": {fmt.Sprint(opts.Strict)}}
		var audit broker.Audit
		if err := s.Call(s.ctx, "GET", "/v1/audit?"+query.Encode(), nil, &audit); err != nil {
			return err
		}
		return reportAudit(s.out, audit, s.json)
	})
}

func addAuditFlags(cmd *cobra.Command) *broker.AuditOptions {
	var opts broker.AuditOptions
	cmd.Flags().BoolVar(&opts.Strict, "strict", false, "fail the audit on warnings too")
	cmd.Flags().StringSliceVar(&opts.Ignore, "ignore", nil, "leave this `RULE` out of the audit; repeatable")
	cmd.Flags().StringSliceVar(&opts.FailOn, "fail-on", nil, "count this `RULE`'s warnings or notices as errors; repeatable")
	completeChoices(cmd, "ignore", broker.AuditRules()...)
	completeChoices(cmd, "fail-on", broker.AuditRules()...)
	return &opts
}

// reportAudit prints an audit, and returns a failing status unless it passed.
func reportAudit(w io.Writer, audit broker.Audit, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(w, audit, "  ")
	} else {
		p := newPage(w)
		printAudit(p, audit)
		err = p.flush()
	}
	if err == nil && !audit.Passed {
		return exitStatus(1)
	}
	return err
}

func printAudit(p *page, audit broker.Audit) {
	severities := map[string]int{}
	for _, f := range append(audit.Findings, audit.Notices...) {
		severities[f.Severity]++
		repeats := ""
		if f.Count > 1 {
			repeats = fmt.Sprintf(" (%d times; this is the first)", f.Count)
		}
		p.line("%s: %s%s", f.Severity, f.Rule, repeats)
		p.line("  %s", f.Message)
		p.line("  Fix: %s", f.Fix)
		p.line("")
	}
	verdict := "failed"
	if audit.Passed {
		verdict = "passed"
	}
	p.line("audit %s: %s, %s", verdict, plural(severities["error"], "error"), plural(severities["warning"], "warning"))
}
