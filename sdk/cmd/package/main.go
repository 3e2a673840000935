// Command package builds the kafsim binary for each platform, and the packages that hold it, into a folder.
// It runs in the repository's root and publishes nothing. sdk/README.md describes the result.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// languages has, for each folder of sdk, the function that writes its packages into job.out.
var languages = map[string]func(job) error{
	"java":   packageJava,
	"node":   packageNode,
	"python": packagePython,
}

// A job is what one language's packages are made from. Its paths are absolute.
type job struct {
	source   string // sdk/LANGUAGE, which must be left as it is
	work     string // an empty folder that is removed afterwards
	out      string // an empty folder for the packages
	binaries []binary
}

type options struct {
	out, binaries        string
	platforms, languages []string
}

func main() {
	if command().Execute() != nil {
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:          "package",
		Short:        "Build the binaries and the packages that hold them into a folder",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(*cobra.Command, []string) error { return o.build(".") },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "dist", "the `folder` to make; it must be absent or empty")
	flags.StringSliceVar(&o.platforms, "platforms", platformNames(), "the platforms to build for; host is this machine's")
	flags.StringSliceVar(&o.languages, "languages", slices.Sorted(maps.Keys(languages)), "the languages to package; empty for the binaries alone")
	flags.StringVar(&o.binaries, "binaries", "", "take the binaries from this `folder`, such as an earlier run's bin, and build none")
	return cmd
}

// build writes nothing into the folder until every package is made.
func (o options) build(root string) error {
	chosen, err := parsePlatforms(o.platforms)
	if err != nil {
		return err
	}
	for _, name := range o.languages {
		if languages[name] == nil {
			return fmt.Errorf("unknown language %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(languages)), ", "))
		}
	}
	root, err = filepath.Abs(root)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(root, "cmd", "kafsim")); err != nil {
		return fmt.Errorf("run this in the repository's root: %w", err)
	}
	out, err := filepath.Abs(o.out)
	if err != nil {
		return err
	}
	if entries, err := os.ReadDir(out); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: remove it, or name another folder with --out", o.out)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	work, err := os.MkdirTemp("", "kafsim-package-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	staged := filepath.Join(work, "out")
	binaries, err := gatherBinaries(root, o.binaries, filepath.Join(staged, "bin"), chosen)
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(o.languages))) {
		fmt.Fprintln(os.Stderr, "packaging for", name)
		j := job{filepath.Join(root, "sdk", name), filepath.Join(work, name), filepath.Join(staged, name), binaries}
		if err := errors.Join(os.Mkdir(j.work, 0o755), os.Mkdir(j.out, 0o755)); err != nil {
			return err
		}
		if err := languages[name](j); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := writeSums(staged); err != nil {
		return err
	}
	return os.CopyFS(out, os.DirFS(staged))
}
