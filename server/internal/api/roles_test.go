package api_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/internal/api"
)

// Who may use a route. The job in a path is the owner's, and the machine is the agent's.
const (
	adminOnly   = "admin"
	ownerOnly   = "admin owner"
	submitters  = "admin owner user"
	readers     = "admin owner user viewer"
	anyToken    = "admin owner user viewer agent other-agent join"
	everyone    = anyToken + " nobody"
	machineSpec = `{"resources": {"memory": "64GiB", "cpu": 64}}`
	document    = `{nodepools: [{name: default}], classes: [
		{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}, {name: normal, policy: FAIR_SHARE, nodepool: default}]}`
)

// access is one route's row in the role table.
type access struct {
	who  string
	body string // JOB stands for the job's id
	path string // if the pattern will not do, with {id} as a new job, {name} as node1 and other parameters as 1
}

// roleTable has a row for every route, by method and pattern. A file may add rows in an init.
var roleTable = map[string]access{
	"GET /openapi.json": {who: everyone},
	"GET /metrics":      {who: readers},
	"GET /whoami":       {who: anyToken},
	"GET /events":       {who: readers},
	"GET /usage":        {who: readers},

	"POST /jobs":              {who: submitters, body: `{}`},
	"POST /jobs/batch":        {who: submitters, body: `{"jobs": [{}]}`},
	"GET /jobs":               {who: readers},
	"GET /jobs/{id}":          {who: readers},
	"GET /jobs/{id}/history":  {who: readers},
	"PATCH /jobs/{id}":        {who: ownerOnly, body: `{"time_limit": "1h"}`},
	"POST /remedies":          {who: ownerOnly, body: `{"job": JOB, "patch": {"name": "n"}}`},
	"POST /jobs/{id}/release": {who: ownerOnly},
	"POST /jobs/{id}/cancel":  {who: ownerOnly},
	"GET /jobs/{id}/tasks":    {who: readers},
	"POST /jobs/{id}/requeue": {who: ownerOnly},
	"POST /jobs/{id}/signal":  {who: ownerOnly, body: `{"signal": "USR1"}`},
	"POST /jobs/{id}/retry":   {who: ownerOnly},
	"POST /jobs/release":      {who: ownerOnly, body: `{"ids": [JOB]}`},
	"POST /jobs/cancel":       {who: ownerOnly, body: `{"user": "ann"}`},

	"POST /jobs/{id}/processes/{serial}/initialized": {who: ownerOnly},
	"POST /jobs/{id}/processes/{serial}/release":     {who: ownerOnly},

	"GET /machines":                {who: readers},
	"GET /machines/{name}":         {who: readers + " agent"},
	"PUT /machines/{name}":         {who: "admin agent", body: machineSpec},
	"DELETE /machines/{name}":      {who: adminOnly},
	"POST /machines/batch":         {who: adminOnly, body: `{"machines": [{"name": "node1", ` + machineSpec[1:] + `]}`},
	"POST /machines/{name}/drain":  {who: adminOnly},
	"POST /machines/{name}/resume": {who: adminOnly},

	"GET /config":                              {who: readers},
	"PUT /config":                              {who: adminOnly, body: document},
	"POST /config/check":                       {who: adminOnly, body: document},
	"GET /config/diff":                         {who: readers},
	"GET /config/versions":                     {who: readers},
	"GET /config/versions/{version}":           {who: readers},
	"POST /config/versions/{version}/rollback": {who: adminOnly},

	"GET /classes":             {who: readers},
	"GET /classes/{name}":      {who: readers},
	"PUT /classes/{name}":      {who: adminOnly, body: `{"extends": "fixed"}`},
	"DELETE /classes/{name}":   {who: adminOnly},
	"GET /nodepools":           {who: readers},
	"GET /nodepools/{name}":    {who: readers},
	"PUT /nodepools/{name}":    {who: adminOnly, body: `{}`},
	"DELETE /nodepools/{name}": {who: adminOnly},
	"GET /teams":               {who: readers},
	"GET /teams/{name}":        {who: readers},
	"PUT /teams/{name}":        {who: adminOnly, body: `{"weight": 300}`},
	"DELETE /teams/{name}":     {who: adminOnly},
	"GET /users":               {who: readers},
	"GET /users/{name}":        {who: readers},
	"PUT /users/{name}":        {who: adminOnly, body: `{"allotment": "1TiB"}`},
	"DELETE /users/{name}":     {who: adminOnly},

	"PUT /machines/{name}/login":        {who: adminOnly},
	"DELETE /machines/{name}/login":     {who: adminOnly},
	"POST /machines/{name}/agent/token": {who: "admin join", body: `{"hash": "` + strings.Repeat("ab", 32) + `"}`},

	"POST /tokens":           {who: adminOnly, body: `{"name": "eve", "role": "admin"}`},
	"GET /tokens":            {who: adminOnly},
	"DELETE /tokens/{id}":    {who: adminOnly, path: "/tokens/unknown"},
	"POST /tokens/reinstate": {who: adminOnly},
	"POST /signin-links":     {who: readers},
}

func routes(t *testing.T) (all []string) {
	t.Helper()
	err := chi.Walk(api.New(api.Options{}).Routes(), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		all = append(all, method+" "+strings.TrimPrefix(pattern, client.Prefix))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	s := start(t)
	s.admin.send("PUT", "/machines/node1", machineSpec).want(200)
	callers := map[string]caller{
		"nobody": {site: s}, "admin": s.admin, "owner": s.as("ann", client.RoleUser), "user": s.as("bob", client.RoleUser),
		// These have the owner's name, and still are not the owner.
		"viewer": s.as("ann", client.RoleViewer), "other-agent": s.as("ann", client.RoleAgent),
		"agent": s.as("node1", client.RoleAgent), "join": s.as("node1", client.RoleJoin),
	}
	all := routes(t)
	for route := range roleTable {
		if !slices.Contains(all, route) {
			t.Errorf("the role table has a row for %s, which is not a route", route)
		}
	}
	for _, route := range all {
		row, found := roleTable[route]
		if !found {
			t.Errorf("%s has no row in the role table", route)
			continue
		}
		method, pattern, _ := strings.Cut(route, " ")
		id := strings.TrimPrefix(callers["owner"].submit(`{"class": "normal"}`), "/jobs/")
		fill := strings.NewReplacer("{id}", id, "JOB", id, "{name}", "node1", "{serial}", "1", "{version}", "1")
		// Those who are refused go first, while the job is still live.
		for _, allowed := range []bool{false, true} {
			for who, c := range callers {
				if slices.Contains(strings.Fields(row.who), who) != allowed {
					continue
				}
				response := c.open(method, fill.Replace(cmp.Or(row.path, pattern)), fill.Replace(row.body))
				_ = response.Body.Close()
				refusal := http.StatusForbidden
				if who == "nobody" {
					refusal = http.StatusUnauthorized
				}
				switch status := response.StatusCode; {
				case !allowed && status != refusal:
					t.Errorf("%s as %s: status %d, want %d", route, who, status, refusal)
				case allowed && (status == http.StatusUnauthorized || status == http.StatusForbidden || status >= http.StatusUnprocessableEntity):
					t.Errorf("%s as %s: status %d, want it let through", route, who, status)
				}
			}
		}
	}
}
