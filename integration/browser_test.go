package integration

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seqdav/seqdav/fs/storetest"
)

// hostile would run, or change what it is part of, wherever it were taken for more than text.
const hostile = `<img src=x onerror="throw 1">'&$(id)#%2e?`

func shareWith(t *testing.T, files map[string]string) (root string) {
	root = t.TempDir()
	store := storetest.Local(t, root)
	for name, content := range files {
		storetest.Put(t, store, name, content)
	}
	return root
}

func TestPageBrowsesAndPreviews(t *testing.T) {
	var long strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&long, "%05d\tcafé\n", i)
	}
	stored := storetest.Seq(t, long.String())
	files := map[string]string{
		"in/long.txt.seq": stored, "in/cut.txt.seq": stored[:len(stored)/2], "in/wide.txt": strings.Repeat("x", 300_000) + "\nend",
		"in/" + hostile + "/" + hostile + ".csv": "name,note\r\n\"a,\"\"b\"\"\"," + hostile + "\r\n", "secret": "",
	}
	for i := range 201 {
		files[fmt.Sprintf("in/many/%03d", i)] = ""
	}
	root := shareWith(t, files)
	b := openTab(t, serveFor(t, root, "", "read=in"))
	b.visit("/")
	b.seeJust("header nav a, #caller, .name, main button:not([hidden])", "Files\nConnect\nalice\nin")
	b.press("in")
	b.see("tr", fmt.Sprintf("long.txtfrom long.txt.seq\t600 kB\t%.0f kB", float64(len(stored))/1000))
	b.see(".wrong", "cut.txt.seq")
	b.wantToFit()
	b.press("Download long.txt")
	if b.downloaded("long.txt") != long.String() {
		t.Error("the download is not the text")
	}
	b.press(hostile)
	b.press(hostile + ".csv")
	b.seeJust("h1, tr", "Share / in / "+hostile+" / "+hostile+".csv\nname\tnote\na,\"b\"\t"+hostile)
	b.wantToFit()
	b.do(chromedp.SendKeys(chromedp.CSS("[type=checkbox]"), " "))
	b.see("table", "@1\t@2\nname\tnote\n")

	b.visit("/in/many")
	b.press("Next")
	b.seeJust("[role=status], .name", "201 to 201 of 201\n200")
	b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "07"))
	b.see("tbody", "007", "079", "107")

	b.visit("/in/?file=long.txt")
	seeRows := func(first, last int) {
		t.Helper()
		b.seeJust("tbody tr:is(:first-child, :last-child)", fmt.Sprintf("%05d\tcafé\n%05d\tcafé", first, last))
	}
	for _, step := range []struct {
		button string
		first  int
	}{{"Next", 100}, {"Last", 49_900}, {"Previous", 49_800}, {"First", 0}} {
		b.press(step.button)
		seeRows(step.first, step.first+99)
	}
	b.set("[type=range]", "500")
	seeRows(25_000, 25_099)
	check(t, os.WriteFile(filepath.Join(root, "in/long.txt"), []byte("\n"+long.String()), 0o600))
	b.press("Next")
	b.see(".problem", "has changed")

	b.visit("/in/?file=wide.txt")
	b.see(".note", "one very long line")
	b.press("Next")
	b.seeJust("tbody tr:last-child", "end")
	b.see(".note", "one very long line")
	for target, message := range map[string]string{"/in/?file=cut.txt": "cannot be read", "/?file=secret": "no permission", "/?part=jobs": "nothing for you"} {
		b.visit(target)
		b.see(".problem", message)
	}
}

func TestPageUploads(t *testing.T) {
	config, root := writeConfig(t, "")
	server := serveOpenly(t, "--config", config)
	b, local := openTab(t, server), filepath.Join(t.TempDir(), "a #1.log")
	upload := func(text string) {
		check(t, os.WriteFile(local, []byte(text), 0o600))
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{local}))
	}
	text := strings.Repeat("2026-03-02 05:00:00\t7\n", 100_000)
	b.visit("/logs/")
	b.eval(`window.prompt = () => 'web'; ''`)
	b.press("New folder")
	b.press("web")
	b.see("h1", "web")
	b.eval(`new MutationObserver(() => window.bar ??= document.querySelector('progress')).observe(document.body, {subtree: true, childList: true}); ''`)
	upload(text)
	b.see("main", "Uploaded", "a #1.log\t2.20 MB")
	b.await("the bar has filled", `bar.position === 1`)
	upload("other\n")
	b.press("Replace")
	b.see(".wrong", "is a log, and the new text neither begins with all that is there")
	upload(text + text)
	b.press("Replace")
	b.see("tbody", "4.40 MB")
	if stored, err := os.ReadFile(filepath.Join(root, "logs/web/a #1.log")); err != nil || string(stored) != text+text {
		t.Errorf("%d bytes are stored: %v", len(stored), err)
	}
}

func TestPageConnects(t *testing.T) {
	const odd = "it's $HOME] & `id`"
	root := shareWith(t, map[string]string{
		"logs/a.log": "2026-03-02 05:00:00\t7\n", "jobs/out/part-0": "a\x01b\x01c\n", "jobs/out/_SUCCESS": "", "ruled/a.txt.gz": storetest.Gzip(t, "1\x012\n"),
		odd + "/a.tsv": "a]b\tc\n", hostile + "/a.tsv": "a\n", "dollar/a.tsv": "a$(x)\n", "$(x)/a.tsv": "a\n",
	})
	server := serveFor(t, root, dailyCost+`rules: [{path: "ruled/*", stored_separator: "\x01", separator: ";", header: [key, the value], bom: true, crlf: true}]`, "admin")
	server.waitForCost(t, 7)
	b, drive := openTab(t, server), `\\`+strings.Replace(strings.TrimPrefix(server.url, "http://"), ":", "@", 1)+`\DavWWWRoot`
	visit := func(folder, file string) {
		b.visit((&url.URL{Path: folder, RawQuery: "part=connect&file=" + file}).String())
	}
	const tabs = "embedded labels, delimiter is '\\t'"
	for _, c := range []struct{ folder, file, fields, from, options string }{
		{"/reports/", "daily.txt", "[period], [cost]", `[%s\reports\daily.txt]`, tabs},
		{"/reports/daily/2026/03/02/", "", "[period], [cost]", `[%s\reports\daily\2026\03\02.txt]`, tabs},
		{"/jobs/out/", "", "@1, @2, @3", `[%s\jobs\out.txt]`, `no labels, delimiter is \x01`},
		{"/ruled/", "", "[key], [the value]", `[%s\ruled\*.txt]`, "embedded labels, delimiter is ';'"},
		{"/dollar/", "a.tsv", "*", `[%s\dollar\a.tsv]`, tabs},
		{"/" + odd + "/", "a.tsv", `"a]b", [c]`, `"%s\` + odd + `\a.tsv"`, tabs},
	} {
		visit(c.folder, c.file)
		b.see("[aria-label=Qlik] pre", fmt.Sprintf("LOAD %s\nFROM "+c.from+"\n(txt, utf8, %s, no quotes, no eof);", c.fields, drive, c.options))
	}
	b.seeJust(`[aria-label="Windows drive"] :is(pre, p)`, "net use S: '"+drive+"\\it''s $HOME] & `id`' /user:alice\nRun it in PowerShell. It needs the WebClient service.")
	b.see(`[aria-label="C#"]`, `GetStreamAsync("`+server.url+`/it's%20%24HOME%5D%20%26%20%60id%60/a.tsv")`, `NetworkCredential("alice"`)
	visit("/$(x)/", "a.tsv")
	b.see("[aria-label=Qlik]", "Rename it")

	visit("/"+hostile+"/", "")
	b.see(`[aria-label="Windows drive"]`, "Windows cannot open")
	b.wantToFit()
	words := output(t, exec.Command("sh", "-c", `sudo() { printf '%s\n' "$@"; };`+b.text(`[aria-label="Linux mount"] pre`)))
	if want := "davfs\n" + server.url + "/" + hostile + "/\n/mnt/seqdav\n"; !strings.HasSuffix(string(words), want) {
		t.Errorf("the shell reads %s", words)
	}

	visit("/logs/", "")
	b.see(`[aria-label="C#"]`, `"`+server.url+`/logs/" + Guid`, "PutAsync")
	_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	check(t, err)
	b.press("Copy")
	b.see("button", "Copied")
	if got := b.eval(`navigator.clipboard.readText()`); got != "net use S: "+drive+`\logs /user:alice` {
		t.Errorf("it copied %s", got)
	}
}

// In this pipeline a cost of 13 fails its partition, and one of 99 keeps it busy.
const moodyPipeline = `root: %s
sources: {ad: {files: "logs/*.log", time: ts, columns: {ts: timestamp, cost: int}}}
datasets:
  hourly:
    from: ad
    every: hour
    sql: select sum(if(cost = 13, error('<b>unlucky</b>'), cost)) as cost from ad, range((select if(max(cost) = 99, 1e14, 1)::bigint from ad))
  daily: {from: hourly, every: day, sql: select sum(cost) as cost from hourly}
`

func TestPageShowsDatasets(t *testing.T) {
	root := shareWith(t, map[string]string{
		"logs/a.log": "2026-02-27 05:00:00\t1\n2026-03-02 05:00:00\t1\n2026-03-02 06:00:00\t1\n2026-03-02 06:00:00\t<b>x\n", "logs/gone.log": "2026-02-28 07:00:00\t1\n",
	})
	config := configFile(t, strings.Replace(moodyPipeline, "time: ts", "time: ts, keep: 0s", 1), root)
	output(t, seqdav(t, "run", "--config", config))
	check(t, os.Remove(filepath.Join(root, "logs/gone.log")))
	check(t, os.WriteFile(filepath.Join(root, "logs/late.log"), []byte("2026-03-02 05:30:00\t2\n2026-03-02 09:00:00\t13\n"), 0o600))
	server := serveOpenly(t, "--config", config)
	eventually(t, "the job ends", func() bool { return bytes.Contains(server.get(t, "-/api/v1/jobs"), []byte(`"ended"`)) })

	b := openTab(t, server)
	b.visit("/")
	b.press("Datasets")
	b.see("tr", "1 failed1 frozen3 fresh\tad\thour\t2026-03-02 06:00")
	b.see("#rejects td", "/logs/a.log\n4\n", "<b>x")
	b.await("the graph runs from ad to daily", `[...document.querySelectorAll('.graph text')].sort((a, b) => a.getBBox().x - b.getBBox().x)
		.map(text => text.textContent).join() === 'ad,hourly,daily' && document.querySelectorAll('.graph path').length === 2`)
	b.wantToFit()
	b.press("hourly")
	b.see("#partition", "2026-03-02 09:00", "failed", "<b>unlucky</b>")
	b.seeJust(".cell.failed", "2\n09:00")
	b.wantToFit()
	bars := b.eval(`[...document.querySelectorAll('.chart rect')].map(bar => [bar.x.baseVal.value | 0, bar.height.baseVal.value, bar.classList]).join(' ')`)
	if bars != "0,50,fresh 1,50,frozen 3,100,failed" {
		t.Errorf("the bars are %s", bars)
	}
	b.press("1 frozen")
	b.see("#partition :is(h3, .note)", "2026-02-28 07:00", "is gone")
	b.press("Later month")
	b.press("2026-03-02 05:00: fresh")
	b.seeJust("#partition td:is(:first-child, :nth-child(3))", "2 (served)\n2\n1\n1")
	b.press("Open")
	b.seeJust(".grid tr", "period\tcost\n2026-03-02 05:00:00\t3")
}

func TestPageRunsJobs(t *testing.T) {
	server := serveOpenly(t, "--config", configFile(t, moodyPipeline, shareWith(t, map[string]string{"logs/a.log": "2026-03-02 05:00:00\t1\n"})))
	b := openTab(t, server)
	const newest = "#jobs tbody tr:first-child"
	b.visit("/?part=jobs&name=hourly")
	b.see(newest, "Refresh everything (scheduled)", "succeeded", "2 partitions written, 1 row read")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=rebuild]"), " "))
	b.press("Start")
	b.see(".problem", "give both ends")
	b.set("[name=from]", "2026-03-02")
	b.set("[name=to]", "2026-03-03")
	server.do(t, http.StatusCreated, http.MethodPut, "logs/b.log", "2026-03-02 06:00:00\t13\n")
	b.press("Start")
	b.see(newest, "Rebuild hourly from 2026-03-02 until 2026-03-03", "failed", "<b>unlucky</b>")
	b.wantToFit()
	server.do(t, http.StatusCreated, http.MethodPut, "logs/c.log", "2026-03-02 07:00:00\t99\n")
	b.press("Start")
	b.see(newest, "running", "building", " of ")
	b.press("Stop")
	b.see(newest, "stopped")
}

func TestPageQueries(t *testing.T) {
	config, _ := writeConfig(t, "")
	server := serveOpenly(t, "--config", config)
	server.do(t, http.StatusCreated, http.MethodPut, "logs/a.log", "2026-03-02 05:00:00\t9007199254740993\n")
	b := openTab(t, server)
	b.visit("/?part=query")
	b.press("ad")
	b.seeJust("#result :is(p, tr)", "1 row\nts\tcost\n2026-03-02 05:00:00\t9007199254740993")
	b.set("textarea", "select nonsense")
	b.do(chromedp.Focus(chromedp.CSS("textarea")), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.see(".problem", "nonsense")

	many := fmt.Sprintf(`select range as "<i>n", null as nothing, $$%s]}é$$ || chr(9) as text from range(30000)`, hostile)
	b.set("textarea", many)
	b.press("Run")
	b.see("#result", "The first 500 rows", "<i>n\tnothing\ttext\n0\t\t"+hostile)
	b.wantToFit()
	b.press("Download the result")
	if b.downloaded("query.tsv") != string(output(t, seqdav(t, "query", "--config", config, many))) {
		t.Error("the download is not the result")
	}

	server.do(t, http.StatusCreated, http.MethodPut, "logs/junk.log", "junk\n")
	b.set("textarea", "select count(*) as n from ad")
	b.press("Download the result")
	b.see(".note", "logs/junk.log")
	b.downloaded("query-incomplete.tsv")

	b.url = cuttingProxy(t, server)
	b.visit("/?part=query")
	b.set("textarea", many)
	b.press("Download the result")
	b.see(".problem", "broke off")
	if saved, err := os.ReadDir(b.downloads); err != nil || len(saved) != 2 {
		t.Errorf("the downloads are %v: %v", saved, err)
	}
}

// cuttingProxy ends each result early and cleanly, after a whole row.
func cuttingProxy(t *testing.T, server *process) string {
	target, err := url.Parse(server.url)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(reply *http.Response) error {
		if reply.Request.Method != http.MethodPost {
			return nil
		}
		defer reply.Body.Close()
		whole, err := io.ReadAll(reply.Body)
		reply.Body = io.NopCloser(bytes.NewReader(whole[:bytes.LastIndexByte(whole[:len(whole)/2], '\n')+1]))
		return err
	}
	s := httptest.NewServer(proxy)
	t.Cleanup(s.Close)
	return s.URL
}
