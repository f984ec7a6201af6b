package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
)

func TestAServiceShowsItsHealthAndItsUpdate(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	r := c.runner(t)
	healthy := func(id client.ProcessID) {
		_, err := r.agent.Report(t.Context(), "node1", client.Report{Processes: []client.ProcessReport{{ID: id, Initialized: true}}})
		must(t, err)
	}
	path := c.submit(`{"user": "ann", "name": "api", "command": ["serve", "v1"], "service": {}}`)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.follow(`nav a[href="/services"]`)
	b.sees("#service-1", "starting")
	healthy(r.start()[0])
	b.sees("#service-1", "Healthy1 of 1")
	b.open("/services/api")
	b.write("#scale-to", "2\r")
	b.sees("#service", "Healthy1 of 2")
	healthy(r.start()[0])
	b.sees("#service h2", "ready")

	_, err := c.Admin.Patch(t.Context(), 1, []byte(`{"command": ["serve", "v2"]}`))
	must(t, err)
	b.sees("#service", "On version 20 of 2")
	r.report(r.start()[0], "\x1b[31mno such model\n", &client.Exit{Code: 1})
	b.sees("#service h2", "halted")
	b.sees("#crashes pre .i2", "no such model")
	other := c.ask(c.Token("bob", client.RoleUser), path, nil).expect(t, http.StatusOK, "halted")
	assert.NotRegexp(t, `no such model|id="scale"|id="update"`, other.body)

	b.click(`#update [value="again"]`)
	b.sees("#service h2", "updating")
	b.click(`#update [value="roll_back"]`)
	b.sees("#request", "serve v1")
}
