package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

// The exit codes, as docs/cli.md lists them.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitNotFound    = 3
	exitDenied      = 4
	exitConflict    = 5
	exitUnavailable = 6
	exitJobFailed   = 7
	exitTimeout     = 8
	exitInterrupted = 130
)

// exitCode ends the program with that code and prints nothing more.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// failure is an error with an exit code of its own.
type failure struct {
	error
	code int
}

func fail(code int, format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), code}
}

// report prints a command's error and returns the exit code.
func report(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		if errors.Is(err, client.ErrOutcomeUnknown) {
			note("interrupted with no answer from the server: %v", client.ErrOutcomeUnknown)
		}
		return exitInterrupted
	}
	code, advice := diagnose(err)
	// Later lines are indented, so that none can pass for another message.
	render.Document(os.Stderr, "berth: "+strings.ReplaceAll(strings.TrimSpace(err.Error()+"\n"+advice), "\n", "\n  "))
	return code
}

func diagnose(err error) (code int, advice string) {
	if known, ok := errors.AsType[failure](err); ok {
		return known.code, ""
	}
	if usage, ok := errors.AsType[*kong.ParseError](err); ok {
		command := "berth"
		if usage.Context != nil && usage.Context.Selected() != nil {
			command = usage.Context.Selected().FullPath()
		}
		return exitUsage, "See '" + command + " --help'."
	}
	switch client.StatusOf(err) {
	case http.StatusUnauthorized:
		if statedToken() == "" {
			return exitDenied, ""
		}
		return exitDenied, "Check BERTH_TOKEN, and that BERTH_URL names the server that made it."
	case http.StatusForbidden:
		return exitDenied, ""
	case http.StatusNotFound:
		return exitNotFound, ""
	case http.StatusConflict, http.StatusPreconditionFailed:
		return exitConflict, ""
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return exitUnavailable, ""
	}
	if errors.Is(err, client.ErrWrongPin) {
		return exitUnavailable, "Nothing was sent. It is another server, or has a new key: ask an admin for the present URL."
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return exitUnavailable, "Use the URL with the pin that an admin has, or give the certificate that signed the server's with --ca-cert or BERTH_CA_CERT."
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return exitUnavailable, "Check that the server is running, and that --url or BERTH_URL names it."
	}
	return exitFailure, ""
}
