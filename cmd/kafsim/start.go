package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
)

func startCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kafsim",
		Short: "Run a Kafka cluster in memory",
		Long: `kafsim runs a Kafka cluster in memory, until SIGINT, SIGTERM or SIGHUP. Its
commands inspect and break a cluster that is running.

Each flag is also a variable: KAFSIM_HTTP_PORT for --http-port. A flag beats its
variable, which beats the KAFKA_* variables of the Kafka images, which beat
the --config file.`,
		Example: examples(
			"kafsim --brokers 3 --topic orders:6",
			"kafsim --brokers 3 --set min.insync.replicas=2",
			"kafsim --port 0 --http-port 0 --ready-file kafsim.json",
			"kafsim --config server.properties",
		),
	}
	flags := addStartFlags(cmd, 9092, 9080, "info")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, release := untilStopped(cmd.Context())
		defer release()
		if err := flags.resolve(cmd); err != nil {
			return err
		}
		running, err := flags.start()
		if err != nil {
			return err
		}
		p := newPage(cmd.OutOrStdout())
		p.row("bootstrap", running.Bootstrap)
		p.row("http", running.URL)
		_ = p.flush() // the cluster is of use without a standard output
		<-ctx.Done()
		release() // a second signal ends the process at once
		flags.opts.Logger.Info("stopping")
		running.stop()
		if d := running.cluster.Status().DataDir; d != nil && d.Error != "" {
			return fmt.Errorf("the latest changes are lost, and %s keeps an earlier state: %s", d.Path, d.Error)
		}
		return nil
	}
	return cmd
}

// untilStopped returns a context that ends at a signal to stop.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, child.UnlessNohup(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)...)
}
