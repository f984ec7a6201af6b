package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/hook"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	// provenAfter is how long a process with no check must run, so that one which fails at once never replaces another.
	provenAfter = 2 * time.Second
	// A check may take as long as the time between two, within these bounds.
	leastCheckTime, mostCheckTime = 2 * time.Second, time.Minute
	// firstChecks is the least time between those of a process that is starting. It grows to a tenth of the wait so far.
	firstChecks = 100 * time.Millisecond
)

// probe is how a service's process is tested. Its supervisor's record keeps it for later agents.
type probe struct {
	model.HealthCheck
	Port  int       `json:"port"`
	Began time.Time `json:"began"` // by this machine's clock; start_within counts from here
}

// probeOf returns nothing unless the launch is a service's.
func probeOf(launch *client.Launch, grant client.Grant) jsontext.Value {
	if launch.Check == nil {
		return nil
	}
	text, _ := json.Marshal(probe{*launch.Check, cmp.Or(grant.Ports...), time.Now()}) // it was read from JSON
	return text
}

// startProbing returns a function that stops the checks. It waits for them, since the supervisor may next run another command.
func (a *agent) startProbing(ctx context.Context, p *process) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var checking sync.WaitGroup
	checking.Go(func() { a.keepProbing(ctx, p) })
	return func() {
		cancel()
		checking.Wait()
	}
}

// keepProbing tests a service's process until ctx ends. The supervisor records its first pass, and so the server
// hears of that as of any process that has initialised.
func (a *agent) keepProbing(ctx context.Context, p *process) {
	var c probe
	if json.Unmarshal(p.handle.Check, &c) != nil {
		return
	}
	passed, every := p.handle.Status().Initialized, time.Duration(c.Every)
	if c.HTTP == "" && !c.TCP && len(c.Command) == 0 {
		if sleep(ctx, provenAfter); ctx.Err() == nil {
			p.handle.NoteInitialized()
		}
		return
	}
	for failures := 0; ctx.Err() == nil; {
		var verdict string
		err := c.run(ctx, p.handle)
		switch failures++; {
		case ctx.Err() != nil:
		case err == nil && !passed:
			p.handle.NoteInitialized()
			fallthrough
		case err == nil:
			passed, failures = true, 0
		case passed && failures >= c.Failures:
			verdict = fmt.Sprintf("failed its health check %s in a row: %v", prose.Count(c.Failures, "time"), err)
		case !passed && time.Since(c.Began) >= time.Duration(c.StartWithin):
			verdict = fmt.Sprintf("was not healthy within %s of its start: %v", c.StartWithin, err)
		}
		if a.judge(p, verdict); passed {
			sleep(ctx, every)
		} else {
			sleep(ctx, min(every, max(firstChecks, time.Since(c.Began)/10)))
		}
	}
}

// judge has a verdict reported. One that is withdrawn before the server can be reached costs the process nothing.
func (a *agent) judge(p *process, verdict string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if verdict != "" && p.unhealthy == "" {
		a.Log.Warn().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Str("cause", verdict).Msg("unhealthy")
		p.unsent = true
		a.wakeReporter()
	}
	p.unhealthy = oneLine(verdict)
}

func (c *probe) run(ctx context.Context, handle *supervisor.Process) (err error) {
	patience := min(max(time.Duration(c.Every), leastCheckTime), mostCheckTime)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	address, what := net.JoinHostPort("localhost", strconv.Itoa(c.Port)), "its check command"
	switch {
	case c.HTTP != "":
		what, err = fmt.Sprintf("GET %s on port %d", c.HTTP, c.Port), get(ctx, "http://"+address+c.HTTP)
	case c.TCP:
		var conn net.Conn
		what = fmt.Sprintf("connecting to port %d", c.Port)
		if conn, err = new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			_ = conn.Close()
		}
	default:
		err = runBeside(ctx, handle, c.Command)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return fmt.Errorf("%s took over %s", what, quantity.Duration(patience))
	}
	return fmt.Errorf("%s: %w", what, err)
}

// checker uses no proxy and follows no redirect, so a check reaches nothing but the process's own port.
var checker = &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}

func get(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := checker.RoundTrip(request)
	if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that a simple server sees no broken pipe
	if _ = response.Body.Close(); response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("the answer was %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// runBeside runs a command with a process's account, limits and environment. A failure has the last line that it wrote.
func runBeside(ctx context.Context, handle *supervisor.Process, command []string) error {
	visit, err := handle.Enter(supervisor.Entry{Command: command, Env: handle.Env, Shielded: true})
	if err != nil {
		return err
	}
	defer visit.Close()
	defer context.AfterFunc(ctx, visit.Close)()
	_, _ = visit.Write(nil) // it has no input
	var said [2]chan string
	for i, output := range visit.Outputs {
		said[i] = make(chan string, 1)
		go func() {
			end := hook.Tail{Size: keptOfCheck}
			_, _ = io.Copy(&end, output) // an output only ever ends
			said[i] <- lastLine(end.Bytes)
		}()
	}
	exit, err := visit.Wait(func() {})
	switch line := cmp.Or(<-said[1], <-said[0]); {
	case err != nil:
		return err
	case exit.StartError != "":
		return errors.New("it could not start: " + exit.StartError)
	case exit.Code != 0:
		return errors.New(strings.TrimSuffix(fmt.Sprintf("it exited with code %d: %s", exit.Code, line), ": "))
	}
	return nil
}
