package server

import (
	"time"

	"golang.org/x/sys/unix"
)

// tune sets options that a listener's connections inherit. They would work without.
func tune(fd uintptr, isLoopback bool, stall time.Duration) {
	// The kernel knows whether a download is moving, however slowly. A deadline for each write would not.
	_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(stall.Milliseconds()))
	if isLoopback {
		// Nothing can be congested there, and where BBR is the default its timers halve a download's speed.
		_ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
}
