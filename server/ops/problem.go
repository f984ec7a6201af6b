package ops

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// Refuse returns a problem that no one field is the cause of.
func Refuse(status int, format string, args ...any) *client.Problem {
	return &client.Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Later returns a problem that may soon pass.
func Later(status int, format string, args ...any) *client.Problem {
	problem := Refuse(status, format, args...)
	problem.RetryAfter = 1
	return problem
}

// Invalid returns the problem for a bad value.
func Invalid(field, format string, args ...any) *client.Problem {
	return refuseFields(http.StatusUnprocessableEntity, client.FieldError{Field: field, Message: fmt.Sprintf(format, args...)})
}

func refuseFields(status int, faults ...client.FieldError) *client.Problem {
	lines := make([]string, len(faults))
	for i, fault := range faults {
		lines[i] = fault.String()
	}
	return &client.Problem{Title: http.StatusText(status), Status: status, Detail: strings.Join(lines, "\n"), Errors: faults}
}

var refusalStatus = map[nodepool.ErrorKind]int{
	nodepool.Invalid:   http.StatusUnprocessableEntity,
	nodepool.Forbidden: http.StatusForbidden,
	nodepool.NotFound:  http.StatusNotFound,
	nodepool.Conflict:  http.StatusConflict,
}

// ProblemOf returns what to tell a caller of an operation's error. For status 500 it says nothing
// of the cause, which should be logged.
func ProblemOf(err error) *client.Problem {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*nodepool.Error](err); ok {
		if refusal.Field == "" {
			return Refuse(refusalStatus[refusal.Kind], "%s", refusal.Message)
		}
		return refuseFields(refusalStatus[refusal.Kind], client.FieldError{Field: refusal.Field, Message: refusal.Message})
	}
	if problems, ok := errors.AsType[config.Problems](err); ok {
		faults := make([]client.FieldError, len(problems))
		for i, p := range problems {
			faults[i] = client.FieldError{Field: p.Path, Line: p.Line, Message: p.Message}
		}
		return refuseFields(http.StatusUnprocessableEntity, faults...)
	}
	switch {
	case errors.Is(err, loop.ErrBusy):
		return Later(http.StatusTooManyRequests, "the server has too much to do, and has changed nothing: try again in a moment")
	case errors.Is(err, loop.ErrKeyReused):
		return Invalid("Idempotency-Key", "this key was used for a different request: use a new key for each new request")
	case errors.Is(err, store.ErrEventsGone):
		return Refuse(http.StatusGone, "the events after that id are not kept: read the present state, and follow events from now")
	case errors.Is(err, loop.ErrUnavailable), errors.Is(err, store.ErrUnavailable),
		errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return Later(http.StatusServiceUnavailable,
			"the database or the leader is not available just now: try again, with the same Idempotency-Key, since a write may have taken effect")
	}
	return Refuse(http.StatusInternalServerError, "the server failed; its log has the cause")
}

// inBatch gives the scheduler's refusal of one item that item's place, as in jobs[3].class.
func inBatch(list string, err error) error {
	refusal, ok := errors.AsType[*nodepool.Error](err)
	if !ok {
		return err
	}
	placed := *refusal
	placed.Field = strings.TrimSuffix(fmt.Sprintf("%s[%d].%s", list, refusal.Item, refusal.Field), ".")
	return &placed
}

// require refuses a caller who lacks the permission that an action needs.
func require(caller Caller, permission auth.Permission, action string) error {
	if caller.May(permission) {
		return nil
	}
	return Refuse(http.StatusForbidden, "a token with the role %s may not %s: that takes the role %s", caller.Role, action, either(permission))
}

// Require is require, for a page that should not be shown to someone who could not use it.
func Require(caller Caller, permission auth.Permission, action string) error {
	return require(caller, permission, action)
}

func owns(caller Caller, job *nodepool.Job) bool { return caller.Owns(int64(job.ID), job.User) }

// requireOwner refuses a caller who may not change a job.
func requireOwner(caller Caller, job *nodepool.Job) error {
	if owns(caller, job) {
		return nil
	} else if err := requireWholeUser(caller); err != nil {
		return err
	}
	return Refuse(http.StatusForbidden, "job %d belongs to %s: only they or an admin may do that", job.ID, job.User)
}

// requireWholeUser refuses a credential that is for one job.
func requireWholeUser(caller Caller) error {
	if caller.OnlyJob == 0 {
		return nil
	}
	return Refuse(http.StatusForbidden, "this credential covers job %d only, because all jobs on %s share one Unix account", caller.OnlyJob, caller.VouchedBy)
}

func checkBatch(field string, size int) error {
	if size > client.MaxBatch {
		return TooMany(field)
	}
	return nil
}

// TooMany returns the problem for a list of more than client.MaxBatch items.
func TooMany(field string) *client.Problem {
	message := fmt.Sprintf("one call takes at most %d: send them in several", client.MaxBatch)
	return refuseFields(http.StatusRequestEntityTooLarge, client.FieldError{Field: field, Message: message})
}

// checkText refuses what Postgres cannot compare.
func checkText(field, text string) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return Invalid(field, "must be UTF-8 text with no NUL")
	}
	return nil
}

// checkChoice refuses a value that is neither empty nor one of the choices.
func checkChoice[S ~string](field string, value S, choices []S) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return Invalid(field, "%s is not known: use %s", prose.Quote(string(value)), either(choices))
}

// either spells a list as "a, b or c".
func either[L ~[]S, S ~string](choices L) string {
	return prose.ListUpTo(prose.Each(choices, func(choice S) string { return string(choice) }), "or", len(choices))
}

// Suggest returns the end of a message about an unknown name: the nearest of names, or else all.
func Suggest(name string, names []string) string {
	const few = 20
	if nearest := config.Nearest(name, names); nearest != "" {
		return ": did you mean " + nearest + "?"
	}
	if len(names) == 0 || len(names) > few {
		return ""
	}
	return ": use " + either(names)
}
