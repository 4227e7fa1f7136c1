package worker_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/storetest"
)

func TestTableFileThatChangedAfterItWasListed(t *testing.T) {
	const listed = "2026-03-02\t12\n"
	t.Chdir(t.TempDir())
	task, err := json.Marshal(worker.Task{Version: worker.Version, Zone: "UTC", Scan: &worker.Scan{Job: reader.Job{Requests: make([]reader.Request, 1)}, Logs: worker.Input{
		Format: parse.Format{Kind: parse.Log, Syntax: parse.Hive, Dialect: parse.Dialect{Separator: "\t"}, Time: "ts", Columns: []table.Column{{Name: "ts", Type: table.Timestamp}, {Name: "cost", Type: table.Int}}},
		Files:  []worker.File{{File: columns.File{Name: "a.log", Size: int64(len(listed))}, Location: "file:///a.log"}},
	}}})
	storetest.Check(t, err)
	storetest.Check(t, os.WriteFile("task", task, 0o600))
	for found, want := range map[string]string{
		listed:                 `"Rows":1,`,
		listed + "2026-03-0":   `"Rows":1,`, // an append is under way
		"2026-03-02\t123456\n": "another file",
		"2026-03-02\t1\n":      "another file",
	} {
		var in, out strings.Builder
		for _, piece := range []string{found[:5], found[5:]} {
			fmt.Fprintf(&in, "%X %d,%s\n", "file:/a.log", len(found), base64.StdEncoding.EncodeToString([]byte(piece)))
		}
		if err := worker.Run(t.Context(), "task", strings.NewReader(in.String()), &out); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%q: got %s, %v", found, &out, err)
		}
	}
}
