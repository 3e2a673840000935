package main

import (
	"runtime"

	"github.com/spf13/cobra"
)

// version is also that of the image and of each package under sdk.
const version = "1.0.0"

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print kafsim's version", Example: examples("kafsim version"), Args: argsOfUse}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]string{"version": version, "go": runtime.Version(), "platform": platform}, "  ")
		}
		p := newPage(cmd.OutOrStdout())
		p.line("kafsim %s %s %s", version, runtime.Version(), platform)
		return p.flush()
	}
	return cmd
}
