//go:build !linux

package server

import "time"

func tune(uintptr, bool, time.Duration) {}
