// Package lookup reads the small tables that datasets join to, and keeps snapshots of them.
package lookup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

// A Reader reads the lookups of a Spec.
type Reader struct {
	Spec        *spec.Spec
	Store       fs.Store
	Definitions catalog.Definitions
	Cache       *columns.Cache
}

// A Loaded lookup has its Snapshot in the cache.
type Loaded struct {
	catalog.Snapshot
	// Types are those that it is to keep. They are nil if the store has them already.
	Types []table.Column
	// HasLostColumn is set if it lacks one that it has had.
	HasLostColumn bool

	content []byte
}

// Table returns a Snapshot's rows.
func Table(s catalog.Snapshot) engine.Table {
	file := columns.File{Name: path.Join(catalog.SnapshotsDir, s.File), Size: s.Size, CRC32C: s.CRC32C, Format: &parse.Format{Kind: parse.Segment, Columns: s.Columns}}
	return engine.Table{Name: s.Name, Columns: s.Columns, Files: []columns.File{file}, Rows: s.Rows}
}

func blame(l *spec.Lookup, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the lookup %s (%s): %w", l.Name, l.File, err)
}

// Load changes only the cache.
func (r Reader) Load(ctx context.Context, l *spec.Lookup) (*Loaded, error) {
	name, f, err := openText(ctx, r.Store, l.File)
	if err != nil {
		return nil, blame(l, err)
	}
	defer f.Close()
	loaded, err := r.examine(ctx, l, func(read func(io.Reader) error) error {
		return view.ReadText(ctx, name, f, view.RecordLayout(r.Spec.Rules, name), read)
	})
	if err == nil {
		err = r.Cache.PutSegment(Table(loaded.Snapshot).Files[0], loaded.content)
		loaded.content = nil
	}
	return loaded, blame(l, err)
}

// openText opens the stored file that the text called name comes from.
func openText(ctx context.Context, store fs.Store, name string) (stored string, f fs.File, err error) {
	for _, stored := range view.StoredNames(name) {
		if f, err = store.Open(ctx, stored); !fs.Absent(err) {
			return stored, f, err
		}
	}
	return "", nil, errors.New("there is no such file in the share")
}

// rowsFunc calls use for each row of a lookup.
type rowsFunc func(use func(*parse.Row) error) error

// examine finds the columns of a lookup's text, and checks its rows.
func (r Reader) examine(ctx context.Context, l *spec.Lookup, withText func(func(io.Reader) error) error) (*Loaded, error) {
	kept, err := r.Definitions.LookupColumns(ctx, l.Name)
	if err != nil {
		return nil, err
	}
	format := &parse.Format{Kind: parse.Lookup, Syntax: parse.TSV, Dialect: l.Dialect, Zone: r.Spec.Zone}
	if name, _ := view.TextName(l.File); strings.EqualFold(path.Ext(name), ".csv") {
		format.Syntax = parse.CSV
	}
	eachRow := func(use func(*parse.Row) error) error {
		return withText(func(text io.Reader) error {
			return format.Read("", text, func(row *parse.Row) error {
				if row.Fault != nil {
					return fmt.Errorf("line %d: %w. Fix it, or declare another type under the lookup's columns", row.Line, row.Fault)
				}
				return use(row)
			})
		})
	}
	err = withText(func(text io.Reader) error {
		header, err := format.Header(text)
		for _, name := range header {
			format.Columns = append(format.Columns, table.Column{Name: name, Type: table.Text})
		}
		return cmp.Or(err, spec.Columns(format.Columns).Check())
	})
	if err != nil {
		return nil, err
	}
	guesses, err := guessTypes(len(format.Columns), cmp.Or(l.DecimalMark, "."), eachRow)
	if err != nil {
		return nil, err
	}
	loaded := &Loaded{HasLostColumn: slices.ContainsFunc(kept, func(c table.Column) bool { return table.Index(format.Columns, c.Name) < 0 })}
	if format.Columns, loaded.Types = typeColumns(table.Names(format.Columns), guesses, l.Typed, kept); slices.Equal(loaded.Types, kept) {
		loaded.Types = nil
	}
	loaded.Snapshot, loaded.content, err = snapshot(l, format.Columns, eachRow)
	return loaded, err
}

// A leading zero marks a code, such as a postcode, that must stay as it is.
var (
	plainInt     = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	plainDecimal = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})[.,]\d{1,9}$`)
)

// guessTypes returns the type that all values of each column have, or nothing for a column with none.
func guessTypes(count int, decimalMark string, eachRow rowsFunc) ([]string, error) {
	guesses := make([]string, count)
	return guesses, eachRow(func(row *parse.Row) error {
		for i, value := range row.Values {
			switch {
			case value.Null || guesses[i] == table.Text:
			case plainInt.Match(value.Bytes):
				guesses[i] = cmp.Or(guesses[i], table.Int)
			case plainDecimal.Match(value.Bytes) && bytes.Contains(value.Bytes, []byte(decimalMark)):
				guesses[i] = table.Decimal
			default:
				guesses[i] = table.Text
			}
		}
		return nil
	})
}

// typeColumns gives each column its declared type, or else the one that it has had, or else the guess.
// It also returns the types that are to be kept.
func typeColumns(names, guesses []string, declared, kept []table.Column) (typed, toKeep []table.Column) {
	toKeep = slices.Clone(kept)
	known := slices.Concat(declared, kept)
	for i, name := range names {
		column := table.Column{Name: name, Type: guesses[i]}
		if at := table.Index(known, name); at >= 0 {
			column.Type = known[at].Type
		}
		if at := table.Index(toKeep, name); at >= 0 {
			toKeep[at].Type = column.Type
		} else if column.Type != "" {
			toKeep = append(toKeep, column)
		}
		typed = append(typed, table.Column{Name: name, Type: cmp.Or(column.Type, table.Text)})
	}
	return typed, toKeep
}

// snapshot refuses what would make a join drop or double rows.
func snapshot(l *spec.Lookup, header []table.Column, eachRow rowsFunc) (s catalog.Snapshot, content []byte, _ error) {
	var key []int
	for _, name := range l.Key {
		if key = append(key, table.Index(header, name)); slices.Contains(key, -1) {
			return s, nil, fmt.Errorf("its header line has no column %s", name)
		}
	}
	lines, rows := map[string]int64{}, columns.NewSegmentWriter(header)
	err := eachRow(func(row *parse.Row) error {
		var value string
		for _, at := range key {
			if value += ","; !row.Values[at].Null {
				value += fmt.Sprint(row.Values[at])
			}
		}
		if earlier, repeated := lines[value]; repeated {
			return fmt.Errorf("lines %d and %d have the same key %s", earlier, row.Line, strings.Join(l.Key, ", "))
		}
		lines[value] = row.Line
		s.Add(table.Checksum{Rows: 1, Digest: table.HashRow(row.Text)})
		rows.Add(row.Values, 0)
		return nil
	})
	if err == nil && s.Rows == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return s, nil, err
	}
	content, err = rows.Finish()
	s.Name, s.Columns, s.Size, s.CRC32C = l.Name, header, rows.Size, rows.CRC32C
	s.File = fmt.Sprintf("%s-%016x%08x.parquet", l.Name, s.Digest, s.CRC32C)
	return s, content, err
}
