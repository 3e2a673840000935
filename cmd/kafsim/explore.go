package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
	"github.com/kafsim/kafsim/config"
)

// exploreBrokers is the default for exploring and replaying: enough for a leader to die and its partition to go on.
const exploreBrokers = 3

// The statuses of explore.
const (
	foundFailures exitStatus = 1
	cannotExplore exitStatus = 2
	interrupted   exitStatus = 130
)

// exploration is what explore is told.
type exploration struct {
	flags        *startFlags
	opts         explore.Options
	length       config.Duration
	timeout      config.Duration
	audit        bool
	auditOptions *broker.AuditOptions
	resume, json bool
	junit        string
	embedded     bool
	name         string
}

func exploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "explore [flags] -- COMMAND [ARG...]", Short: "Find the failures of Kafka that break a test suite",
		Long: `Run a test command that passes, and trace what its clients ask. Then run it again and
again, each time on a new cluster that does one thing which a well-run Kafka does to
its clients, and heals. Each failure is confirmed, shrunk and explained, and saved as
a plan that kafsim run --plan replays.

It takes the flags of kafsim run, with three brokers by default. The status is 0 if every
run passed, 1 if a plan made the command fail or lose a write in silence, and 2 for wrong
usage or a command that fails, or uses no Kafka, with no disturbance. After Ctrl-C it
reports what is known, with status 130 if that is no failure, and the same command resumes.`,
		Example: examples(
			"kafsim explore -- pytest",
			"kafsim explore --env BROKERS --for 10m --jobs 4 -- npm test",
			"kafsim explore --port 9092 --audit --junit explore.xml -- mvn test",
			"kafsim explore --only lost-response --skip client=fixture -- go test -count=1 ./...",
		),
	}
	e := &exploration{flags: addRunFlags(cmd, "error")}
	e.flags.opts.Brokers, e.flags.set.Lookup("brokers").DefValue = exploreBrokers, fmt.Sprint(exploreBrokers)
	s, o := cmd.Flags(), &e.opts
	s.Var(number(&o.Runs), "runs", fmt.Sprintf("most plans to try; confirming and shrinking come on top (default %d, or no bound with --for)", explore.DefaultRuns))
	s.Var(duration{&e.length}, "for", "begin no new plan after this long")
	o.Jobs = 1
	s.Var(number(&o.Jobs), "jobs", "runs at once, for a suite that shares no database, port or build folder")
	s.Var(duration{&e.timeout}, "timeout", "time after which a run counts as hung (default: three times a calm run, and 30s)")
	s.BoolVar(&e.audit, "audit", false, "fail a run on a finding of the audit too")
	e.auditOptions = addAuditFlags(cmd)
	s.BoolVar(&o.OneAddress, "one-address", false, "give the command one broker's address, not a list (default: with --port, or if it fails before any request)")
	s.BoolVar(&o.Harsh, "harsh", false, "add an unclean election, a corrupt batch, a jump of seven days and added partitions, and disturb look-ups")
	s.StringSliceVar(&o.Only, "only", nil, "try only this disturbance `NAME`, or client=, topic=, group= or api=NAME; repeatable")
	s.StringSliceVar(&o.Skip, "skip", nil, "leave out this `NAME`, as for --only; repeatable")
	s.StringVar(&o.Out, "out", "kafsim-explore", "`DIR` for each failure's plan, output and timeline, and the report as HTML")
	s.BoolVar(&e.resume, "resume", false, "go on from the last search of this command, even if it finished; =false starts afresh (default: if it was interrupted)")
	s.BoolVar(&e.json, "json", false, "print the report as JSON")
	s.StringVar(&e.junit, "junit", "", "`FILE` that gets the report as JUnit XML")
	s.BoolVar(&e.embedded, "embedded", false, "serve a test library, which runs the test in its own process, in place of a command")
	s.StringVar(&e.name, "name", "", "with --embedded, the `NAME` of the test")
	completeChoices(cmd, "only", explore.Disturbances()...)
	completeChoices(cmd, "skip", explore.Disturbances()...)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return refuseToExplore(cmd, explainFlagError(cmd, err)) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := e.run(cmd, args)
		if _, said := errors.AsType[exitStatus](err); said || err == nil {
			return err
		}
		return refuseToExplore(cmd, err)
	}
	return cmd
}

func refuseToExplore(cmd *cobra.Command, err error) error {
	p := newPage(cmd.ErrOrStderr())
	printRefusal(p, err)
	_ = p.flush()
	return cannotExplore
}

func printRefusal(p *page, err error) {
	if calm, ok := errors.AsType[*explore.CalmError](err); ok {
		printLastLines(p, calm.Output)
	}
	p.line("kafsim: %s", err)
}

// resolve checks the flags, and completes the options.
func (e *exploration) resolve(cmd *cobra.Command, args []string) error {
	switch {
	case e.embedded:
		if err := e.prepareEmbedded(args); err != nil {
			return err
		}
	case len(args) == 0:
		return errors.New("there is no command to explore; usage: kafsim explore [flags] -- COMMAND")
	case e.name != "":
		return errors.New("--name is for a test library, so it needs --embedded")
	}
	for name, value := range map[string]int64{"runs": int64(e.opts.Runs), "jobs": int64(e.opts.Jobs), "for": int64(e.length), "timeout": int64(e.timeout)} {
		if cmd.Flags().Changed(name) && value <= 0 {
			return fmt.Errorf("--%s must be above zero", name)
		}
	}
	if err := checkAuditFlags(e.audit, e.auditOptions); err != nil {
		return err
	}
	if err := e.flags.resolve(cmd); err != nil {
		return err
	}
	o, cluster := &e.opts, e.flags.opts
	if cluster.DataDir != "" {
		return errors.New("each run needs a cluster of its own, so there can be no --data-dir: start them from --snapshot FILE")
	}
	if o.Jobs > 1 && (cluster.Port != 0 || len(cluster.Ports) > 0 || e.flags.httpPort != 0 || e.flags.registryPort != nil && *e.flags.registryPort != 0) {
		return errors.New("runs that go on at once cannot share a fixed port: leave out --jobs, or give the address with --env NAME")
	}
	if e.audit {
		o.Audit = e.auditOptions
	}
	if cmd.Flags().Changed("resume") {
		o.Resume = &e.resume
	}
	dir, _ := os.Getwd()
	o.Command = strings.Join([]string{dir, replayCommand(e.flags, "", args)}, "\n")
	o.For, o.Timeout = time.Duration(e.length), time.Duration(e.timeout)
	o.Brokers, o.Seed, o.Env = cluster.Brokers, cluster.Seed, e.flags.env
	o.OneAddress = o.OneAddress || cluster.Port != 0
	return nil
}

func (e *exploration) run(cmd *cobra.Command, args []string) error {
	if err := e.resolve(cmd, args); err != nil {
		return err
	}
	if e.junit != "" { // before the search, which may take an hour
		if err := writeJUnit(e.junit, explore.Report{}); err != nil {
			return err
		}
	}
	ctx, release := untilStopped(cmd.Context())
	defer release()
	if e.embedded {
		return e.searchEmbedded(ctx, cmd)
	}
	progress := newProgressLine(cmd.ErrOrStderr())
	e.opts.Progress = progress.show
	e.opts.ReplayCommand = func(plan string) string { return replayCommand(e.flags, plan, args) }
	report, err := explore.Search(ctx, e.opts, func(ctx context.Context, run *explore.Run) (int, error) {
		return runUnderPlan(ctx, *e.flags, run, child.Command{Args: args, Stdout: run.Output, Stderr: run.Output})
	})
	progress.clear()
	if err != nil && len(report.Failures) == 0 {
		return err
	}
	if e.json {
		err = errors.Join(err, printJSON(cmd.OutOrStdout(), report, "  "))
	} else {
		p := newPage(cmd.OutOrStdout())
		printExploration(p, report, e.opts.ReplayCommand)
		err = errors.Join(err, p.flush())
	}
	if e.junit != "" {
		err = errors.Join(err, writeJUnit(e.junit, report))
	}
	return cmp.Or(err, statusOf(report))
}

func statusOf(report explore.Report) error {
	if len(report.Failures) > 0 {
		return foundFailures
	}
	if report.Interrupted {
		return interrupted
	}
	return nil
}
