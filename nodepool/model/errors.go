package model

import "fmt"

// ErrorKind sorts refusals as a caller must treat them.
type ErrorKind uint8

// The kinds of refusal.
const (
	Invalid ErrorKind = iota
	Forbidden
	NotFound
	Conflict
)

// Error is the refusal of a command. Every error that the scheduler returns is an *Error.
type Error struct {
	Kind    ErrorKind
	Item    int    // position in the batch, for a command that takes one
	Field   string // such as "resources.memory"; empty if no one field is at fault
	Message string // the cause and the fix
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Refuse makes an Error.
func Refuse(kind ErrorKind, field, format string, args ...any) *Error {
	return &Error{Kind: kind, Field: field, Message: fmt.Sprintf(format, args...)}
}
