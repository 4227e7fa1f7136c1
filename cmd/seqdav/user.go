package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	osuser "os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/internal/logs"
)

// userFlags say whose users a command is about.
type userFlags struct {
	file, state, root string
	config            config.Config
}

func addUserFlags(cmd *cobra.Command) *userFlags {
	f := new(userFlags)
	cmd.PersistentFlags().StringVar(&f.file, "config", "", "the config `FILE`")
	cmd.PersistentFlags().StringVar(&f.state, "state", "", "the state `DIR`")
	cmd.PersistentFlags().StringVar(&f.root, "root", "", "the `ROOT` that is served with its default state folder")
	cmd.MarkFlagsOneRequired("config", "state", "root")
	return f
}

func (f *userFlags) stateDir() (_ string, err error) {
	if f.config, err = config.LoadOrDefault(f.file, f.root, f.state); err != nil || len(f.config.AllMounts()) == 0 && f.config.State != "" {
		return f.config.State, err
	}
	return f.config.StateDir()
}

// update notes the change in the audit log.
func (f *userFlags) update(cmd *cobra.Command, args []string, change func(r *auth.Roster, name string) error) error {
	dir, err := f.stateDir()
	if err != nil {
		return err
	}
	audit, err := logs.OpenAudit(dir)
	if err != nil {
		return err
	}
	defer audit.Close()
	_, name := auth.SplitName(args[0])
	if err := auth.OpenUsers(dir).Update(func(r *auth.Roster) error { return change(r, name) }); err != nil {
		return err
	}
	account, _ := osuser.Current() // the entry is of use without it
	audit.Info("changed", "account", cmp.Or(account, new(osuser.User)).Username, "command", cmd.CommandPath(), "arguments", args)
	return nil
}

// list calls show for each user.
func (f *userFlags) list(show func(name string, user *auth.User)) error {
	dir, err := f.stateDir()
	if err != nil {
		return err
	}
	roster, err := auth.OpenUsers(dir).Now()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(roster.Users)) {
		show(name, roster.Users[name])
	}
	return nil
}

func newUserCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "user", Short: "Manage the local users, with or without a server running"}
	flags := addUserFlags(cmd)
	cmd.AddCommand(
		flags.editCommand("add", "Add a user, who may do only what is allowed here or in the config", (*auth.Roster).Add, true, true),
		flags.editCommand("passwd", "Set a user's password", (*auth.Roster).Find, true, false),
		flags.editCommand("set", "Replace a user's groups or rights", (*auth.Roster).Find, false, true),
		&cobra.Command{Use: "remove NAME", Short: "Remove a user, and their tokens", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return flags.update(cmd, args, func(r *auth.Roster, name string) error {
				_, err := r.Find(name)
				delete(r.Users, name)
				return err
			})
		}},
		&cobra.Command{Use: "list", Short: "Print each user's name, groups and own rights", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.list(func(name string, user *auth.User) {
				fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\t%s\n", name, strings.Join(user.Groups, ","), strings.Join(user.Allow, " "))
			})
		}},
	)
	return asGroup(cmd,
		"add alice --config seqdav.yaml --allow read=reports",
		"add adserver --state ./state --allow drop=logs --no-password",
		"passwd alice --config seqdav.yaml",
		"set alice --config seqdav.yaml --group finance --allow read,jobs=reports",
		"remove alice --config seqdav.yaml",
		"list --config seqdav.yaml")
}

func (f *userFlags) editCommand(verb, short string, get func(*auth.Roster, string) (*auth.User, error), setsPassword, setsRights bool) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1)}
	var groups, allow, domains []string
	var fromStdin, noPassword bool
	if setsRights {
		cmd.Flags().StringSliceVar(&groups, "group", nil, "a `GROUP` that the user is in")
		cmd.Flags().StringArrayVar(&allow, "allow", nil, "`RIGHTS[=PATH]`, such as read,write=shared or admin; the rights are read, write, drop, jobs and admin")
	}
	if setsPassword {
		cmd.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from standard input")
		cmd.Flags().BoolVar(&noPassword, "no-password", false, "let the user sign in only with tokens")
		cmd.Flags().StringSliceVar(&domains, "domain", nil, `a Windows `+"`DOMAIN`"+`, so that DOMAIN\NAME works with Digest`)
		cmd.MarkFlagsMutuallyExclusive("password-stdin", "no-password")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var password string
		if setsPassword && !noPassword {
			if password, err = readPassword(cmd, fromStdin); err != nil {
				return err
			}
		}
		return f.update(cmd, args, func(r *auth.Roster, name string) error {
			user, err := get(r, name)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("group") {
				user.Groups = groups
			}
			if cmd.Flags().Changed("allow") {
				user.Allow = slices.DeleteFunc(allow, func(rights string) bool { return rights == "" })
			}
			if noPassword {
				user.Password = auth.Secret{}
			}
			if !setsPassword || noPassword {
				return nil
			}
			domain, _ := auth.SplitName(args[0])
			user.AddDomains(slices.Concat(domains, f.config.Auth.Domains, []string{domain}))
			return user.SetPassword(name, password, f.config.Auth.UsesDigest())
		})
	}
	return cmd
}

func readPassword(cmd *cobra.Command, fromStdin bool) (string, error) {
	if fromStdin {
		text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 4<<10))
		return auth.FirstLine(text), err
	}
	var typed [2][]byte
	for i, prompt := range []string{"Password: ", "Again: "} {
		cmd.PrintErr(prompt)
		var err error
		typed[i], err = term.ReadPassword(int(os.Stdin.Fd()))
		if fmt.Fprintln(cmd.ErrOrStderr()); err != nil {
			return "", errors.New("there is no terminal to ask on: use --password-stdin")
		}
	}
	if string(typed[0]) != string(typed[1]) {
		return "", errors.New("the two passwords differ")
	}
	return string(typed[0]), nil
}
