package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

// route declares an operation.
type route struct {
	Method  string
	Path    string // under client.Prefix
	ID      string // the OpenAPI operationId
	Tag     string
	Summary string
	Status  int // of success; unset: 200, or 204 if the answer's type is none

	MaxBody int64 // unset: defaultMaxBody
	Cost    int64 // the memory that answering takes, if it is well above the usual
	Urgent  bool  // it frees resources or keeps work alive, so no flood may shut a small one out

	// For the OpenAPI document only.
	Document any    // what a []byte body holds
	Answer   any    // what a written answer holds; unset: text
	Media    string // of a written answer; unset: text/plain
}

// call is one authenticated request.
type call struct {
	ctx    context.Context // carries the idempotency key
	caller ops.Caller
	w      http.ResponseWriter
	r      *http.Request

	bodyDone bool     // reading on would find nothing
	refunds  []func() // of what it has been charged
}

func (c *call) end() {
	for _, refund := range c.refunds {
		refund()
	}
}

type (
	// none is no parameters, no body or no answer.
	none struct{}
	// written is the answer of a handler that has written its own.
	written struct{}
)

// add declares a route.
//
// P is a struct whose fields have path, query or header tags. B is decoded from JSON, unless it is
// []byte. A is encoded as JSON, and gives the ETag header if it has such a method.
func add[P, B, A any](a *API, rt route, handle func(c *call, params P, body B) (A, error)) {
	parameters := parametersOf(reflect.TypeFor[P]())
	if reflect.TypeFor[A]() == reflect.TypeFor[none]() {
		rt.Status = http.StatusNoContent
	}
	rt.Status, rt.MaxBody = cmp.Or(rt.Status, http.StatusOK), cmp.Or(rt.MaxBody, defaultMaxBody)
	a.routes = append(a.routes, declaration{rt, parameters, reflect.TypeFor[B](), reflect.TypeFor[A]()})

	a.router.Method(rt.Method, client.Prefix+rt.Path, a.guard(rt, func(c *call) error {
		var params P
		var body B
		if err := parameters.read(c.r, reflect.ValueOf(&params).Elem()); err != nil {
			return err
		}
		if rt.Method != http.MethodGet {
			data, err := a.readBody(c, rt.MaxBody)
			if err != nil {
				return err
			}
			if err := a.limits.awaitDecoding(c, data); err != nil {
				return err
			}
			if err := cmp.Or(c.takeIdempotencyKey(data), a.decodePaced(rt, data, &body)); err != nil {
				return err
			}
		}
		answer, err := handle(c, params, body)
		if err == nil {
			a.writePaced(c.w, rt.Status, &answer)
		}
		return err
	}))
}

// guard authenticates a request, bounds it, and reports how it failed.
func (a *API) guard(rt route, serve func(*call) error) http.HandlerFunc {
	admit := func(c *call) (err error) {
		if c.caller, err = a.authenticate(c.r); err != nil {
			return err
		}
		defer c.end()
		if err := a.limits.admit(c, rt); err != nil {
			return err
		}
		return serve(c)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{ctx: r.Context(), w: w, r: r}
		defer a.recoverFrom(c, rt)
		header := w.Header()
		header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
		if err := admit(c); err != nil {
			a.fail(c, rt, err)
		}
	}
}

var noStore, noSniff = []string{"no-store"}, []string{"nosniff"}

func (a *API) authenticate(r *http.Request) (ops.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return ops.Caller{}, ops.Refuse(http.StatusUnauthorized, "this needs a token: send the header Authorization: Bearer TOKEN")
	}
	return a.ops.Authenticate(token)
}

// fail logs the route and not the URL, which holds whatever the caller put there.
func (a *API) fail(c *call, rt route, err error) {
	problem := ops.ProblemOf(err)
	level, cause := zerolog.DebugLevel, error(nil)
	if problem.Status == http.StatusInternalServerError {
		level, cause = zerolog.ErrorLevel, err
	}
	a.log.WithLevel(level).Err(cause).Str("method", c.r.Method).Str("route", rt.Path).Str("caller", c.caller.Name).
		Int("status", problem.Status).Msg("request refused")
	a.metrics.Refused(problem.Status)
	c.discardBody()
	WriteProblem(c.w, problem)
}

func (a *API) recoverFrom(c *call, rt route) {
	switch cause := recover(); cause {
	case nil:
	case http.ErrAbortHandler:
		panic(cause)
	default:
		a.fail(c, rt, panicError{cause, debug.Stack()})
	}
}

type panicError struct {
	cause any
	stack []byte
}

func (e panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", e.cause, e.stack) }
