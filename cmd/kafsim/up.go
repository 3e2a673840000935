package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/project"
)

// stopTimeout allows for the last save to a data directory.
const stopTimeout = 2 * time.Minute

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "up", Short: "Start a cluster in the background for this directory",
		Long: `Start a cluster in the background, and return when it is ready. It takes the flags of
kafsim itself. Commands in this directory and below it then find the cluster with no
flag. If it is up already, nothing changes. Its log is .kafsim-up/log.`,
		Example: examples("kafsim up --brokers 3 --data-dir .kafsim", "kafsim up --json"),
		Args:    argsOfUse,
	}
	flags := addStartFlags(cmd, 9092, 9080, "info")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		typed := false
		flags.set.VisitAll(func(flag *pflag.Flag) { typed = typed || flag.Changed })
		if err := flags.readVariables(); err != nil {
			return err
		}
		if dir := project.Served(); dir != "" {
			return serveProject(cmd, flags, dir)
		}
		dir, _, err := project.Find()
		if err != nil {
			return err
		}
		c, err := up(cmd, dir, flags.digest(), typed)
		if err != nil {
			return err
		}
		running := &instance{Bootstrap: c.Bootstrap, URL: c.URL}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), running, "  ")
		}
		return running.printAddresses(cmd.OutOrStdout())
	}
	return cmd
}

// up returns the directory's cluster, which it starts if none runs.
func up(cmd *cobra.Command, dir project.Dir, digest string, typed bool) (c project.Cluster, err error) {
	ctx, release := untilStopped(cmd.Context())
	defer release()
	endTurn, err := dir.TakeTurn(ctx)
	if err != nil {
		return c, err
	}
	defer endTurn()
	c, running, err := dir.AwaitReady(ctx)
	switch {
	case err != nil:
		return c, err
	case running && typed && c.Flags != digest:
		return c, fmt.Errorf("the cluster of %s is up with other settings, and stays as it is; kafsim down stops it", filepath.Dir(string(dir)))
	case running:
		notify(cmd.ErrOrStderr(), "the cluster of %s is up already", filepath.Dir(string(dir)))
		return c, nil
	}
	c, err = dir.Start(ctx)
	if explained := printProblems(cmd.ErrOrStderr(), dir); explained && errors.Is(err, project.ErrEnded) {
		return c, exitStatus(1)
	}
	return c, err
}

// serveProject is the process in the background.
func serveProject(cmd *cobra.Command, flags *startFlags, dir project.Dir) error {
	if err := dir.Hold(cmd.Context()); err != nil {
		return err
	}
	cmd.SetErr(dir.BoundedLog())
	digest := flags.digest()
	err := flags.serve(cmd, func(running *instance) error {
		last, err := dir.SwapDataDir(flags.opts.DataDir)
		if err != nil {
			return err
		}
		if last != "" {
			flags.opts.Logger.Warn(fmt.Sprintf("the last cluster here kept its state in %s, and this one does not use it: for that, run kafsim down and start again with --data-dir", last))
		}
		return dir.Publish(project.Cluster{Bootstrap: running.Bootstrap, URL: running.URL, PID: os.Getpid(), Token: flags.httpToken, Flags: digest})
	})
	if err != nil {
		return err
	}
	return dir.Forget()
}

// digest stands for the flags and the settings file, which may hold passwords. It precedes resolve.
func (f *startFlags) digest() string {
	file, _ := os.ReadFile(f.configFile) // resolve reports one that cannot be read
	text := string(file)
	f.set.VisitAll(func(flag *pflag.Flag) { text += fmt.Sprintf("\n%s=%q", flag.Name, flag.Value) })
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// printProblems prints the log of a start without its routine lines, and reports whether it has the cause of a failure.
func printProblems(w io.Writer, dir project.Dir) (explained bool) {
	text, _ := os.ReadFile(dir.Log()) // without it the caller reports what it knows
	for line := range strings.Lines(string(text)) {
		_, rest, _ := strings.Cut(line, " ")
		if !strings.HasPrefix(rest, "INFO ") && !strings.HasPrefix(rest, "DEBUG ") {
			_, _ = fmt.Fprintln(w, escape(strings.TrimRight(line, "\n")))
		}
		explained = explained || strings.HasPrefix(line, "kafsim: ")
	}
	return explained
}

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Stop the cluster that kafsim up started",
		Long:    "Stop the cluster that kafsim up started for this directory, and return when it has\nended. It is no error if there is none.",
		Example: examples("kafsim down"), Args: argsOfUse, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			outcome, err := down(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), escape(outcome))
			}
			return err
		},
	}
}

func down(ctx context.Context) (outcome string, err error) {
	dir, found, err := project.Find()
	if err != nil || !found {
		return "no cluster is up for this directory", err
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	endTurn, err := dir.TakeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer endTurn()
	c, running, err := dir.AwaitReady(ctx)
	if err != nil {
		return "", err
	}
	if !running {
		return "the cluster had ended already; its log is " + dir.Log(), dir.Forget()
	}
	err = dir.Stop(ctx, c)
	if errors.Is(err, project.ErrEnded) {
		text, _ := os.ReadFile(dir.Log()) // the path is given in any case
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		return "", fmt.Errorf("the cluster did not stop cleanly; %s ends with: %s", dir.Log(), strings.TrimPrefix(lines[len(lines)-1], "kafsim: "))
	}
	return "the cluster is stopped", err
}

// projectCluster returns the cluster that kafsim up started for the working directory. It is zero if there is none.
func projectCluster() (project.Cluster, error) {
	dir, found, _ := project.Find() // a working directory that is gone has none
	if !found {
		return project.Cluster{}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	c, running, err := dir.AwaitReady(ctx)
	if err == nil && !running { // the default port may be another project's
		err = fmt.Errorf("the cluster that kafsim up started has ended (see %s); kafsim up starts it again, with the flags that you give, and kafsim down forgets it", dir.Log())
	}
	return c, err
}
