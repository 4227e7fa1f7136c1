package aggregator

import (
	"context"
	"fmt"
	"io"
	"path"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
)

func rejectsTable(source, textName string) string {
	return path.Join(reports.RejectsDir, source, textName+".tsv")
}

// publishRejects brings a source's tables of bad rows up to date. Those of logs
// that are gone are kept, like the reports that were built from them.
func (r *run) publishRejects(ctx context.Context, source string, logs []*logFile) error {
	published := map[string]fs.Info{}
	err := fs.Walk(ctx, r.store, path.Join(reports.RejectsDir, source, "**"), nil, func(file fs.Info) error {
		published[file.Name] = file
		return nil
	})
	for i := 0; i < len(logs) && err == nil; i++ {
		name := rejectsTable(source, logs[i].textName)
		old, exists := published[name]
		switch summary := logs[i].summary; {
		case summary == nil:
		case summary.Bad > 0:
			err = r.copyRejects(ctx, logs[i], name, old)
		case exists:
			err = r.store.Remove(ctx, name)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot list the bad rows of %s: %w", source, err)
	}
	return nil
}

func (r *run) copyRejects(ctx context.Context, log *logFile, name string, old fs.Info) error {
	table, err := r.parsed.Rejects(ctx, log.File)
	if err != nil {
		return err
	}
	defer table.Close()
	stat, err := table.Stat()
	if err != nil || stat.Size() == old.Size && !old.ModTime.Before(stat.ModTime()) {
		return err
	}
	if err := fs.MkdirAll(ctx, r.store, path.Dir(name)); err != nil {
		return err
	}
	_, err = fs.Save(ctx, r.store, name, func(w io.Writer) error {
		_, err := io.Copy(w, table)
		return err
	})
	return err
}
