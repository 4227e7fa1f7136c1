package integration

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/internal/adlog"
	"github.com/seqdav/seqdav/internal/demo"
)

// A recount is the demo's figures for one period, customer and segment.
type recount struct {
	impressions, cost int
	clients           map[string]bool
}

func TestDemoReportsEqualARecount(t *testing.T) {
	state := t.TempDir()
	server := start(t, "Serving until", "demo", "--state", state)
	server.do(t, http.StatusUnauthorized, http.MethodGet, "reports/daily.txt", "")
	server.user, server.password = "demo", regexp.MustCompile(`password (\w+)`).FindStringSubmatch(server.said)[1]
	recounts := map[string]map[string]*recount{"hourly": {}, "daily": {}, "weekly": {}, "spend": {}}
	for name := range demo.Day.Logs() {
		for line := range strings.Lines(string(server.get(t, name))) {
			f := strings.Split(strings.TrimSpace(line), "\t")
			cost, err := strconv.Atoi(f[10])
			if check(t, err); f[1] != "impression" {
				continue
			}
			customer := fmt.Sprintf("%s\tCustomer %02[1]s", f[3])
			for dataset, key := range map[string]string{
				"hourly": fmt.Sprintf("%s:00:00\t%s\t%s", f[0][:13], customer, f[8]),
				"daily":  fmt.Sprintf("%s 00:00:00\t%s\t%s", f[0][:10], customer, f[8]),
				"weekly": fmt.Sprintf("2026-03-02 00:00:00\t%s\t%s", customer, f[8]),
				"spend":  fmt.Sprintf("%s 00:00:00\t%s", f[0][:10], customer),
			} {
				r := cmp.Or(recounts[dataset][key], &recount{clients: map[string]bool{}})
				r.impressions, r.cost, r.clients[f[2]], recounts[dataset][key] = r.impressions+1, r.cost+cost, true, r
			}
		}
	}
	for dataset, recounts := range recounts {
		var want []string
		for key, r := range recounts {
			if dataset == "spend" {
				want = append(want, fmt.Sprintf("%s\t%d\t%d\n", key, r.impressions, r.cost))
			} else {
				want = append(want, fmt.Sprintf("%s\t%d\t%d\t%d\n", key, r.impressions, len(r.clients), r.cost))
			}
		}
		_, rows, _ := strings.Cut(string(server.get(t, "reports/"+dataset+".txt")), "\n")
		if got := slices.Sorted(strings.Lines(rows)); len(want) == 0 || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("the %d rows of %s are not the %d of a recount", len(got), dataset, len(want))
		}
	}
	t.Run("LibreOfficeReadsAWorkbook", func(t *testing.T) {
		const folder = "reports/workbooks/statement/2026/03/02/"
		if listed := server.sizes(t, folder); len(listed) != adlog.Customers {
			t.Errorf("the folder has %v", listed)
		}
		own := recounts["spend"]["2026-03-02 00:00:00\t7\tCustomer 07"]
		want := fmt.Sprintf("\"customer\",\"day\",\"impressions\",\"cost\"\n\"Customer 07\",2026-03-02,%d,%d\n", own.impressions, own.cost)
		if got := firstSheetAsCSV(t, server.get(t, folder+"Customer 07.xlsx")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Run("HadoopReadsAReport", func(t *testing.T) {
		part := filepath.Join(state, "demo/data/reports/daily/2026/03/02/r000001/part-00000.txt.seq")
		rows := bytes.ReplaceAll(output(t, hadoopText(t, part)), []byte("(null)\t"), nil)
		if want := "period\tcustomer_id\tname\tsegment\timpressions\tclients\tcost\n" + string(rows); string(server.get(t, "reports/daily.txt")) != want {
			t.Errorf("Hadoop read %s", rows)
		}
	})
	check(t, server.stop())
}

// firstSheetAsCSV has LibreOffice put quotes around each text cell, and no other.
func firstSheetAsCSV(t *testing.T, workbook []byte) string {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "book.xlsx"), workbook, 0o600))
	output(t, exec.Command(tool(t, "soffice"), "-env:UserInstallation=file://"+dir+"/profile", "--headless",
		"--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,true", "--outdir", dir, filepath.Join(dir, "book.xlsx")))
	text, err := os.ReadFile(filepath.Join(dir, "book.csv"))
	check(t, err)
	return string(text)
}
