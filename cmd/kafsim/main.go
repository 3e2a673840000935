// Listeners open sooner as plain TCP, and no Kafka client speaks Multipath TCP.
//go:debug multipathtcp=0

// Command kafsim runs a Kafka cluster in memory, and controls one that is running.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/config"
)

func main() {
	runtime.MemProfileRate = 0 // nothing reads the profile, and each sample walks a stack
	afterCollection(processCollector.pace)
	endWithWrapper()
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// commands is everything below the root.
func commands() []*cobra.Command {
	return []*cobra.Command{
		advertiseCommand(),
		auditCommand(),
		brokerCommand(),
		certificateCommand(),
		clockCommand(),
		consumeCommand(),
		demoCommand(),
		downCommand(),
		eventsCommand(),
		exploreCommand(),
		faultCommand(),
		groupCommand(),
		healthCommand(),
		metricsCommand(),
		partitionCommand(),
		produceCommand(),
		resetCommand(),
		runCommand(),
		schemaCommand(),
		snapshotCommand(),
		statusCommand(),
		topicCommand(),
		upCommand(),
		versionCommand(),
	}
}

// exitStatus is the error of a command that has said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// execute runs a command line and returns its exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if !onlyFlagsOf(root, args) { // building the other commands would add a tenth to a cluster's start
		root.AddCommand(commands()...)
		addCompletion(root) // keeps the output that is set now
	}
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	_, _ = fmt.Fprintln(stderr, "kafsim:", escape(err.Error()))
	return 1
}

// rootCommand is the command that starts a cluster, with none below it yet.
func rootCommand() *cobra.Command {
	root := startCommand()
	root.Version = version
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Args = noSubcommand
	root.SetFlagErrorFunc(explainFlagError)
	allowEarlyJSON(root)
	return root
}

// onlyFlagsOf reports whether args hold nothing but a command's own flags and their values. --help is not among them.
func onlyFlagsOf(cmd *cobra.Command, args []string) bool {
	for i := 0; i < len(args); i++ {
		typed, isFlag := strings.CutPrefix(args[i], "--")
		name, _, hasValue := strings.Cut(typed, "=")
		flag := cmd.Flags().Lookup(name)
		if !isFlag || flag == nil {
			return false
		}
		if !hasValue && flag.NoOptDefVal == "" {
			i++
		}
	}
	return true
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		typed := unknown.GetSpecifiedName()
		var alike []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && strings.HasPrefix(flag.Name, typed[:min(len(typed), 3)]) {
				alike = append(alike, flag.Name)
			}
		})
		if len(alike) > 0 {
			err = fmt.Errorf("%w; the nearest is --%s", err, config.Nearest(typed, alike))
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// allowEarlyJSON lets --json stand before a command's name. Cobra takes the word after a
// flag that it does not know yet as its value. A command's own --json shadows this one.
func allowEarlyJSON(root *cobra.Command) {
	early := root.PersistentFlags().Bool("json", false, "")
	root.PersistentFlags().Lookup("json").Hidden = true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if *early {
			return fmt.Errorf("unknown flag: --json; see %s --help", cmd.CommandPath())
		}
		return nil
	}
}

// parent makes a command that only holds others. Its examples are the first of each of theirs.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: noSubcommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	var examples []string
	for _, child := range children {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	return cmd
}

// examples lays out command lines for a command's help.
func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			names = append(names, child.Name())
		}
	}
	advice := "the commands are " + strings.Join(names, ", ")
	if !cmd.HasParent() {
		advice = "with no command, kafsim starts a cluster; see kafsim --help"
	}
	// Only a typo gets a suggestion: kill is the nearest to list, and no help.
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		advice = fmt.Sprintf("the nearest is %s %s", cmd.CommandPath(), config.Nearest(args[0], near))
	}
	return fmt.Errorf("unknown command %q; %s", args[0], advice)
}

// argsOfUse holds a command to the arguments that its Use line names: NAME, [NAME] or NAME...
func argsOfUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	least := len(names) - strings.Count(cmd.Use, " [")
	if len(args) < least || (len(args) > len(names) && !strings.Contains(cmd.Use, "...")) {
		return fmt.Errorf("wrong number of arguments; usage: %s %s", cmd.Parent().CommandPath(), cmd.Use)
	}
	return nil
}
