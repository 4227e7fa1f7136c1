// Package worker is what runs in a Spark task, as the script of a TRANSFORM.
//
// Spark reads and writes the store, and computes the SQL. It pipes the bytes of
// logs through this program to be parsed, and the rows of reports to be packed,
// so that both engines take and give just the same text.
//
// Each line that a worker prints is a folder, a Receipt and a file, with tabs
// between. The file is in base64, and lacks the last byte, which is the Task's
// Ending: Spark can only write text, and adds that as the line's end.
package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// Version is the same in programs that can work together.
const Version = "worker 3, " + columns.Format

// fileSize is about the most that a worker prints on one line. Spark holds several copies of it.
const fileSize = 16 << 20

// A Task is the work of all the workers of one job. Just one of Scan, Gather and Pack is set.
type Task struct {
	Version string
	Zone    string
	Scan    *Scan
	Gather  *Gather
	Pack    *Pack
}

// Ending returns the last byte of each file that the Task makes.
func (t Task) Ending() (byte, error) {
	ending, err := []byte(parse.ParquetMagic), error(nil)
	if t.Pack != nil {
		if ending, err = seqfile.Padding(t.Pack.Codec); err != nil {
			return 0, err
		}
	}
	return ending[len(ending)-1], nil
}

// A Receipt stands for a file that a worker has made, or for one that it has read.
type Receipt struct {
	Dir  string `json:",omitempty"` // of the file that was made
	Size int64  `json:",omitempty"`
	// Group is a position in a Task's Inputs or Periods, and File in an Input's Files.
	Group, File int
	// Order sorts the files that were made for the same Group and File.
	Order int64 `json:",omitempty"`

	Fault   string           `json:",omitempty"` // why a file cannot be read
	Result  *reader.Result   `json:",omitempty"`
	Segment *columns.Segment `json:",omitempty"`
	// Kept has the rows that were gathered, by cut and span.
	Kept []map[int]table.Checksum `json:",omitempty"`
	Part *catalog.StagedPart      `json:",omitempty"`
}

// Run does a share of the Task that is stored in a file.
func Run(ctx context.Context, taskFile string, in io.Reader, out io.Writer) error {
	var task Task
	data, err := os.ReadFile(taskFile)
	if err == nil {
		err = json.Unmarshal(data, &task)
	}
	if err == nil && task.Version != Version {
		err = errors.New("spark.program is another version of seqdav than the gateway")
	}
	if err != nil {
		return err
	}
	p := &printer{w: bufio.NewWriterSize(out, 64<<10)}
	if p.ending, err = task.Ending(); err != nil {
		return err
	}
	switch lines := bufio.NewReaderSize(in, 64<<10); {
	case task.Scan != nil:
		err = task.Scan.run(ctx, task.Zone, lines, p)
	case task.Gather != nil:
		err = task.Gather.run(ctx, task.Zone, lines, p)
	case task.Pack != nil:
		err = task.Pack.run(lines, p)
	}
	return errors.Join(err, p.w.Flush())
}

// A printer writes a worker's lines.
type printer struct {
	w      *bufio.Writer
	ending byte
}

// print empties the file, if there is one.
func (p *printer) print(receipt Receipt, file *bytes.Buffer) error {
	var content []byte
	if file != nil {
		var ends bool
		if content, ends = bytes.CutSuffix(file.Bytes(), []byte{p.ending}); !ends {
			return fmt.Errorf("a file does not end in %#x", p.ending)
		}
		receipt.Size = int64(file.Len())
		defer file.Reset()
	}
	note, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	fmt.Fprintf(p.w, "%s\t%s\t", receipt.Dir, note)
	encoder := base64.NewEncoder(base64.StdEncoding, p.w)
	_, _ = encoder.Write(content) // w keeps its error
	_ = encoder.Close()
	return p.w.WriteByte('\n')
}
