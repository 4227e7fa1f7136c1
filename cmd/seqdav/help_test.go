package main

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	invocation = regexp.MustCompile(`(?:  seqdav|seqdav\.exe) ((?:'[^']*'|"[^"\n]*"|[^|>"\n])*)`)
	word       = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		showsItself := false
		for _, example := range invocation.FindAllStringSubmatch(cmd.Example, -1) {
			found, args, err := newRootCommand().Find(word.FindAllString(example[1], -1))
			if err == nil {
				err = cmp.Or(found.ParseFlags(args), found.ValidateArgs(found.Flags().Args()), found.ValidateRequiredFlags(), found.ValidateFlagGroups())
			}
			if err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
			showsItself = showsItself || strings.HasPrefix(found.CommandPath(), cmd.CommandPath())
		}
		if !showsItself && !cmd.Hidden {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, below := range cmd.Commands() {
			visit(below)
		}
	}
	visit(newRootCommand())
}
