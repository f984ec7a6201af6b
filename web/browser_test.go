package web_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

const patience = 90 * time.Second

// chromium is started once, by the first test that needs it.
var (
	stopChromium = func() {}
	chromium     = sync.OnceValues(func() (context.Context, error) {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
			chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
		if path := os.Getenv("BERTH_TEST_CHROMIUM"); path != "" {
			options = append(options, chromedp.ExecPath(path))
		}
		if os.Geteuid() == 0 {
			options = append(options, chromedp.NoSandbox)
		}
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		browser, _ := chromedp.NewContext(allocator)
		stopChromium = func() {
			_ = chromedp.Cancel(browser)
			stop()
		}
		return browser, chromedp.Do(browser)
	})
)

func TestMain(m *testing.M) {
	m.Run()
	stopChromium()
}

// browser is one person's window, with cookies of its own.
type browser struct {
	t    *testing.T
	ctx  context.Context
	base string

	mu     sync.Mutex
	faults []string // script errors, and what the security policy blocked
}

func newBrowser(t *testing.T, base string) *browser {
	t.Helper()
	root, err := chromium()
	if err != nil {
		t.Fatalf("start Chromium (install it, or name it in BERTH_TEST_CHROMIUM): %v", err)
	}
	ctx, closeWindow := chromedp.NewContext(root, chromedp.WithNewBrowserContext())
	b := &browser{t: t, ctx: ctx, base: base}
	t.Cleanup(func() {
		closeWindow()
		if faults := b.takeFaults(); len(faults) > 0 {
			t.Errorf("the browser reported: %q", faults)
		}
	})
	must(t, chromedp.Do(ctx))
	must(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			b.faults = append(b.faults, event.ExceptionDetails.Text+" "+cmp.Or(event.ExceptionDetails.Exception, &runtime.RemoteObject{}).Description)
		case *log.EventEntryAdded:
			if event.Entry.Level == "error" && event.Entry.Source != "network" {
				b.faults = append(b.faults, event.Entry.Text)
			}
		}
	}))
	return b
}

func (b *browser) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

// signedIn returns a window that has followed a one-time link for the token.
func (c cluster) signedIn(t *testing.T, token string) *browser {
	t.Helper()
	link, err := c.Client(token).SignInLink(t.Context())
	must(t, err)
	b := newBrowser(t, c.URL)
	b.open(link.Path)
	b.sees("h1", "Deferred jobs")
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

// script puts its arguments in as JSON.
func script(format string, args ...string) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i], _ = json.Marshal(arg)
	}
	return fmt.Sprintf(format, quoted...)
}

func (b *browser) run(format string, args ...string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](script(format, args...)))
}

// until waits for an expression to be true, across any navigation.
func (b *browser) until(format string, args ...string) {
	b.t.Helper()
	expression := script(format, args...)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+expression+")")); holds {
			return
		}
	}
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
	b.t.Fatalf("never true: %s\non %s", expression, strings.TrimSpace(text))
}

func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.until(`document.querySelector(%s)?.textContent.includes(%s)`, selector, text)
}

func (b *browser) lacks(selector string) {
	b.t.Helper()
	b.until(`!document.querySelector(%s)`, selector)
}

func (b *browser) holds(selector, value string) {
	b.t.Helper()
	b.until(`document.querySelector(%s)?.value === %s`, selector, value)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.until(`document.querySelector(%s)?.checkVisibility()`, selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// write replaces a field's text, key by key.
func (b *browser) write(selector, text string) {
	b.t.Helper()
	b.until(`document.querySelector(%s)`, selector)
	b.run(`document.querySelector(%s).select()`, selector)
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *browser) choose(selector, value string) {
	b.t.Helper()
	b.run(`{ const s = document.querySelector(%s); s.value = %s; s.dispatchEvent(new Event("input", {bubbles: true})) }`, selector, value)
}

// mark tags the loaded page, so that stillLoaded can tell that it was not loaded again.
func (b *browser) mark() {
	b.t.Helper()
	b.run(`window.marked = true`)
}

func (b *browser) stillLoaded() {
	b.t.Helper()
	b.until(`window.marked`)
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script(`document.querySelector(%s).textContent`, selector)))
	must(b.t, err)
	return text
}
