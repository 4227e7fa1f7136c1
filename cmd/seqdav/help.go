package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// asGroup finishes a command that only holds others. Each example is its arguments, and is shown under it and under the one named.
func asGroup(group *cobra.Command, examples ...string) *cobra.Command {
	// Left to cobra, a misspelt "user remove" would print help and succeed.
	group.Run = func(*cobra.Command, []string) {}
	group.Args = func(*cobra.Command, []string) error {
		return fmt.Errorf("name one of the commands in %s --help", group.CommandPath())
	}
	for _, args := range examples {
		own, _, _ := group.Find(strings.Fields(args)[:1])
		for _, cmd := range []*cobra.Command{group, own} {
			cmd.Example = strings.TrimPrefix(cmd.Example+"\n  seqdav "+group.Name()+" "+args, "\n")
		}
	}
	return group
}

// addCompletion adds cobra's own commands now, so that they can be given examples.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	asGroup(completion,
		"bash > /etc/bash_completion.d/seqdav",
		"zsh > ~/.zfunc/_seqdav",
		"fish > ~/.config/fish/completions/seqdav.fish",
		"powershell | Out-String | Invoke-Expression")
}
