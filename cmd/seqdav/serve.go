package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator/jobs"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/local"
	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/internal/logs"
	"github.com/seqdav/seqdav/server"
	"github.com/seqdav/seqdav/server/api"
	"github.com/seqdav/seqdav/server/monitor"
	"github.com/seqdav/seqdav/server/state"
)

func newServeCommand() *cobra.Command {
	var configFile, listen, stateDir string
	var certificate auth.TLS
	var noAuth bool
	cmd := &cobra.Command{
		Use:     "serve [ROOT]",
		Short:   "Serve a folder, HDFS or S3 over WebDAV, and keep the config's datasets fresh",
		Example: "  seqdav serve ./data\n  seqdav serve hdfs://namenode:8020/user/ads\n  seqdav serve --config seqdav.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := config.LoadOrDefault(configFile, cmp.Or(args...), stateDir)
			if err != nil {
				return err
			}
			c.Listen, c.TLS = cmp.Or(listen, c.Listen), cmp.Or(certificate, c.TLS)
			return serve(cmd.Context(), cmd.OutOrStdout(), c, !noAuth, func() {})
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "the config `FILE`")
	cmd.Flags().StringVar(&listen, "listen", "", "the `ADDR` to listen on (default "+config.DefaultListen+")")
	cmd.Flags().StringVar(&stateDir, "state", "", "the `DIR` for seqdav's own files, outside the share")
	cmd.Flags().StringVar(&certificate.Cert, "tls-cert", "", "the certificate's `FILE`, to serve https")
	cmd.Flags().StringVar(&certificate.Key, "tls-key", "", "its key's `FILE`")
	cmd.Flags().BoolVar(&noAuth, "no-auth", false, "ask for no password, which is refused on any address but loopback")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

// serve calls started once requests are answered.
func serve(ctx context.Context, out io.Writer, c config.Config, withSignIn bool, started func()) error {
	if err := c.ReadSecrets(); err != nil {
		return err
	}
	c.Cores = cmp.Or(c.Cores, max(runtime.GOMAXPROCS(0)-1, 1)) // one is left for the clients
	s, err := openShare(ctx, c, true)
	if err != nil {
		return err
	}
	defer s.close()
	if err := c.Log.SetDefault(s.stateDir); err != nil {
		return err
	}
	if len(c.Datasets) > 0 {
		if err := s.aggregator.Check(ctx); err != nil {
			return err
		}
	}
	listener, url, err := s.listen(withSignIn)
	if err == nil && withSignIn {
		err = s.addFirstUser(out)
	}
	if err != nil {
		return err
	}
	defer slog.Info("stopped")
	return s.serve(ctx, listener, withSignIn, func(context.Context) {
		slog.Info("started", "version", version(), "url", url)
		fmt.Fprintf(out, "Serving %s at %s/\n", cmp.Or(c.Root, "the mounts"), url)
		started()
	})
}

// serve answers requests until ctx ends, and beside them runs first, and then the jobs.
func (s *share) serve(ctx context.Context, listener net.Listener, withSignIn bool, first func(context.Context)) (err error) {
	var gate *auth.Gate
	if withSignIn {
		if gate, err = auth.NewGate(s.config.Auth, auth.OpenUsers(s.stateDir)); err != nil {
			return err
		}
		defer gate.Close()
	}
	audit, err := logs.OpenAudit(s.stateDir)
	if err != nil {
		return err
	}
	defer audit.Close()
	var access io.WriteCloser
	if s.config.Log.Access {
		if access, err = logs.OpenAccess(s.stateDir); err != nil {
			return err
		}
		defer access.Close()
	}
	db, err := state.Open(s.stateDir)
	if err != nil {
		return err
	}
	defer db.Close()
	tree := s.openTree()
	defer tree.close()

	history, err := local.Make(filepath.Join(s.stateDir, "jobs"))
	if err != nil {
		return err
	}
	defer history.Close()
	queue, err := jobs.Open(ctx, history, s.runJob)
	if err != nil {
		return err
	}

	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tasks.Go(func() {
		first(ctx)
		queue.Work(ctx, time.Duration(s.config.Refresh))
	})
	tasks.Go(func() {
		if err := s.stored.Reach(ctx); err != nil && ctx.Err() == nil {
			slog.Error("a store cannot be reached: check its URL and credentials", "error", err)
		}
		if err := errors.Join(s.stored.Sweep(ctx), tree.views.Sweep(ctx), history.Sweep(ctx)); err != nil && ctx.Err() == nil {
			slog.Warn("cannot tidy up", "error", err)
		}
	})
	if s.chunks != nil {
		monitor.WatchCache(s.chunks)
		tasks.Go(func() { s.keeper.KeepWarm(ctx, s.chunks, time.Duration(s.config.Refresh)) })
	}
	return server.Serve(ctx, listener, monitor.New(s.handler(tree, db, queue, gate, audit.Logger), s.stored.Reach, access))
}

// handler serves the tree that clients see, and the API.
func (s *share) handler(tree fs.Store, db *state.DB, queue *jobs.Queue, gate *auth.Gate, audit *slog.Logger) http.Handler {
	dav := server.New(server.Options{
		Tree: tree, Stored: s.stored, State: db, Rules: s.config.Rules, Logs: s.aggregator.Uploads(),
		Gate: gate, Audit: audit, MaxUpload: int64(s.config.MaxUpload),
	})
	dav.Own = api.New(dav, s.aggregator, queue)
	return dav
}
