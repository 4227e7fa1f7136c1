package aggregator

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/aggregator/workbook"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// mostWorkbooks is how many one period may have.
const mostWorkbooks = 20_000

// writeWorkbooks writes one file, or one for each value of the column that the workbook is per. The rows are held in memory.
func writeWorkbooks(ctx context.Context, s *spec.Spec, name string, w catalog.Definition, out engine.Output, draft *catalog.Draft) error {
	allowance := s.Memory / 16
	sheets := make([]workbook.Sheet, len(w.Sheets))
	rowsOf := map[string][][]byte{} // by value and sheet
	if w.Per == "" {
		rowsOf[name] = make([][]byte, len(sheets))
	}
	for i, sheet := range w.Sheets {
		per := -1
		_, err := out.Read(i, engine.Sink{
			Columns: func(columns []table.Column) error {
				sheets[i], per = workbook.Sheet{Name: sheet, Columns: columns}, table.Index(columns, w.Per)
				return nil
			},
			Row: func(row []byte) error {
				owner, row := name, table.Flatten(row)
				if w.Per != "" {
					owner = string(bytes.SplitN(row, []byte("\t"), per+2)[per])
				}
				if rowsOf[owner] == nil {
					rowsOf[owner] = make([][]byte, len(sheets))
				}
				rowsOf[owner][i] = append(append(rowsOf[owner][i], row...), '\n')
				if allowance -= int64(len(row)); allowance < 0 {
					return fmt.Errorf("the workbooks of one period may hold %d MB of text: select fewer rows, or raise memory", s.Memory/16/1e6)
				}
				if len(rowsOf) > mostWorkbooks {
					return fmt.Errorf("%s has more than the limit of %d values", w.Per, mostWorkbooks)
				}
				return nil
			},
		})
		if err != nil {
			return fmt.Errorf("the sheet %s: %w", sheet, err)
		}
	}
	owners := slices.Sorted(maps.Keys(rowsOf))
	names := workbook.FileNames(owners)
	return fs.InParallel(ctx, s.Cores, len(owners), func(i int) error {
		own := slices.Clone(sheets)
		for sheet := range own {
			own[sheet].Rows = rowsOf[owners[i]][sheet]
		}
		return draft.WriteFile(ctx, names[i], func(w io.Writer) error { return workbook.Write(w, own) })
	})
}
