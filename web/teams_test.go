package web_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
)

func TestRequestFormsOfferWhatGroupsAllow(t *testing.T) {
	t.Parallel()
	c := cluster{servertest.Start(t, func(o *server.Options) {
		o.Groups = func(_ context.Context, user string) ([]string, error) {
			return map[string][]string{"ann": {"lab"}}[user], nil
		}
	}), t}
	c.configure(`
nodepools: [{name: default}]
classes: [{name: open, policy: FIXED_SHARE, nodepool: default}, {name: closed, extends: open, users: ['@lab']}]
teams: [{name: optics, users: ['@lab']}, {name: lasers, users: [ann]}]`)
	ann := c.Token("ann", client.RoleUser)
	const offered = `<option value="(open|closed|optics|lasers)"`
	assert.Equal(t, []string{"open", "closed", "optics", "lasers"}, c.ask(ann, "/submit", nil).all(offered))
	assert.Equal(t, []string{"open"}, c.ask(c.Token("bob", client.RoleUser), "/submit", nil).all(offered))
	c.ask(ann, "/submit", fields("class", "closed", "team", "lasers")).expect(t, http.StatusSeeOther)
	assert.Equal(t, "lasers", c.job(1).Team)
	assert.Equal(t, []string{"open", "closed", "optics", "lasers"}, c.ask(ann, "/jobs/1/edit", nil).all(offered))
}

func TestFormsKeepTeamsAndLimits(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	const rest = `
user_limit: {jobs: 500}
queue_order: fifo
usage_half_life: 1d
nodepools: [{name: default}]
teams: [{name: physics, weight: 300}, {name: lattice, parent: physics, users: ['@lattice']}]
`
	c.save("/admin/document", fields("document", rest))
	c.save("/admin/classes/edit", fields("name", "lab", "policy", "FIXED_SHARE", "nodepool", "default", "users", "ann bob, @domain users", "user_limit", "jobs=2"))
	c.save("/admin/users/edit", fields("name", "ann", "limit", "gpu=16"))
	c.save("/admin/allotment", fields("allotment", "1TiB"))
	c.ask(c.AdminToken, "/admin/users", nil).expect(t, http.StatusOK, "gpu=16")
	c.ask(c.AdminToken, "/admin/versions/2", nil).expect(t, http.StatusOK, "team lattice added")

	saved := c.ask(c.AdminToken, "/admin/document.yaml", nil).body
	c.configure(rest + `allotment: 1TiB
classes: [{name: lab, policy: FIXED_SHARE, nodepool: default, users: [ann, bob, '@domain users'], user_limit: {jobs: 2}}]
users: [{name: ann, limit: {gpu: 16}}]`)
	assert.Equal(t, c.ask(c.AdminToken, "/admin/document.yaml", nil).body, saved)
}

func TestAJobsPageShowsItsTeamAndAForecast(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	const whole = `{"resources": {"cpu": 16}, "team": "<b>optics"}`
	first, _, last := c.submit(whole), c.submit(whole), c.submit(whole)
	c.ask(c.AdminToken, first+"/release", fields()).expect(t, http.StatusSeeOther)
	c.ask(c.AdminToken, last, nil).expect(t, http.StatusOK, "<b>optics", "Forecast, not a promise: may start")
	c.submit(`{}`)
	c.ask(c.AdminToken, "/usage?by=team", nil).expect(t, http.StatusOK, "<b>optics", "No team")
}

func TestAJobsPageNamesTheJobThatIsStuck(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"resources": {"cpu": 16}}`)
	c.submit(`{"paused": true}`)
	c.submit(`{"after": [{"job": 2}]}`)
	page := c.ask(c.AdminToken, c.submit(`{"after": [{"job": 3}]}`), nil)
	page.expect(t, http.StatusOK, "The owner must act", "Job 2 is the one in the way: the job is paused")
	assert.NotRegexp(t, "Only needs time|in line|In its way", page.text())
}

func TestPagesShowAnArrayWithAHoldOnACap(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(`
user_limit: {cpu: 5}
nodepools: [{name: default}]
classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, hold_after: 0}]`)
	c.submit(`{"resources": {"cpu": 4}}`)
	const held = "its part of each cap, and no machine yet"
	c.ask(c.AdminToken, c.submit(`{"resources": {"cpu": 1}, "processes": 2, "array": "1-9"}`), nil).expect(t, http.StatusOK, "Held for this job "+held)
	c.ask(c.AdminToken, "/nodepools", nil).expect(t, http.StatusOK, "holds "+held)
	c.ask(c.AdminToken, "/jobs/1/release", fields()).expect(t, http.StatusSeeOther)
	c.ask(c.AdminToken, "/", nil).expect(t, http.StatusOK, "has 4 processes; each task 2 × 1GiB")
}
