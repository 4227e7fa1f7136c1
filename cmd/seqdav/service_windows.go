package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/internal/winservice"
)

func addServiceCommand(root *cobra.Command) {
	cmd := &cobra.Command{
		Use:     "service --config FILE",
		Short:   "Serve as a Windows service; this is for the service manager to run",
		Example: `  sc.exe create seqdav start= auto obj= "NT SERVICE\seqdav" binPath= "C:\seqdav\seqdav.exe service --config C:\seqdav\seqdav.yaml"`,
		Args:    cobra.NoArgs,
	}
	flags := addConfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return winservice.Run(cmd.Context(), "seqdav", func(ctx context.Context, started func()) error {
			c, err := config.LoadOrDefault(flags.file, "", flags.state)
			if err != nil {
				return err
			}
			if c.State == "" {
				return errors.New("set state in the config, since the default is a different folder for each account")
			}
			c.Log.File = true // a service has no standard error
			return serve(ctx, cmd.OutOrStdout(), c, true, started)
		})
	}
	root.AddCommand(cmd)
}
