package client_test

import (
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lossy delivers requests to a real server, and loses the next answer when told to.
type lossy struct {
	http.RoundTripper
	loseNext atomic.Bool
	down     atomic.Bool // it refuses connections, unless an answer is to be lost
	sent     atomic.Int64
}

func (l *lossy) RoundTrip(request *http.Request) (*http.Response, error) {
	l.sent.Add(1)
	if l.down.Load() && !l.loseNext.Load() {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	response, err := l.RoundTripper.RoundTrip(request)
	if err == nil && l.loseNext.Swap(false) {
		_ = response.Body.Close()
		return nil, errors.New("connection reset")
	}
	return response, err
}

func lossyClient(s *servertest.Server) (*client.Client, *lossy) {
	network := &lossy{RoundTripper: s.HTTPClient.Transport}
	return must(client.New(client.Options{URLs: []string{s.URL}, Token: s.AdminToken, HTTPClient: &http.Client{Transport: network}})), network
}

func TestAWriteWhoseAnswerIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	c, network := lossyClient(servertest.Start(t))
	ctx := t.Context()

	network.loseNext.Store(true)
	must(c.Submit(ctx, client.Request{}))
	if jobs := must(c.Jobs(ctx, client.JobQuery{})).Jobs; len(jobs) != 1 {
		t.Errorf("%d jobs, want 1", len(jobs))
	}

	version := must(c.Config(ctx)).Version
	network.loseNext.Store(true)
	if err := c.DeleteClass(ctx, "normal", version); err != nil {
		t.Errorf("a conditional delete tripped over itself: %v", err)
	}
	if err := c.DeleteClass(ctx, "reserve", version); client.StatusOf(err) != http.StatusPreconditionFailed {
		t.Errorf("a stale delete gave %v", err)
	}

	network.loseNext.Store(true)
	token := must(c.CreateToken(ctx, client.TokenRequest{Name: "ann", Role: client.RoleUser}))
	if tokens := must(c.Tokens(ctx)); token.Secret == "" || len(tokens) != 2 || tokens[1].ID != token.ID {
		t.Errorf("made %+v, and there are %+v", token, tokens)
	}
}

func TestAWriteThatIsGivenUpSaysIfItMayHaveTakenEffect(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, network := lossyClient(s)
	c = c.RetryingFor(200 * time.Millisecond)
	network.down.Store(true)

	network.loseNext.Store(true)
	_, err := c.Submit(t.Context(), client.Request{})
	if jobs := must(s.Admin.Jobs(t.Context(), client.JobQuery{})).Jobs; len(jobs) != 1 || !errors.Is(err, client.ErrOutcomeUnknown) || !client.Transient(err) {
		t.Errorf("%d jobs were accepted, and the caller was told: %v", len(jobs), err)
	}
	if _, err := c.Submit(t.Context(), client.Request{}); err == nil || errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a write that was never sent gave %v", err)
	}
	network.loseNext.Store(true)
	if _, err := c.PlanJob(t.Context(), client.Request{}); err == nil || errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a dry run gave %v", err)
	}
}

func TestACallThatKeepsFailingSaysSoOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	network := &lossy{RoundTripper: s.HTTPClient.Transport}
	var told []error
	c := must(client.New(client.Options{
		URLs: []string{s.URL}, Token: s.AdminToken, HTTPClient: &http.Client{Transport: network}, RetryFor: 2 * time.Second,
		StillTrying: func(cause error, _ time.Duration) { told = append(told, cause) },
	}))
	must(c.WhoAmI(t.Context()))
	network.down.Store(true)
	if _, err := c.WhoAmI(t.Context()); err == nil || len(told) != 1 || !errors.Is(told[0], syscall.ECONNREFUSED) {
		t.Errorf("the call gave %v, after telling of %v", err, told)
	}
}

func TestWhatWaitingWillNotMendIsTriedOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(o *server.Options) { o.MaxLiveJobs = 1 })
	c, network := lossyClient(s)
	if _, err := c.SubmitBatch(t.Context(), make([]client.Request, 2)); client.StatusOf(err) != http.StatusTooManyRequests || network.sent.Load() != 1 {
		t.Errorf("over the cap: %v after %d tries", err, network.sent.Load())
	}
	s.Stop()
	c, network = lossyClient(s)
	if _, err := c.WhoAmI(t.Context()); err == nil || network.sent.Load() != 1 {
		t.Errorf("no server: %v after %d tries", err, network.sent.Load())
	}
}

func TestCallsAndEventsCarryOnThroughAFailover(t *testing.T) {
	t.Parallel()
	leader := servertest.Start(t)
	standby := leader.Standby()
	c := must(client.New(client.Options{URLs: []string{leader.URL, standby.URL + "/"}, Token: leader.AdminToken}))
	events := must(c.Events(t.Context(), client.EventQuery{}))
	defer events.Close()

	const jobs = 6
	for id := int64(1); id <= jobs; id++ {
		if id == jobs/2 {
			leader.Stop()
		}
		if job := must(c.Submit(t.Context(), client.Request{})); job.ID != id {
			t.Fatalf("job %d, want %d", job.ID, id)
		}
	}
	for last, job := int64(0), int64(0); job < jobs; {
		event := must(events.Next())
		if last != 0 && event.ID != last+1 {
			t.Fatalf("event %d after %d", event.ID, last)
		}
		if last = event.ID; event.Subject == client.AboutJob {
			if job++; event.Job != job {
				t.Fatalf("an event of job %d, want %d", event.Job, job)
			}
		}
	}
}
