// Package winservice runs a server under Windows' service manager.
package winservice

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// patience is how many milliseconds the manager is asked to allow for a start or a stop.
const patience = 120_000

// A Server calls started once it answers requests, and returns when ctx has ended.
type Server func(ctx context.Context, started func()) error

// Run returns when the service has stopped. Why it failed, if it did, also goes to the event log.
func Run(ctx context.Context, name string, serve Server) error {
	s := &service{ctx: ctx, name: name, serve: serve}
	err := svc.Run(name, s)
	if errors.Is(err, windows.ERROR_FAILED_SERVICE_CONTROLLER_CONNECT) {
		return errors.New("only the service manager can run this: use seqdav serve")
	}
	return cmp.Or(s.failure, err)
}

type service struct {
	ctx     context.Context
	name    string
	serve   Server
	failure error
}

// Execute implements svc.Handler.
func (s *service) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (isOwnCode bool, code uint32) {
	status <- svc.Status{State: svc.StartPending, WaitHint: patience}
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	ended := make(chan error)
	go func() {
		ended <- s.serve(ctx, func() { status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown} })
	}()
	for {
		select {
		case request := <-requests:
			switch request.Cmd {
			case svc.Interrogate:
				status <- request.CurrentStatus
			case svc.Stop, svc.Shutdown:
				status <- svc.Status{State: svc.StopPending, WaitHint: patience}
				stop()
			}
		case s.failure = <-ended:
			if s.failure == nil {
				return false, 0
			}
			s.reportFailure()
			return true, 1
		}
	}
}

// reportFailure also writes to the event log, since the program's own may not have been opened.
func (s *service) reportFailure() {
	slog.Error("the service has failed", "error", s.failure)
	if events, err := eventlog.Open(s.name); err == nil {
		_, _ = events.Error(1, s.failure.Error()), events.Close() // there is nobody left to tell
	}
}
