package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/seqdav/seqdav/auth"
)

const (
	// stopGrace is how long requests get to finish when the server stops.
	stopGrace = 5 * time.Second
	// stallLimit is how long a client may take nothing at all of a download.
	stallLimit = 10 * time.Minute
	// maxHeaders has room for the Kerberos ticket of a user who is in many groups.
	maxHeaders = 128 << 10
	// maxConnections is how many one address may have.
	maxConnections = 4096
)

// Resolve reads an address to listen on. If loopbackOnly is set, it is why an
// address that another machine could reach is refused.
func Resolve(address string, loopbackOnly error) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("write the address like 127.0.0.1:8080: %w", err)
	}
	if loopbackOnly != nil && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("will not listen on %s: %w", address, loopbackOnly)
	}
	return resolved, nil
}

// Listen listens on an address that Resolve takes, over TLS unless secure is nil.
func Listen(address string, secure *tls.Config, loopbackOnly error) (_ net.Listener, url string, _ error) {
	resolved, err := Resolve(address, loopbackOnly)
	if err != nil {
		return nil, "", err
	}
	listener, err := listenTCP(resolved, stallLimit)
	if err != nil {
		return nil, "", fmt.Errorf("%w: choose another address with --listen", err)
	}
	if secure == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	// It offers no HTTP/2, whose streams the limits on connections would not reach.
	return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
}

func listenTCP(address *net.TCPAddr, stall time.Duration) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) { tune(fd, address.IP.IsLoopback(), stall) })
	}}
	config.SetMultipathTCP(false) // whose sockets do not take those options
	return config.Listen(context.Background(), "tcp", address.String())
}

// A census counts connections, in all and by address.
type census struct {
	all       sync.WaitGroup
	mu        sync.Mutex
	byAddress map[netip.Addr]int
}

func (c *census) note(conn net.Conn, state http.ConnState) {
	change := 1
	if state == http.StateClosed {
		change = -1
	} else if state != http.StateNew {
		return
	}
	address := conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all.Add(change)
	switch c.byAddress[address] += change; {
	case c.byAddress[address] == 0:
		delete(c.byAddress, address)
	case c.byAddress[address] > maxConnections && change > 0:
		_ = conn.Close()
	}
}

// An httpLog takes what net/http has to say.
type httpLog struct{}

func (httpLog) Write(line []byte) (int, error) {
	level, text := slog.LevelError, strings.TrimSpace(string(line))
	if strings.HasPrefix(text, "http: TLS handshake error") {
		level = slog.LevelDebug // anyone can cause any number of these
	}
	slog.Log(context.Background(), level, "a connection failed", "error", text)
	return len(line), nil
}

// Serve answers requests until ctx ends. It then lets them finish, for a while,
// and returns once those that it had to cut off have cleaned up.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	connections := census{byAddress: map[netip.Addr]int{}}
	requests, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	srv := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: time.Minute,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return requests },
		MaxHeaderBytes:    maxHeaders,
		ConnContext:       func(ctx context.Context, _ net.Conn) context.Context { return auth.WithConnection(ctx) },
		ConnState:         connections.note,
		ErrorLog:          log.New(httpLog{}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(requests, stopGrace)
	defer cancel()
	_ = srv.Shutdown(grace) // Close deals with what is left
	cutOff()
	err := srv.Close()
	<-failed
	connections.all.Wait()
	return err
}
