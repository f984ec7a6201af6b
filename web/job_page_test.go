package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

func TestOutputOfAJobThatRunsOnceHasNoLabels(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	r := c.runner(t)
	path := c.submit(`{"user": "ann", "command": ["train"], "processes": 2, "once": true}`)
	r.start()
	for id := range r.written {
		if id.Serial == c.job(1).Allocations[0].Serial {
			r.report(id, "10% done\r20% done", nil)
		}
	}
	assert.NotContains(t, c.ask(c.AdminToken, path, nil).expect(t, http.StatusOK, "20% done").body, "10% ")
}

func TestAPeakIsNotSetAgainstALimitThatItDidNotHave(t *testing.T) {
	t.Parallel()
	for _, request := range []string{`"policy": "RESERVE", "resources": {"memory": "1GiB"}`, `"driver": {"resources": {"memory": "8GiB"}}`} {
		c := newCluster(t)
		c.configure(`{"nodepools": [{"name": "default"}], "classes": [{"name": "fixed", "policy": "FIXED_SHARE", "nodepool": "default", "default": true},
			{"name": "reserve", "policy": "RESERVE", "nodepool": "default", "default": true, "reserve_overage": "64GiB"}]}`)
		r := c.runner(t)
		path := c.submit(`{"user": "ann", "command": ["train"], ` + request + `}`)
		r.start()
		for id := range r.written {
			r.report(id, "", &client.Exit{PeakMemory: 6 * quantity.GiB})
		}
		assert.NotContains(t, c.ask(c.AdminToken, path, nil).expect(t, http.StatusOK, "Peak memory", "6GiB").text(), "of 1GiB")
	}
}

func TestAnIdleJobCanBeReleased(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.runner(t).start()
	assert.Contains(t, c.ask(c.AdminToken, c.submit(`{"user": "ann", "idle": true}`), nil).body, `id="ask-release"`)
}

func TestSubmitSimilarKeepsTheDirectoryOutOfItsAddress(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	links := c.ask(c.AdminToken, c.submit(`{"name": "hold", "workdir": "/private"}`), nil).all(`id="again" href="([^"]*)"`)
	assert.Len(t, links, 1)
	assert.NotContains(t, links[0], "private")
}

func TestAScriptsDirectivesAreRefusedHoweverTheyAreSpelt(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for _, script := range []string{"#berth --mem 9G", "\ufeff#BERTH --mem 9G", "#SBATCH\u00a0--mem=9G"} {
		c.ask(c.AdminToken, "/submit", fields("script", script+"\ntrue")).expect(t, http.StatusUnprocessableEntity, "lines are not read here")
	}
}

func TestADrainsPreviewSaysThatAServiceWouldMove(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.runner(t).start()
	c.submit(`{"user": "ann", "name": "api", "command": ["serve"], "service": {}}`)
	preview := c.ask(c.AdminToken, "/machines/node1/drain", nil).expect(t, http.StatusOK, "would be moved")
	assert.NotContains(t, preview.text(), "would carry on")
}

func TestRetryingAllLeavesOutWhatHasARetry(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for range 3 {
		c.submit(`{"user": "ann"}`)
	}
	_, err := c.Admin.CancelJobs(t.Context(), client.Selection{IDs: []int64{1, 2, 3}})
	must(t, err)
	for _, id := range []int64{1, 2} {
		_, err = c.Admin.Retry(t.Context(), id, nil)
		must(t, err)
	}
	_, err = c.Admin.Release(t.Context(), 4) // so one retry has succeeded, and one is live
	must(t, err)
	ann := c.Token("ann", client.RoleUser)
	assert.Equal(t, "3", c.ask(ann, "/jobs/many?do=retry&all=on&list=/jobs%3Fstate=cancelled", nil).value("ids"))
	c.ask(ann, "/jobs/many?do=retry&all=on&list=/", nil).expect(t, http.StatusOK, "No job to retry")
}

func TestRetryingAllInStepsReachesTheOldest(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	_, err := c.Admin.SubmitBatch(t.Context(), slices.Repeat([]client.Request{{Paused: true}}, 2001))
	must(t, err)
	_, err = c.Admin.CancelJobs(t.Context(), client.Selection{JobFilter: client.JobFilter{State: client.Live}})
	must(t, err)
	const all = "/jobs/many?do=retry&all=on&list=/jobs"
	for _, first := range []int64{1002, 2} {
		step := c.ask(c.AdminToken, all, nil).expect(t, http.StatusOK, "Retry 1,000 jobs?", "More jobs match")
		assert.Equal(t, fmt.Sprint(first), strings.Fields(step.value("ids"))[0])
		var retries errgroup.Group // at once, so that they share commits
		retries.SetLimit(50)
		for id := range int64(1000) {
			retries.Go(func() error {
				_, err := c.Admin.Retry(t.Context(), first+id, nil)
				return err
			})
		}
		must(t, retries.Wait())
	}
	last := c.ask(c.AdminToken, all, nil)
	assert.Equal(t, "1", last.value("ids"))
	assert.NotContains(t, last.text(), "More jobs match")
}

func TestAllThatMatchKeepsToTheListsState(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"class": "normal", "processes": 2, "resources": {"memory": "60GiB"}}`)
	c.submit(`{"paused": true}`)
	assert.Equal(t, "1", c.ask(c.AdminToken, "/jobs/many?do=cancel&all=on&list=/%3Fstate=running", nil).value("ids"))
}

func TestAnUnreadableDrainEndsNone(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.ask(c.AdminToken, "/machines/node1/drain", fields("reason", "fans")).expect(t, http.StatusSeeOther)
	c.ask(c.AdminToken, "/machines/node1/resume", fields("id", "first")).expect(t, http.StatusNotFound, "names no drain")
	c.ask(c.AdminToken, "/machines/node1", nil).expect(t, http.StatusOK, "Reason: fans")
}

func TestEditingADrainKeepsItsTimes(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.ask(c.AdminToken, "/machines/node1/drain", fields("at", "2090-01-01 18:00:45", "until", "2090-01-02 06:00:30.25")).expect(t, http.StatusSeeOther)
	form := c.ask(c.AdminToken, "/machines/node1/drain?id=1", nil)
	assert.Equal(t, "2090-01-01 18:00:45", form.value("at"))
	assert.Equal(t, "2090-01-02 06:00:30.25", form.value("until"))
}
