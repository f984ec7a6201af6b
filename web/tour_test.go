package web_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/demo"
	"github.com/berth/berth/server/servertest"
)

var screenshots = flag.String("screenshots", "", "save each page of the tour in this `directory`: wide and narrow, light and dark")

func loadDemo(t *testing.T) (cluster, map[nodepool.Code]int64) {
	c := cluster{servertest.Start(t), t}
	admin, err := c.Ops.Authenticate(c.AdminToken)
	must(t, err)
	d, err := demo.Load(t.Context(), c.Ops, admin)
	must(t, err)
	return c, d.Examples
}

// TestTour opens each page of the demo on a phone's screen. Like any browser test, it also fails on a
// script error or on anything that the security policy had to block.
func TestTour(t *testing.T) {
	t.Parallel()
	c, examples := loadDemo(t)
	paths := strings.Fields(`/ /reasons /jobs /jobs/1 /submit /submit?memory=192GiB /nodepools /nodepools/default /machines
		/machines/lab-2 /machines/gpu-1/drain /shares /usage /admin /admin/nodepools /admin/users /admin/classes/edit?name=research
		/admin/nodepools/edit?name=bigmem /admin/users/edit /admin/users/delete?name=ivy /admin/allotment /admin/document /admin/versions
		/admin/versions/2 /admin/versions/1/rollback /admin/tokens /reference /reference/types/Job /signin /nowhere
		/map /timeline /timeline?class=lab&memory=160GiB&time_limit=2d /teams /teams/science /admin/teams /admin/teams/edit?name=genomics /services
		/jobs/3/edit /jobs/many?do=cancel&all=on&list=/jobs`)
	sweep := fmt.Sprint("/jobs/", examples[nodepool.Throttled])
	paths = append(paths, sweep+"/tasks", sweep+"/tasks/60")
	for _, code := range []nodepool.Code{nodepool.NoHostLargeEnough, nodepool.AllotmentReached, nodepool.HostsBusy, nodepool.FairShareReached,
		nodepool.DependencyFailed, nodepool.Throttled, nodepool.UpdateHalted} {
		paths = append(paths, fmt.Sprint("/jobs/", examples[code]))
	}
	b := c.signedIn(t, c.AdminToken)
	for i, path := range paths {
		b.do(chromedp.EmulateViewport(390, 800))
		b.open(path)
		b.until(`document.querySelectorAll("h1").length === 1 && document.documentElement.scrollWidth <= innerWidth`)
		b.until(`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")].every(f => f.labels.length || f.ariaLabel)`)
		b.until(`(ids => new Set(ids).size === ids.length)([...document.querySelectorAll("[id]")].map(e => e.id))`)
		if (b.text("h1") == "Not found") != (path == "/nowhere") || b.text("h1") == "Something went wrong" {
			t.Errorf("%s says %s", path, b.text("main"))
		}
		if *screenshots != "" {
			b.photograph(fmt.Sprintf("%02d%s", i, strings.NewReplacer("/", "-", "?", "-").Replace(path)))
		}
	}
}

func (b *browser) photograph(name string) {
	for width, pixels := range map[string]int64{"narrow": 390, "wide": 1360} {
		for _, scheme := range []string{"light", "dark"} {
			b.do(chromedp.EmulateViewport(pixels, 850))
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			must(b.t, err)
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(b.t, err)
			must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s.%s.%s.png", name, width, scheme)), image, 0o644))
		}
	}
}
