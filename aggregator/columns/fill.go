package columns

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// IsUnreadable reports whether err is the fault of a file's content, and so will not pass.
func IsUnreadable(err error) bool {
	return codecs.IsDamage(err) || errors.As(err, new(*parse.FileError))
}

// parse makes the entry for whichever version of f is stored now.
func (c *Cache) parse(ctx context.Context, f File) (*Summary, error) {
	stored, err := c.store.Open(fs.Incidental(ctx), f.Name)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	f.Version = stored.Info().Version
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	rows, rejects := &pendingFile{path: c.path(f, parquetSuffix)}, &pendingFile{path: c.path(f, rejectsSuffix)}
	defer rows.discard()
	defer rejects.discard()
	summary, err := convert(ctx, f, stored, rows, rejects)
	if err == nil {
		err = errors.Join(rows.keep(), rejects.keep())
	}
	if err != nil {
		return nil, err
	}
	c.summaries.Put(c.key(f), summary)
	c.checked.Store(rows.path, true)
	return summary, nil
}

// readRows calls use for each row of stored, which is f.
func readRows(ctx context.Context, f File, stored fs.File, use func(*parse.Row) error) error {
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

var oneField = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")

func convert(ctx context.Context, f File, stored fs.File, rows, rejects io.Writer) (*Summary, error) {
	summary := summarizer{Summary: Summary{Version: f.Version}, timed: f.Format.Time != "", slotAt: map[int64]int{}}
	checksum := crc32.NewIEEE()
	table := newParquetWriter(io.MultiWriter(rows, checksum), f.Format.Columns, groupBytes)
	err := readRows(ctx, f, stored, func(row *parse.Row) error {
		if row.Fault == nil {
			summary.add(row)
			return table.add(row)
		}
		if f.Format.Kind != parse.Log {
			return fmt.Errorf("%s, line %d: %w", f.Name, row.Line, row.Fault)
		}
		header := ""
		if summary.Bad++; summary.Bad == 1 {
			header, summary.FirstBad = "file\tline\treason\n", fmt.Sprintf("line %d: %v", row.Line, row.Fault)
		}
		// The slash keeps a spreadsheet from taking a file's name for a formula.
		_, err := fmt.Fprintf(rejects, "%s/%s\t%d\t%v\n", header, oneField.Replace(f.Name), row.Line, row.Fault)
		return err
	})
	if err == nil {
		err = table.close()
	}
	summary.Checksum = checksum.Sum32()
	return summary.finish(), err
}

// A pendingFile is made on the first Write, and has its path only once it is kept.
type pendingFile struct {
	path string
	temp *os.File
	buf  *bufio.Writer
}

func (p *pendingFile) Write(data []byte) (n int, err error) {
	if p.temp == nil {
		dir, _ := filepath.Split(p.path)
		if p.temp, err = os.CreateTemp(dir, "pending"); err != nil {
			return 0, err
		}
		p.buf = bufio.NewWriter(p.temp)
	}
	return p.buf.Write(data)
}

func (p *pendingFile) keep() error {
	if p.temp == nil {
		return nil
	}
	if err := errors.Join(p.buf.Flush(), p.temp.Close()); err != nil {
		return err
	}
	return os.Rename(p.temp.Name(), p.path)
}

func (p *pendingFile) discard() {
	if p.temp != nil {
		_ = p.temp.Close()
		_ = os.Remove(p.temp.Name())
	}
}
