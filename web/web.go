// Package web is the dashboard: pages rendered on the server, kept live by a small script.
//
// Pages call the API's own operations as the person who is signed in, so they can neither see nor do
// more than that person's token allows. Every list is paged or cut short, so that a page stays small
// whatever the size of the cluster.
package web

import (
	"net/http"
	"sync"

	"github.com/rs/zerolog"

	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/ops"
)

// Options configures the dashboard.
type Options struct {
	Ops     *ops.Service
	OpenAPI func() []byte // the REST API's document
	Log     zerolog.Logger
}

type site struct {
	ops         *ops.Service
	openAPIText func() []byte
	log         zerolog.Logger
	openAPI     func() (*openAPI, error)
	pacer       pacer
	recentUsage recentUsage
	teamHistory [len(lookbacks)]slowReport[[]ops.TeamStep]
	turns       chan struct{}
}

// A route is a page or a form. Its permission spares people a form that they could not send; the
// operations check for themselves.
type route struct {
	pattern string
	needs   auth.Permission // nil is open to all
	serve   func(*site, *visit) (answer, error)
}

var routes = []route{
	{"GET /signin", nil, (*site).signInPage},
	{"POST /signin", nil, (*site).signIn},
	{"POST /signout", nil, (*site).signOut},
	{"GET /session", auth.Read, (*site).session},

	{"GET /{$}", auth.Read, (*site).deferred},
	{"GET /reasons", auth.Read, (*site).reasons},
	{"GET /jobs", auth.Read, (*site).jobs},
	{"GET /jobs/{id}", auth.Read, (*site).job},
	{"GET /jobs/{id}/output", auth.Submit, (*site).output},
	{"GET /jobs/{id}/tasks", auth.Read, (*site).tasks},
	{"GET /jobs/{id}/tasks/{index}", auth.Read, (*site).task},
	{"POST /jobs/{id}/signal", auth.Submit, (*site).signal},
	{"POST /jobs/{id}/requeue", auth.Submit, (*site).requeue},
	{"POST /jobs/{id}/retry", auth.Submit, (*site).retry},
	{"POST /jobs/{id}/release", auth.Submit, (*site).release},
	{"POST /jobs/{id}/pause", auth.Submit, (*site).pause},
	{"POST /jobs/{id}/resume", auth.Submit, (*site).resumeJob},
	{"POST /jobs/{id}/cancel", auth.Submit, (*site).cancel},
	{"POST /jobs/{id}/give-back", auth.Submit, (*site).giveBack},
	{"POST /jobs/{id}/remedy", auth.Submit, (*site).applyRemedy},
	{"POST /jobs/{id}/service", auth.Submit, (*site).steerService},
	{"GET /services", auth.Read, (*site).services},
	{"GET /services/{name}", auth.Read, (*site).service},
	{"GET /jobs/{id}/edit", auth.Submit, (*site).editJob},
	{"POST /jobs/{id}/edit", auth.Submit, (*site).editJob},
	{"GET /jobs/many", auth.Submit, (*site).chooseMany},
	{"POST /jobs/many", auth.Submit, (*site).doMany},
	{"GET /submit", auth.Submit, (*site).submit},
	{"POST /submit", auth.Submit, (*site).submit},

	{"GET /nodepools", auth.Read, (*site).nodepools},
	{"GET /nodepools/{name}", auth.Read, (*site).nodepool},
	{"GET /machines", auth.Read, (*site).machines},
	{"POST /machines", auth.Administer, (*site).machines},
	{"GET /machines/{name}", auth.Read, (*site).machine},
	{"GET /machines/{name}/drain", auth.Administer, (*site).drain},
	{"POST /machines/{name}/drain", auth.Administer, (*site).drain},
	{"POST /machines/{name}/resume", auth.Administer, (*site).resume},
	{"POST /machines/{name}/login", auth.Administer, (*site).setLogin},
	{"GET /map", auth.Read, (*site).clusterMap},
	{"GET /timeline", auth.Read, (*site).schedule},
	{"GET /teams", auth.Read, (*site).teams},
	{"GET /teams/{name}", auth.Read, (*site).teams},
	{"GET /shares", auth.Read, (*site).shares},
	{"GET /usage", auth.Read, (*site).usage},
	{"GET /usage.csv", auth.Read, (*site).usageCSV},

	{"GET /admin", auth.Administer, classSection.list},
	{"GET /admin/classes/edit", auth.Administer, classSection.edit},
	{"POST /admin/classes/edit", auth.Administer, classSection.edit},
	{"GET /admin/classes/delete", auth.Administer, classSection.remove},
	{"POST /admin/classes/delete", auth.Administer, classSection.remove},
	{"GET /admin/nodepools", auth.Administer, nodepoolSection.list},
	{"GET /admin/nodepools/edit", auth.Administer, nodepoolSection.edit},
	{"POST /admin/nodepools/edit", auth.Administer, nodepoolSection.edit},
	{"GET /admin/nodepools/delete", auth.Administer, nodepoolSection.remove},
	{"POST /admin/nodepools/delete", auth.Administer, nodepoolSection.remove},
	{"GET /admin/teams", auth.Administer, teamSection.list},
	{"GET /admin/teams/edit", auth.Administer, teamSection.edit},
	{"POST /admin/teams/edit", auth.Administer, teamSection.edit},
	{"GET /admin/teams/delete", auth.Administer, teamSection.remove},
	{"POST /admin/teams/delete", auth.Administer, teamSection.remove},
	{"GET /admin/users", auth.Administer, userSection.list},
	{"GET /admin/users/edit", auth.Administer, userSection.edit},
	{"POST /admin/users/edit", auth.Administer, userSection.edit},
	{"GET /admin/users/delete", auth.Administer, userSection.remove},
	{"POST /admin/users/delete", auth.Administer, userSection.remove},
	{"GET /admin/allotment", auth.Administer, (*site).editAllotment},
	{"POST /admin/allotment", auth.Administer, (*site).editAllotment},
	{"GET /admin/document", auth.Administer, (*site).editDocument},
	{"POST /admin/document", auth.Administer, (*site).editDocument},
	{"GET /admin/document.yaml", auth.Administer, (*site).downloadDocument},
	{"GET /admin/versions", auth.Administer, (*site).versions},
	{"GET /admin/versions/{version}", auth.Administer, (*site).version},
	{"GET /admin/versions/{version}/rollback", auth.Administer, (*site).rollBack},
	{"POST /admin/versions/{version}/rollback", auth.Administer, (*site).rollBack},
	{"GET /admin/tokens", auth.Administer, (*site).tokens},
	{"POST /admin/tokens", auth.Administer, (*site).tokens},
	{"POST /admin/tokens/{id}/reinstate", auth.Administer, (*site).reinstateToken},
	{"POST /admin/tokens/{id}/revoke", auth.Administer, (*site).revokeToken},

	{"GET /reference", auth.Read, (*site).reference},
	{"GET /reference/types/{name}", auth.Read, (*site).schema},
	{"GET /reference/openapi.json", auth.Read, (*site).downloadOpenAPI},
	{"GET /static/{version}/{name}", nil, (*site).asset},
	{"/", auth.Read, (*site).nowhere},
}

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// New returns the dashboard's handler, to be mounted at the root.
func New(options Options) http.Handler {
	s := &site{ops: options.Ops, openAPIText: options.OpenAPI, log: options.Log, turns: make(chan struct{}, mostAtOnce)}
	s.openAPI = sync.OnceValues(func() (*openAPI, error) { return parseOpenAPI(options.OpenAPI()) })
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(r.pattern, s.handler(r))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", securityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}
