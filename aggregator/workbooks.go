package aggregator

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/seqdav/seqdav/aggregator/workbook"
	"github.com/seqdav/seqdav/fs/reports"
)

// mostWorkbooks is how many one period may have.
const mostWorkbooks = 20_000

// writeWorkbooks writes one file, or one for each value of the column that the workbook is per.
func (r *run) writeWorkbooks(ctx context.Context, b *batch, d *dataset, draft *reports.Draft) error {
	loaded, err := b.load()
	if err != nil {
		return err
	}
	// The rows are held in memory, beside the engine's own.
	r.workbooks.Lock()
	defer r.workbooks.Unlock()
	allowance := r.limits.Memory / 16

	sheets := make([]workbook.Sheet, len(d.workbook.Sheets))
	rowsOf := map[string][][]byte{} // by value and sheet
	if d.workbook.Per == "" {
		rowsOf[d.name] = make([][]byte, len(sheets))
	}
	for i, sheet := range d.workbook.Sheets {
		per := -1
		err := loaded.Run(ctx, sheet.SQL, Sink{
			Columns: func(columns []reports.Column) error {
				sheets[i], per = workbook.Sheet{Name: sheet.Name, Columns: columns}, Columns(columns).find(d.workbook.Per)
				return nil
			},
			Row: func(row []byte) error {
				owner := d.name
				if d.workbook.Per != "" {
					owner = string(bytes.SplitN(row, []byte("\t"), per+2)[per])
				}
				if rowsOf[owner] == nil {
					rowsOf[owner] = make([][]byte, len(sheets))
				}
				rowsOf[owner][i] = append(append(rowsOf[owner][i], row...), '\n')
				if allowance -= int64(len(row)); allowance < 0 {
					return fmt.Errorf("the workbooks of one period may hold %d MB of text: select fewer rows, or raise memory", r.limits.Memory/16/1e6)
				}
				if len(rowsOf) > mostWorkbooks {
					return fmt.Errorf("%s has more than the limit of %d values", d.workbook.Per, mostWorkbooks)
				}
				return nil
			},
		})
		if err != nil {
			return fmt.Errorf("the sheet %s: %w", sheet.Name, err)
		}
	}
	owners := sortedKeys(rowsOf)
	names := workbook.FileNames(owners)
	return InParallel(ctx, r.limits.Cores, len(owners), func(i int) error {
		own := slices.Clone(sheets)
		for sheet := range own {
			own[sheet].Rows = rowsOf[owners[i]][sheet]
		}
		return draft.WriteFile(ctx, names[i], func(w io.Writer) error { return workbook.Write(w, own) })
	})
}
