//go:build !windows

package main

import "github.com/spf13/cobra"

// addServiceCommand has nothing to add, since systemd runs serve as it is.
func addServiceCommand(*cobra.Command) {}
