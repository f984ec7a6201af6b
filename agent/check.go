package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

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
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var output lastBytes
	cmd := exec.CommandContext(ctx, c.Program)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BERTH_TOKEN=") })
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case err := <-ended:
		if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it passed, and left a child holding its output
			return ""
		} else if ctx.Err() == nil {
			return cmp.Or(output.lastLine(), oneLine(fmt.Sprintf("its health check failed: %v", err)))
		}
	case <-ctx.Done(): // one that is stuck on a dead file system cannot even be killed
	}
	return fmt.Sprintf("its health check did not end within %s", c.Timeout)
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-64<<10):]
	return len(p), nil
}

func (b *lastBytes) lastLine() string {
	for _, line := range slices.Backward(bytes.Split(*b, []byte{'\n'})) {
		if text := oneLine(string(line)); text != "" {
			return text
		}
	}
	return ""
}
