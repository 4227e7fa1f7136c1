package worker

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A Pack makes the parts of reports, each in a folder of its own. Each line that it
// reads is the number of Spark's task, a position in Periods, and the fields of a row.
type Pack struct {
	Codec   string
	Periods []string
	// Kinds has Spark's type of each field, or table.Text. A text comes after =, with backslashes for its tabs and line breaks.
	Kinds []string
}

func (k *Pack) run(in *bufio.Reader, p *printer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, math.MaxInt)
	part := &part{printer: p}
	var row []byte
	for lines.Scan() {
		task, rest, _ := bytes.Cut(lines.Bytes(), []byte("\t"))
		period, fields, _ := bytes.Cut(rest, []byte("\t"))
		group, err := strconv.Atoi(string(period))
		if err == nil {
			row, err = k.appendFields(append(row[:0], k.Periods[group]...), fields)
		}
		if err == nil && (part.files == nil || group != part.receipt.Group || part.files[0].content.Len() >= fileSize || table.HasEscapes(row) && len(part.files) == 1) {
			err = part.next(task, group, k.Codec, table.HasEscapes(row))
		}
		if err == nil {
			err = part.add(row)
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

var unescape = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r").Replace

// appendFields turns what Spark casts values to into an exact row.
func (k *Pack) appendFields(row, fields []byte) ([]byte, error) {
	if bytes.Count(fields, []byte("\t")) != len(k.Kinds)-1 {
		return nil, fmt.Errorf("a row does not have %d fields: %.200q", len(k.Kinds), fields)
	}
	for _, kind := range k.Kinds {
		var field []byte
		field, fields, _ = bytes.Cut(fields, []byte("\t"))
		switch row = append(row, '\t'); {
		case len(field) == 0:
		case kind == table.Text:
			row = table.AppendExact(row, unescape(string(field[1:])))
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
	receipt Receipt
	files   []*partFile // its text, and then any twin
	count   int64
}

type partFile struct {
	content bytes.Buffer
	rows    *catalog.PartWriter
}

func (p *part) next(task []byte, group int, codec string, hasTwin bool) error {
	if err := p.flush(); err != nil {
		return err
	}
	number, err := strconv.ParseInt(string(task), 10, 32)
	if p.receipt, p.files = (Receipt{Group: group, Order: number << 32}), []*partFile{{}}; hasTwin {
		p.files = append(p.files, new(partFile))
	}
	for i := 0; i < len(p.files) && err == nil; i++ {
		p.files[i].rows, err = catalog.NewPartWriter(&p.files[i].content, seqfile.WriterOptions{Codec: codec, Padded: true})
	}
	return err
}

func (p *part) add(row []byte) error {
	err := p.files[0].rows.Add(table.Flatten(row))
	if err == nil && len(p.files) > 1 {
		err = p.files[1].rows.Add(row)
	}
	return err
}

func (p *part) flush() error {
	for i, file := range p.files {
		if err := file.rows.Close(); err != nil {
			return err
		}
		p.count++
		receipt := Receipt{Dir: rand.Text(), Group: p.receipt.Group, Order: p.receipt.Order + p.count, Part: &catalog.StagedPart{IsTwin: i > 0, Part: catalog.Part{
			Size: int64(file.content.Len()), CRC32C: catalog.CRC32C(file.content.Bytes()), TextSize: file.rows.TextSize,
		}}}
		if i == len(p.files)-1 {
			receipt.Part.Checksum = file.rows.Checksum
		}
		if err := p.print(receipt, &file.content); err != nil {
			return err
		}
	}
	return nil
}
