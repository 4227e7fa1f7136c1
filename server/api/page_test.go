//go:build cgo

package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs/storetest"
)

func (r *rig) file(query string) (f file) {
	r.Helper()
	check(r, json.Unmarshal([]byte(r.do(http.StatusOK, http.MethodGet, Prefix+"/files?"+query, "")), &f))
	return f
}

func TestListing(t *testing.T) {
	r := newRig(t)
	text := strings.Repeat("row\n", 1000)
	zipped := storetest.Gzip(t, text)
	for name, content := range map[string]string{"B.log": "b\n", "a.log.gz": zipped, "cut.gz": zipped[:20], "job/part-0.gz": zipped, "job/part-1": "x\n", "job/_SUCCESS": "done"} {
		storetest.Put(t, r.stored, "in/"+name, content)
	}
	for query, want := range map[string]string{
		"":                   "5: job B.log a.log cut job.txt",
		"&sort=size":         "5: job job.txt a.log cut B.log",
		"&offset=1&limit=2":  "5: B.log a.log",
		"&offset=9":          "5:",
		"&match=b.LOG":       "1: B.log",
		"&match=.gz&limit=1": "2: a.log",
	} {
		l := r.file("path=IN" + query).Listing
		got := fmt.Sprint(l.Total, ":")
		for _, entry := range l.Entries {
			got += " " + path.Base(entry.Path)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	r.wantIn(Prefix+"/files?path=in", `"may_add":true`, `"damage":"`,
		fmt.Sprintf(`"size":4000,"stored_size":%d,"origin":"in/a.log.gz"`, len(zipped)),
		fmt.Sprintf(`"size":4002,"stored_size":%d,"origin":"in/job"`, len(zipped)+2))
	for query, status := range map[string]int{"path=none": 404, "path=-/x": 404, "path=../x": 400, "sort=colour": 400, "offset=-1": 400, "limit=1001": 400} {
		r.do(status, http.MethodGet, Prefix+"/files?"+query, "")
	}
}

func TestFormatsAndStoredSizes(t *testing.T) {
	r := newRig(t)
	stored := storetest.Seq(t, "1\n")
	storetest.Put(t, r.stored, "ruled/a.txt.seq", stored)
	storetest.Put(t, r.stored, "ruled/plain.txt", "1\n")
	storetest.Put(t, r.stored, "logs/a", "2026-03-02 05:00:00\t1\n")
	r.run(`{}`)
	r.run(`{"from": "2026-03-02", "to": "2026-03-03", "rebuild": true}`)
	for name, want := range map[string]format{
		"ruled/a.txt":                          {";", true},
		"ruled/plain.txt":                      {},
		"reports/daily.txt":                    {"\t", true},
		"reports/daily/_partitions.tsv":        {"\t", true},
		"reports/daily/2026/03/02/r000001.txt": {"\t", false},
	} {
		if got := *r.file("path=" + name).Format; got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	r.wantIn(Prefix+"/files?path=ruled", fmt.Sprintf(`"stored_size":%d,`, len(stored)))
	r.wantIn(Prefix+"/files?path=reports", `"may_add":false`)
	part := r.file("path=reports/daily/2026/03/02/r000002/part-00000.txt.seq")
	if got := *r.file("path=reports/daily.txt").StoredSize; got != part.Size {
		t.Errorf("the report takes %d bytes, and its one part %d", got, part.Size)
	}
}

func TestDaysRevisionsAndRejects(t *testing.T) {
	r := newRig(t)
	storetest.Put(t, r.stored, "logs/a", "2026-03-02 05:00:00\t1\n2026-03-02 06:00:00\t1\n2026-03-04 06:00:00\t1\nbad\n")
	r.run(`{}`)
	storetest.Put(t, r.stored, "logs/b", "2026-03-02 05:30:00\t1\n2026-03-02 05:30:00\t1\nbad\n")
	r.run(`{}`)
	const hourly, revisions = Prefix + "/datasets/hourly", "/revisions?period=2026-03-02+05:00:00"
	r.wantIn(hourly+"/days", `[{"day":"2026-03-02","rows":2,"states":{"fresh":2}},{"day":"2026-03-04","rows":1,"states":{"fresh":1}}]`)
	r.wantIn(hourly+"?day=2026-03-04", `"fresh":3`, `"partitions":[{"period":"2026-03-04 06:00:00"`)
	r.wantIn(hourly+revisions, `[{"revision":2,`, `"rows_read":3,"rows":1,"path":"reports/hourly/2026/03/02/05/r000002"},{"revision":1,`)
	r.wantIn(Prefix+"/rejects", `"total":2`, `"source":"ad","log":"logs/a","path":"reports/_rejects/ad/logs/a.tsv"`)
	r.do(http.StatusBadRequest, http.MethodGet, hourly+"?day=Monday", "")
	r.do(http.StatusNotFound, http.MethodGet, hourly+"/revisions?period=2026-03-03+05:00:00", "")

	r.caller = signedIn(t, "read=reports/_rejects", "read=logs/b", "jobs=reports/hourly", "read=reports/daily.txt")
	r.wantIn(Prefix+"/rejects", `{"total":1,"tables":[{"source":"ad","log":"logs/b"`)
	r.wantIn(hourly+revisions, `"rows_read":3,"rows":1},`)
	r.wantIn(Prefix+"/caller", `{"name":"u","datasets":["daily","hourly"],"may_run":["hourly"],"may_run_all":false,"tables":["daily"]}`)
	r.caller = signedIn(t, "read=logs")
	r.wantIn(Prefix+"/rejects", `{"total":0,"tables":[]}`)
}
