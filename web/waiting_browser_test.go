package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestTheChartShowsFragmentationAndClaimsNoOther(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"resources": {"memory": "64GiB"}}`)
	for i := range 16 {
		c.machine(fmt.Sprintf(`{"name": "big%d", "resources": {"memory": "128GiB", "cpu": 16}}`, i))
		c.submit(fmt.Sprintf(`{"machines": ["big%d"], "resources": {"memory": "%dGiB"}}`, i, 128-33-i))
	}
	c.submit(`{"resources": {"memory": "64GiB"}}`)
	b := c.signedIn(t, c.AdminToken)
	b.open("/nodepools/default")
	b.sees("#fragmented", "job 18 waiting. Enough is free in total (648GiB")
	b.sees(".columns li:has(.wanted)", "0 with this much free and 1 processes waiting")
	b.sees(".columns li:has(+ li .wanted)", "16 with this much free")
	b.shoot("chart")

	// Free room lies only to the left of this one too, but no packing would help it.
	_, err := c.Admin.Patch(t.Context(), 18, []byte(`{"resources": {"memory": "200GiB"}}`))
	must(t, err)
	b.lacks("#fragmented")
	assert.NotContains(t, b.text("#chart"), "ragment")
}

func TestALaterDrainsPreviewLooksAhead(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"name": "brief", "time_limit": "1h", "resources": {"memory": "60GiB"}}`)
	c.submit(`{"name": "endless", "resources": {"memory": "4GiB"}}`)
	c.submit(`{"name": "in-time", "time_limit": "1h", "resources": {"memory": "60GiB"}}`)
	b := c.signedIn(t, c.AdminToken)
	b.liveIn("Asia/Tokyo")
	b.open("/machines/node1/drain")
	b.write("#field-at", "2d")
	b.sees("#plan", "It begins on")
	c.submit(`{"name": "too-long", "time_limit": "3d", "resources": {"memory": "60GiB"}}`)
	b.sees("#effect-admin", "1 job may have to wait")
	b.sees("#effect-admin", "too-long")
	b.sees("#effect-plain", "1 job may still be there")
	b.sees("#effect-plain", "endless")
	b.shoot("drain")

	// A start that has passed is sent before its preview has come.
	b.run(`document.querySelector("#field-at").value = "2020-01-01 09:00"; document.querySelector("#drain .primary").click()`)
	b.sees("#shifted", "Not saved")
	b.sees("#overdue", "drained at once")

	b.write("#field-reason", "new fan")
	b.choose("#field-until", "2090-01-01 09:00") // all at once: a preview of half of it would rightly stop the save
	b.click("#drain .primary")
	b.sees(".drained", "until 1 Jan 2090, 09:00:00")
	machine, err := c.Admin.Machine(t.Context(), "node1")
	must(t, err)
	assert.Equal(t, time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC), *machine.Drain.Until)
	b.open("/jobs/4")
	b.sees("#verdict", "(new fan): node1")
}

func TestAShorterTimeLimitIsAppliedAsItWasShown(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	_, err := c.Admin.Drain(t.Context(), "node1", client.DrainRequest{At: time.Now().Add(10 * time.Minute)})
	must(t, err)
	b := c.signedIn(t, c.AdminToken)
	b.open(c.submit(`{}`))
	b.run(`getSelection().selectAllChildren(document.querySelector("#remedy-gap-1 .sentence"))`)
	b.sees("#pulse", "Paused")
	shown := b.text("#remedy-gap-1 .sentence")
	assert.Eventually(t, func() bool {
		why, err := c.Admin.Explain(t.Context(), 1)
		return err == nil && why.Remedies[0].Text != shown
	}, patience, 100*time.Millisecond)
	b.run(`document.querySelector("#remedy-gap-1 button").click()`)
	b.sees("h1 .badge", "running")
	assert.Contains(t, shown, " "+c.job(1).TimeLimit.String()+",")

	c.ask(c.AdminToken, c.submit(`{}`)+"/remedy", fields("remedy", "gap-2 11m")).expect(t, 409, "no longer offered")
	assert.Equal(t, nodepool.Deferred, c.job(2).State)
}

func TestJobsBehindAStuckOneDoNotOnlyNeedTime(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{}`)
	c.submit(`{"resources": {"memory": "96GiB"}}`)
	for _, after := range []string{`{"job": 1}`, `{"job": 1}, {"job": 2}`, `{"job": 4}`} {
		c.submit(`{"after": [` + after + `]}`)
	}
	b := c.signedIn(t, c.AdminToken)
	b.sees(".figure.warn strong", "3")
	b.sees(".figure.plain strong", "1")
	b.sees("#stuck", "Behind a stuck job")
	b.sees("#job-5", "Behind a stuck job")
	b.shoot("stuck")
	b.click(".figure.plain")
	b.lacks("#job-2, #job-4, #job-5")
	b.sees("#job-3", "Awaiting dependency")

	_, err := c.Admin.Patch(t.Context(), 2, []byte(`{"resources": {"memory": "1GiB"}}`))
	must(t, err)
	b.sees(".figure.plain strong", "3")
	b.sees("#job-5", "Awaiting dependency")
}

func TestMetersAndEntitlementsCountParts(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.machine(`{"name": "node1", "resources": {"memory": "64GiB", "cpu": 16, "gpu": 8, "disk": "100GiB"}, "volumes": [{"name": "a", "size": "400GiB"}, {"name": "b", "size": "500GiB"}]}`)
	c.submit(`{"volumes": [{"size": "400GiB"}]}`)
	for _, user := range []string{"ann", "bob", "cho"} {
		c.submit(`{"user": "` + user + `", "class": "normal", "processes": 8, "resources": {"gpu": 1}}`)
	}
	b := c.signedIn(t, c.AdminToken)
	b.open("/machines/node1")
	b.sees("#machine .meters", "disk400GiB of 1,000GiB")
	b.open("/machines")
	b.sees("#machine-node1", "GPU8 of 8")
	b.open("/shares?resource=gpu")
	b.sees(`[id="share-normal/ann"] [data-label=Entitlement]`, "2.67")
}

func TestATimelineIsInOrderAfterARequeue(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.open(c.submit(`{"not_before": "2090-01-01T03:00:00Z", "time_limit": "1h"}`))
	b.sees("#timeline", "before 1 Jan 2090, 03:00:00 UTC")
	_, err := c.Admin.Patch(t.Context(), 1, []byte(`{"not_before": null}`))
	must(t, err)
	c.machine(`{"name": "node2", "resources": {"memory": "64GiB", "cpu": 16}}`)
	_, err = c.Admin.Drain(t.Context(), "node1", client.DrainRequest{})
	must(t, err)
	_, err = c.Admin.Requeue(t.Context(), 1, "")
	must(t, err)
	b.sees("#timeline li:last-child", "node2")
	b.sees("#timeline li:last-child strong", "running")
	assert.Regexp(t, `(?s)Not due yet.*changed.*running.*on node1.*requeued.*running.*on node2`, b.text("#timeline ol"))
}
