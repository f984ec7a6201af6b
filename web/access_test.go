package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/web"
)

// Who may use a route. The owner is the user whose jobs the table names; other is another user.
const (
	admins     = "admin"
	owners     = "admin owner"
	submitters = "admin owner other"
	readers    = "admin owner other viewer"
	anyone     = "admin owner other viewer agent nobody"
)

// access has an entry for every route: an address, a form if it is a POST, who may use it and what they get.
var access = []struct {
	pattern, path, form, allowed string
	status                       int
}{
	{"GET /signin", "/signin", "", anyone, 200},
	{"POST /signin", "/signin", "token=ADMIN", anyone, 303},
	{"POST /signout", "/signout", "", anyone, 303},
	{"GET /static/{version}/{name}", "/static/any/app.js", "", anyone, 200},
	{"GET /session", "/session", "", readers, 200},
	{"/", "/nowhere", "", readers, 404},

	{"GET /{$}", "/", "", readers, 200},
	{"GET /reasons", "/reasons", "", readers, 200},
	{"GET /jobs", "/jobs", "", readers, 200},
	{"GET /jobs/{id}", "/jobs/1", "", readers, 200},
	{"GET /jobs/{id}/output", "/jobs/1/output", "", owners, 200},
	{"POST /jobs/{id}/remedy", "/jobs/TOO-BIG/remedy", "remedy=REMEDY", owners, 303},
	{"POST /jobs/{id}/give-back", "/jobs/ELASTIC/give-back", "serial=1", owners, 303},
	{"GET /jobs/{id}/tasks", "/jobs/1/tasks", "", readers, 200},
	{"GET /jobs/{id}/tasks/{index}", "/jobs/1/tasks/0", "", readers, 200},
	{"POST /jobs/{id}/signal", "/jobs/ELASTIC/signal", "signal=USR1", owners, 409},
	{"POST /jobs/{id}/requeue", "/jobs/ELASTIC/requeue", "", owners, 303},
	{"POST /jobs/{id}/release", "/jobs/ELASTIC/release", "", owners, 303},
	{"GET /jobs/{id}/edit", "/jobs/TOO-BIG/edit", "", owners, 200},
	{"POST /jobs/{id}/edit", "/jobs/TOO-BIG/edit", "name=renamed", owners, 303},
	{"GET /jobs/many", "/jobs/many?do=cancel&all=on&list=/jobs", "", submitters, 200},
	{"POST /jobs/many", "/jobs/many", "do=resume&ids=2", owners, 303},
	{"POST /jobs/{id}/pause", "/jobs/TOO-BIG/pause", "", owners, 303},
	{"POST /jobs/{id}/resume", "/jobs/TOO-BIG/resume", "", owners, 303},
	{"POST /jobs/{id}/cancel", "/jobs/TOO-BIG/cancel", "", owners, 303},
	{"POST /jobs/{id}/retry", "/jobs/TOO-BIG/retry", "", owners, 303},
	{"POST /jobs/{id}/service", "/jobs/SERVICE/service", "processes=2", owners, 303},
	{"GET /services", "/services", "", readers, 200},
	{"GET /services/{name}", "/services/api", "", readers, 303},
	{"GET /submit", "/submit", "", submitters, 200},
	{"POST /submit", "/submit", "memory=1TiB", submitters, 303},

	{"GET /nodepools", "/nodepools", "", readers, 200},
	{"GET /nodepools/{name}", "/nodepools/default", "", readers, 200},
	{"GET /machines", "/machines", "", readers, 200},
	{"POST /machines", "/machines", "", admins, 200},
	{"GET /machines/{name}", "/machines/node1", "", readers, 200},
	{"GET /machines/{name}/drain", "/machines/node1/drain", "", admins, 200},
	{"POST /machines/{name}/drain", "/machines/node1/drain", "", admins, 303},
	{"POST /machines/{name}/resume", "/machines/node1/resume", "", admins, 303},
	{"POST /machines/{name}/login", "/machines/node1/login", "", admins, 303},
	{"GET /map", "/map", "", readers, 200},
	{"GET /timeline", "/timeline?memory=1GiB", "", readers, 200},
	{"GET /teams", "/teams", "", readers, 200},
	{"GET /teams/{name}", "/teams/spare", "", readers, 200},
	{"GET /usage.csv", "/usage.csv", "", readers, 200},
	{"GET /shares", "/shares", "", readers, 200},
	{"GET /usage", "/usage", "", readers, 200},

	{"GET /admin", "/admin", "", admins, 200},
	{"GET /admin/classes/edit", "/admin/classes/edit?name=fixed", "", admins, 200},
	{"POST /admin/classes/edit", "/admin/classes/edit", "version=2&name=new&extends=fixed", admins, 200},
	{"GET /admin/classes/delete", "/admin/classes/delete?name=spare", "", admins, 200},
	{"POST /admin/classes/delete", "/admin/classes/delete?name=spare", "version=2", admins, 200},
	{"GET /admin/nodepools", "/admin/nodepools", "", admins, 200},
	{"GET /admin/nodepools/edit", "/admin/nodepools/edit", "", admins, 200},
	{"POST /admin/nodepools/edit", "/admin/nodepools/edit", "version=2&name=new", admins, 200},
	{"GET /admin/nodepools/delete", "/admin/nodepools/delete?name=spare", "", admins, 200},
	{"POST /admin/nodepools/delete", "/admin/nodepools/delete?name=spare", "version=2", admins, 200},
	{"GET /admin/teams", "/admin/teams", "", admins, 200},
	{"GET /admin/teams/edit", "/admin/teams/edit?name=spare", "", admins, 200},
	{"POST /admin/teams/edit", "/admin/teams/edit", "version=2&name=new", admins, 200},
	{"GET /admin/teams/delete", "/admin/teams/delete?name=spare", "", admins, 200},
	{"POST /admin/teams/delete", "/admin/teams/delete?name=spare", "version=2", admins, 200},
	{"GET /admin/users", "/admin/users", "", admins, 200},
	{"GET /admin/users/edit", "/admin/users/edit?name=ann", "", admins, 200},
	{"POST /admin/users/edit", "/admin/users/edit", "version=2&name=bob&allotment=1TiB", admins, 200},
	{"GET /admin/users/delete", "/admin/users/delete?name=ann", "", admins, 200},
	{"POST /admin/users/delete", "/admin/users/delete?name=ann", "version=2", admins, 200},
	{"GET /admin/allotment", "/admin/allotment", "", admins, 200},
	{"POST /admin/allotment", "/admin/allotment", "version=2&allotment=1TiB", admins, 200},
	{"GET /admin/document", "/admin/document", "", admins, 200},
	{"POST /admin/document", "/admin/document", "version=2&document=nonsense", admins, 422},
	{"GET /admin/document.yaml", "/admin/document.yaml?version=1", "", admins, 200},
	{"GET /admin/versions", "/admin/versions", "", admins, 200},
	{"GET /admin/versions/{version}", "/admin/versions/1", "", admins, 200},
	{"GET /admin/versions/{version}/rollback", "/admin/versions/1/rollback", "", admins, 200},
	{"POST /admin/versions/{version}/rollback", "/admin/versions/1/rollback", "version=2", admins, 200},
	{"GET /admin/tokens", "/admin/tokens", "", admins, 200},
	{"POST /admin/tokens", "/admin/tokens", "holder=cy&role=user", admins, 200},
	{"POST /admin/tokens/{id}/reinstate", "/admin/tokens/TOKEN/reinstate", "", admins, 303},
	{"POST /admin/tokens/{id}/revoke", "/admin/tokens/TOKEN/revoke", "", admins, 303},

	{"GET /reference", "/reference", "", readers, 200},
	{"GET /reference/types/{name}", "/reference/types/Job", "", readers, 200},
	{"GET /reference/openapi.json", "/reference/openapi.json", "", readers, 200},
}

func TestEveryRouteHasAnEntry(t *testing.T) {
	listed := map[string]bool{}
	for _, entry := range access {
		listed[entry.pattern] = true
	}
	for _, pattern := range web.Patterns() {
		if !listed[pattern] {
			t.Errorf("nothing says who may use %s", pattern)
		}
	}
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	t.Parallel()
	for _, who := range strings.Fields(anyone) {
		t.Run(who, func(t *testing.T) {
			t.Parallel()
			c, fill := accessCluster(t)
			token := map[string]string{
				"admin": c.AdminToken, "owner": c.Token("ann", client.RoleUser), "other": c.Token("bob", client.RoleUser),
				// A viewer or a machine that has a user's name is not that user.
				"viewer": c.Token("ann", client.RoleViewer), "agent": c.Token("node1", client.RoleAgent),
			}[who]
			for _, entry := range access {
				var form url.Values
				want, path := entry.status, fill.Replace(entry.path)
				if strings.HasPrefix(entry.pattern, http.MethodPost) {
					form, _ = url.ParseQuery(fill.Replace(entry.form))
					if r := c.ask(token, path, form, "Sec-Fetch-Site", "cross-site"); r.status != http.StatusForbidden {
						t.Errorf("%s from another site: %d", entry.pattern, r.status)
					}
				}
				switch {
				case strings.Contains(entry.allowed, who):
				case who != "nobody":
					want = http.StatusForbidden
				case form != nil:
					want = http.StatusUnauthorized
				default:
					want = http.StatusSeeOther
				}
				r := c.ask(token, path, form)
				if r.status != want {
					t.Errorf("%s: %d, want %d: %s", entry.pattern, r.status, want, r.text())
				}
				if !strings.HasPrefix(r.header.Get("Content-Security-Policy"), "default-src 'none'") {
					t.Errorf("%s has no security policy", entry.pattern)
				}
				if strings.Contains(r.body, "hidden-value") || strings.Contains(r.body, "private-argument") != (path == "/jobs/1" && strings.Contains(owners, who)) {
					t.Errorf("%s shows the wrong part of a command: %s", entry.pattern, r.text())
				}
			}
		})
	}
}

// accessCluster returns what the table's addresses need, and fills in their capitals.
func accessCluster(t *testing.T) (cluster, *strings.Replacer) {
	c := newCluster(t)
	c.configure(`
nodepools: [{name: default}, {name: spare}]
classes:
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}
  - {name: normal, policy: FAIR_SHARE, nodepool: default}
  - {name: spare, extends: fixed}
teams: [{name: spare}]
users: [{name: ann, allotment: 1TiB}]`)
	c.submit(`{"user": "ann", "command": ["echo", "private-argument"], "env": {"KEY": "hidden-value"}}`)
	tooBig := c.submit(`{"user": "ann", "resources": {"cpu": 100}}`)
	elastic := c.submit(`{"user": "ann", "class": "normal", "processes": 2, "resources": {"cpu": 0}}`)
	service := c.submit(`{"user": "ann", "name": "api", "command": ["serve"], "service": {}}`)
	token, err := c.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "old", Role: client.RoleUser})
	must(t, err)
	return c, strings.NewReplacer("ADMIN", c.AdminToken, "/jobs/TOO-BIG", tooBig, "/jobs/ELASTIC", elastic, "/jobs/SERVICE", service,
		"REMEDY", c.ask(c.AdminToken, tooBig, nil).value("remedy"), "TOKEN", token.ID)
}

func TestOddAddressesAreNeverAFailure(t *testing.T) {
	t.Parallel()
	c, fill := accessCluster(t)
	for _, odd := range []string{"\x00", "\xff", "-1", "99999999999999999999", "9223372036854775807", "2147483647", "<b>"} {
		odd = url.QueryEscape(odd)
		paths := []string{"/jobs/" + odd, "/machines/" + odd, "/nodepools/" + odd, "/admin/versions/" + odd, "/admin/versions/" + odd + "/rollback"}
		for _, entry := range access {
			path, _, _ := strings.Cut(fill.Replace(entry.path), "?")
			for _, name := range strings.Fields("name class user code page cursor block by time_limit tasks task sort version resource from memory until") {
				if strings.HasPrefix(entry.pattern, http.MethodGet) && path != "/reference" {
					paths = append(paths, fmt.Sprintf("%s?%s=%s", path, name, odd))
				}
			}
		}
		for _, path := range paths {
			if r := c.ask(c.AdminToken, path, nil); r.status >= http.StatusInternalServerError || strings.Contains(r.body, "<b>") {
				t.Errorf("%s: %d %s", path, r.status, r.text())
			}
		}
	}
}
