package aggregator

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
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// A lookup is a Lookup in one run.
type lookup struct {
	table Table
	err   error
}

func (r *run) lookup(ctx context.Context, name string) *lookup {
	if r.lookups[name] == nil {
		l, config := &lookup{table: Table{Name: name}}, r.config.Lookups[name]
		if len(config.Command) > 0 && r.locked {
			l.err = r.fetchLookup(ctx, config)
		}
		if l.err == nil {
			l.err = r.loadLookup(ctx, l, config)
		}
		if l.err != nil {
			l.err = fmt.Errorf("the lookup %s (%s): %w", name, config.File, l.err)
		}
		r.lookups[name] = l
	}
	return r.lookups[name]
}

func (r *run) loadLookup(ctx context.Context, l *lookup, config Lookup) error {
	name, f, err := r.openText(ctx, shareName(config.File))
	if err != nil {
		return err
	}
	defer f.Close()
	file := columns.File{Name: name, Version: f.Info().Version, Size: f.Info().Size, Layout: view.RecordLayout(r.config.Rules, name)}
	file.Format, l.table.Tally, err = r.examineLookup(config, func(read func(io.Reader) error) error {
		return view.ReadText(ctx, name, f, file.Layout, read)
	})
	if err != nil {
		return err
	}
	l.table.Columns, l.table.Files = file.Format.Columns, []columns.File{file}
	_, err = r.parsed.Parquet(ctx, file) // now, before the file can change
	return err
}

// examineLookup finds the columns of a lookup's text, and checks its rows.
func (r *run) examineLookup(config Lookup, withText func(func(io.Reader) error) error) (format *parse.Format, rows reports.Tally, err error) {
	format = &parse.Format{Kind: parse.Lookup, Syntax: parse.TSV, Dialect: config.Dialect, Zone: r.zone}
	if name, _ := view.TextName(config.File); strings.EqualFold(path.Ext(name), ".csv") {
		format.Syntax = parse.CSV
	}
	eachRow := func(use func(*parse.Row) error) error {
		return withText(func(text io.Reader) error {
			return format.Read("", text, func(row *parse.Row) error {
				if row.Fault != nil {
					return fmt.Errorf("line %d: %w", row.Line, row.Fault)
				}
				return use(row)
			})
		})
	}
	err = withText(func(text io.Reader) error {
		header, err := format.Header(text)
		for _, name := range header {
			format.Columns = append(format.Columns, reports.Column{Name: name, Type: parse.Text})
		}
		return cmp.Or(err, Columns(format.Columns).check())
	})
	if err == nil {
		format.Columns, err = r.typeColumns(config, format.Columns, eachRow)
	}
	if err == nil {
		rows, err = checkKeys(config.Key, format.Columns, eachRow)
	}
	return format, rows, err
}

// openText opens the stored file that the text called name comes from.
func (r *run) openText(ctx context.Context, name string) (stored string, f fs.File, err error) {
	for _, stored := range view.StoredNames(name) {
		if f, err = r.store.Open(ctx, stored); !fs.Absent(err) {
			return stored, f, err
		}
	}
	return "", nil, errors.New("there is no such file in the share")
}

// A leading zero marks a code, such as a postcode, that must stay as it is.
var (
	plainInt     = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	plainDecimal = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})[.,]\d{1,9}$`)
)

// typeColumns gives each column its declared type, or that of a source's column
// of the same name, or else the type that all of its values have.
func (r *run) typeColumns(config Lookup, header []reports.Column, eachRow func(func(*parse.Row) error) error) ([]reports.Column, error) {
	guesses, mark := make([]string, len(header)), []byte(cmp.Or(config.DecimalMark, "."))
	err := eachRow(func(row *parse.Row) error {
		for i, value := range row.Values {
			switch {
			case value.Null || guesses[i] == parse.Text:
			case plainInt.Match(value.Bytes):
				guesses[i] = cmp.Or(guesses[i], parse.Int)
			case plainDecimal.Match(value.Bytes) && bytes.Contains(value.Bytes, mark):
				guesses[i] = parse.Decimal
			default:
				guesses[i] = parse.Text
			}
		}
		return nil
	})
	known := slices.Clone(config.Columns)
	for _, source := range sortedKeys(r.config.Sources) {
		known = append(known, r.config.Sources[source].Columns...)
	}
	typed := slices.Clone(header)
	for i := range typed {
		typed[i].Type = cmp.Or(guesses[i], parse.Text)
		if at := known.find(typed[i].Name); at >= 0 {
			typed[i].Type = known[at].Type
		}
	}
	return typed, err
}

// checkKeys refuses what would make a join drop or double rows.
func checkKeys(key string, header Columns, eachRow func(func(*parse.Row) error) error) (rows reports.Tally, err error) {
	at := header.find(key)
	if at < 0 {
		return rows, fmt.Errorf("its header line has no column %s", key)
	}
	lines := map[string]int64{}
	err = eachRow(func(row *parse.Row) error {
		value := "null"
		if !row.Values[at].Null {
			value = fmt.Sprint(row.Values[at])
		}
		if earlier, repeated := lines[value]; repeated {
			return fmt.Errorf("lines %d and %d have the same key %s", earlier, row.Line, key)
		}
		lines[value] = row.Line
		rows.Add(reports.Tally{Rows: 1, Digest: reports.HashRow(row.Text)})
		return nil
	})
	if err == nil && rows.Rows == 0 {
		err = errors.New("it is empty")
	}
	return rows, err
}
