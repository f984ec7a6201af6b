package client

import (
	"errors"
	"strconv"
)

// Problem is a refusal, in the form of RFC 9457.
type Problem struct {
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Detail string       `json:"detail" doc:"The cause and the fix; it covers all of errors, one a line"`
	Errors []FieldError `json:"errors,omitempty"`

	// RetryAfter is the header of that name, in seconds. It is set when the same call may soon succeed.
	RetryAfter int `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// FieldError is one fault in what was sent.
type FieldError struct {
	Field   string `json:"field,omitzero" doc:"Such as resources.memory, jobs[3].class or a query parameter"`
	Line    int    `json:"line,omitzero" doc:"In a configuration document"`
	Message string `json:"message"`
}

func (e FieldError) String() string {
	text := e.Message
	if e.Field != "" {
		text = e.Field + ": " + text
	}
	if e.Line > 0 {
		text = "line " + strconv.Itoa(e.Line) + ": " + text
	}
	return text
}

// StatusOf returns the HTTP status of a refusal, and 0 for any other error.
func StatusOf(err error) int {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status
	}
	return 0
}
