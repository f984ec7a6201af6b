package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
)

const twelve = "u1, u2, u3, u4, u5, u6, u7, u8, u9, u10, u11, u12"

func admitting(users string) string {
	return "{nodepools: [{name: default}], classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, users: [" + users + "]}]}"
}

func (c cluster) configureAs(admin, document string) {
	c.t.Helper()
	_, err := c.Client(c.Token(admin, client.RoleAdmin)).PutConfig(c.t.Context(), []byte(document), 0)
	must(c.t, err)
}

func TestAConflictShowsWhatAListGainsAndWhoSaved(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(admitting(twelve))
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/classes/edit?name=fixed")
	b.write("#field-users", twelve+", ann")
	b.click("#review")
	b.sees("#plan .change", "gains ann")

	// The edit is left, overtaken twice, and come back to.
	b.click("#delete")
	b.sees("h1", "Delete class fixed")
	c.configureAs("zoe", admitting(twelve+", bob"))
	c.configureAs("max", strings.Replace(admitting(twelve+", bob"), "{", "{allotment: 1TiB, ", 1))
	b.back("/admin/classes/edit?name=fixed")
	b.holds("#field-users", twelve+", ann")
	b.click("#review")
	b.sees("#stale", "zoe saved version 3, and max saved version 4")
	b.sees("#stale", "gains bob")
	b.click("#review")
	b.sees("#plan .change", "loses bob")

	b.open("/admin/allotment")
	c.configureAs("zoe", strings.Replace(admitting("ann"), "{", "{allotment: 2TiB, ", 1))
	b.click("#review")
	b.sees("#stale", "1TiB → 2TiB")
	b.holds("#field-allotment", "2TiB")
}

func TestTheEditorNumbersItsLinesAndChecksForConflictsAfterBack(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/document")
	faulty := strings.Repeat("# a comment\n", 99) + "clases: []\n" + strings.Repeat("# a comment\n", 40)
	b.choose("#document", faulty)
	b.click("#review")
	b.sees("#refusal", "line 100")
	b.sees("#gutter mark", "100")
	b.until(`(t => Math.abs(document.querySelector("#gutter mark").getBoundingClientRect().top - (t.getBoundingClientRect().top + 6 + 99 * 20 - t.scrollTop)) < 2)(document.querySelector("#document"))`)
	b.shoot("editor")

	b.click(`nav a[href="/jobs"]`)
	b.sees("h1", "All jobs")
	c.configureAs("zoe", limited)
	b.back("/admin/document")
	b.holds("#document", faulty)
	b.click("#review")
	b.sees("#stale", "zoe saved version 2")
	b.click("#editor .actions a")
	b.until(`document.querySelector("#document").value.includes("max_time")`)
}

func TestAPreviewIsCheckedAgainAtSave(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(limited)
	capped := decoded[client.Request](t, `{"name": "capped", "resources": {"memory": "9GiB", "cpu": 0}}`)
	submit := func(n int) {
		_, err := c.Admin.SubmitBatch(t.Context(), slices.Repeat([]client.Request{capped}, n))
		must(t, err)
	}
	submit(1)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/classes/edit?name=fixed")
	b.write("#field-limit", "memory=9GiB")
	b.click("#review")
	b.sees("#effect-good", "1 job would start")

	submit(250)
	b.click("#save")
	b.sees("#plan", "it would no longer do what was shown")
	b.sees("#effect-info", "250 jobs would then only need time")
	b.shoot("shifted")
	b.click("#effect-info summary")
	b.until(`document.querySelector('#effect-info a[href="/jobs/201"]').checkVisibility()`)
	b.sees("#effect-info details", "by id 202–251")
	assert.EqualValues(t, 2, c.class("fixed").Version)

	submit(1)
	b.click("#regardless")
	b.sees(".toast", "Saved as version 3")
}

func TestANodepoolsPreviewNamesItsMachines(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for i := range 22 {
		c.machine(fmt.Sprintf(`{"name": "big-%02d", "resources": {"memory": "64GiB", "cpu": 16}}`, i))
	}
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/nodepools/edit")
	b.write("#field-name", "big")
	b.write("#field-host_pattern", "big")
	b.click("#review")
	b.sees(".moves", "No machine would be in big")
	b.write("#field-host_pattern", "big-.*")
	b.click("#review")
	b.sees(".moves", "22 machines would move from default to big")
	b.sees(".moves details", "big-21")
	b.click("#save")
	b.click("#entry-big a")
	b.write("#field-host_pattern", "big-0.*")
	b.click("#review")
	b.sees("#plan", "12 machines would move from big to default")
	b.sees("#plan", "10 machines would stay in big")
	b.shoot("moves")
}

func TestAFaultStaysUntilItIsMended(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/users/edit")
	b.write("#field-name", "ann, bob")
	b.click("#review")
	b.sees("#about-name .problem", "one name at a time")
	b.write("#field-allotment", "much")
	b.sees("#about-allotment .problem", "much")
	b.sees("#about-name .problem", "one name at a time")
	b.write("#field-allotment", "1TiB")
	b.lacks("#about-allotment .problem")
	b.sees("#about-name .problem", "one name at a time")
	b.write("#field-name", "ann")
	b.lacks(".problem")

	c.ask(c.AdminToken, "/submit", fields("user", "ann, bob")).expect(t, http.StatusUnprocessableEntity, "a job has one user")
	c.ask(c.AdminToken, "/admin/tokens", fields("holder", "ann,bob", "role", "user")).expect(t, http.StatusUnprocessableEntity, "or commas")

	// What an earlier release has stored still opens.
	_, err := config.FromStored([]byte(`{"nodepools": [{"name": "a"}], "classes": [{"name": "b", "policy": "RESERVE", "nodepool": "a"}], "users": [{"name": "ann, bob"}]}`))
	must(t, err)
}

func TestADeletionNamesWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(`{nodepools: [{name: default}, {name: sub, parent: default}],
  classes: [{name: base, policy: FIXED_SHARE, nodepool: default}, {name: a, extends: base}, {name: b, extends: base}]}`)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/classes/delete?name=base")
	b.sees("#refusal", "it is extended by classes a and b")
	b.lacks("#save")
	b.open("/admin/nodepools/delete?name=default")
	b.sees("#refusal", "it is the nodepool of class base, and it is the parent of nodepool sub")

	err := c.Admin.DeleteClass(t.Context(), "base", 0)
	assert.Equal(t, http.StatusConflict, client.StatusOf(err))
	assert.ErrorContains(t, err, "extended by classes a and b")
}
