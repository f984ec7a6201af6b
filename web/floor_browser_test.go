package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// follow presses Enter on a link.
func (b *browser) follow(selector string) {
	b.t.Helper()
	b.until(`(a => a && a.tabIndex >= 0 && (a.focus(), document.activeElement === a))(document.querySelector(%s))`, selector)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func TestTheMapShowsWhoHoldsEachGPU(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.machine(`{"name": "gpu1", "resources": {"memory": "100GiB", "cpu": 8, "gpu": 4}}`)
	c.submit(`{"user": "ann", "resources": {"memory": "25GiB", "gpu": 2}}`)
	b := c.signedIn(t, c.Token("cy", client.RoleViewer))
	b.follow(`nav a[href="/map"]`)
	b.sees("#tile-node1", "idle")
	b.until(`document.querySelector("#tile-gpu1 rect").getAttribute("width") === "25%%"`)

	c.submit(`{"user": "bob", "resources": {"gpu": 0.25}}`)
	b.sees("#tile-gpu1 .note", "ann, bob")
	b.until(`[...document.querySelectorAll("#tile-gpu1 .devices title")].map(t => t.textContent).join("; ") === %s`,
		"GPU 0: ann #1; GPU 1: ann #1; GPU 2: bob #2, 0.25 of it")
	b.until(`new Set([...document.querySelectorAll("#tile-gpu1 .devices rect")].map(r => getComputedStyle(r).fill)).size === 3`)
	b.follow(`.legend a[href$="bob"]`)
	b.holds("#by-holder", "bob")
	b.lacks("#tile-node1")
	b.follow("#tile-gpu1")
	b.sees("h1", "gpu1")
}

func TestManyMachinesAreBlocksAndTheSickComeFirst(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	machines := make([]client.MachineSpec, 150)
	for i := range machines {
		machines[i] = client.MachineSpec{Name: fmt.Sprintf("m%03d", i), Resources: memory(8).With(quantity.CPU, 4000)}
	}
	_, err := c.Admin.PutMachines(t.Context(), machines)
	must(t, err)
	c.submit(`{"machines": ["m100"], "resources": {"cpu": 4}}`)
	_, err = c.Admin.Drain(t.Context(), "m149", client.DrainRequest{Reason: "new disks"})
	must(t, err)
	_, err = c.runner(t).agent.Report(t.Context(), "node1", client.Report{Health: &nodepool.Health{Fault: "the spool is full"}})
	must(t, err)

	b := c.signedIn(t, c.AdminToken)
	b.open("/map")
	b.sees(".legend", "idle: 148under half full: 0over half full: 090% full or more: 1held for a job: 0drained: 1sick: 1")
	b.until(`document.querySelector(".blocks a:nth-child(2) .load3").getAttribute("d") === "M4 4h0"`)
	b.follow(".blocks a:nth-child(2)")
	b.sees("#tile-m100", "admin")
	b.click("#next-map")
	b.sees("#tile-node1", "the spool is full")
	b.sees("#map footer", "129–151 of 151")
	b.click("#whole")
	b.sees(".blocks", "m064")

	b.open("/machines")
	b.sees(".heading", "1 sick and 1 drained")
	b.sees("tbody tr:nth-child(1)", "node1the spool is full")
	b.sees("tbody tr:nth-child(2)", "m149new disks")
	b.click("#next-machines")
	b.sees("tbody tr", "m048")
}

func TestTheTimelineFindsTheGapThatTheSchedulerUses(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(`
nodepools: [{name: default}]
classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, hold_after: 0s}]`)
	c.machine(`{"name": "node2", "resources": {"memory": "32GiB", "cpu": 16}}`)
	c.machine(`{"name": "node3", "resources": {"memory": "4GiB", "cpu": 16}}`)
	c.submit(`{"name": "first", "resources": {"memory": "48GiB"}, "time_limit": "5h"}`)
	c.submit(`{"name": "whole", "resources": {"memory": "64GiB"}, "time_limit": "3h"}`)
	closes := time.Now().Add(2*time.Hour + 30*time.Second)
	_, err := c.Admin.Drain(t.Context(), "node2", client.DrainRequest{Reason: "firmware", At: closes, Until: closes.Add(10*time.Hour - time.Minute)})
	must(t, err)

	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.follow(`nav a[href="/timeline"]`)
	b.sees(".tabs [aria-current]", "1 day")
	const spans = `[...document.querySelectorAll(%s + " svg")].map(s => ["x", "width", "height"].map(a => Math.round(parseFloat(s.getAttribute(a)))).join(" ")).join() === %s`
	b.until(spans, "#bands-node1", "0 21 75,21 13 100")
	b.sees("#bands-node1", "held for whole")
	b.sees("#bands-node2", "firmware")

	b.write("#by-memory", "16GiB")
	b.write("#by-time_limit", "4h")
	b.sees("#answer", "Would start now on node1")
	b.sees(".lanes > p", "node1would start here")
	b.sees("#lane-node2", "room in 12h")
	b.sees("#lane-node3", "too small")
	b.until(spans, "#bands-node2 .gap", "50 17 50")

	b.write("#by-time_limit", "6h")
	b.sees("#lane-node1", "room in 8h")
	b.until(`!document.querySelector("#answer").textContent.includes("Would start")`)
	b.click("#take")
	b.holds("#field-time_limit", "6h")

	viewer := c.Token("cy", client.RoleViewer)
	c.ask(viewer, "/timeline?memory=16GiB&time_limit=1h", nil).expect(t, http.StatusOK, "node2 room now, for 2h")
	c.ask(viewer, "/timeline?memory=much", nil).expect(t, http.StatusOK, `Memory: "much"`)
}

func TestPartsOfGPUsNeverAddUpToAGap(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.machine(`{"name": "gpu1", "resources": {"memory": "64GiB", "cpu": 8, "gpu": 2}}`)
	c.submit(`{"resources": {"gpu": 0.6}}`)
	c.submit(`{"resources": {"gpu": 0.6}, "time_limit": "3h"}`)
	for gpus, want := range map[string]string{"0.4": "would start here", "0.8": "room in 3h", "1": "room in 3h", "2": "no gap in sight", "3": "too small"} {
		c.ask(c.AdminToken, "/timeline?gpu="+gpus, nil).expect(t, http.StatusOK, "gpu1 "+want)
	}
}

func TestTeamsAreChartedAndEdited(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.ask(c.AdminToken, "/teams", nil).expect(t, http.StatusOK, "No teams are configured")
	c.configure(`
nodepools: [{name: default}]
classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}]
teams: [{name: physics, weight: 300, limit: {cpu: 10}}, {name: lattice, parent: physics, users: [ann]}, {name: bio, users: [bob]}]`)
	_, err := c.Admin.SubmitBatch(t.Context(), decoded[[]client.Request](t, `[{"user": "ann", "resources": {"cpu": 4}}, {"user": "bob", "resources": {"cpu": 12}}]`))
	must(t, err)

	b := c.signedIn(t, c.AdminToken)
	b.follow(`nav a[href="/teams"]`)
	b.sees("#chart-physics", "25% of a due 75%")
	b.sees("#chart-bio", "75% of a due 25%")
	b.sees("#chart-lattice", "100% of a due 100%")
	b.sees(`[id="team-default//physics"]`, "CPU4 of 10")
	b.follow("#chart-physics a")
	b.sees("h1", "physics")
	b.lacks("#chart-bio")

	b.click("#edit")
	b.write("#field-weight", "100")
	b.click("#review")
	b.sees("#plan", "300 → 100")
	b.click("#save")
	b.sees(".toast", "Saved")
	b.open("/teams/lattice")
	b.sees("#now", "ann")
	b.open("/teams")
	b.sees("#chart-physics", "25% of a due 50%")

	csv := c.ask(c.AdminToken, c.ask(c.AdminToken, "/teams", nil).all(`id="csv" href="([^"]*)"`)[0], nil)
	assert.Regexp(t, `^team,user,day,jobs,waiting_seconds,memory_gib_hours,cpu_hours\nbio,bob,`, csv.body)
	assert.Contains(t, csv.header.Get("Content-Type"), "text/csv")
}
