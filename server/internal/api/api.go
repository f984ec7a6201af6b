// Package api serves the REST API. It only reads requests, bounds what they may cost and writes
// answers: what each does, and who may do it, is in package ops.
//
// Each route is declared once, with add. Its handler's types give both the decoding and the OpenAPI document.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/internal/metrics"
	"github.com/berth/berth/server/ops"
)

// Options configures an API.
type Options struct {
	Ops     *ops.Service
	Metrics *metrics.Metrics
	Log     zerolog.Logger
	Version string
}

// API is the handler of /api/v1, /metrics and /openapi.json.
type API struct {
	ops     *ops.Service
	metrics *metrics.Metrics
	log     zerolog.Logger
	router  *chi.Mux
	routes  []declaration
	openAPI func() []byte
	limits  limits
	fanOut  *fanOut

	closing context.Context // ends what would otherwise hold a shutdown up
	close   context.CancelFunc
}

// New returns the API.
func New(options Options) *API {
	a := &API{
		ops: options.Ops, metrics: options.Metrics, log: options.Log,
		router: chi.NewMux(), limits: newLimits(), fanOut: newFanOut(),
	}
	a.closing, a.close = context.WithCancel(context.Background())
	a.router.NotFound(a.noRoute)
	a.router.MethodNotAllowed(a.noRoute)

	a.jobRoutes()
	a.explanationRoutes()
	a.outputRoutes()
	a.execRoutes()
	a.machineRoutes()
	a.serviceRoutes()
	a.agentRoutes()
	a.configRoutes()
	a.eventRoutes()
	a.tokenRoutes()
	a.metricsRoutes()
	a.openAPIRoutes(options.Version)
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	boundReading(w, r)
	// Routing on the escaped path keeps an escaped slash within its name.
	routing := chi.NewRouteContext()
	routing.RoutePath = routePath(r)
	if r.Method == http.MethodHead {
		routing.RouteMethod = http.MethodGet
	}
	a.router.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, routing)))
}

func routePath(r *http.Request) string { return strings.TrimSuffix(r.URL.EscapedPath(), "/") }

// Routes returns every route.
func (a *API) Routes() chi.Routes { return a.router }

// Close ends the event streams, so that the server can shut down.
func (a *API) Close() { a.close() }

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if a.router.Match(chi.NewRouteContext(), method, routePath(r)) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		WriteProblem(w, ops.Refuse(http.StatusNotFound, "there is no route %.200q: %s/openapi.json lists them", r.URL.Path, client.Prefix))
		return
	}
	allow := strings.Join(allowed, ", ")
	w.Header().Set("Allow", allow)
	WriteProblem(w, ops.Refuse(http.StatusMethodNotAllowed, "%.200q takes %s, not %.20s", r.URL.Path, allow, r.Method))
}
