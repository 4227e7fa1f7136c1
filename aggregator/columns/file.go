package columns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// A File is one version of a stored file of rows.
type File struct {
	Name    string
	Version string // of all but a segment, which never changes
	Size    int64
	CRC32C  uint32 // of a segment
	Layout  codecs.Layout
	Format  *parse.Format
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(r io.Reader) (uint32, error) {
	hash := crc32.New(castagnoli)
	_, err := io.Copy(hash, r)
	return hash.Sum32(), err
}

// IsUnreadable reports whether err is the fault of a file's content, and so will not pass.
func IsUnreadable(err error) bool {
	return codecs.IsDamage(err) || errors.As(err, new(*parse.FileError)) || errors.Is(err, errors.ErrUnsupported)
}

// ReadRows calls use for each row, good or bad, of stored, which is f.
func ReadRows(ctx context.Context, f File, stored fs.File, use func(*parse.Row) error) error {
	if f.Format.Kind == parse.Segment {
		return readSegment(f, stored, use)
	}
	if head := make([]byte, len(parse.ParquetMagic)); parse.IsTable(f.Format.Syntax) && stored.Info().Size > 0 {
		if _, err := stored.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if string(head) == parse.ParquetMagic || f.Format.Syntax == parse.Parquet {
			return parse.ReadParquet(f.Format, f.Name, stored, stored.Info().Size, func(row *parse.Row) error { return cmp.Or(ctx.Err(), use(row)) })
		}
	}
	return view.ReadText(ctx, f.Name, stored, f.Layout, func(text io.Reader) error { return f.Format.Read(f.Name, text, use) })
}

// ReadGoodRows skips the bad rows of a log, and fails on one of any other file.
func ReadGoodRows(ctx context.Context, f File, stored fs.File, use func(*parse.Row) error) error {
	return ReadRows(ctx, f, stored, func(row *parse.Row) error {
		switch {
		case row.Fault == nil:
			return use(row)
		case f.Format.Kind == parse.Log:
			return nil
		}
		return &parse.FileError{Reason: fmt.Sprintf("%s, line %d: %v", f.Name, row.Line, row.Fault)}
	})
}
