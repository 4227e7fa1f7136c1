package integration

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs/storetest"
)

// codeBlocks returns those of a page from a heading on.
func codeBlocks(t testing.TB, page, heading string) (blocks []string) {
	text, err := os.ReadFile(page)
	check(t, err)
	_, section, found := strings.Cut(string(text), "\n"+heading+"\n")
	if !found {
		t.Fatalf("%s has no %s", page, heading)
	}
	for i, piece := range strings.Split(section, "```") {
		if _, block, _ := strings.Cut(piece, "\n"); i%2 == 1 {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// A recipe is a sample and a source in the manual. Each sample has a row at 05:10 UTC, and one at 06:30.
type recipe struct {
	heading      string
	position     int // under it
	source, file string
	measure      string
	want         [2]string
	zone         string // that init cannot know
}

var recipes = []recipe{
	{"IIS", 0, "iis", "iis/W3SVC1/u_ex260302.log", "concat(url, status, ms)", [2]string{"/shop20015", "/pay500"}, ""},
	{"nginx and Apache", 0, "web", "nginx/access.log.1", "concat(ip, web.user, bytes, agent)", [2]string{"192.0.2.7512curl/8.5.0", "2001:db8::1ann0"}, ""},
	{"CloudFront", 0, "cdn", "cloudfront/E2EXAMPLE.2026-03-02-05.a1b2c3d4", "bytes + seconds", [2]string{"2390.002", "512.107"}, ""},
	{"Serilog", 0, "app", "serilog/app-20260302.clef", "concat(level, ms)", [2]string{"15", "Error920"}, ""},
	{"NLog and log4net", 0, "nlog", "nlog/2026-03-02.log", "message", [2]string{"paid | 3 items", "failed System.TimeoutException: too slow    at Shop.Pay()"}, "America/New_York"},
	{"NLog and log4net", 1, "log4net", "log4net/app.log", "logger || message", [2]string{"Shop.Cartpaid", "Shop.Payfailed System.TimeoutException: too slow"}, "Europe/Oslo"},
}

func (r recipe) read(t testing.TB) (sample, source string) {
	blocks := codeBlocks(t, "../docs/logs.md", "## "+r.heading)[2*r.position:]
	return blocks[0], blocks[1]
}

// hourlyReport runs a config, and returns the text of its dataset hourly.
func hourlyReport(t *testing.T, config, root string) string {
	if said := output(t, seqdav(t, "run", "--config", config)); !strings.Contains(string(said), " 0 rejected") {
		t.Errorf("got %s", said)
	}
	return string(output(t, seqdav(t, "cat", filepath.Join(root, "reports/hourly.txt"))))
}

func TestRecipes(t *testing.T) {
	const report = "period\t%s\n2026-03-02 05:00:00\t%s\n2026-03-02 06:00:00\t%s\n"
	for _, r := range recipes {
		t.Run(r.source, func(t *testing.T) {
			sample, source := r.read(t)
			root := t.TempDir()
			appendFile(t, filepath.Join(root, r.file), sample)
			config := configFile(t, "root: %s\n%sdatasets: {hourly: {from: %s, every: hour, sql: 'select %s as v from %[3]s'}}", root, source, r.source, r.measure)
			if got := hourlyReport(t, config, root); got != fmt.Sprintf(report, "v", r.want[0], r.want[1]) {
				t.Errorf("got %q", got)
			}

			root = t.TempDir()
			log := filepath.Join(root, filepath.Base(r.file)+".gz")
			appendFile(t, log, storetest.Gzip(t, strings.ReplaceAll(sample, "\n", "\r\n")))
			inferred := strings.Replace(string(output(t, seqdav(t, "init", log))), "    format:", "    timezone: "+cmp.Or(r.zone, "UTC")+"\n    format:", 1)
			if got := hourlyReport(t, configFile(t, "%s", inferred), root); got != fmt.Sprintf(report, "events", "1", "1") {
				t.Errorf("got %q from\n%s", got, inferred)
			}
		})
	}
}

// joinsConfig returns all the examples of that page.
func joinsConfig(t testing.TB) string {
	return strings.Join(codeBlocks(t, "../docs/joins.md", "## The logs"), "")
}

var (
	adEvents = map[string]string{
		"prices.csv":   "campaign,valid_from,valid_to,price\nx,2026-01-01,2026-03-01,0.5\nx,2026-03-01,2099-01-01,2\n",
		"logs/imp/1":   "2026-02-28 05:10\tann\tx\n2026-02-28 05:59\tbob\tx\n2026-03-01 05:00\tann\tx\n2026-03-03 05:00\tcy\tx\n",
		"logs/click/1": "2026-02-28 05:20\tann\tx\n2026-02-28 06:01\tbob\tx\n2026-03-01 07:00\tdan\tx\n",
		"logs/conv/1":  "2026-03-03 09:00\tann\n2026-03-03 09:00\tcy\n2026-03-03 09:00\teve\n",
	}
	lateClick = "2026-03-03 05:01\tcy\tx\n"
	adReports = map[string]string{
		"ctr":        "02-28 05 2 1|02-28 06 0 1|03-01 05 1 0|03-01 07 0 1|03-03 05 1 1|",
		"attributed": "02-28 00 0|03-01 00 0|03-02 00 0|03-03 00 2|",
		"reach30":    "02-28 00 2|03-01 00 2|03-02 00 2|03-03 00 3|",
		"to_date":    "02-28 00 x 1 2026-03-01|03-01 00 x 2 2026-03-02|03-02 00 x 2 2026-03-03|03-03 00 x 4 2026-03-04|",
		"invoices":   "02-01 00 x 1|03-01 00 x 4|",
	}
)

// shorten leaves out a report's header, and the year and the minutes of its periods.
func shorten(report []byte) string {
	_, rows, _ := strings.Cut(string(report), "\n")
	return strings.NewReplacer("\n2026-", "|", "\n", "|", ":00:00", "", "\t", " ").Replace(strings.TrimPrefix(rows, "2026-"))
}

func TestJoinsAndWindowsOfTheManual(t *testing.T) {
	root := t.TempDir()
	config := configFile(t, "root: %s\n%s", root, joinsConfig(t))
	for name, text := range adEvents {
		appendFile(t, filepath.Join(root, name), text)
	}
	output(t, seqdav(t, "run", "--config", config))
	appendFile(t, filepath.Join(root, "logs/click/late"), lateClick)
	output(t, seqdav(t, "run", "--config", config))
	for name, want := range adReports {
		if got := shorten(output(t, seqdav(t, "cat", filepath.Join(root, "reports", name+".txt")))); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}
