package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/hook"
)

// keptOfCheck is how much of the end of a check's output is searched for its last line.
const keptOfCheck = 64 << 10

// Check is the site's own test of a machine.
type Check struct {
	Program        string // empty for none
	Every, Timeout time.Duration
}

// keepChecking runs the check until ctx ends.
func (a *agent) keepChecking(ctx context.Context) {
	for sleep(ctx, a.Check.Every); ctx.Err() == nil; sleep(ctx, a.Check.Every) {
		a.check(ctx)
	}
}

func (a *agent) check(ctx context.Context) {
	complaint := a.Check.run(ctx)
	if ctx.Err() != nil {
		return
	}
	a.changeHealth(func(h *health) {
		if complaint != "" && h.complaint == "" {
			a.Log.Error().Str("reason", complaint).Msg("the health check fails; the machine is drained until it passes")
		} else if complaint == "" && h.complaint != "" {
			a.Log.Info().Msg("the health check passes again")
		}
		h.complaint = complaint
	})
}

// run returns why the machine is unwell, or nothing.
func (c Check) run(ctx context.Context) string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BERTH_TOKEN=") })
	output, err := hook.Command{Args: []string{c.Program}, Env: env, Timeout: c.Timeout, Kept: keptOfCheck}.Run(ctx)
	switch {
	case err == nil:
		return ""
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("its health check did not end within %s", c.Timeout)
	}
	return cmp.Or(lastLine(output), oneLine(fmt.Sprintf("its health check failed: %v", err)))
}

func lastLine(output []byte) string {
	for _, line := range slices.Backward(bytes.Split(output, []byte{'\n'})) {
		if text := oneLine(string(line)); text != "" {
			return text
		}
	}
	return ""
}
