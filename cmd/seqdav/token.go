package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/auth"
)

func newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token", Short: "Manage the tokens with which applications sign in as a local user"}
	flags := addUserFlags(cmd)
	change := func(cmd *cobra.Command, args []string, act func(name string, user *auth.User) error) error {
		return flags.update(cmd, args, func(r *auth.Roster, name string) error {
			user, err := r.Find(name)
			if err != nil {
				return err
			}
			return act(name, user)
		})
	}
	cmd.AddCommand(
		&cobra.Command{Use: "add USER LABEL", Short: "Print a new token, which is not shown again", Args: cobra.ExactArgs(2), RunE: func(cmd *cobra.Command, args []string) error {
			var token string
			err := change(cmd, args, func(name string, user *auth.User) (err error) {
				user.AddDomains(flags.config.Auth.Domains)
				token, err = user.AddToken(name, args[1], flags.config.Auth.UsesDigest())
				return err
			})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		}},
		&cobra.Command{Use: "revoke USER LABEL", Short: "End a token at once", Args: cobra.ExactArgs(2), RunE: func(cmd *cobra.Command, args []string) error {
			return change(cmd, args, func(name string, user *auth.User) error {
				if _, exists := user.Tokens[args[1]]; !exists {
					return fmt.Errorf("%s has no token with that label: see seqdav token list", name)
				}
				delete(user.Tokens, args[1])
				return nil
			})
		}},
		&cobra.Command{Use: "list", Short: "Print each token's user, label and date", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.list(func(name string, user *auth.User) {
				for _, label := range slices.Sorted(maps.Keys(user.Tokens)) {
					fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\t%s\n", name, label, user.Tokens[label].Set.Format(time.DateTime))
				}
			})
		}},
	)
	return asGroup(cmd, "add adserver web1 --config seqdav.yaml", "revoke adserver web1 --config seqdav.yaml", "list --config seqdav.yaml")
}
