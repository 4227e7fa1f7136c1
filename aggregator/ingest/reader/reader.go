// Package reader parses what is new of a log into segments. It runs on the gateway, or in a cluster's tasks.
package reader

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
)

// A Job is some files of one source.
type Job struct {
	Requests []Request
	// Anchors are the hashes of rows by which other logs would show in these.
	Anchors []uint64
	Now     time.Time
}

// A Request is a file to read.
type Request struct {
	columns.File
	// Candidates are the logs that it may begin with. If it begins with none, all of it is read.
	Candidates []Candidate
	// After is the time, in microseconds, after which a row is Later.
	After int64
}

// A Candidate is a log, as far as it has been read.
type Candidate struct {
	Log    int64
	Cursor ledger.Cursor
	// Version, if set, is that of a file that is known to be the log.
	Version string
	// Again has the log's own rows read too.
	Again bool
}

// A Result is what a file holds or, if it is Resumed, what it has from its log's last Position on.
type Result struct {
	Version string
	Size    int64
	// Log is that of the Candidate that it begins with, or zero.
	Log              int64
	Resumed, Sampled bool
	ledger.Content
	Later int64    // how many good rows are
	Hits  []uint64 // the Anchors among the rows
	// FirstBad is the line and the fault of the first bad row.
	FirstBad string
	// Fault is why the file cannot be read. The rest then says how far that went.
	Fault string

	// Err is a failure of the store, and Rejects the path of a local file with a line for each bad row. Read sets neither.
	Err     error  `json:"-"`
	Rejects string `json:"-"`
}

// An Output takes what a reading makes.
type Output struct {
	// Rows takes the good rows, with the hash by which each is known. It returns where it has put it.
	Rows    func(row *parse.Row, hash uint64) (segment uint64, position int64, err error)
	Rejects io.Writer
}

// Anchors is a set of a Job's. Hashes are evenly spread, so a table with open addressing needs no more of them than their low bits.
type Anchors []uint64

// NewAnchors returns a table that is mostly empty, since nearly all rows are no anchor.
func NewAnchors(hashes []uint64) Anchors {
	a := make(Anchors, 4<<bits.Len(uint(len(hashes))))
	for _, hash := range hashes {
		a[a.place(hash)] = hash
	}
	return a
}

// place returns where a hash is, or else would be.
func (a Anchors) place(hash uint64) uint64 {
	at := hash & uint64(len(a)-1)
	for a[at] != 0 && a[at] != hash {
		at = (at + 1) & uint64(len(a)-1)
	}
	return at
}

func (a Anchors) has(hash uint64) bool { return a[a.place(hash)] != 0 }

// Read does a Request on stored. It fails only if the store or the Output does, or the file changes meanwhile.
func Read(ctx context.Context, r Request, stored fs.File, anchors Anchors, now time.Time, out Output) (Result, error) {
	c := newCounter(r, anchors, now, out)
	c.Version, c.Size = stored.Info().Version, stored.Info().Size
	var err error
	if parse.IsTable(r.Format.Syntax) {
		err = columns.ReadRows(ctx, r.File, stored, c.add)
	} else {
		err = readLog(ctx, r, stored, c)
	}
	if columns.IsUnreadable(err) {
		c.Fault, err = err.Error(), nil
	}
	return c.finish(), err
}

var errOtherLog = errors.New("the file does not begin with the log")

func readLog(ctx context.Context, r Request, stored fs.File, c *counter) error {
	t, err := openText(r.File, stored)
	if err != nil {
		return err
	}
	sample, err := t.sample(c.Size)
	if err != nil {
		return err
	}
	err = errOtherLog
	for i := 0; i < len(r.Candidates) && errors.Is(err, errOtherLog); i++ {
		err = readAfter(ctx, t, r.Candidates[i], c)
	}
	if errors.Is(err, errOtherLog) {
		err = t.read(ctx, 0, func(text io.Reader) error { return parseOn(t.File, text, nil, ledger.Cursor{}, c) })
	}
	// If it was truncated and filled again meanwhile, what has been read is a mix.
	if now, sampleErr := t.sample(c.Size); sampleErr != nil || now != sample {
		return errors.Join(fs.ErrChanged, sampleErr)
	}
	c.Cursor.Sample = sample
	return err
}

// readAfter returns errOtherLog before it has counted any row.
func readAfter(ctx context.Context, t *text, log Candidate, c *counter) error {
	from := log.Cursor
	if t.isRaw && c.Size < from.Size && log.Version != c.Version {
		return errOtherLog
	}
	skipped, isChecked := int64(0), log.Version == c.Version
	if !isChecked && !log.Again && from.Sample != 0 && t.isRaw {
		if sample, err := t.sample(from.Size); err != nil || sample != from.Sample {
			return errors.Join(errOtherLog, err)
		}
		skipped, isChecked = from.Position.Offset, true
	}
	var err error
	if !isChecked || !log.Again {
		err = t.read(ctx, skipped, func(text io.Reader) error {
			tail, err := skipTo(text, skipped, from, isChecked)
			if err != nil || log.Again {
				return err
			}
			c.Log, c.Resumed, c.Sampled = log.Log, true, skipped > 0
			return parseOn(t.File, text, tail, from, c)
		})
	}
	if err != nil || !log.Again {
		return err
	}
	c.Log = log.Log
	return t.read(ctx, 0, func(text io.Reader) error {
		return parseOn(t.File, text, nil, ledger.Cursor{Position: parse.Position{Breaks: from.Position.Breaks}}, c)
	})
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// skipTo reads text from offset to the end of what has been read of a log, and returns the unfinished row there.
func skipTo(text io.Reader, offset int64, log ledger.Cursor, isChecked bool) ([]byte, error) {
	hash, tail := crc32.New(castagnoli), make([]byte, log.Size-log.Position.Offset)
	_, err := io.CopyN(hash, text, log.Position.Offset-offset)
	if err == nil {
		_, err = io.ReadFull(io.TeeReader(text, hash), tail)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && !isChecked && hash.Sum32() != log.CRC32C {
		err = errOtherLog
	}
	return tail, err
}

// parseOn parses a log's unfinished row, if it has one, and the text that has come since.
func parseOn(f columns.File, text io.Reader, tail []byte, from ledger.Cursor, c *counter) (err error) {
	c.Cursor = from
	text = io.TeeReader(text, (*cursorWriter)(&c.Cursor))
	if len(tail) > 0 {
		lines := bufio.NewReader(text)
		appended, readErr := lines.ReadBytes('\n')
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		if f.Format.NeedsBreak(f.Name, from.Position, tail, appended) {
			from.Position.Breaks = append(slices.Clip(from.Position.Breaks), from.Size)
		}
		text = io.MultiReader(bytes.NewReader(tail), bytes.NewReader(appended), lines)
	}
	c.Cursor.Position, err = f.Format.Resume(f.Name, text, from.Position, c.add)
	return err
}

// A cursorWriter adds what is written to a Cursor's size and checksum.
type cursorWriter ledger.Cursor

func (c *cursorWriter) Write(p []byte) (int, error) {
	c.Size, c.CRC32C = c.Size+int64(len(p)), crc32.Update(c.CRC32C, castagnoli, p)
	return len(p), nil
}
