package web_test

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

func TestTheFormSubmitsBatchWork(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{}`)
	c.ask(c.AdminToken, "/submit", fields("script", "#!/bin/sh\r\n#SBATCH --mem=9G\r\n")).expect(t, http.StatusUnprocessableEntity, "#SBATCH lines are not read here")
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open("/submit?array=1-9&retries=0&nice=-5&notify=end,failure&time_limit=1h&not_before=2h&script=planted")
	b.holds("#field-script", "")
	b.run(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	b.write("#field-after", "1:soon")
	b.sees("#about-after .problem", "soon")
	b.write("#field-after", "#1:End")
	b.write("#field-script", "echo one\recho $1\r")
	b.write("#field-args", "'a b'")
	b.write("#field-warning", "usr2@90s")
	b.sees("#verdict", "job 1")
	b.click("#submit .primary")
	b.sees(".toast", "notify")

	job := c.job(2)
	assert.WithinDuration(t, time.Now().Add(2*time.Hour), job.NotBefore, 10*time.Minute)
	want := job.Request
	want.Array, want.Retries, want.Nice, want.Script, want.Args = "1-9", new(0), -5, "echo one\necho $1\n", []string{"a b"}
	want.After, want.Notify = []client.Dependency{{Job: 1, On: model.OnEnd}}, []model.Occasion{model.AtEnd, model.AtFailure}
	want.Warning = &model.Warning{Signal: "USR2", Before: quantity.Duration(90 * time.Second)}
	assert.Equal(t, want, job.Request)

	b.click("#edit")
	b.holds("#field-warning", "USR2@"+want.Warning.Before.String())
	b.write("#field-array", "1-5\r")
	b.sees("#request", "1-5")
	want.Array = "1-5"
	assert.Equal(t, want, c.job(2).Request)
}

func TestTheFormStartsAndUpdatesAService(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.runner(t)
	c.ask(c.AdminToken, "/submit", fields("command", "serve", "health", "tcp")).expect(t, http.StatusUnprocessableEntity, "choose Yes")
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open("/services")
	b.click("#add")
	b.write("#field-name", "api")
	b.write("#field-command", "serve v1")
	b.write("#field-health", "command test -e 'is up'")
	b.write("#field-every", "2s\r")
	b.sees("#service", "starting")
	check := &model.HealthCheck{Command: []string{"test", "-e", "is up"}, Every: quantity.Duration(2 * time.Second)}
	assert.Equal(t, check, c.job(1).Service.Health)

	b.click("#edit")
	b.write("#field-command", "serve v2")
	b.write("#field-name", "api\r")
	b.sees("#service", "On version 2")
	assert.Equal(t, check, c.job(1).Service.Health)
}

func TestAnEmptyInstallationShowsTheLineThatJoinsAMachine(t *testing.T) {
	t.Parallel()
	c := cluster{servertest.Start(t), t}
	assert.NotContains(t, c.ask(c.Token("ann", client.RoleUser), "/", nil).expect(t, http.StatusOK, "no machines yet").body, `id="join"`)
	b := c.signedIn(t, c.AdminToken)
	b.click("#join button")
	b.sees("#secret", c.URL)
	secret := regexp.MustCompile(`BERTH_TOKEN=(\S+) berth agent`).FindStringSubmatch(b.text("#secret"))[1]
	caller, err := c.Ops.Authenticate(secret)
	must(t, err)
	assert.Equal(t, client.RoleJoin, caller.Role)

	c.machine(`{"name": "first", "resources": {"memory": "8GiB", "cpu": 2}}`)
	b.sees("#machine-first", "online")
	b.sees("#secret", secret)
}
