package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

const limited = `
nodepools: [{name: default}]
classes:
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, limit: {memory: 8GiB}, max_time: 2d}
`

func TestAClassIsEditedThroughItsPreview(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(limited)
	c.submit(`{"name": "capped", "resources": {"memory": "16GiB"}}`)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin")
	b.click("#entry-fixed a")

	b.write("#field-priority", "7")
	b.write("#field-limit", "memory=32")
	b.click("#review")
	b.until(`document.activeElement.id === "field-limit" && document.activeElement.ariaInvalid === "true"`)
	b.sees("#about-limit .problem", "32GiB")
	b.holds("#field-priority", "7")

	b.write("#field-limit", "memory=32GiB")
	b.click("#review")
	b.sees("#plan", "memory=8GiB → memory=32GiB")
	b.sees("#plan .good", "capped")

	// What is typed after the preview is previewed again, whether by Save or by Enter.
	b.write("#field-limit", "memory=48GiB")
	b.click("#save")
	b.sees("#plan", "memory=48GiB")
	b.run(`document.querySelector("#plan").id = "old-plan"`)
	b.do(chromedp.SendKeys(chromedp.CSS("#field-limit"), kb.Enter))
	b.sees("#plan", "memory=48GiB")
	if limit := c.class("fixed").Limit.String(); limit != "8GiB memory" {
		t.Fatalf("a preview changed the limit to %s", limit)
	}

	b.click("#save")
	b.sees(".toast", "Saved as version 3")
	if class, job := c.class("fixed"), c.job(1); class.Limit.String() != "48GiB memory" || *class.Priority != 7 || job.State != nodepool.Running {
		t.Errorf("the class is %+v, and the job %s", class.Class, job.State)
	}

	b.open("/admin/versions/3")
	b.sees("#changes", "memory=8GiB → memory=48GiB")
	b.open("/admin/versions/2")
	b.click("#rollback")
	b.sees("#plan", "memory=48GiB → memory=8GiB")
	b.click("#save")
	b.sees("#version-4", "current")
}

func TestAStaleEditIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(limited)
	first, second := c.signedIn(t, c.AdminToken), c.signedIn(t, c.Token("zoe", client.RoleAdmin))
	for b, edit := range map[*browser][2]string{first: {"#field-priority", "7"}, second: {"#field-max_time", "3d"}} {
		b.open("/admin/classes/edit?name=fixed")
		b.write(edit[0], edit[1])
		b.click("#review")
		b.sees("#plan", "Review before saving")
	}
	second.click("#save")
	second.sees(".toast", "Saved")

	first.click("#save")
	first.sees("#stale", "zoe saved version 3")
	first.sees("#stale", "2d → 3d")
	first.holds("#field-priority", "7")
	if class := c.class("fixed"); class.Priority != nil || class.Version != 3 {
		t.Fatalf("the stale edit was saved: %+v", class)
	}

	first.click("#review")
	first.click("#save")
	first.sees(".toast", "Saved")
	if class := c.class("fixed"); *class.Priority != 7 || class.MaxTime.String() != "3d" {
		t.Errorf("one admin's change is lost: %+v", class.Class)
	}
}

func TestANewClassShowsWhatItInherits(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(limited)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin")
	b.click("#add")
	b.write("#field-name", "child")
	b.choose("#field-extends", "fixed")
	b.sees("#about-limit", "Inherits memory=8GiB")
	b.sees("#about-policy", "Inherits FIXED_SHARE")
	b.click("#review")
	b.click("#save")
	b.click("#entry-child a")
	b.click("#delete")
	b.sees("#plan", "removed")
	b.click("#save")
	b.sees(".toast", "Saved as version 4")
	b.lacks("#entry-child")
}

func TestANonAdminIsRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.lacks(`nav a[href^="/admin"]`)
	b.open("/admin/classes/edit?name=fixed")
	b.sees("#problem", "that takes the role admin")

	b.open("/machines/node1")
	b.lacks("#drain")
	b.run(`{ const f = document.createElement("form"); f.method = "post"; f.action = "/machines/node1/drain"; document.body.append(f); f.requestSubmit() }`)
	b.sees("#problem", "Not allowed")
	machine, err := c.Admin.Machine(t.Context(), "node1")
	if err != nil || machine.Drain != nil {
		t.Errorf("drain %+v, error %v", machine.Drain, err)
	}
}
