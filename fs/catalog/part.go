package catalog

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/codecs/writable"
	"github.com/seqdav/seqdav/fs"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// CRC32C returns the one that a Part has.
func CRC32C(stored []byte) uint32 { return crc32.Checksum(stored, castagnoli) }

// A PartWriter writes rows as a SequenceFile, and counts them.
type PartWriter struct {
	Checksum table.Checksum
	TextSize int64
	seq      *seqfile.Writer
	value    []byte
}

// NewPartWriter sets the classes in opts.
func NewPartWriter(w io.Writer, opts seqfile.WriterOptions) (*PartWriter, error) {
	opts.Key, opts.Value = writable.Null, writable.Text
	seq, err := seqfile.NewWriter(w, opts)
	return &PartWriter{seq: seq}, err
}

// Add takes a row without its line feed.
func (p *PartWriter) Add(row []byte) error {
	p.Checksum.Add(table.Checksum{Rows: 1, Digest: table.HashRow(row)})
	p.TextSize += int64(len(row)) + 1
	p.value = writable.AppendText(p.value[:0], row)
	return p.seq.Append(nil, p.value)
}

// Close does not close the destination.
func (p *PartWriter) Close() error { return p.seq.Close() }

// StatPart is CheckPart for a caller that will check the rows itself. It reads nothing.
func (c *Catalog) StatPart(ctx context.Context, p *Partition, part Part) (version string, err error) {
	info, err := c.store.Stat(ctx, p.PartName(part))
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size != part.Size {
		return c.CheckPart(ctx, p, part) // for its message
	}
	return info.Version, err
}

// CheckPart returns the version of a part if it is stored just as it was
// published. It reads the part once for each version.
func (c *Catalog) CheckPart(ctx context.Context, p *Partition, part Part) (version string, err error) {
	f, err := c.store.Open(fs.Incidental(ctx), p.PartName(part))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is missing", p.PartName(part))
	}
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum, ok := c.checksums.Get(f.Info().Version)
	if !ok {
		hash := crc32.New(castagnoli)
		if err := fs.WriteAll(ctx, hash, f); err != nil {
			return "", err
		}
		sum = hash.Sum32()
		c.checksums.Add(f.Info().Version, sum)
	}
	if f.Info().Size != part.Size || sum != part.CRC32C {
		return "", fmt.Errorf("%s is cut or damaged: it does not match its manifest, so rebuild its partition", p.PartName(part))
	}
	return f.Info().Version, nil
}

// OpenPart opens a part that passes CheckPart.
func (c *Catalog) OpenPart(ctx context.Context, p *Partition, part Part) (fs.File, error) {
	if _, err := c.CheckPart(ctx, p, part); err != nil {
		return nil, err
	}
	return c.store.Open(ctx, p.PartName(part))
}
