package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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

Each flag but --embedded and those that need it is also a variable:
KAFSIM_HTTP_PORT for --http-port. A flag beats its variable, which beats the
KAFKA_* variables of the Kafka images, which beat the --config file.`,
		Example: examples(
			"kafsim --brokers 3 --topic orders:6",
			"kafsim --brokers 3 --set min.insync.replicas=2",
			"kafsim --port 0 --http-port 0 --ready-file kafsim.json",
			"kafsim --config server.properties",
		),
	}
	flags := addStartFlags(cmd, 9092, 9080, "info")
	embedded := cmd.Flags().Bool("embedded", false, "serve a test library: take free ports, print the addresses as JSON, and stop with standard input")
	plan := cmd.Flags().String("plan", "", "with --embedded, a `FILE` of disturbances to replay")
	cmd.Flags().BoolVar(&flags.skipUnknown, "skip-unknown-settings", false, "with --embedded, only warn of a name in --set that Kafka does not know")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *embedded {
			return serveEmbedded(cmd, flags, *plan)
		}
		if cmd.Flags().Changed("plan") {
			return errors.New("--plan needs a test to disturb; usage: kafsim run --plan FILE -- COMMAND")
		}
		if flags.skipUnknown {
			return errors.New("--skip-unknown-settings is for test libraries, so it needs --embedded")
		}
		return flags.serve(cmd, func(running *instance) error {
			_ = running.printAddresses(cmd.OutOrStdout()) // the cluster is of use without a standard output
			return nil
		})
	}
	return cmd
}

// serve runs a cluster until a signal to stop. It calls ready once the cluster answers.
func (f *startFlags) serve(cmd *cobra.Command, ready func(*instance) error) error {
	ctx, release := untilStopped(cmd.Context())
	defer release()
	if err := f.resolve(cmd); err != nil {
		return err
	}
	running, err := f.start()
	if err != nil {
		return err
	}
	if err := ready(running); err != nil {
		running.stop()
		return err
	}
	<-ctx.Done()
	release() // a second signal ends the process at once
	f.opts.Logger.Info("stopping")
	running.stop()
	return running.lastSaveError()
}

// lastSaveError follows stop.
func (i *instance) lastSaveError() error {
	if d := i.cluster.Status().DataDir; d != nil && d.Error != "" {
		return fmt.Errorf("the latest changes are lost, since they cannot be saved in %s: %s", d.Path, d.Error)
	}
	return nil
}

func (i *instance) printAddresses(w io.Writer) error {
	p := newPage(w)
	p.row("bootstrap", i.Bootstrap)
	p.row("http", i.URL)
	return p.flush()
}

// untilStopped returns a context that ends at a signal to stop.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, child.UnlessNohup(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)...)
}
