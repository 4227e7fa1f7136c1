package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/internal/demo"
	"github.com/seqdav/seqdav/server"
)

func newDemoCommand() *cobra.Command {
	var listen, state string
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Upload a day of sample logs, aggregate them, and serve the reports until stopped",
		Example: "  seqdav demo\n  seqdav demo --listen 127.0.0.1:9000 --state ./demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if state == "" {
				if state, err = os.MkdirTemp("", "seqdav-demo-"); err != nil {
					return err
				}
				defer os.RemoveAll(state)
			}
			return serveDemo(cmd, listen, state)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", config.DefaultListen, "the loopback `ADDR` to listen on")
	cmd.Flags().StringVar(&state, "state", "", "the `DIR` to keep the demo in (default: a temporary one)")
	return cmd
}

func serveDemo(cmd *cobra.Command, listen, state string) error {
	configFile, err := demo.Prepare(state)
	if err != nil {
		return err
	}
	c, err := config.Load(configFile)
	if err != nil {
		return err
	}
	s, err := openShare(cmd.Context(), c, true)
	if err != nil {
		return err
	}
	defer s.close()
	listener, url, err := server.Listen(listen, nil, errors.New("the demo is for a loopback address such as 127.0.0.1:8080"))
	if err != nil {
		return err
	}
	password := rand.Text()
	err = auth.OpenUsers(s.stateDir).Update(func(r *auth.Roster) error {
		delete(r.Users, demo.User) // its password is not known any more
		return s.addAdmin(r, demo.User, password)
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	var failure error
	err = s.serve(ctx, listener, true, func(ctx context.Context) {
		if err := fillDemo(ctx, cmd, s, url, password); err != nil {
			if ctx.Err() == nil {
				failure = err
			}
			stop()
			return
		}
		fmt.Fprintf(cmd.OutOrStdout(), demoGuide, url, demo.Day.Start.Format("2006/01/02"), configFile, demo.User, password)
	})
	return cmp.Or(failure, err)
}

func fillDemo(ctx context.Context, cmd *cobra.Command, s *share, url, password string) error {
	fmt.Fprintln(cmd.OutOrStdout(), "Uploading a day of ad logs over WebDAV, and aggregating them.")
	progress := newProgress()
	if err := demo.Upload(ctx, url, password, func(done, total int) { progress.show("uploading", done, total) }); err != nil {
		return err
	}
	result, err := s.aggregator.Run(ctx, aggregator.Options{Progress: progress.showRun})
	printResult(cmd.OutOrStdout(), result, false)
	return err
}

const demoGuide = `
The share, to browse or to map as a drive:
  %[1]s/
Reports, decoded from SequenceFiles as you ask for them:
  %[1]s/reports/daily.txt
  %[1]s/reports/weekly.txt
  %[1]s/reports/hourly/%[2]s/05.txt
A workbook for each customer:
  %[1]s/reports/workbooks/statement/%[2]s/
What is stored for the hour:
  %[1]s/reports/hourly/%[2]s/05/r000001/
The jobs and the datasets, as JSON:
  %[1]s/-/api/v1/jobs
  %[1]s/-/api/v1/datasets
The config:
  %[3]s

Sign in as %[4]s with the password %[5]s, as in:
  curl -u %[4]s:%[5]s %[1]s/reports/spend.txt

Serving until you press Ctrl-C.
`
