// Seqdav puts Hadoop's results on an ordinary network drive. See docs/ for the manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	cmd, err := newRootCommand().ExecuteContextC(ctx)
	if err == nil {
		return
	}
	if errors.Is(err, errNoMatch) {
		os.Exit(1)
	}
	if fmt.Fprintln(os.Stderr, "seqdav:", err); cmd.Name() == "grep" {
		os.Exit(2) // as in any grep, so that a script can tell a failure from no match
	}
	os.Exit(1)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "seqdav",
		Short:         "A network drive that takes logs, keeps reports fresh, and serves SequenceFiles as text",
		Example:       "  seqdav demo\n  seqdav serve ./data\n  seqdav check --config seqdav.yaml",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newDemoCommand(), newInitCommand(), newServeCommand(), newCheckCommand(),
		newRunCommand(), newAcceptCommand(), newRetractCommand(), newRollbackCommand(), newReleaseCommand(),
		newQueryCommand(), newGrepCommand(), newCatCommand(), newInfoCommand(),
		newPackCommand(), newArchiveCommand(), newRestoreCommand(), newMarkCommand(), newCacheCommand(),
		newUserCommand(), newTokenCommand(), newCertCommand(), newTableCommand(), newWorkerCommand())
	addServiceCommand(root)
	addCompletion(root)
	return root
}
