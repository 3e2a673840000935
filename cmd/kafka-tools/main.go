// Command kafka-tools stands in, in the image's compat target, for the programs that health checks,
// init lines and Testcontainers call in Kafka's images. It acts as the one whose name it was started by.
//
// It is apart from kafsim so that kafsim links no Kafka client.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// tool declares its flags, and returns the function that does its work once they are parsed.
type tool func(*pflag.FlagSet) action

type action func(ctx context.Context, out io.Writer) error

var tools = map[string]tool{
	"cub":                       cub,
	"kafka-broker-api-versions": apiVersions,
	"kafka-cluster":             cluster,
	"kafka-storage":             storage,
	"kafka-topics":              topics,
	"nc":                        netcat,
	"zookeeper-server-start":    zookeeper,
}

func main() {
	if err := run(context.Background(), os.Args, os.Stdout); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	name := strings.TrimSuffix(filepath.Base(args[0]), ".sh")
	declare, known := tools[name]
	if !known {
		return fmt.Errorf("start it by a link with one of these names: %s", strings.Join(slices.Sorted(maps.Keys(tools)), ", "))
	}
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(out)
	act := declare(flags)
	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case err != nil:
		return fmt.Errorf("%w; this is kafsim's stand-in, and --help lists what it takes", err)
	}
	return act(ctx, out)
}
