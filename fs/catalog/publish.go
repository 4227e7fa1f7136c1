package catalog

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

// A Draft is a revision that is being written. Only the holder of the lock on
// Dir may make one. Readers see nothing of it until Publish.
type Draft struct {
	catalog   *Catalog
	partition *Partition
	number    int
	output    table.Checksum

	mu    sync.Mutex
	parts []Part
}

// NewDraft begins the next revision of a partition.
func (c *Catalog) NewDraft(ctx context.Context, p *Partition) (*Draft, error) {
	number := 1
	if len(p.numbers) > 0 {
		number = p.numbers[len(p.numbers)-1] + 1
	}
	abandoned := p.unfinished
	p.numbers, p.unfinished = append(p.numbers, number), append(p.unfinished, number)
	err := fs.MkdirAll(ctx, c.store, revisionDir(p.Dir, number))
	if err == nil {
		// No later run looks below a published revision. If this fails, Prune tries again.
		_ = c.remove(ctx, p, abandoned)
	}
	return &Draft{catalog: c, partition: p, number: number}, err
}

// WriteFile stores a part of any kind. It is safe for concurrent use.
func (d *Draft) WriteFile(ctx context.Context, name string, fill func(io.Writer) error) error {
	return d.write(ctx, &Part{Name: name}, fill)
}

func (d *Draft) write(ctx context.Context, part *Part, fill func(io.Writer) error) error {
	hash := crc32.New(castagnoli)
	info, err := fs.Save(ctx, d.catalog.store, d.path(part.Name), func(w io.Writer) error { return fill(io.MultiWriter(w, hash)) })
	part.Size, part.CRC32C = info.Size, hash.Sum32()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.parts = append(d.parts, *part)
	return err
}

func (d *Draft) path(file string) string {
	return path.Join(revisionDir(d.partition.Dir, d.number), file)
}

func (d *Draft) nextPartName() string { return fmt.Sprintf("part-%05d.txt.seq", len(d.parts)) }

// WritePart stores the rows, without line feeds, that produce passes to add.
func (d *Draft) WritePart(ctx context.Context, codec string, produce func(add func(row []byte) error) error) error {
	part := &Part{Name: d.nextPartName()}
	return d.write(ctx, part, func(w io.Writer) error {
		rows, err := NewPartWriter(w, seqfile.WriterOptions{Codec: codec})
		if err == nil {
			err = produce(rows.Add)
		}
		if err != nil {
			return err
		}
		d.output.Add(rows.Checksum)
		part.TextSize = rows.TextSize
		return rows.Close()
	})
}

// A StagedPart has been stored by another program. Its Name is a whole, temporary one.
type StagedPart struct {
	Part
	Checksum table.Checksum
}

// Adopt moves parts into the revision.
func (d *Draft) Adopt(ctx context.Context, parts []StagedPart) error {
	for _, staged := range parts {
		part := staged.Part
		part.Name = d.nextPartName()
		if err := d.catalog.store.Rename(ctx, staged.Name, d.path(part.Name)); err != nil {
			return err
		}
		d.parts = append(d.parts, part)
		d.output.Add(staged.Checksum)
	}
	return nil
}

// Unpublished returns the partition as it will be once the draft, which has these columns, is published.
func (d *Draft) Unpublished(columns []table.Column) *Partition {
	return &Partition{Dir: d.partition.Dir, Current: &Revision{Number: d.number, Columns: columns, Parts: d.parts, Output: d.output}}
}

// Publish makes the draft its partition's current revision. It fills in what the
// manifest says of the format, the number, the parts, the totals and the date.
// That is now, or the date that the manifest has if that is later.
func (d *Draft) Publish(ctx context.Context, m Manifest) error {
	if err := ctx.Err(); err != nil {
		return err // another run may have the lock by now
	}
	slices.SortFunc(d.parts, func(a, b Part) int { return strings.Compare(a.Name, b.Name) })
	m.Format, m.Number, m.Parts, m.Output, m.Input = Format, d.number, d.parts, d.output, Total(m.Inputs)
	m.Published = fs.Latest(m.Published, time.Now().UTC())
	p := d.partition
	// If this fails it may yet have been written, so it is not for Prune to remove.
	p.unfinished = slices.DeleteFunc(p.unfinished, func(number int) bool { return number == d.number })
	info, err := fs.Save(ctx, d.catalog.store, d.path(manifestFile), func(w io.Writer) error { return encodeJSON(w, m) })
	if err == nil {
		revision := m.Revision
		p.Current, p.Status, p.recorded, p.Damage, p.manifest = &revision, Status{}, Status{}, "", info.Version
	}
	return err
}

// NextDate is the first that clients, who see whole seconds, can tell from that of any revision so far.
func NextDate(partitions []*Partition) (next time.Time) {
	for _, p := range partitions {
		if p.Current != nil {
			next = fs.Latest(next, p.Current.Published.Truncate(time.Second).Add(time.Second))
		}
	}
	return next
}

// Total returns the rows of all inputs.
func Total(inputs []Input) (total table.Checksum) {
	for _, input := range inputs {
		total.Add(input.Checksum)
	}
	return total
}
