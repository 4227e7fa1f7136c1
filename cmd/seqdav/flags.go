package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/internal/config"
)

// configFlags are those of a command that needs a config file.
type configFlags struct{ file, state string }

func addConfigFlags(cmd *cobra.Command) *configFlags {
	f := new(configFlags)
	cmd.PersistentFlags().StringVar(&f.file, "config", "", "the config `FILE`")
	cmd.PersistentFlags().StringVar(&f.state, "state", "", "the `DIR` for seqdav's own files, in place of the config's")
	_ = cmd.MarkPersistentFlagRequired("config") // fails only for an unknown flag
	return f
}

// withShare leaves the cache to any server.
func (f *configFlags) withShare(ctx context.Context, use func(*share) error) error {
	c, err := config.LoadOrDefault(f.file, "", f.state)
	if err != nil {
		return err
	}
	s, err := openShare(ctx, c, false)
	if err != nil {
		return err
	}
	defer s.close()
	s.keeper.Progress = newProgress().show
	return use(s)
}

// onShare gives cmd the configFlags, and makes it call run with the share that they name.
func onShare(cmd *cobra.Command, run func(s *share, args []string) error) *configFlags {
	flags := addConfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.withShare(cmd.Context(), func(s *share) error { return run(s, args) })
	}
	return flags
}

func (f *configFlags) completeDatasets(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	c, _ := config.Load(f.file) // with no config, there is nothing to offer
	return c.Names(), cobra.ShellCompDirectiveNoFileComp
}
