package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/berth/berth/server/internal/api"
	"github.com/berth/berth/server/ops"
)

const (
	healthPath  = "/healthz"
	readyPath   = "/readyz"
	metricsPath = "/metrics"
	openAPIPath = "/openapi.json"

	// readyTimeout bounds a standby's check on the leader.
	readyTimeout = 2 * time.Second
)

// router sends each request to the part that answers it, here or on the leader.
type router struct {
	leading   func() bool
	forwarder *forwarder
	api       http.Handler
	pages     http.Handler
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	if isSurplus(r.Context()) {
		w.Header().Set("Connection", "close")
		if path != healthPath && path != readyPath {
			refuse(w, http.StatusTooManyRequests, "the server has too many open connections: try again, or have an admin raise --max-connections")
			return
		}
	}
	switch {
	case path == healthPath:
		answerOK(w)
	case path == readyPath:
		rt.ready(w, r)
	case !rt.leading() && rt.forwarder.forward(w, r):
	case path == metricsPath || path == openAPIPath || strings.HasPrefix(path, "/api/"):
		rt.api.ServeHTTP(w, r)
	default:
		rt.pages.ServeHTTP(w, r)
	}
}

func (rt *router) ready(w http.ResponseWriter, r *http.Request) {
	if rt.leading() {
		answerOK(w)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if !rt.forwarder.forward(w, r.WithContext(ctx)) {
		refuse(w, http.StatusServiceUnavailable, "no instance is leading: the database is unavailable, or a leader is loading its state")
	}
}

func answerOK(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, "ok\n")
}

func refuse(w http.ResponseWriter, status int, detail string) {
	api.WriteProblem(w, ops.Later(status, "%s", detail))
}
