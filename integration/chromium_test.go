package integration

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// A tab is headless Chromium, at one server. A script's fault, or a breach of the page's policy, fails the test.
type tab struct {
	*testing.T
	ctx       context.Context
	url       string // with any name and password
	downloads string
}

func openTab(t *testing.T, server *process) *tab {
	_, err := os.ReadDir("../server/web/static") // so that go test sees that a cached result depends on it
	check(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(tool(t, "chromium")), chromedp.WindowSize(1100, 800),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	b := &tab{t, ctx, server.url, t.TempDir()}
	if server.user != "" {
		b.url = strings.Replace(b.url, "//", "//"+url.UserPassword(server.user, server.password).String()+"@", 1)
	}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if isRefusal := strings.HasPrefix(m.Text, "Failed to load resource"); err == nil && !isRefusal && (m.Type == chromedp.ConsoleException || m.Type == "error") {
				t.Errorf("the console has: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	_, err = chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloads})
	check(t, err)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b, chromedp.Do(b.ctx, steps...))
}

// visit takes a path and query that are escaped already.
func (b *tab) visit(target string) {
	b.Helper()
	b.do(chromedp.Navigate(b.url + target))
	b.await("the page is built", `!!document.querySelector('main > *') && !document.querySelector('[aria-busy]')`)
}

// await waits until a JavaScript expression is true, through any navigation.
func (b *tab) await(what, expression string) {
	b.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression)); holds {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("waited in vain until %s (%v). The page has:\n%.2000s", what, err, b.text("body"))
		}
	}
}

func (b *tab) eval(expression string) string {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
	check(b, err)
	return result
}

// textOf has a line for each element that matches, and tabs between a row's cells.
func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(element => element.innerText).join('\n')`, selector)
}

func (b *tab) text(selector string) string { return b.eval(textOf(selector)) }

// see waits until what matches a selector shows each of texts.
func (b *tab) see(selector string, texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf("%s shows %q", selector, text), fmt.Sprintf(`(%s).includes(%q)`, textOf(selector), text))
	}
}

func (b *tab) seeJust(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf("%s shows just %q", selector, text), fmt.Sprintf(`%s === %q`, textOf(selector), text))
}

// press works the link or button that has a label, by keyboard.
func (b *tab) press(label string) {
	b.Helper()
	b.await("the focus is on "+label, fmt.Sprintf(`(control => (control?.focus(), control === document.activeElement))(
		[...document.querySelectorAll('a, button')].find(control => control.checkVisibility() && [control.textContent, control.ariaLabel].includes(%q)))`, label))
	b.do(chromedp.KeyEvent("\r"))
}

// set changes a field, as its user would.
func (b *tab) set(selector, value string) {
	b.Helper()
	b.do(chromedp.SetValue(chromedp.CSS(selector), value))
}

func (b *tab) downloaded(name string) string {
	b.Helper()
	var content []byte
	eventually(b, name+" is downloaded", func() bool {
		// Chromium holds the name with an empty file until it has all.
		content, _ = os.ReadFile(filepath.Join(b.downloads, name))
		return len(content) > 0
	})
	return string(content)
}

// wantToFit checks that the page does not scroll sideways on a telephone.
func (b *tab) wantToFit() {
	b.Helper()
	b.do(chromedp.EmulateViewport(360, 700))
	b.await("the page fits", `innerWidth === 360 && document.documentElement.scrollWidth <= 360`)
	b.do(chromedp.EmulateViewport(1100, 800))
}
