package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/query"
	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/server"
)

const (
	queryTimeout = 10 * time.Minute
	textType     = "text/tab-separated-values"
	mostWarnings = 10
)

// query runs one query at a time, since each may take as much memory as a job.
func (a *api) query(w http.ResponseWriter, r *http.Request) error {
	request, err := readJSON[struct{ SQL string }](w, r)
	if err != nil {
		return err
	}
	if !auth.CallerOf(r.Context()).MayReach(auth.Read, ".") {
		return errForbidden
	}
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	select {
	case a.querying <- struct{}{}:
		defer func() { <-a.querying }()
		err = a.runQuery(ctx, w, request.SQL, strings.Contains(r.Header.Get("Accept"), textType))
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return refusal{fmt.Errorf("the query did not end within %v: narrow its time range, or use seqdav query", queryTimeout), http.StatusServiceUnavailable}
	}
	return err
}

func (a *api) runQuery(ctx context.Context, w http.ResponseWriter, sql string, asText bool) error {
	// A client that does not read must not keep others waiting.
	deadline, _ := ctx.Deadline()
	_ = http.NewResponseController(w).SetWriteDeadline(deadline) // a test's writer has none
	defer func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) }()

	out, warnings := bufio.NewWriterSize(w, 64<<10), []string{}
	sink, kind, end := jsonSink(out, &warnings), "application/json", "\n]}\n"
	if asText {
		sink, kind, end = engine.TextSink(out), textType+"; charset=utf-8", ""
	}
	begun := false
	request := query.Request{SQL: sql, MayRead: func(name string) bool { return server.MayReadFile(auth.CallerOf(ctx), name) }}
	request.Warn = func(warning error) {
		if len(warnings) < mostWarnings {
			warnings = append(warnings, warning.Error())
			w.Header().Add("Seqdav-Warning", strconv.QuoteToASCII(warning.Error()))
		}
	}
	err := a.aggregator.Query(ctx, request, engine.Sink{Row: sink.Row, Columns: func(columns []table.Column) error {
		begun = true
		w.Header().Set("Content-Type", kind)
		w.WriteHeader(http.StatusOK)
		return sink.Columns(columns)
	}})
	if err != nil && begun {
		panic(http.ErrAbortHandler) // or the rows so far would pass for all
	}
	if err == nil {
		_, _ = out.WriteString(end)
		_ = out.Flush() // the client has left
	}
	return err
}

// jsonSink writes all but the end of a result. Values are strings, so that no digit is lost.
func jsonSink(out *bufio.Writer, warnings *[]string) engine.Sink {
	separator := "\n"
	var values []*string
	return engine.Sink{
		Columns: func(columns []table.Column) error {
			head, err := json.Marshal(struct {
				Columns  []table.Column `json:"columns"`
				Warnings []string       `json:"warnings"`
			}{columns, *warnings})
			fmt.Fprintf(out, `%s,"rows":[`, bytes.TrimSuffix(head, []byte("}")))
			return err
		},
		Row: func(row []byte) error {
			values = values[:0]
			for field := range strings.SplitSeq(string(row), "\t") {
				if values = append(values, nil); field != "" {
					values[len(values)-1] = new(table.Unescape(field))
				}
			}
			encoded, _ := json.Marshal(values) // strings always can be
			_, err := fmt.Fprintf(out, "%s%s", separator, encoded)
			separator = ",\n"
			return err
		},
	}
}
