package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func TestOutputOutlastsARequeueAndKeepsItsColours(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	r := c.runner(t)
	path := c.submit(`{"user": "ann", "command": ["train"], "time_limit": "1h"}`)
	first := r.start()[0]
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open(path)
	r.report(first, "\x1b[31mwarning\x1b[0m\n 10%\r 55%", nil)
	b.until(`document.querySelector("#output pre")?.textContent === "warning\n 55%%"`)
	b.until(`(s => getComputedStyle(s).color !== getComputedStyle(s.parentNode).color)(document.querySelector("#output span"))`)

	b.click("#ask-signal")
	b.choose("#signal-name", "HUP")
	b.click("#signal .primary")
	b.sees(".toast", "SIGHUP is on its way")
	assert.Equal(t, "HUP", r.orders().Signal[0].Name)

	_, err := c.Admin.Drain(t.Context(), "node1", client.DrainRequest{})
	must(t, err)
	b.click("#ask-requeue")
	b.click("#requeue .primary")
	b.sees("#processes", "stopping")
	r.report(first, "", &client.Exit{Kind: nodepool.ExitInterrupted, Code: 143})
	b.sees("h1", "deferred")
	b.sees("#output pre", "55%")

	_, err = c.Admin.Resume(t.Context(), "node1")
	must(t, err)
	r.report(r.start()[0], "second attempt\n", &client.Exit{PeakMemory: 256 * quantity.MiB, CPUTime: (3 * time.Minute).Microseconds()})
	b.sees("#output pre", "55%\nsecond attempt")
	b.sees("#used", "Peak memory256MiB of 1GiB")
	b.sees("#used", "CPU time3m")
}

func TestAnArrayIsMappedAndItsFailuresRetried(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	r := c.runner(t)
	path := c.submit(`{"user": "ann", "name": "sweep", "command": ["fit"], "array": "10-90:10"}`)
	tasks := r.start()
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open(path)
	for index, exit := range map[int32]client.Exit{
		10: {}, 20: {Code: 3}, 30: {Code: 3}, 40: {Code: 4}, 50: {Kind: nodepool.ExitOutOfMemory, Code: 137, PeakMemory: quantity.GiB}, 60: {},
	} {
		r.report(tasks[index], "bye\n", &exit)
	}
	b.until(`[...document.querySelectorAll(".squares a")].map(a => a.className[0]).join("") === "sffffsrrr"`)
	b.sees("#failures li", "Exit code 3 in 2 tasks, all on node1: 20, 30")
	b.sees("#failures", "Out of memory in 1 task: 50")
	b.lacks("#retry")

	b.click(`.squares a[href$="/70"]`)
	b.sees("h1", "Task 70 of sweep")
	r.report(tasks[70], "only mine\n", nil)
	b.until(`document.querySelector("#output pre")?.textContent === "only mine\n"`)
	assert.Equal(t, "only mine\n", c.ask(c.AdminToken, path+"/output?task=70", nil).body)
	assert.NotContains(t, c.ask(c.Token("bob", client.RoleUser), path+"/tasks/70", nil).body, "only mine")
	b.click("#ask-cancel")
	b.click("#cancel .primary")
	b.sees("h1", "cancelled")
	r.report(tasks[70], "", &client.Exit{Kind: nodepool.ExitInterrupted})

	b.open(path + "/tasks?state=running")
	b.write("#by-tasks", "80-")
	b.sees("#list", "not an index or a range")
	b.write("#by-tasks", "80")
	b.until(`document.querySelectorAll("#list tbody tr").length === 1`)
	b.click("#ask-cancel")
	b.sees("#cancel", "Cancel task 80?")
	b.click("#cancel .primary")
	b.sees(".toast", "Tasks cancelled: 80")
	r.report(tasks[80], "", &client.Exit{Kind: nodepool.ExitInterrupted})
	r.report(tasks[90], "", &client.Exit{})

	b.open(path)
	b.sees("#retry", "Retry 6 tasks")
	b.click("#retry button")
	b.sees("#request", "Retry ofjob 1")
	assert.Equal(t, "20-50:10,70-80:10", c.job(2).Array)
	assert.Equal(t, "/jobs/2", c.ask(c.Token("ann", client.RoleUser), path+"/retry", fields()).header.Get("Location"), "a second press")

	b.open(path)
	b.click("#ask-retry")
	b.write("#retry-memory", "4GiB")
	b.click("#retry-changed .primary")
	b.sees("#request", "4GiB")
}

func TestAHugeArrayIsMappedInParts(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	path := c.submit(`{"array": "0-9999999", "paused": true}`)
	c.ask(c.AdminToken, path+"/cancel", fields("tasks", "9995-10004")).expect(t, http.StatusSeeOther)
	whole := c.ask(c.AdminToken, path, nil).expect(t, http.StatusOK, "9,999,990 waiting 10 cancelled A square is 10,000 tasks")
	assert.Contains(t, whole.body, `/tasks?tasks=10000-19999" title="10000–19999: 9,995 waiting, 5 cancelled"`)
	assert.Less(t, len(whole.body), 200_000)
	c.ask(c.AdminToken, path+"/tasks?tasks=10000-19999", nil).expect(t, http.StatusOK, "9,995 waiting 5 cancelled A square is 10 tasks")
	c.ask(c.AdminToken, path+"/tasks/10000000", nil).expect(t, http.StatusNotFound, "has no task")
}

func TestAPipelineShowsWhereItIsStuck(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	fetch := c.submit(`{"name": "fetch"}`)
	train := c.submit(`{"name": "train", "after": [{"job": 1}]}`)
	plot := c.submit(`{"name": "plot", "after": [{"job": 1}]}`)
	publish := c.submit(`{"name": "publish", "after": [{"job": 1}, {"job": 2}, {"job": 3}]}`)
	assert.NotContains(t, c.ask(c.AdminToken, c.submit(`{}`), nil).body, `id="pipeline"`)
	b := c.signedIn(t, c.AdminToken)
	b.open(fetch)
	const edges = `[...document.querySelectorAll(".graph path")].map(p => p.classList[0]).join() === %s`
	b.until(edges, "awaited,awaited,awaited,awaited,awaited")
	b.until(`(x => x(1) < x(2) && x(2) === x(3) && x(3) < x(4))(id => document.getElementById("stage-" + id).getBoundingClientRect().x)`)
	b.lacks(".stuck")

	for _, step := range []string{fetch + "/release", plot + "/release", train + "/cancel"} {
		c.ask(c.AdminToken, step, fields()).expect(t, http.StatusSeeOther)
	}
	b.until(edges, "met,met,met,broken,met")
	b.sees(".stuck-at", "train #2: it ended as cancelled")
	b.click(".graph .stuck")
	b.click("#retry button")
	b.sees("#request", "Retry of")
	b.sees("#stage-4", "Awaiting dependency")
	b.lacks(".stuck")

	c.ask(c.AdminToken, "/jobs/6/release", fields()).expect(t, http.StatusSeeOther)
	c.ask(c.AdminToken, publish+"/release", fields()).expect(t, http.StatusSeeOther)
	c.ask(c.AdminToken, fetch, nil).expect(t, http.StatusOK, "publish #4 Succeeded")
}
