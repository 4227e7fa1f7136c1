package spark

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
)

// largestFile is what Spark can read as one value.
const largestFile = 2_000_000_000

// locate refuses a file that Spark would fail on, or pass over without a word.
func (o Options) locate(f columns.File) (worker.File, error) {
	location, err := o.Locate(f.Name)
	switch name := path.Base(f.Name); {
	case err != nil:
	case strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.Contains(f.Name, ":"):
		err = errors.New("it takes no name that has a colon, or begins with _ or a dot: rename it, or use the engine duckdb")
	case f.Size > largestFile:
		err = errors.New("it is larger than 2 GB: pack it, or use the engine duckdb")
	}
	if err != nil {
		return worker.File{}, fmt.Errorf("%s cannot be read by Spark: %w", f.Name, err)
	}
	f.Format = nil
	return worker.File{File: f, Location: location}, nil
}

// readFiles runs a Task on the bytes of its files. It fails unless each of them has a Receipt.
func readFiles(ctx context.Context, c *client, task worker.Task, inputs ...worker.Input) (job, error) {
	locations, count := map[string]string{}, 0
	for _, input := range inputs {
		for _, f := range input.Files {
			if other := locations[worker.PathOf(f.Location)]; other != "" && other != f.Location {
				return job{}, fmt.Errorf("%s and %s cannot both be read by Spark, since they have the same path", other, f.Location)
			}
			locations[worker.PathOf(f.Location)], count = f.Location, count+1
		}
	}
	view := c.newName("files")
	err := c.install(ctx)
	if err == nil {
		err = c.session.CreateView(ctx, view, connect.Source{
			Format: "binaryFile", Paths: slices.Collect(maps.Values(locations)),
			Options: connect.Options{"recursiveFileLookup": "true"}, // or a folder called NAME=VALUE would add a column
		})
	}
	if err != nil {
		return job{}, err
	}
	// Spark makes several copies of a line, and of the file for each line. So a large file comes in eight.
	j, err := c.run(ctx, task, `
		SELECT concat(hex(path), ' ', length, ',', base64(substring(content, CAST(start + 1 AS INT), CAST(step AS INT))))
		FROM (SELECT path, content, length(content) AS length, greatest(length(content) DIV 8 + 1, 8000000) AS step FROM `+view+`)
		LATERAL VIEW explode(sequence(0L, greatest(length - 1L, 0L), step)) AS start`)
	read := 0
	for _, r := range j.receipts {
		if r.Dir == "" {
			read++
		}
	}
	if err == nil && read != count {
		err = fmt.Errorf("the cluster read %d files, and not %d", read, count)
	}
	return j, err
}
