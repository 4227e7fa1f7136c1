package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator/infer"
	"github.com/seqdav/seqdav/internal/inspect"
)

func newInitCommand() *cobra.Command {
	var root string
	cmd := &cobra.Command{
		Use:     "init LOG...",
		Short:   "Print a config that reads some logs, with one hourly dataset",
		Example: "  seqdav init /var/log/nginx/access.log* > seqdav.yaml\n  seqdav init --root ./data ~/u_ex260302.log > seqdav.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, locations []string) error {
			samples, err := inspect.Samples(cmd.Context(), locations)
			if err != nil {
				return err
			}
			guess, err := infer.Source(samples)
			if err != nil {
				return err
			}
			root, files, err := inspect.Place(root, samples)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), guess.Config(root, files)); err != nil {
				return err
			}
			if guess.Doubt != nil {
				return fmt.Errorf("%w in the config", guess.Doubt)
			}
			if guess.BadRows > 0 {
				cmd.PrintErrf("%d of the sample's %d rows are bad, such as %s\n", guess.BadRows, guess.BadRows+guess.Rows, guess.FirstBad)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&root, "root", "", "the `FOLDER` or URL to serve (default: the one that the logs are in)")
	return cmd
}
