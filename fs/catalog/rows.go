package catalog

import (
	"context"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
)

// An openPart is a partFile of rows.
type openPart struct {
	Part
	file *partFile
	rows *PartWriter
}

// WriteRows stores the exact rows, without line feeds, that produce passes to add. From
// the first whose text differs, it goes on in a second part, which has a twin.
func (d *Draft) WriteRows(ctx context.Context, codec string, produce func(add func(row []byte) error) error) error {
	var open []openPart // the text, and then any twin
	defer func() {
		for _, part := range open {
			part.file.Abort()
		}
	}()
	begin := func(parts ...Part) error {
		for _, part := range parts {
			file, err := d.create(ctx, part.Name)
			if err != nil {
				return err
			}
			rows, err := NewPartWriter(file, seqfile.WriterOptions{Codec: codec})
			if open = append(open, openPart{part, file, rows}); err != nil {
				return err
			}
		}
		return nil
	}
	err := produce(func(row []byte) (err error) {
		switch hasEscapes := table.HasEscapes(row); {
		case hasEscapes && len(open) < 2:
			if err = d.finish(open); err == nil {
				open = nil
				err = begin(Part{Name: d.nextPartName()}, Part{Name: d.nextPartName()}.inExactDir())
			}
		case open == nil:
			err = begin(Part{Name: d.nextPartName()})
		}
		if err == nil && len(open) == 2 {
			err, row = open[1].rows.Add(row), table.Flatten(row)
		}
		if err != nil {
			return err
		}
		return open[0].rows.Add(row)
	})
	if err == nil && open == nil {
		err = begin(Part{Name: d.nextPartName()})
	}
	if err != nil {
		return err
	}
	return d.finish(open)
}

// finish takes a part and perhaps its twin, or nothing.
func (d *Draft) finish(open []openPart) error {
	for i, part := range open {
		if part.TextSize = part.rows.TextSize; i == len(open)-1 {
			d.output.Add(part.rows.Checksum)
		}
		if err := part.rows.Close(); err != nil {
			return err
		}
		if err := d.commit(part.file, part.Part); err != nil {
			return err
		}
	}
	return nil
}
