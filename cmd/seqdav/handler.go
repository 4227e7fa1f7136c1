package main

import (
	"log/slog"
	"net/http"

	"github.com/seqdav/seqdav/aggregator/jobs"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/server"
	"github.com/seqdav/seqdav/server/api"
	"github.com/seqdav/seqdav/server/state"
)

// handler serves the tree that clients see, and the API.
func (s *share) handler(tree fs.Store, db *state.DB, queue *jobs.Queue, gate *auth.Gate, audit *slog.Logger) http.Handler {
	dav := server.New(server.Options{
		Tree: tree, Stored: s.stored, State: db, Rules: s.config.Rules, IsLog: s.config.IsLog,
		Gate: gate, Audit: audit, MaxUpload: int64(s.config.MaxUpload),
	})
	dav.Own = api.New(dav, s.aggregator, queue)
	return dav
}
