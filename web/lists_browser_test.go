package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestAWaitingJobIsEdited(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	path := c.submit(`{"user": "ann", "name": "train", "array": "1-3", "time_limit": "2h", "resources": {"memory": "96GiB", "cpu": 2},
		"command": ["sh", "-c", "echo 'a b'"], "env": {"KEY": "hidden-value"}}`)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open(path)
	b.click("#edit")
	b.holds("#field-memory", "96GiB")
	b.until(`!document.body.innerHTML.includes("hidden-value")`)
	b.shoot("edit")
	_, err := c.Admin.Patch(t.Context(), 1, []byte(`{"resources": {"cpu": 4}}`))
	must(t, err)
	want := c.job(1).Request

	b.write("#field-memory", "32")
	b.click("#save")
	b.sees("#about-memory .problem", "32GiB")
	b.write("#field-memory", "32GiB")
	b.write("#field-time_limit", kb.Backspace)
	b.write("#field-env", "MORE=1")
	b.click("#save")
	b.sees(".toast", "Job 1 is waiting")
	want.Resources, want.TimeLimit, want.Env["MORE"] = want.Resources.With("memory", 32<<30), 0, "1"
	assert.Equal(t, want, c.job(1).Request)
}

func TestManyJobsArePausedCancelledAndRetried(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	const big = `{"user": "%s", "name": "%s", "resources": {"memory": "96GiB"}}`
	_, err := c.Admin.SubmitBatch(t.Context(), slices.Repeat([]client.Request{decoded[client.Request](t, fmt.Sprintf(big, "ann", "sweep"))}, 60))
	must(t, err)
	c.submit(fmt.Sprintf(big, "bob", "sweep"))
	c.submit(fmt.Sprintf(big, "ann", "other"))
	b := c.signedIn(t, c.Token("ann", client.RoleUser))

	// By keyboard; the ticks outlast an update.
	for _, tick := range []string{"#tick-2", "#tick-3"} {
		b.do(chromedp.SendKeys(chromedp.CSS(tick), " "))
	}
	_, err = c.Admin.Cancel(t.Context(), 1)
	must(t, err)
	b.lacks("#job-1")
	b.do(chromedp.SendKeys(chromedp.CSS("#do-pause"), kb.Enter))
	b.sees("h1", "Pause 2 jobs?")
	b.click("#confirm")
	b.sees(".toast", "Paused 2 jobs")
	assert.True(t, c.job(2).Paused && c.job(3).Paused && !c.job(4).Paused)

	b.open("/jobs?name=sweep")
	b.lacks("#tick-61")
	b.click("#tick-60")
	b.shoot("jobs")
	b.click("#do-retry")
	b.sees("#skipped", "1 ticked job left out")
	b.lacks("#confirm")
	b.click("#many .actions a")
	b.click("#tick-all")
	b.click("#do-cancel")
	b.sees("h1", "Cancel 59 jobs?")
	b.shoot("many")
	c.submit(fmt.Sprintf(big, "ann", "sweep")) // it was not shown, so it stays
	b.click("#confirm")
	b.sees(".toast", "Cancelled 59 jobs")
	b.holds("#by-name", "sweep")
	for id, state := range map[int64]nodepool.State{2: nodepool.Cancelled, 61: nodepool.Deferred, 62: nodepool.Deferred, 63: nodepool.Deferred} {
		assert.Equal(t, state, c.job(id).State, id)
	}

	b.click("#tick-all")
	b.click("#do-retry")
	b.click("#confirm")
	b.sees(".toast", "Retried 60 jobs")
	assert.EqualValues(t, []int64{1, 60}, []int64{c.job(64).RetryOf, c.job(123).RetryOf})

	c.ask(c.AdminToken, "/jobs/many?do=resume&all=on&list=/%3Fneeds=admin", nil).expect(t, http.StatusOK, "No job to resume")
	c.ask(c.AdminToken, "/jobs/many?do=cancel&all=on&list=/%3Fneeds=user", nil).expect(t, http.StatusOK, "Cancel 63 jobs?")
	c.ask(c.AdminToken, "/jobs/many", fields("do", "pause", "ids", "1 62")).expect(t, http.StatusConflict, "Paused 1 job", "job 1 has ended")
}

func TestJobsAreFoundByIDByUserInAnyCaseAndAsMine(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for _, user := range []string{"ann", "Ann", "Éva", "bob"} {
		c.submit(`{"user": "` + user + `", "resources": {"memory": "96GiB"}}`)
	}
	_, err := c.Admin.CancelJobs(t.Context(), client.Selection{IDs: []int64{2, 3}})
	must(t, err)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.write("#by-name", "#3")
	b.sees("#found", "cancelled")

	b.open("/jobs")
	only := func(id string) {
		b.until(`[...document.querySelectorAll("tbody tr")].map(row => row.id).join() === %s`, "job-"+id)
	}
	for _, search := range [][2]string{{"BOB", "4"}, {"éVA", "3"}, {"Ann", "2"}} {
		b.write("#by-user", search[0])
		only(search[1])
	}
	b.click("#clear")
	b.lacks("#clear")
	b.click("#by-mine")
	only("1")
}

func TestUsageSaysWhyItIsEmpty(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"user": "ann"}`)
	b := c.signedIn(t, c.AdminToken)
	b.open("/usage")
	b.sees("#table", "ann")
	b.write("#by-name", "zoe")
	b.sees("#usage .empty", "No name matches")
	b.open("/usage?by=team&name=no+team")
	b.sees("#table", "No team")
	b.open("/usage?from=2020-02-01&to=2020-01-01")
	b.sees("#usage .empty", "ends before it begins")
	b.open("/usage?to=2020-01-01")
	b.sees("#usage .empty", "Nothing ran in this period")
}
