package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run [flags] -- COMMAND [ARG...]", Short: "Run a command with a cluster of its own",
		Long: `Start a cluster on free ports, run a command, and exit with its status. The command
gets KAFKA_BOOTSTRAP_SERVERS, SPRING_KAFKA_BOOTSTRAP_SERVERS, KAFSIM_URL and
SCHEMA_REGISTRY_URL, standard input and output, and the signals that kafsim receives.
Many can run at once.
With --tls it also gets KAFSIM_CA_FILE, and with --oauth-client KAFSIM_OAUTH_TOKEN_URL.

It takes the flags of kafsim itself, but logs only warnings by default, and does not
take ports or an advertised address from a file or from KAFKA_* variables. The status
is 127 if the command is not found, and 128 plus the signal if one ends it. In the
foreground of a terminal, SIGINT and SIGQUIT are not passed on: the keys that send
them reach the command too.

The command's processes end with it, and with kafsim even if that is killed. A run
that fails prints its seed.

With --plan it disturbs the run as the plan says, by default on three brokers, and
judges it as kafsim explore does: the status is also 1 for a hang or a silent loss.`,
		Example: examples(
			"kafsim run -- pytest",
			"kafsim run --audit -- go test ./...",
			"kafsim run --plan lost-response.yaml -- pytest",
			"kafsim run --brokers 3 --topic orders:6 -- ./gradlew test",
			`kafsim run -- sh -c 'kcat -L -b "$KAFKA_BOOTSTRAP_SERVERS"'`,
		),
	}
	flags := addRunFlags(cmd, "warn")
	plan := cmd.Flags().String("plan", "", "`FILE` of disturbances to replay, as kafsim explore saves them")
	audit := cmd.Flags().Bool("audit", false, "audit the clients afterwards, and fail if the audit does")
	auditOptions := addAuditFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			return errors.New("there is no command to run; usage: kafsim run [flags] -- COMMAND")
		}
		if err := checkAuditFlags(*audit, auditOptions); err != nil {
			return err
		}
		if cmd.Flags().Changed("plan") {
			if !*audit {
				auditOptions = nil
			}
			return replay(cmd, flags, *plan, auditOptions, args)
		}
		if err := flags.resolve(cmd); err != nil {
			return err
		}
		running, err := flags.start()
		if err != nil {
			return err
		}
		defer func() {
			running.stop()
			err = cmp.Or(err, running.lastSaveError())
		}()
		var report func() broker.Audit
		if *audit {
			report, err = running.cluster.AuditAcrossResets(*auditOptions)
			if err != nil {
				return err
			}
		}
		command := child.Command{Args: args, Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), PassSignals: true}
		command.Env = flags.environment(running)
		code, err := command.Run(cmd.Context())
		if err != nil {
			_, _ = fmt.Fprintln(command.Stderr, "kafsim: cannot run the command:", escape(err.Error()))
			return exitStatus(code)
		}
		warnOfUnusedFaults(command.Stderr, running.cluster)
		var status error
		if code != 0 {
			status = exitStatus(code)
		}
		if *audit {
			status = cmp.Or(status, reportAudit(command.Stderr, report(), false))
		}
		if status != nil {
			_, _ = fmt.Fprintf(command.Stderr, "kafsim: the run failed; --seed %d repeats the cluster's random choices\n", running.cluster.Status().Seed)
		}
		return status
	}
	return cmd
}

func warnOfUnusedFaults(stderr io.Writer, cluster *broker.Cluster) {
	for _, f := range cluster.UnusedFaults() {
		_, _ = fmt.Fprintln(stderr, "kafsim: warning: this fault never hit:", escape(f.Describe()))
	}
}

func checkAuditFlags(audit bool, opts *broker.AuditOptions) error {
	if !audit && (opts.Strict || len(opts.Ignore) > 0) {
		return errors.New("--strict and --ignore belong to the audit, so they need --audit")
	}
	if !audit && len(opts.FailOn) > 0 {
		return errors.New("--fail-on belongs to the audit, so it needs --audit")
	}
	return nil
}
