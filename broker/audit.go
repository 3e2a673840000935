package broker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/audit"
	"github.com/kafsim/kafsim/broker/internal/core"
)

// AuditOptions chooses the rules of an audit, and what fails it.
type AuditOptions struct {
	// Ignore names rules to leave out.
	Ignore []string
	// Strict makes warnings fail the audit, as errors do.
	Strict bool
	// FailOn names rules whose findings count as errors, whether they are warnings or notices.
	FailOn []string
}

// Audit lists the mistakes that clients have made since the start or the last reset.
type Audit struct {
	// Findings has the errors first, and is otherwise oldest first.
	Findings []Finding `json:"findings"`
	Passed   bool      `json:"passed"`
	// Notices are the findings of the rules that never fail an audit unless FailOn names them.
	Notices []Finding `json:"notices"`
}

// Finding is one mistake. Repeats by the same client in the same place are counted, and the evidence is the first's.
type Finding struct {
	Rule string `json:"rule"`
	// Severity is "error", "warning" or, in Audit.Notices, "notice".
	Severity string `json:"severity"`
	Message  string `json:"message"`
	// Fix names the setting that prevents it.
	Fix   string    `json:"fix"`
	Count int       `json:"count"`
	Time  time.Time `json:"time"`

	ClientID  string `json:"clientId,omitempty"`
	Host      string `json:"host,omitempty"`
	Group     string `json:"group,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	// Offsets are those that Message names; for a range, its first and last.
	Offsets []int64 `json:"offsets,omitempty"`
}

// AuditRules returns the names of the audit's rules.
func AuditRules() []string { return audit.RuleNames() }

// Audit reports what the clients did wrong. Unless key-moved is ignored, it reads every record.
func (c *Cluster) Audit(opts AuditOptions) (Audit, error) {
	if err := opts.check(); err != nil {
		return Audit{}, err
	}
	var finish func() []audit.Finding
	c.runner.Run(func(state *core.Core) { finish = state.BeginAudit(opts.Ignore) })
	return opts.judge(finish()), nil
}

// AuditAcrossResets returns a function that audits as [Cluster.Audit] does, and includes
// what each later reset would have emptied. From now on a reset audits the cluster first.
func (c *Cluster) AuditAcrossResets(opts AuditOptions) (report func() Audit, err error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	opts.Ignore, opts.FailOn = slices.Clone(opts.Ignore), slices.Clone(opts.FailOn)
	kept := c.runner.KeepFindings(opts.Ignore)
	return func() Audit { return opts.judge(kept.All()) }, nil
}

func (opts AuditOptions) check() error {
	for _, name := range slices.Concat(opts.Ignore, opts.FailOn) {
		if !slices.Contains(AuditRules(), name) {
			return fmt.Errorf("there is no rule %q; the rules are %s", name, strings.Join(AuditRules(), ", "))
		}
	}
	return nil
}

func (opts AuditOptions) judge(found []audit.Finding) Audit {
	errors, warnings, notices := []Finding{}, []Finding{}, []Finding{}
	for _, f := range found {
		switch {
		case slices.Contains(opts.Ignore, f.Rule.Name):
		case f.Rule.Error || slices.Contains(opts.FailOn, f.Rule.Name):
			errors = append(errors, describeFinding(f, "error"))
		case f.Rule.Notice():
			notices = append(notices, describeFinding(f, "notice"))
		default:
			warnings = append(warnings, describeFinding(f, "warning"))
		}
	}
	failed := len(errors) > 0 || (opts.Strict && len(warnings) > 0)
	return Audit{Findings: append(errors, warnings...), Passed: !failed, Notices: notices}
}

func describeFinding(f audit.Finding, severity string) Finding {
	out := Finding{
		Rule: f.Rule.Name, Severity: severity, Message: f.Message, Fix: f.Fix, Count: f.Count, Time: f.Time,
		ClientID: f.Client.ID, Host: f.Client.Host, Group: f.Group, Topic: f.Topic, Offsets: slices.Clone(f.Offsets),
	}
	if f.Partition != audit.NoPartition {
		out.Partition = &f.Partition
	}
	return out
}
