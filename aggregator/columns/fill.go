package columns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// IsUnreadable reports whether err is the fault of a file's content, and so will not pass.
func IsUnreadable(err error) bool {
	return codecs.IsDamage(err) || errors.As(err, new(*parse.FileError)) || errors.Is(err, errors.ErrUnsupported)
}

// parse makes the entry for whichever version of f is stored now.
func (c *Cache) parse(ctx context.Context, f File) (*Summary, error) {
	stored, err := c.store.Open(fs.Incidental(ctx), f.Name)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	f.Version, f.Size = stored.Info().Version, stored.Info().Size
	return c.Put(f, func(rejects io.Writer) (*Summary, error) {
		rows, checksum := c.pending(f, parquetSuffix), crc32.NewIEEE()
		defer rows.discard()
		table := NewWriter(io.MultiWriter(rows, checksum), f.Format.Columns)
		summary, err := Summarize(ctx, f, stored, rejects, func(row *parse.Row) error { return table.Add(row.Values) })
		if err == nil {
			err = table.Close()
		}
		if err == nil {
			err = rows.keep()
		}
		if summary.Checksum = checksum.Sum32(); err == nil {
			c.checked.Store(rows.path, true)
		}
		return summary, err
	})
}

// Put keeps the Summary of f that summarize returns, and the table of bad rows that it writes.
func (c *Cache) Put(f File, summarize func(rejects io.Writer) (*Summary, error)) (*Summary, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	rejects := c.pending(f, rejectsSuffix)
	defer rejects.discard()
	summary, err := summarize(rejects)
	if err == nil {
		err = rejects.keep()
	}
	if err != nil {
		return nil, err
	}
	c.summaries.Put(c.key(f), summary)
	return summary, nil
}

// ReadRows calls use for each row of stored, which is f.
func ReadRows(ctx context.Context, f File, stored fs.File, use func(*parse.Row) error) error {
	if head := make([]byte, len(parse.ParquetMagic)); parse.IsTable(f.Format.Syntax) && stored.Info().Size > 0 {
		if _, err := stored.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if string(head) == parse.ParquetMagic || f.Format.Syntax == parse.Parquet {
			return f.Format.ReadParquet(f.Name, stored, stored.Info().Size, func(row *parse.Row) error { return cmp.Or(ctx.Err(), use(row)) })
		}
	}
	return view.ReadText(ctx, f.Name, stored, f.Layout, func(text io.Reader) error { return f.Format.Read(f.Name, text, use) })
}

// Summarize passes the good rows of stored, which is f, to use, and writes a table of the bad ones to rejects.
func Summarize(ctx context.Context, f File, stored fs.File, rejects io.Writer, use func(*parse.Row) error) (*Summary, error) {
	summary := summarizer{Summary: Summary{Version: f.Version, Size: f.Size}, timed: f.Format.Time != "", slotAt: map[int64]int{}}
	err := ReadRows(ctx, f, stored, func(row *parse.Row) error {
		if row.Fault == nil {
			summary.add(row)
			return use(row)
		}
		if f.Format.Kind != parse.Log {
			return fmt.Errorf("%s, line %d: %w", f.Name, row.Line, row.Fault)
		}
		header := ""
		if summary.Bad++; summary.Bad == 1 {
			header, summary.FirstBad = "file\tline\treason\n", fmt.Sprintf("line %d: %v", row.Line, row.Fault)
		}
		// The slash keeps a spreadsheet from taking a file's name for a formula.
		_, err := fmt.Fprintf(rejects, "%s/%s\t%d\t%v\n", header, reports.OneField(f.Name), row.Line, row.Fault)
		return err
	})
	return summary.finish(), err
}
