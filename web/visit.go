package web

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

// A visit is one request for a page, and who made it.
type visit struct {
	*http.Request
	writer  http.ResponseWriter
	caller  ops.Caller
	query   url.Values
	started time.Time
}

// An answer is what a route gives back: a page, a redirect or a file.
type answer interface {
	send(*site, *visit) error
}

const (
	maxSignIn = 64 << 10
	maxForm   = 1 << 20
	// An admin may send a whole document, and a form spells a byte in up to three.
	maxAdminForm = 3*config.MaxBytes + maxForm
)

var sameSite = http.NewCrossOriginProtection()

func (s *site) handler(r route) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		v := &visit{Request: request, writer: w, query: request.URL.Query(), started: time.Now()}
		var a answer
		err := s.admit(v, r)
		if err == nil {
			a, err = s.inTurn(v, r)
		}
		if err == nil {
			err = a.send(s, v)
		}
		if err != nil {
			s.fail(v, err)
		}
	}
}

// At most mostAtOnce pages are worked out at a time, which bounds the memory that a flood can take.
const (
	mostAtOnce  = 32
	longestTurn = 5 * time.Second
)

func (s *site) inTurn(v *visit, r route) (answer, error) {
	if r.needs == nil { // these are cheap, and strangers must not use up the turns
		return r.serve(s, v)
	}
	// The forms of a request offer what the caller's groups allow, and a slow directory must not use up the turns.
	if submit := v.URL.Path == "/submit"; submit || strings.HasSuffix(r.pattern, " /jobs/{id}/edit") {
		if caller, err := s.ops.WithGroups(v.Context(), v.caller, v.caller.Name); err == nil {
			v.caller = caller
		} else if submit { // a running job can be changed without them
			return nil, err
		}
	}
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
		return r.serve(s, v)
	case <-v.Context().Done():
		return nil, v.Context().Err()
	case <-time.After(longestTurn):
		return nil, ops.Refuse(http.StatusTooManyRequests, "too many pages are being asked for, and nothing was changed: try again in a moment")
	}
}

// admit finds out who is asking, and reads their form only if they may send it.
func (s *site) admit(v *visit, r route) (err error) {
	if sameSite.Check(v.Request) != nil {
		return ops.Refuse(http.StatusForbidden, "this form was sent from another site, so nothing was done")
	}
	if r.needs != nil {
		if v.caller, err = s.identify(v); err != nil {
			return err
		}
		if err := ops.Require(v.caller, r.needs, "use this page"); err != nil {
			return err
		}
	}
	if !v.posted() {
		return nil
	}
	limit := int64(maxForm)
	if r.needs == nil {
		limit = maxSignIn
	} else if v.caller.IsAdmin() {
		limit = maxAdminForm
	}
	v.Body = http.MaxBytesReader(v.writer, v.Body, limit)
	err = v.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return ops.Refuse(http.StatusRequestEntityTooLarge, "the form is larger than %s", quantity.Size(limit))
	}
	if err != nil {
		return ops.Refuse(http.StatusBadRequest, "the form could not be read: %v", err)
	}
	for _, values := range v.PostForm {
		for i := range values {
			values[i] = strings.ReplaceAll(values[i], "\r\n", "\n") // as a browser sends each new line
		}
	}
	return nil
}

var problemTitles = map[int]string{
	http.StatusForbidden:           "Not allowed",
	http.StatusNotFound:            "Not found",
	http.StatusTooManyRequests:     "Berth is busy",
	http.StatusInternalServerError: "Something went wrong",
	http.StatusServiceUnavailable:  "Berth is not available",
}

// passing are the problems whose page turns into the one that was asked for, once that can be shown.
var passing = []int{http.StatusNotFound, http.StatusTooManyRequests, http.StatusServiceUnavailable}

func (s *site) fail(v *visit, err error) {
	problem := ops.ProblemOf(err)
	if problem.Status == http.StatusInternalServerError {
		s.log.Error().Err(err).Str("page", v.Pattern).Msg("dashboard page failed")
	}
	var a answer
	if problem.Status == http.StatusUnauthorized {
		a = askToSignIn(v, problem)
	} else {
		title, known := problemTitles[problem.Status]
		if !known {
			title = "That could not be done"
		}
		a = page{
			Template: "problem", Title: title, Status: problem.Status,
			Live: !v.posted() && slices.Contains(passing, problem.Status),
			Data: struct{ Title, Detail, Back string }{title, problem.Detail, v.back()},
		}
	}
	if err := a.send(s, v); err != nil {
		s.log.Error().Err(err).Msg("dashboard error page failed")
		http.Error(v.writer, problem.Title, problem.Status)
	}
}

func missing(format string, args ...any) error {
	return ops.Refuse(http.StatusNotFound, format, args...)
}

func (*site) nowhere(*visit) (answer, error) {
	return nil, missing("there is no page at this address")
}

func (v *visit) posted() bool { return v.Method == http.MethodPost }

// refreshing reports whether the page's script is asking, rather than a person.
func (v *visit) refreshing() bool { return v.Header.Get("Berth-Refresh") != "" }

// typed returns the form that was posted, or else the one that the address spells out.
func (v *visit) typed() *form {
	if v.posted() {
		return newForm(v.PostForm)
	}
	return newForm(v.query)
}

// once returns a context in which an operation that this visitor has already asked for, in the same words, is not done again.
func (v *visit) once(words string) context.Context {
	key := digest([]byte(words))
	return ops.WithIdempotency(v.Context(), v.caller, key, sha256.Sum256([]byte(key)))
}

// back is the page that the visitor came from, if that is one of ours.
func (v *visit) back() string {
	from, err := url.Parse(v.Referer())
	if err != nil || from.Host != v.Host {
		return "/"
	}
	return localPath(from.RequestURI())
}

// numbered reads a number from the path.
func (v *visit) numbered(name string) (int64, error) {
	n, err := strconv.ParseInt(v.PathValue(name), 10, 64)
	if err != nil {
		return 0, missing("%.40q is not a number", v.PathValue(name))
	}
	return n, nil
}

// with returns this page's address with some of its query changed, given as names and values. An empty
// value removes its name. The position in a list is dropped, unless it is among the changes.
func (v *visit) with(changes ...string) string {
	query := v.URL.Query()
	query.Del("page")
	query.Del("cursor")
	for i := 0; i < len(changes); i += 2 {
		query.Set(changes[i], changes[i+1])
	}
	return address(v.URL.EscapedPath(), query)
}

// address joins a path and those parts of a query that have a value.
func address(path string, query url.Values) string {
	for name := range query {
		if query.Get(name) == "" {
			delete(query, name)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
