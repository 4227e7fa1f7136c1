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

	mu           sync.Mutex
	parts, exact []Part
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
	return d.write(ctx, Part{Name: name}, fill)
}

func (d *Draft) write(ctx context.Context, part Part, fill func(io.Writer) error) error {
	file, err := d.create(ctx, part.Name)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := fill(file); err != nil {
		return err
	}
	return d.commit(file, part)
}

// A partFile is a part that is being stored.
type partFile struct {
	fs.Writer
	crc32c uint32
}

func (f *partFile) Write(p []byte) (int, error) {
	f.crc32c = crc32.Update(f.crc32c, castagnoli, p)
	return f.Writer.Write(p)
}

func (d *Draft) create(ctx context.Context, name string) (*partFile, error) {
	if err := d.makeFolderOf(ctx, name); err != nil {
		return nil, err
	}
	w, err := d.catalog.store.Create(ctx, d.path(name))
	return &partFile{Writer: w}, err
}

func (d *Draft) makeFolderOf(ctx context.Context, name string) error {
	if path.Dir(name) != exactDir {
		return nil
	}
	return fs.MkdirAll(ctx, d.catalog.store, d.path(exactDir))
}

func (d *Draft) commit(file *partFile, part Part) error {
	info, err := file.Commit()
	part.Size, part.CRC32C = info.Size, file.crc32c
	d.add(part)
	return err
}

func (d *Draft) add(part Part) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if dir, name := path.Split(part.Name); dir == "" {
		d.parts = append(d.parts, part)
	} else {
		part.Name = name
		d.exact = append(d.exact, part)
	}
}

func (d *Draft) path(file string) string {
	return path.Join(revisionDir(d.partition.Dir, d.number), file)
}

func (d *Draft) nextPartName() string { return fmt.Sprintf("part-%05d.txt.seq", len(d.parts)) }

// A StagedPart has been stored by another program. Its Name is a whole, temporary one.
type StagedPart struct {
	Part
	Checksum table.Checksum // of the exact rows, so it is zero if it has a twin
	IsTwin   bool           // of the part before it
}

// Adopt moves parts into the revision.
func (d *Draft) Adopt(ctx context.Context, parts []StagedPart) error {
	for _, staged := range parts {
		part := staged.Part
		if part.Name = d.nextPartName(); staged.IsTwin {
			part.Name = d.parts[len(d.parts)-1].inExactDir().Name
		}
		if err := d.makeFolderOf(ctx, part.Name); err != nil {
			return err
		}
		if err := d.catalog.store.Rename(ctx, staged.Name, d.path(part.Name)); err != nil {
			return err
		}
		d.add(part)
		d.output.Add(staged.Checksum)
	}
	return nil
}

// Unpublished returns the partition as it will be once the draft, which has these columns, is published.
func (d *Draft) Unpublished(columns []table.Column) *Partition {
	return &Partition{Dir: d.partition.Dir, Current: &Revision{Number: d.number, Columns: columns, Parts: d.parts, Exact: d.exact, Output: d.output}}
}

// Publish makes the draft its partition's current revision. It fills in what the
// manifest says of the format, the number, the parts, the totals and the date.
// That is now, or the date that the manifest has if that is later.
func (d *Draft) Publish(ctx context.Context, m Manifest) error {
	if err := ctx.Err(); err != nil {
		return err // another run may have the lock by now
	}
	slices.SortFunc(d.parts, func(a, b Part) int { return strings.Compare(a.Name, b.Name) })
	m.Format, m.Number, m.Parts, m.Exact, m.Output, m.Input = Format, d.number, d.parts, d.exact, d.output, Total(m.Inputs)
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
