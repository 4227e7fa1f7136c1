package ingest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

const rejectsHeader = "file\tline\treason\n"

// rejects keeps a source's tables of bad rows in step with its ledger. Each change can be made twice, as after a kill.
type rejects struct {
	source  string
	ledger  *ledger.Ledger
	owners  map[string]int64 // the log of each table, made on first use
	changes []func(context.Context, fs.Store) error
	temps   []string
}

// adopt takes a Result's file, if it has one.
func (r *rejects) adopt(temp string) {
	if temp != "" {
		r.temps = append(r.temps, temp)
	}
}

func (r *rejects) discard() {
	for _, temp := range r.temps {
		_ = os.Remove(temp) // or else it is swept up
	}
}

func (r *rejects) owner(table string) *ledger.Log {
	if r.owners == nil {
		r.owners = map[string]int64{}
		for log := range r.ledger.Logs.All {
			if log.Rejects != "" {
				r.owners[log.Rejects] = log.ID
			}
		}
	}
	return r.ledger.Logs.Get(r.owners[table])
}

// begin returns the table for a file's bad rows, or nothing if it has none. An earlier log of that name keeps its own, under another.
func (r *rejects) begin(l *look, log int64) string {
	if l.Bad == 0 {
		return ""
	}
	text, _ := view.TextName(l.Name)
	stem := path.Join(catalog.RejectsDir, r.source, text)
	table := stem + ".tsv"
	if earlier := r.owner(table); earlier != nil && earlier.ID != log {
		moved := *earlier
		moved.Rejects = fmt.Sprintf("%s-%d.tsv", stem, earlier.ID)
		r.ledger.Logs.Put(moved.ID, moved)
		r.owners[moved.Rejects] = moved.ID
		r.changes = append(r.changes, func(ctx context.Context, store fs.Store) error {
			if _, err := store.Stat(ctx, moved.Rejects); !fs.Absent(err) {
				return err
			}
			return unlessAbsent(store.Rename(ctx, table, moved.Rejects))
		})
	}
	r.owners[table] = log
	r.write(table, 0, l.Rejects)
	return table
}

// extend sets the Rejects of a log that has grown.
func (r *rejects) extend(grown, old *ledger.Log, l *look) {
	switch {
	case grown.Bad == 0:
		r.drop([]*ledger.Log{old})
		grown.Rejects = ""
	case old.Rejects == "":
		grown.Rejects = r.begin(l, grown.ID)
	case l.Bad > 0 || old.BadTail > 0:
		r.write(old.Rejects, old.Cursor.Position.Line, l.Rejects)
	}
}

// drop removes the tables of logs that are replaced or retracted.
func (r *rejects) drop(logs []*ledger.Log) {
	for _, log := range logs {
		if log.Rejects != "" {
			r.owner(log.Rejects)
			delete(r.owners, log.Rejects)
			r.remove(log.Rejects)
		}
	}
}

// release removes the table of a file that is no longer quarantined. The file may be nil.
func (r *rejects) release(file *ledger.File) {
	if file != nil && file.Quarantine != nil && file.Quarantine.Rejects != "" {
		if r.owner(file.Quarantine.Rejects); r.owners[file.Quarantine.Rejects] == 0 {
			r.remove(file.Quarantine.Rejects)
		}
	}
}

func (r *rejects) remove(table string) {
	r.changes = append(r.changes, func(ctx context.Context, store fs.Store) error { return unlessAbsent(store.Remove(ctx, table)) })
}

func unlessAbsent(err error) error {
	if fs.Absent(err) {
		return nil
	}
	return err
}

// write makes a table of its own rows up to a line, and then those in a local file, if there is one.
func (r *rejects) write(table string, keepTo int64, temp string) {
	r.changes = append(r.changes, func(ctx context.Context, store fs.Store) error {
		if err := fs.MkdirAll(ctx, store, path.Dir(table)); err != nil {
			return err
		}
		_, err := fs.Save(ctx, store, table, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			_, _ = out.WriteString(rejectsHeader) // out keeps its error
			return errors.Join(copyUpTo(ctx, out, store, table, keepTo), copyLocal(out, temp), out.Flush())
		})
		return err
	})
}

func copyUpTo(ctx context.Context, out *bufio.Writer, store fs.Store, table string, keepTo int64) error {
	if keepTo == 0 {
		return nil
	}
	old, err := store.Open(fs.Incidental(ctx), table)
	if err != nil {
		return unlessAbsent(err)
	}
	defer old.Close()
	rows := bufio.NewScanner(bufio.NewReaderSize(io.NewSectionReader(old, 0, old.Info().Size), 256<<10))
	for rows.Scan() {
		if fields := bytes.SplitN(rows.Bytes(), []byte("\t"), 3); len(fields) == 3 {
			if line, err := strconv.ParseInt(string(fields[1]), 10, 64); err == nil && line <= keepTo {
				fmt.Fprintf(out, "%s\n", rows.Bytes())
			}
		}
	}
	return rows.Err()
}

func copyLocal(w io.Writer, path string) error {
	if path == "" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

func (r *rejects) publish(ctx context.Context, store fs.Store) error {
	for ; len(r.changes) > 0; r.changes = r.changes[1:] {
		// The name of a table can be too long where that of its log is not.
		if err := r.changes[0](ctx, store); err != nil && !errors.Is(err, fs.ErrInvalidName) {
			return err
		}
	}
	return nil
}
