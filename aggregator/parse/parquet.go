package parse

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// ParquetMagic begins and ends a Parquet file.
const ParquetMagic = "PAR1"

// ReadParquet is Read for a Parquet file. Its values are turned into text
// first, so that they are held to the same rules as any others.
func ReadParquet(f *Format, name string, stored io.ReaderAt, size int64, use func(*Row) error) (err error) {
	source, rec := &watchedReader{ReaderAt: stored}, new(record)
	blame := func(cause error) error {
		if source.err != nil {
			return source.err
		}
		return &FileError{rec.line + 1, "it cannot be read as Parquet: " + cause.Error()}
	}
	defer func() {
		if cause := recover(); cause != nil { // the library trusts the sizes in a file
			err = blame(fmt.Errorf("%v", cause))
		}
	}()
	if err := checkFooter(source, size); err != nil {
		return blame(err)
	}
	file, err := parquet.OpenFile(source, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(256<<10))
	if err != nil {
		return blame(err)
	}
	typed := *f
	typed.Syntax, typed.DecimalMark = Parquet, ""
	p := newParser(&typed, name)
	header, writers := parquetFields(file.Schema())
	if err := p.matchByName(header, 0); err != nil {
		return err
	}
	for _, at := range p.positions {
		if at >= 0 && writers[at] == nil {
			return &FileError{0, "the column " + header[at] + " is not a plain value"}
		}
	}
	rows, batch := parquet.NewReader(file), make([]parquet.Row, 256)
	defer rows.Close()
	for {
		n, readErr := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			rec.setParquet(row, writers)
			if err := use(p.convert(rec)); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(readErr, io.EOF) && rec.line == file.NumRows():
			return nil
		case readErr != nil:
			return blame(readErr)
		}
	}
}

const largestFooter = 64 << 20

// checkFooter passes over the footer once. The library allocates whatever its lengths claim, which can end the process.
func checkFooter(file io.ReaderAt, size int64) error {
	var end [8]byte
	if _, err := file.ReadAt(end[:], size-int64(len(end))); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if string(end[4:]) != ParquetMagic || length > min(size, largestFooter) {
		return errors.New("it is cut or encrypted, or its footer is damaged")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, size-int64(len(end))-length); err != nil {
		return err
	}
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(new(struct{}))
}

// A watchedReader tells a failure of the store from damage to a file.
type watchedReader struct {
	io.ReaderAt
	err error
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("a length in it is wrong")
	}
	n, err := w.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func (rec *record) setParquet(row parquet.Row, writers []valueWriter) {
	rec.line++
	rec.text, rec.fields = rec.text[:0], slices.Grow(rec.fields[:0], len(writers))[:len(writers)]
	for _, value := range row {
		if write := writers[value.Column()]; write != nil {
			rec.text = append(rec.text, '\t')
			start := len(rec.text)
			if !value.IsNull() {
				rec.text = write(rec.text, value)
			}
			rec.fields[value.Column()] = rec.text[start:]
		}
	}
}
