package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/demo"
	"github.com/kafsim/kafsim/config"
)

func demoCommand() *cobra.Command {
	var names []string
	for _, story := range demo.Stories() {
		names = append(names, story.Name)
	}
	cmd := &cobra.Command{
		Use: "demo [NAME]", Short: "Run a narrated demo with real clients, or list the demos",
		Long: `Run a demo with real clients on a cluster of its own, and print what happens.
Open the dashboard to follow along. With no NAME, list the demos.`,
		Example: examples("kafsim demo", "kafsim demo lost-ack", "kafsim demo rebalance --step"),
		Args:    cobra.MaximumNArgs(1), ValidArgs: names,
	}
	// A story needs its own brokers and settings, so it takes only the flags that place the dashboard.
	flags := addStartFlags(&cobra.Command{}, 0, 0, "error")
	for _, name := range []string{"host", "http-port", "http-token"} {
		cmd.Flags().AddFlag(flags.set.Lookup(name))
	}
	step := cmd.Flags().Bool("step", false, "wait for Enter between steps")
	pace := config.Duration(time.Second)
	cmd.Flags().Var(duration{&pace}, "pace", "time between steps")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return listStories(cmd.OutOrStdout())
		}
		i := slices.Index(names, args[0])
		if i < 0 {
			return fmt.Errorf("there is no demo %q; the demos are %s", args[0], strings.Join(names, ", "))
		}
		if err := flags.resolve(cmd); err != nil {
			return err
		}
		if flags.opts.Container && !flags.set.Changed("http-port") {
			flags.httpPort = 9080 // the port that the image exposes
		}
		flags.opts = config.Options{Brokers: demo.Brokers, Host: flags.opts.Host, Logger: flags.opts.Logger}
		return tell(cmd, flags, demo.Stories()[i], *step, time.Duration(pace))
	}
	return cmd
}

func listStories(w io.Writer) error {
	p := newPage(w)
	p.row("DEMO", "SHOWS")
	for _, story := range demo.Stories() {
		p.row(story.Name, story.Summary)
	}
	return p.flush()
}

func tell(cmd *cobra.Command, flags *startFlags, story demo.Story, step bool, pace time.Duration) error {
	ctx, release := untilStopped(cmd.Context())
	defer release()
	running, err := flags.start()
	if err != nil {
		return err
	}
	defer running.stop()
	out := cmd.OutOrStdout()
	_, _ = fmt.Fprintf(out, "%s: %s\nFollow along at %s\n", story.Name, story.Summary, running.URL) // the story reports a broken output
	keyboard := bufio.NewReader(cmd.InOrStdin())
	err = story.Run(ctx, running.cluster, out, func() error {
		waiting, done := context.WithCancel(ctx)
		defer done()
		if step {
			_, _ = fmt.Fprint(out, "\n[Enter] ")
			go func() {
				_, _ = keyboard.ReadString('\n') // at the end of the input the story runs on
				done()
			}()
		} else {
			time.AfterFunc(pace, done)
		}
		<-waiting.Done()
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
