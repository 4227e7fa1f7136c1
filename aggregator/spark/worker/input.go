package worker

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/local"
)

// An Input is files that have the same Format.
type Input struct {
	Format parse.Format
	Files  []File
}

// A File has no Format of its own.
type File struct {
	columns.File
	Location string // as Spark is to be given it
}

// PathOf returns a location without its scheme and host, which Spark may spell otherwise.
func PathOf(location string) string {
	_, path, _ := strings.Cut(location, ":")
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		return rest[strings.Index(rest+"/", "/"):]
	}
	return path
}

// errReplaced is the fault of a file that does not begin with what was listed.
var errReplaced = &parse.FileError{Reason: "the cluster finds another file than the one that was listed"}

// A fileUser reads stored, which is f. It returns a Receipt that need not say which file it is for.
type fileUser func(at Receipt, f columns.File, stored prefix) (Receipt, error)

// eachFile calls use for each File whose bytes come in lines, and prints its Receipt.
func eachFile(ctx context.Context, inputs []Input, zoneName string, lines *bufio.Reader, p *printer, use fileUser) error {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return err
	}
	places := map[string][]Receipt{}
	for group, input := range inputs {
		inputs[group].Format.Zone = zone
		for i, f := range input.Files {
			places[PathOf(f.Location)] = append(places[PathOf(f.Location)], Receipt{Group: group, File: i})
		}
	}
	// Spark removes its own folders, even after it has killed a task.
	dir, err := os.MkdirTemp(".", "seqdav-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spool, err := local.Open(dir)
	if err != nil {
		return err
	}
	defer spool.Close()
	const name = "file"
	for {
		location, size, err := receive(lines, filepath.Join(dir, name))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, at := range places[PathOf(location)] {
			f, receipt := inputs[at.Group].Files[at.File].File, at
			f.Format, err = &inputs[at.Group].Format, errReplaced
			if size >= f.Size {
				receipt, err = useSpooled(ctx, spool, name, at, f, use)
			}
			if columns.IsUnreadable(err) {
				receipt.Fault = err.Error()
			} else if err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
			receipt.Group, receipt.File = at.Group, at.File
			if err := p.print(receipt, nil); err != nil {
				return err
			}
		}
	}
}

func useSpooled(ctx context.Context, spool fs.Store, name string, at Receipt, f columns.File, use fileUser) (Receipt, error) {
	stored, err := spool.Open(ctx, name)
	if err != nil {
		return at, err
	}
	defer stored.Close()
	return use(at, f, prefix{stored, f.Size, f.Version})
}

// A prefix is a file as it was listed, without what has been appended since.
type prefix struct {
	fs.File
	size    int64
	version string
}

func (p prefix) Info() fs.Info {
	info := p.File.Info()
	info.Size, info.Version = p.size, p.version
	return info
}

// cutsALine reports whether the file goes on from the middle of a line, in UTF-8 or UTF-16. If it
// was replaced and not appended to, that would make a row with a short last value.
func (p prefix) cutsALine() bool {
	var end [2]byte
	_, _ = p.ReadAt(end[:], max(p.size-2, 0)) // a failure shows again when it is parsed
	return p.File.Info().Size > p.size && end[1] != '\n' && end != [2]byte{'\n', 0}
}

func (p prefix) ReadAt(data []byte, offset int64) (int, error) {
	return io.NewSectionReader(p.File, 0, p.size).ReadAt(data, offset)
}

// receive saves the next file. Each of its lines is its location in hex, a space, its size, a comma and a piece in base64.
func receive(lines *bufio.Reader, path string) (location string, size int64, err error) {
	if _, err := lines.Peek(1); err != nil {
		return "", 0, err
	}
	file, err := os.Create(path)
	if err != nil {
		return "", 0, err
	}
	for saved, first := int64(0), true; err == nil && (first || saved < size); first = false {
		var n int64
		if _, err = fmt.Fscanf(lines, "%x %d,", &location, &size); err == nil {
			n, err = copyPiece(file, lines)
			saved += n
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return location, size, errors.Join(err, file.Close())
}

// copyPiece decodes the rest of a line.
func copyPiece(w io.Writer, lines *bufio.Reader) (copied int64, _ error) {
	var decoded []byte
	for {
		// The buffer's size is a multiple of four, so each full one is whole base64.
		encoded, readErr := lines.ReadSlice('\n')
		if readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull) {
			return copied, readErr
		}
		var err error
		if decoded, err = base64.StdEncoding.AppendDecode(decoded[:0], encoded); err == nil {
			_, err = w.Write(decoded)
		}
		if copied += int64(len(decoded)); err != nil || readErr == nil {
			return copied, err
		}
	}
}
