package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/load"
	"github.com/kafsim/kafsim/config"
)

// startFlags is what the commands that start a cluster are told.
type startFlags struct {
	set *pflag.FlagSet
	// opts is complete once resolve has returned.
	opts config.Options

	topics, settings, users          []string
	scramUsers, oauthClients         []string
	configFile, readyFile, httpToken string
	httpPort                         int
	registryPort                     *int
	logLevel                         string
	// pinned names flags that a settings file cannot change.
	pinned []string
	// env is --env, of the commands that run another.
	env []string
	// underPlan is set for a cluster that has a plan of its own, and so joins no other run.
	underPlan bool
	// embedded is --embedded: the environment is the application's, and is shared with other clusters.
	embedded bool
	// warnings is nil without --embedded.
	warnings *startWarnings
	// skipUnknown is --skip-unknown-settings.
	skipUnknown bool
	// name is the cluster's in the plan of a command that is being explored, if not KAFSIM_EXPLORE_NAME.
	name string
	// container is --container. In opts it is off where nothing is left to guess.
	container bool
	// loaded says where the settings came from.
	loaded load.Report
}

// addStartFlags gives a command the flags that describe a cluster, with these defaults.
func addStartFlags(cmd *cobra.Command, port, httpPort int, logLevel string) *startFlags {
	f := &startFlags{set: pflag.NewFlagSet("start", pflag.ContinueOnError), httpPort: httpPort}
	f.opts = config.Options{Brokers: 1, Port: port, MemoryLimit: config.DefaultMemoryLimit}
	s, o := f.set, &f.opts
	s.Var(number(&o.Brokers), "brokers", "number of brokers, with ids from node.id or 1")
	s.StringVar(&o.Host, "host", "127.0.0.1", "`ADDRESS` to listen on")
	s.Var(number(&o.Port), "port", "port of the first broker, which the others follow; 0 picks free ports")
	s.IntSliceVar(&o.Ports, "ports", nil, "`PORTS` of the brokers, one for each, in place of --port; 0 picks a free port")
	s.Var(number(&f.httpPort), "http-port", "port of the control API, metrics and dashboard; 0 picks a free port")
	s.Var(optional(&f.registryPort), "registry-port", "further port, for the schema registry alone; 0 picks a free port")
	s.StringVar(&f.httpToken, "http-token", "", "`TOKEN` that the control API requires, on all but /healthz and /oauth")
	s.StringVar(&o.Advertise, "advertise", "", "`HOST[:PORT]` that clients are told for the first broker, or a list with one for each (default: the address they reached)")
	s.Var(listenersFlag{&o.Listeners}, "listener", "listener of every broker, as NAME://[HOST]:PORT[,protocol=PROTOCOL][,advertise=HOST[:PORT]]...; repeatable")
	s.StringVar(&o.ClusterID, "cluster-id", "", "`ID` that Metadata reports (default: made from the seed)")
	s.BoolVar(&o.Container, "container", false, "listen on all addresses; tell neighbouring containers the address they reached, and others --advertise or localhost")
	s.StringSliceVar(&o.Racks, "rack", nil, "rack `NAME`, dealt to the brokers in turn; repeatable")
	s.StringSliceVar(&f.topics, "topic", nil, "topic to start with, as `NAME[:PARTITIONS[:REPLICAS]]`; repeatable")
	s.StringArrayVar(&f.settings, "set", nil, "Kafka broker setting, as `KEY=VALUE`; repeatable")
	s.StringVar(&f.configFile, "config", "", "YAML `FILE`, or a Kafka server.properties")
	s.BoolVar(&o.KafkaDefaults, "kafka-defaults", false, "use Kafka's own defaults and waits in place of the quick ones")
	s.StringVar(&o.KafkaVersion, "kafka-version", "4.3", "Kafka `RELEASE` to stand in for: 3.9 or 4.3")
	s.StringVar(&o.Snapshot, "snapshot", "", "snapshot `FILE` to start from, and for reset to return to; it gives --brokers and --kafka-version")
	s.StringVar(&o.DataDir, "data-dir", "", "`DIR` that keeps the state across restarts; a crash loses at most the last 2 s")
	s.Var((*byteSize)(&o.MemoryLimit), "memory-limit", "bound on stored data")
	s.StringVar((*string)(&o.OnFull), "on-full", string(config.Refuse), "`ACTION` at the memory limit: refuse writes, or evict the oldest data")
	s.Var(number(&o.Seed), "seed", "seed of every random choice; 0 picks one, which is logged")
	s.StringVar(&f.readyFile, "ready-file", "", "`FILE` that gets the addresses as JSON once the cluster is ready")
	s.StringVar(&f.logLevel, "log-level", logLevel, "least `LEVEL` to log: debug, info, warn or error")
	f.addSecurityFlags()
	cmd.Flags().AddFlagSet(s)
	completeChoices(cmd, "kafka-version", "3.9", "4.3")
	completeChoices(cmd, "on-full", string(config.Refuse), string(config.Evict))
	completeChoices(cmd, "log-level", logLevels...)
	return f
}

var logLevels = []string{"debug", "info", "warn", "error"}

// resolve completes the options from variables and the settings file, and makes the logger.
func (f *startFlags) resolve(cmd *cobra.Command) error {
	if err := f.readVariables(); err != nil {
		return err
	}
	if err := cmp.Or(f.parseLists(), f.parseUsers()); err != nil {
		return err
	}
	if err := f.load(); err != nil {
		return explainQuorum(cmd.ErrOrStderr(), err)
	}
	if err := cmp.Or(f.parseLogins(), f.check("log-level"), f.check("brokers")); err != nil {
		return err
	}
	if f.opts.Container && !f.set.Changed("host") {
		f.opts.Host = "0.0.0.0"
	}
	f.container = f.opts.Container
	if len(f.opts.Listeners) > 0 && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		f.opts.Container = false // Kafka would advertise the pod's name, so pods on other nodes must not be told localhost
	}
	f.leaveShapeToSavedState()
	level, _ := zapcore.ParseLevel(f.logLevel) // it has passed its check
	var hooks []zap.Option
	if f.warnings != nil {
		hooks = append(hooks, zap.Hooks(f.warnings.keep))
	}
	f.opts.Logger = newLogger(cmd.ErrOrStderr(), level, hooks...)
	for _, notice := range f.loaded.Notices {
		f.opts.Logger.Log(notice.Level, notice.Text)
	}
	return nil
}

// explainQuorum prints the service that would do in place of several, which one line cannot hold.
func explainQuorum(stderr io.Writer, err error) error {
	quorum, ok := errors.AsType[*load.QuorumError](err)
	if !ok || len(quorum.Equivalent) == 0 {
		return err
	}
	_, _ = fmt.Fprintf(stderr, "kafsim: %s:\n\n", escape(quorum.Error()))
	for _, line := range quorum.Equivalent {
		_, _ = fmt.Fprintln(stderr, " ", escape(line))
	}
	return exitStatus(1)
}

// leaveShapeToSavedState unsets the defaults that a saved state overrides.
func (f *startFlags) leaveShapeToSavedState() {
	if f.opts.Snapshot == "" && f.opts.DataDir == "" {
		return
	}
	if !f.set.Changed("brokers") {
		f.opts.Brokers = 0
	}
	if !f.set.Changed("kafka-version") {
		f.opts.KafkaVersion = ""
	}
}

// variableOf returns the name of the environment variable that stands for a flag.
func variableOf(flag string) string {
	return "KAFSIM_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readVariables sets the flags that were not typed. A repeatable flag takes several values, with spaces between.
func (f *startFlags) readVariables() (err error) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		text := os.Getenv(variableOf(flag.Name))
		if f.embedded && slices.Contains(unshareable, flag.Name) {
			return
		}
		// Kubernetes describes a Service named kafsim to every pod as KAFSIM_PORT=tcp://HOST:PORT, and kafsim-http likewise.
		if text == "" || flag.Changed || err != nil || (strings.HasSuffix(flag.Name, "port") && strings.HasPrefix(text, "tcp://")) {
			return
		}
		values := []string{text}
		if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
			values = strings.Fields(text)
		}
		for _, value := range values {
			if cause := f.setFlag(flag.Name, value); cause != nil {
				err = fmt.Errorf("%s: %w", variableOf(flag.Name), cause)
			}
		}
	})
	return err
}

func (f *startFlags) setFlag(name, value string) error {
	flag := f.set.Lookup(name)
	flag.Changed = true
	err := flag.Value.Set(value)
	if err != nil && flag.Value.Type() == "bool" {
		return fmt.Errorf("%q is neither true nor false", value)
	}
	return cmp.Or(err, f.check(name))
}

// check judges one flag's value by itself, while the caller can still say where it came from.
func (f *startFlags) check(name string) (err error) {
	switch {
	case name == "log-level" && !slices.Contains(logLevels, strings.ToLower(f.logLevel)):
		err = fmt.Errorf("the log level is one of %s, not %q", strings.Join(logLevels, ", "), f.logLevel)
	case name == "brokers" && f.opts.Brokers < 1:
		err = errors.New("a cluster needs at least one broker")
	case name == "on-full":
		_, _, err = config.Options{OnFull: f.opts.OnFull}.Resolve()
	case name == "cluster-id":
		_, _, err = config.Options{ClusterID: f.opts.ClusterID}.Resolve()
	case name == "kafka-version":
		_, _, err = config.Options{KafkaVersion: f.opts.KafkaVersion}.Resolve()
	}
	return err
}

func (f *startFlags) parseLists() (err error) {
	for _, text := range f.topics {
		spec, err := load.ParseTopic(text)
		if err != nil {
			return err
		}
		f.opts.Topics = append(f.opts.Topics, spec)
	}
	f.opts.Settings, err = parsePairs("set", f.settings)
	return err
}

// pathFlags are relative to the settings file that gives them, as its seed files are.
var pathFlags = []string{"data-dir", "ready-file", "snapshot", "tls-cert", "tls-client-ca", "tls-dir", "tls-key"}

// load merges the KAFKA_* variables and the settings file beneath the flags.
func (f *startFlags) load() (err error) {
	if f.opts.Container && f.configFile == "" {
		f.configFile = load.MountedFile()
	}
	var passedOver []load.Notice
	flags := load.Flags{ForCommand: len(f.pinned) > 0, FileOnly: f.embedded, SkipUnknown: f.skipUnknown, Given: f.set.Changed, Set: func(name, value string) error {
		if slices.Contains(f.pinned, name) {
			text := fmt.Sprintf("%s %s is not used: this command takes it only from --%[1]s", name, value)
			if !f.embedded {
				text += " or " + variableOf(name)
			}
			passedOver = append(passedOver, load.Notice{Text: text})
			return nil
		}
		if slices.Contains(pathFlags, name) && value != "" && !filepath.IsAbs(value) {
			value = filepath.Join(filepath.Dir(f.configFile), value)
		}
		return f.setFlag(name, value)
	}}
	f.set.VisitAll(func(flag *pflag.Flag) {
		// A file has sections of its own for topics, settings and users.
		if !slices.Contains([]string{"config", "topic", "set", "user"}, flag.Name) {
			flags.Names = append(flags.Names, flag.Name)
		}
	})
	f.loaded, err = load.Apply(flags, f.configFile, os.Environ(), &f.opts)
	f.loaded.Notices = append(f.loaded.Notices, passedOver...)
	return err
}
