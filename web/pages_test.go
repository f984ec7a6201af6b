package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func (r reply) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(r.body, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestWaitingJobsAreFilteredSortedAndPaged(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"resources": {"memory": "64GiB"}}`)
	c.submit(`{"name": "b-big", "user": "zoe", "resources": {"memory": "96GiB"}}`)
	c.submit(`{"name": "c-busy", "user": "ann"}`)
	c.submit(`{"name": "a-whole", "user": "bob", "class": "reserve"}`)
	for query, want := range map[string]string{
		"": "2 3 4", "sort=-wait": "4 3 2", "sort=name": "4 2 3", "sort=-user": "2 4 3", "sort=-class": "4 3 2", "sort=reason": "2 3 4",
		"class=reserve": "4", "user=ann": "3", "code=hosts_busy": "3 4", "name=BIG": "2", "needs=user": "2", "needs=time": "3 4", "needs=admin": "",
		"page=9": "2 3 4",
	} {
		if got := strings.Join(c.ask(c.AdminToken, "/?"+query, nil).expect(t, http.StatusOK).all(`id="job-(\d+)"`), " "); got != want {
			t.Errorf("?%s lists %q, want %q", query, got, want)
		}
	}

	var requests []client.Request
	var want []string
	for i := range 120 {
		requests = append(requests, client.Request{Name: fmt.Sprintf("n%03d", i*37%120)})
		want = append(want, fmt.Sprintf("n%03d", i))
	}
	_, err := c.Admin.SubmitBatch(t.Context(), requests)
	must(t, err)
	var got []string
	for next := []string{"/?sort=name&name=n"}; next != nil; {
		r := c.ask(c.AdminToken, strings.ReplaceAll(next[0], "&amp;", "&"), nil)
		got, next = append(got, r.all(`>(n\d+) `)...), r.all(`rel="next" href="([^#]*)`)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages list %v", got)
	}
}

func TestAnAdminAppliesRemedies(t *testing.T) {
	t.Parallel()
	for _, code := range []nodepool.Code{nodepool.PoolEmpty, nodepool.ClassPaused, nodepool.HostsUnavailable, nodepool.AllotmentReached} {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			c, examples := loadDemo(t)
			path := fmt.Sprint("/jobs/", examples[code])
			keys := c.ask(c.AdminToken, path, nil).all(`name="remedy" value="(\w+)"`)
			if len(keys) == 0 {
				t.Fatal("no remedy is offered")
			}
			last := fields("remedy", keys[len(keys)-1])
			c.ask(c.AdminToken, path+"/remedy", last).expect(t, http.StatusSeeOther)
			if d := c.job(examples[code]).Deferral; d != nil && d.Code == code {
				t.Errorf("it still says %s", d.Message)
			}
			c.ask(c.AdminToken, path+"/remedy", last).expect(t, http.StatusConflict, "no longer offered")
		})
	}
}

func TestEveryReasonHasItsPage(t *testing.T) {
	t.Parallel()
	c, examples := loadDemo(t)
	for code, id := range examples {
		job := c.job(id)
		if job.Deferral == nil {
			t.Errorf("the demo's example of %s is not waiting", code)
			continue
		}
		aroundTimes := regexp.MustCompile(`\S+T[\d:]+Z`).Split(job.Deferral.Message, -1)
		r := c.ask(c.AdminToken, fmt.Sprint("/jobs/", job.ID), nil).expect(t, http.StatusOK, append(aroundTimes, "Timeline")...)
		if len(r.all(`id="verdict">\s*<div class="row"><span class="badge \w+">(\w)`)) == 0 {
			t.Errorf("%s has no label", code)
		}
	}
	c.ask(c.AdminToken, "/nodepools/gpu", nil).expect(t, http.StatusOK, "of raj holds gpu-")
}

func TestSharesUsageAndUncoveredGuarantees(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(`
nodepools: [{name: default}, {name: empty}]
classes:
  - {name: heavy, policy: FAIR_SHARE, nodepool: default, weight: 300}
  - {name: light, policy: FAIR_SHARE, nodepool: default}
  - {name: promised, policy: FIXED_SHARE, nodepool: empty, guarantee: {memory: 1TiB}}`)
	_, err := c.Admin.SubmitBatch(t.Context(), decoded[[]client.Request](t, `[
		{"user": "ann", "class": "heavy", "processes": 10, "resources": {"memory": "8GiB"}},
		{"user": "bob", "class": "light", "processes": 20, "resources": {"memory": "8GiB"}}]`))
	must(t, err)
	c.ask(c.AdminToken, "/shares", nil).expect(t, http.StatusOK, "ann 48GiB 48GiB 80GiB", "bob 16GiB 16GiB 160GiB", "guarantee is not covered")
	c.ask(c.AdminToken, "/", nil).expect(t, http.StatusOK, "guarantee is not covered")
	if r := c.ask(c.Token("ann", client.RoleUser), "/shares", nil); strings.Contains(r.text(), "not covered") {
		t.Error("a user is shown an admin's warning")
	}
	if got := c.ask(c.AdminToken, "/usage?by=both", nil).all(`class="name">([^<]*)`); !slices.Equal(got, []string{"ann in heavy", "bob in light"}) {
		t.Errorf("usage lists %q", got)
	}
}

func TestTheSubmitFormTakesEveryField(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	form := fields("key", "once", "name", " all ", "class", "normal", "user", "ann", "processes", "3", "time_limit", "90m",
		"memory", "2 gb", "cpu", "0.5", "gpu", "1", "resources", "Disk=1G, licence=2", "constraints", "model = a, b\r\n\r\nssd\r\nrack!=7",
		"machines", "node1 node2", "distinct_hosts", "true", "ports", "8080, 0", "volumes", "1 TiB", "driver", "memory=1G")
	plain := `"name": "all", "class": "normal", "policy": "FAIR_SHARE", "user": "ann", "processes": 3, "time_limit": "90m",
		"resources": {"memory": "2GiB", "cpu": 0.5, "gpu": 1, "disk": "1GiB", "licence": 2}, "machines": ["node1", "node2"], "distinct_hosts": true,
		"constraints": [{"label": "model", "op": "in", "values": ["a", "b"]}, {"label": "ssd", "op": "exists"}, {"label": "rack", "op": "not_in", "values": ["7"]}],
		"ports": [8080, 0], "volumes": [{"size": "1TiB"}], "driver": {"resources": {"memory": "1GiB"}}`
	check := func(form url.Values, id int64, request string) {
		t.Helper()
		if to := c.ask(c.AdminToken, "/submit", form).expect(t, http.StatusSeeOther).header.Get("Location"); to != fmt.Sprint("/jobs/", id) {
			t.Fatalf("it leads to %s, want job %d", to, id)
		}
		if got, want := c.job(id).Request, decoded[client.Request](t, "{"+request+"}"); !reflect.DeepEqual(got, want) {
			t.Errorf("submitted %+v\nwant      %+v", got, want)
		}
	}
	check(form, 1, plain)
	check(form, 1, plain) // sent again, as after a lost answer

	similar, err := url.ParseQuery(strings.NewReplacer("&amp;", "&", "&#43;", "+").Replace(c.ask(c.AdminToken, "/jobs/1", nil).all(`id="again" href="/submit\?([^"]*)`)[0]))
	must(t, err)
	similar.Set("user", "ann")
	check(similar, 2, plain)

	form.Set("command", `sh -c 'echo "a b"'`)
	form.Set("env", "A=1,2\r\nB=x=y")
	check(form, 3, plain+`, "command": ["sh", "-c", "echo \"a b\""], "env": {"A": "1,2", "B": "x=y"}`)

	if r := c.ask(c.AdminToken, "/submit?command=planted", nil); strings.Contains(r.body, "planted") {
		t.Error("a link can put a command in the form")
	}
	for name, text := range map[string]string{"processes": "0", "ports": "http", "class": "fixd", "command": "'open", "resources": "disk", "cpu": "-1"} {
		r := c.ask(c.AdminToken, "/submit", fields(name, text)).expect(t, http.StatusUnprocessableEntity)
		if got := r.all(`id="about-(\w+)" data-follows><p class="problem`); !slices.Equal(got, []string{name}) {
			t.Errorf("%s=%s is refused beside %v", name, text, got)
		}
	}
}

// save previews a form, and then presses Save.
func (c cluster) save(path string, form url.Values) {
	c.t.Helper()
	form.Set("version", c.ask(c.AdminToken, path, nil).value("version"))
	form.Set("reviewed", c.ask(c.AdminToken, path, form).expect(c.t, http.StatusOK, "Review before saving").value("reviewed"))
	c.ask(c.AdminToken, path, form).expect(c.t, http.StatusSeeOther)
}

func TestFormsChangeOnlyWhatWasTyped(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.save("/admin/document", fields("document", "\ufeffnodepools:\r\n  - {name: default, selector: {zone: 'a, b=c'}}\r\n"+
		"classes:\r\n  - {name: base, policy: fixed_share, nodepool: default, users: [ann], limit: {gpu: 1}}\r\n"))
	c.save("/admin/nodepools/edit?name=default", fields("selector", "zone=a, b=c", "hosts", "node1\r\nnode2, 007"))
	c.save("/admin/classes/edit", fields("name", "null", "extends", "base", "users", "none", "limit", "None", "paused", "false", "max_driver_share", "0.25"))
	c.save("/admin/users/edit", fields("name", "a/b c", "allotment", "0"))
	c.save("/admin/allotment", fields("allotment", "1 TB"))

	saved := c.ask(c.AdminToken, "/admin/document.yaml", nil).body
	c.configure(`
allotment: 1TiB
nodepools: [{name: default, hosts: [node1, node2, "007"], selector: {zone: "a, b=c"}}]
classes:
  - {name: base, policy: FIXED_SHARE, nodepool: default, users: [ann], limit: {gpu: 1}}
  - {name: "null", extends: base, paused: false, users: [], limit: {}, max_driver_share: 0.25}
users: [{name: a/b c, allotment: 0}]`)
	if want := c.ask(c.AdminToken, "/admin/document.yaml", nil).body; saved != want {
		t.Errorf("saved:\n%s\nwant:\n%s", saved, want)
	}
}

func TestRefusedChangesSayWhy(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{}`)
	post := func(path string, pairs ...string) reply {
		return c.ask(c.AdminToken, path, fields(append([]string{"version", "1"}, pairs...)...))
	}
	post("/admin/classes/edit", "name", "fixed", "extends", "reserve").expect(t, http.StatusUnprocessableEntity, "one of that name already")
	post("/admin/classes/edit", "name", "x", "extends", "fixed", "priority", "1.5").expect(t, http.StatusUnprocessableEntity, "Priority expected a whole number")
	post("/admin/classes/edit", "name", "x", "extends", "fixed", "weight", "5").expect(t, http.StatusUnprocessableEntity, "Weight weight has no effect")
	post("/admin/classes/delete?name=fixed").expect(t, http.StatusConflict, "job 1")
	post("/admin/nodepools/delete?name=default").expect(t, http.StatusUnprocessableEntity, "nodepool")
	post("/admin/document", "document", "nodepools: [{name: a}]\nclases: []").expect(t, http.StatusUnprocessableEntity, "line 2", "clases: []")

	c.configure(limited)
	post("/admin/document", "document", "typed: text").expect(t, http.StatusPreconditionFailed, "admin saved version 2", "typed: text")
}

func TestAPageOfEmptyPoolsDoesNotDenyTheMachines(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	document := "nodepools:\n  - {name: default}\n"
	for i := range 30 {
		document += fmt.Sprintf("  - {name: spare%d, parent: default}\n", i)
	}
	c.configure(document)
	assert.NotContains(t, c.ask(c.AdminToken, "/nodepools?page=2", nil).expect(t, http.StatusOK, "31–31 of 31").text(), "no machines yet")
}
