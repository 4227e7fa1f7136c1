// Package check tries what a config names, and looks for what will trip Windows clients.
package check

import (
	"fmt"
	"io"
	"strings"
)

// A Report prints a line for each finding as it is made.
type Report struct {
	Out      io.Writer
	failures int
}

func (r *Report) print(verdict, text string) {
	fmt.Fprintf(r.Out, "%-8s %s\n", verdict, strings.ReplaceAll(text, "\n", "\n         "))
}

func (r *Report) warn(text string) { r.print("warning", text) }

func (r *Report) judge(subject string, err error) {
	if err == nil {
		r.print("ok", subject)
		return
	}
	r.failures++
	r.print("FAILED", subject+": "+err.Error())
}

// Err is nil if nothing has failed. A warning is no failure.
func (r *Report) Err() error {
	if r.failures == 0 {
		return nil
	}
	return fmt.Errorf("%d of the checks failed", r.failures)
}
