package main

import (
	"fmt"
	"os"
	"regexp"
	"sync"

	"github.com/spf13/cobra"
)

// fixedPorts names the flags that are not read from a file, since they would keep runs from overlapping.
var fixedPorts = []string{"port", "ports", "http-port", "registry-port", "advertise"}

// addRunFlags gives a command the flags of a cluster that serves one run of another command.
func addRunFlags(cmd *cobra.Command, logLevel string) *startFlags {
	flags := addStartFlags(cmd, 0, 0, logLevel)
	flags.pinned = fixedPorts
	cmd.Flags().Var(variableNames{&flags.env}, "env", "variable that also gets the brokers' addresses; repeatable")
	cmd.Flags().SetInterspersed(false)
	return flags
}

// environment returns that of a command which uses the cluster.
func (f *startFlags) environment(running *instance) []string {
	return append(os.Environ(), f.clusterVariables(running)...)
}

// clusterVariables returns the NAME=VALUE pairs by which a program finds the cluster.
func (f *startFlags) clusterVariables(running *instance) []string {
	env := []string{"KAFSIM_URL=" + running.URL, "KAFSIM_HTTP_TOKEN=" + f.httpToken, "SCHEMA_REGISTRY_URL=" + running.registryURL(f.httpToken)}
	for _, name := range append([]string{"KAFKA_BOOTSTRAP_SERVERS", "SPRING_KAFKA_BOOTSTRAP_SERVERS"}, f.env...) {
		env = append(env, name+"="+running.Bootstrap)
	}
	return append(env, runVariables(f.opts, running.URL)...)
}

// variableNames is a repeatable flag that takes the name of an environment variable.
type variableNames struct{ names *[]string }

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^=\s\x00]+$`) })

func (v variableNames) Type() string   { return "NAME" }
func (v variableNames) String() string { return commas(*v.names) }

func (v variableNames) Set(name string) error {
	if !variableName().MatchString(name) {
		return fmt.Errorf("%q is not the name of a variable, such as KAFKA_BROKERS", name)
	}
	*v.names = append(*v.names, name)
	return nil
}
