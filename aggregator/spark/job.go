package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/fs"
)

// WorkerCommand is the command of seqdav that calls worker.Run with its argument.
const WorkerCommand = "spark-worker"

// tabbed has to be said, since the default depends on the cluster's catalog.
const tabbed = `ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'`

const closeSetting = "dfs.client.block.write.locateFollowingBlock."

// callsAtOnce is how many calls to the store are under way.
const callsAtOnce = 8

// A job is what the workers of one Task have done.
type job struct {
	dir      string           // which the caller should discard
	receipts []worker.Receipt // by Group, File and Order
	files    map[string][]fs.Info
}

// folder returns the name of the folder that workers know as dir.
func (j job) folder(dir string) string { return j.dir + "/dir=" + dir }

// file returns the name of one that is alone in its folder.
func (j job) file(r worker.Receipt) string { return path.Join(j.folder(r.Dir), j.files[r.Dir][0].Name) }

// run pipes the one column of a query through workers, and has Spark store the files that they make.
func (c *client) run(ctx context.Context, task worker.Task, lines string) (job, error) {
	j := job{dir: path.Join(c.dir, c.newName("job"))}
	task.Version, task.Zone = worker.Version, c.Timezone
	ending, err := task.Ending()
	if err == nil {
		err = c.install(ctx)
	}
	if err == nil {
		_, err = fs.Save(ctx, c.Store, j.dir+".json", func(w io.Writer) error { return json.NewEncoder(w).Encode(task) })
	}
	if err == nil {
		err = c.addFile(ctx, j.dir+".json")
	}
	if err != nil {
		return j, err
	}
	location, _ := c.Locate(j.dir) // as the task was
	// Spark passes on what a script has said only if that has read all of its input.
	script := fmt.Sprintf("cd %s && ./%s %s %s.json || { cat >/dev/null; exit 1; }", c.taskDir, c.program, WorkerCommand, path.Base(j.dir))
	receipts, err := c.session.Write(ctx, connect.Write{
		SQL:     fmt.Sprintf("SELECT TRANSFORM(line) %s USING '%s' AS (dir, receipt, content) %[1]s FROM (%[3]s) AS t(line)", tabbed, script, lines),
		Observe: "concat('[', concat_ws(',', collect_list(receipt)), ']')",
		Where:   "dir != ''", Select: []string{"dir", "CAST(unbase64(content) AS STRING) AS content"},
		Format: "text", Path: location, PartitionBy: "dir",
		Options: connect.Options{
			"maxRecordsPerFile": "1", "compression": "none", "encoding": "ISO-8859-1", "lineSep": string(rune(ending)),
			// A task would wait 400 ms for most files to close. Only a new client takes other settings.
			"fs.hdfs.impl.disable.cache": "true", closeSetting + "initial.delay.ms": "3", closeSetting + "retries": "13",
		},
	})
	if err == nil {
		err = json.Unmarshal([]byte(receipts), &j.receipts)
	}
	if err != nil {
		return j, err
	}
	slices.SortFunc(j.receipts, func(a, b worker.Receipt) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.File, b.File), cmp.Compare(a.Order, b.Order))
	})
	err = c.findFiles(ctx, &j)
	return j, err
}

var errOtherFiles = errors.New("the store does not hold just the files that the cluster says it made")

// findFiles fails unless the store has just the files that the workers made. Not every committer is safe against a retried task.
func (c *client) findFiles(ctx context.Context, j *job) error {
	made := map[string][]int64{}
	var dirs []string
	for _, r := range j.receipts {
		if made[r.Dir] = append(made[r.Dir], r.Size); r.Dir != "" && len(made[r.Dir]) == 1 {
			dirs = append(dirs, r.Dir)
		}
	}
	folders, err := c.Store.List(ctx, j.dir)
	if folders = slices.DeleteFunc(folders, func(entry fs.Info) bool { return !entry.IsDir }); err != nil || len(folders) != len(dirs) {
		return cmp.Or(err, errOtherFiles)
	}
	found := make([][]fs.Info, len(dirs))
	err = fs.InParallel(ctx, callsAtOnce, len(dirs), func(i int) error {
		entries, err := c.Store.List(ctx, j.folder(dirs[i]))
		var sizes []int64
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name, ".") { // Hadoop's checksum of a local file
				found[i], sizes = append(found[i], entry), append(sizes, entry.Size)
			}
		}
		if slices.Sort(sizes); fs.Absent(err) || err == nil && !slices.Equal(sizes, slices.Sorted(slices.Values(made[dirs[i]]))) {
			err = errOtherFiles
		}
		return err
	})
	j.files = map[string][]fs.Info{}
	for i, dir := range dirs {
		j.files[dir] = found[i]
	}
	return err
}
