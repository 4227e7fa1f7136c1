package reports

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// listPartitions lists a dataset's partitions, so that a client can reload only those that changed.
func (s *Store) listPartitions(ctx context.Context, dir string, partitions []*catalog.Partition) (fs.File, error) {
	info := fs.Info{Name: TableName, Origin: dir}
	var text strings.Builder
	text.WriteString("path\trevision\tpublished\trows\tstate\treason\n")
	for _, p := range partitions {
		if r := p.Current; r != nil {
			fmt.Fprintf(&text, "%s%s\t%d\t%s\t%d", p.Dir, viewSuffix, r.Number, r.Published.UTC().Format(time.DateTime), r.Output.Rows)
			info.ModTime = fs.Latest(info.ModTime, r.Published)
		} else {
			fmt.Fprintf(&text, "%s%s\t\t\t", p.Dir, viewSuffix)
		}
		fmt.Fprintf(&text, "\t%s\t%s\n", p.State(), table.OneField(p.Reason()))
		// The folder's date moves when a status is written or removed.
		folder, err := s.Store.Store.Stat(ctx, p.Dir)
		if err != nil && !fs.Absent(err) {
			return nil, err
		}
		info.ModTime = fs.Latest(info.ModTime, fs.Latest(folder.ModTime, p.PendingSince))
	}
	info.Version = fs.Digest(text.String())
	return fs.Join(info, fs.TextPiece(text.String())), nil
}
