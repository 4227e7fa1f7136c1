// Package infer tells a source's settings from samples of its logs. What a sample leaves open, it says and does not guess.
package infer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/seqdav/seqdav/aggregator/parse"
)

// A Sample is the start of a log's text.
type Sample struct {
	Name  string
	Text  []byte
	IsCut bool
}

// A Guess is how some logs are to be read.
type Guess struct {
	parse.Format
	// Notes are remarks, by column. That of no column is on them all.
	Notes map[string]string
	// Doubt is set if the logs cannot be read until one of its Choices is made.
	Doubt *Doubt
	// Rows and BadRows are those of the samples, and FirstBad is the first fault.
	Rows, BadRows int
	FirstBad      string
}

// A Doubt is a key that the samples do not settle.
type Doubt struct {
	Cause, Key string
	Choices    []string
}

func (d *Doubt) Error() string { return fmt.Sprintf("%s: choose the %s", d.Cause, d.Key) }

// Source fails if the samples are of different formats, or have no time.
func Source(samples []Sample) (*Guess, error) {
	g := &Guess{Notes: map[string]string{}}
	var all *sheet
	for _, sample := range samples {
		text, err := g.decode(sample)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sample.Name, err)
		}
		switch s := split(text); {
		case len(s.rows) == 0:
		case all == nil:
			all, s.first = s, sample.Name
		case !all.add(s):
			return nil, fmt.Errorf("%s and %s are not of one format: give the logs of one source", all.first, sample.Name)
		}
	}
	if all == nil {
		return nil, errors.New("there is no row to go by")
	}
	g.Format = all.format
	if err := g.chooseColumns(all); err != nil {
		return nil, fmt.Errorf("%s: %w", all.first, err)
	}
	for i := 0; i < len(samples) && g.Doubt == nil; i++ {
		if err := g.try(samples[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", samples[i].Name, err)
		}
	}
	return g, nil
}

func logFormat(syntax string) parse.Format {
	return parse.Format{Kind: parse.Log, Syntax: syntax, Zone: time.UTC}
}

// wholeLines returns a sample in UTF-8, as far as its own marks tell how.
func wholeLines(sample Sample) []byte {
	text, _ := io.ReadAll(new(parse.Format).Decode(bytes.NewReader(sample.Text))) // from memory
	if sample.IsCut {
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

func (g *Guess) decode(sample Sample) (string, error) {
	text := wholeLines(sample)
	lines := slices.Collect(bytes.Lines(text))
	broken := len(slices.DeleteFunc(slices.Clone(lines), utf8.Valid))
	switch {
	case bytes.HasPrefix(text, []byte(parse.ParquetMagic)):
		return "", errors.New("it is Parquet, which needs format: parquet and the columns that you want")
	case bytes.IndexByte(bytes.TrimLeft(text, "\x00"), 0) >= 0 && 4*bytes.Count(text, []byte{0}) > len(text):
		return "", errors.New("it is no text, or is UTF-16 with no BOM: give a sample in UTF-8, and the source encoding: utf-16le")
	case 100*broken > len(lines):
		g.Doubt = &Doubt{sample.Name + " is not UTF-8, and does not say what it is", "encoding", []string{"windows-1252", "windows-1250", "IBM850"}}
	}
	return string(bytes.ToValidUTF8(text, []byte("?"))), nil
}

// try reads a sample as a run would.
func (g *Guess) try(sample Sample) error {
	return g.Read("", bytes.NewReader(wholeLines(sample)), func(row *parse.Row) error {
		if row.Fault == nil {
			g.Rows++
		} else if g.BadRows++; g.BadRows == 1 {
			g.FirstBad = fmt.Sprintf("%s, line %d: %v", sample.Name, row.Line, row.Fault)
		}
		return nil
	})
}
