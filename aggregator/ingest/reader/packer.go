package reader

import (
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Packer fills segments with the rows of one log after another.
type Packer struct {
	Columns []table.Column
	// Keep takes each segment once it is finished. The content is valid during the call.
	Keep func(segment columns.Segment, content []byte) error

	// Unfinished rows are kept apart, since to drop one rewrites its segment.
	finished, unfinished *columns.SegmentWriter
}

// Add is the Rows of an Output.
func (p *Packer) Add(row *parse.Row, hash uint64) (segment uint64, position int64, err error) {
	open := &p.finished
	if row.Unfinished {
		open = &p.unfinished
	}
	if *open == nil {
		*open = columns.NewSegmentWriter(p.Columns)
	}
	segment, position = (*open).ID, (*open).Rows
	if (*open).Add(row.Values, hash); (*open).IsFull() {
		err = p.finish(*open)
	}
	return segment, position, err
}

// EndLog follows the rows of each.
func (p *Packer) EndLog() {
	if p.finished != nil {
		p.finished.EndLog()
	}
}

// Flush finishes the segments that are open.
func (p *Packer) Flush() error {
	if err := p.finish(p.finished); err != nil {
		return err
	}
	return p.finish(p.unfinished)
}

func (p *Packer) finish(w *columns.SegmentWriter) error {
	if w == nil || w.Rows == 0 {
		return nil
	}
	defer w.Reset()
	content, err := w.Finish()
	if err != nil {
		return err
	}
	return p.Keep(w.Segment, content)
}
