package main

import (
	"github.com/spf13/cobra"
)

// addCompletion adds cobra's completion and help commands, with the examples that they lack.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	lines := map[string]string{
		"help":       "kafsim help broker kill",
		"completion": "source <(kafsim completion bash)",
		"bash":       "source <(kafsim completion bash)",
		"zsh":        "source <(kafsim completion zsh)",
		"fish":       "kafsim completion fish | source",
		"powershell": "kafsim completion powershell | Out-String | Invoke-Expression",
	}
	walk(root, func(cmd *cobra.Command) {
		if line, ok := lines[cmd.Name()]; ok {
			cmd.Example = examples(line)
		}
	})
}

// walk visits a command and all below it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// completeFirst completes a command's first argument with names from the list at a route.
func completeFirst[List any](path string, names func(List) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var list List
		if s, err := newSession(cmd); len(args) > 0 || err != nil || s.Call(s.ctx, "GET", path, nil, &list) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		found := names(list)
		for i, name := range found {
			found[i] = escape(name)
		}
		return found, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeChoices completes a flag with fixed values.
func completeChoices(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
