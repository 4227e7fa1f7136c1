package worker

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"math"
	"strconv"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A Pack makes the parts of reports, each in a folder of its own. Each line that it
// reads is the number of Spark's task, a position in Periods, and the fields of a row.
type Pack struct {
	Codec   string
	Periods []string
	Kinds   []string // Spark's type of each field
}

func (k *Pack) run(in *bufio.Reader, p *printer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, math.MaxInt)
	part := &part{printer: p}
	var row []byte
	for lines.Scan() {
		task, rest, _ := bytes.Cut(lines.Bytes(), []byte("\t"))
		period, fields, _ := bytes.Cut(rest, []byte("\t"))
		if string(period) != part.period || part.file.Len() >= fileSize {
			if err := part.next(task, period, k.Codec); err != nil {
				return err
			}
		}
		var err error
		if row, err = k.appendFields(append(row[:0], k.Periods[part.receipt.Group]...), fields); err == nil {
			err = part.rows.Add(row)
		}
		if err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return part.flush()
}

// appendFields turns what Spark casts numbers to into the text of a report.
func (k *Pack) appendFields(row, fields []byte) ([]byte, error) {
	if bytes.Count(fields, []byte("\t")) != len(k.Kinds)-1 {
		return nil, fmt.Errorf("a row does not have %d fields: %.200q", len(k.Kinds), fields)
	}
	for _, kind := range k.Kinds {
		var field []byte
		field, fields, _ = bytes.Cut(fields, []byte("\t"))
		switch row = append(row, '\t'); {
		case len(field) == 0:
		case kind == "double" || kind == "float":
			bits := 64
			if kind == "float" {
				bits = 32
			}
			f, err := strconv.ParseFloat(string(field), bits)
			if err != nil {
				return nil, err
			}
			row = table.AppendFloat(row, f, bits)
		case kind == "decimal" && bytes.Contains(field, []byte(".")):
			row = append(row, bytes.TrimSuffix(bytes.TrimRight(field, "0"), []byte("."))...)
		default:
			row = append(row, field...)
		}
	}
	return row, nil
}

// A part is the one that a worker is filling.
type part struct {
	*printer
	period  string
	receipt Receipt
	rows    *catalog.PartWriter // nil before the first
	file    bytes.Buffer
	count   int64
}

func (p *part) next(task, period []byte, codec string) error {
	if err := p.flush(); err != nil {
		return err
	}
	p.period, p.count, p.receipt = string(period), p.count+1, Receipt{Dir: rand.Text()}
	_, err := fmt.Sscan(string(task)+" "+p.period, &p.receipt.Order, &p.receipt.Group)
	if p.receipt.Order = p.receipt.Order<<32 + p.count; err == nil {
		p.rows, err = catalog.NewPartWriter(&p.file, seqfile.WriterOptions{Codec: codec, Padded: true})
	}
	return err
}

func (p *part) flush() error {
	if p.rows == nil {
		return nil
	}
	if err := p.rows.Close(); err != nil {
		return err
	}
	p.receipt.Part = &catalog.StagedPart{Checksum: p.rows.Checksum, Part: catalog.Part{
		Size: int64(p.file.Len()), CRC32C: catalog.CRC32C(p.file.Bytes()), TextSize: p.rows.TextSize,
	}}
	return p.print(p.receipt, &p.file)
}
