package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run [flags] -- COMMAND [ARG...]", Short: "Run a command with a cluster of its own",
		Long: `Start a cluster on free ports, run a command, and exit with its status. The command
gets KAFKA_BOOTSTRAP_SERVERS, SPRING_KAFKA_BOOTSTRAP_SERVERS and KAFSIM_URL, standard
input and output, and the signals that kafsim receives. Many can run at once.

It takes the flags of kafsim itself, but logs only warnings by default, and does not
take ports or an advertised address from a file or from KAFKA_* variables. The status
is 127 if the command is not found, and 128 plus the signal if one ends it. In the
foreground of a terminal, SIGINT and SIGQUIT are not passed on: the keys that send
them reach the command too.`,
		Example: examples(
			"kafsim run -- pytest",
			"kafsim run --audit -- go test ./...",
			"kafsim run --brokers 3 --topic orders:6 -- ./gradlew test",
			`kafsim run -- sh -c 'kcat -L -b "$KAFKA_BOOTSTRAP_SERVERS"'`,
		),
	}
	flags := addStartFlags(cmd, 0, 0, "warn")
	flags.pinned = []string{"port", "http-port", "advertise"} // a file's fixed ports would keep runs from overlapping
	audit := cmd.Flags().Bool("audit", false, "audit the clients afterwards, and fail if the audit does")
	auditOptions := addAuditFlags(cmd)
	cmd.Flags().SetInterspersed(false)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("there is no command to run; usage: kafsim run [flags] -- COMMAND")
		}
		if !*audit && (auditOptions.Strict || len(auditOptions.Ignore) > 0) {
			return errors.New("--strict and --ignore belong to the audit, so they need --audit")
		}
		if err := flags.resolve(cmd); err != nil {
			return err
		}
		running, err := flags.start()
		if err != nil {
			return err
		}
		defer running.stop()
		if *audit { // a misspelt rule should not wait for the command to end
			if _, err := running.cluster.Audit(*auditOptions); err != nil {
				return err
			}
		}
		child := exec.Command(args[0], args[1:]...)
		child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		child.Env = append(os.Environ(),
			"KAFKA_BOOTSTRAP_SERVERS="+running.Bootstrap, "SPRING_KAFKA_BOOTSTRAP_SERVERS="+running.Bootstrap,
			"KAFSIM_URL="+running.URL, "KAFSIM_HTTP_TOKEN="+flags.httpToken)
		status := supervise(child)
		if *audit {
			result, _ := running.cluster.Audit(*auditOptions) // its options have passed
			status = cmp.Or(status, reportAudit(child.Stderr, result, false))
		}
		return status
	}
	return cmd
}

// supervise runs a command to its end, passes signals on to it, and gives its status as a shell would.
func supervise(child *exec.Cmd) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, forwardedSignals...)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		status := exitStatus(126)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			status = 127
		}
		_, _ = fmt.Fprintln(child.Stderr, "kafsim: cannot run the command:", escape(err.Error()))
		return status
	}
	ended := make(chan error)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case s := <-signals:
			if !sentByTerminal(s) {
				_ = child.Process.Signal(s) // fails if the command has just ended
			}
		case err := <-ended:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return err
			}
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return exitStatus(128 + int(status.Signal()))
			}
			return exitStatus(exit.ExitCode())
		}
	}
}
