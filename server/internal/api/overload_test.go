package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/ops"
	"github.com/berth/berth/server/servertest"
)

func TestOneUserCannotFillTheQueue(t *testing.T) {
	s := start(t, func(o *server.Options) { o.MaxLiveJobs = 3 })
	ann := s.as("ann", client.RoleUser)
	ann.send("POST", "/jobs/batch", `{"jobs": [{}, {}, {}, {}]}`).want(429).mentions("--max-live-jobs")
	ann.send("POST", "/jobs/batch", `{"jobs": [{}, {}, {}]}`).want(201)
	if a := ann.send("POST", "/jobs", `{}`).want(429); a.header.Get("Retry-After") != "" {
		t.Error("a client is told to retry what waiting a moment will not mend")
	}
	s.as("bob", client.RoleUser).submit(`{}`)
	ann.send("POST", "/jobs/1/cancel", "").want(200)
	ann.submit(`{}`)
}

func TestOneUserCannotFillMemoryWithLargeJobs(t *testing.T) {
	s := start(t, func(o *server.Options) { o.MaxLiveJobs = 5000 })
	// Each job's machine names count for 170,000 bytes, so 390 jobs are within the 64MiB and 400 are not.
	job := client.Request{Machines: slices.Repeat([]string{"m"}, 10_000)}
	submit := func(count int) error {
		_, err := s.Ops.SubmitBatch(t.Context(), ops.Caller{Name: "ann", Role: client.RoleUser}, slices.Repeat([]client.Request{job}, count))
		return err
	}
	if err := submit(10); err != nil {
		t.Fatal(err)
	}
	if err := submit(390); client.StatusOf(err) != 429 || !strings.Contains(err.Error(), "64MiB") {
		t.Fatalf("past the limit: %v", err)
	}
	s.admin.send("POST", "/jobs/cancel", `{"state": "live"}`).want(200)
	// The quota is checked first, so a refusal for the class shows that there is room again.
	job.Class = "unknown"
	if err := submit(390); err == nil || ops.ProblemOf(err).Status != 422 {
		t.Fatalf("after the cancel: %v", err)
	}
}

func TestADryRunIsHeldToTheCapOnText(t *testing.T) {
	s := start(t, func(o *server.Options) { o.MaxLiveJobs = 5000 })
	// A short word counts for 17 bytes, so 26 of these jobs are within the 64MiB and 27 are not.
	job := client.Request{Command: slices.Repeat([]string{"w"}, 150_000)}
	if _, err := s.Ops.SubmitBatch(t.Context(), ops.Caller{Name: "ann", Role: client.RoleUser}, slices.Repeat([]client.Request{job}, 26)); err != nil {
		t.Fatal(err)
	}
	ann, request := s.as("ann", client.RoleUser), `{"command": [`+repeated(`"w"`, len(job.Command))+`]}`
	refusal := ann.send("POST", "/jobs", request).want(429)
	ann.send("POST", "/jobs/plan", request).want(429).has("detail", refusal.at("detail"))
	ann.send("POST", "/jobs/plan", `{"command": ["true"]}`).want(200)
}

// begin sends a request's head and part of its body, and then stalls.
func (c caller) begin(path, framing, part string) net.Conn {
	t := c.site.t
	t.Helper()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.site.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	_, _ = fmt.Fprintf(connection, "POST /api/v1%s HTTP/1.1\r\nHost: berth\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s", path, c.token, framing, part)
	return connection
}

func wantStatus(t *testing.T, connection net.Conn, status int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != status {
		t.Errorf("got %s, want %d", response.Status, status)
	}
}

func TestSlowAndHugeBodies(t *testing.T) {
	s := start(t)
	ann := s.as("ann", client.RoleUser)
	job := ann.submit(`{}`)
	slow := s.admin.begin("/jobs", "Content-Length: 100", "{")
	wantStatus(t, ann.begin("/jobs/batch", "Content-Length: 1000000000000", ""), 413)
	wantStatus(t, ann.begin("/jobs", "Transfer-Encoding: chunked", "100001\r\n"+strings.Repeat(" ", 1<<20+1)+"\r\n0\r\n\r\n"), 413)

	// Four of the largest bodies are all that one account may have on their way.
	var stalled []net.Conn
	for range 4 {
		stalled = append(stalled, ann.begin("/jobs/batch", "Content-Length: 33554432\r\nExpect: 100-continue", ""))
		wantStatus(t, stalled[len(stalled)-1], 100)
	}
	if a := ann.send("POST", "/jobs", `{}`).want(429); a.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	wantStatus(t, ann.begin("/jobs/cancel", "Transfer-Encoding: chunked", "20000\r\n"+strings.Repeat(" ", 0x20000)+"\r\n0\r\n\r\n"), 429)
	ann.send("POST", job+"/cancel", "").want(200)
	s.as("bob", client.RoleUser).submit(`{}`)
	_ = stalled[0].Close()
	servertest.Eventually(t, "the room to come back", func() bool { return ann.send("POST", "/jobs", `{}`).status == 201 })
	wantStatus(t, slow, 408)
}

func TestEventStreamsAreBounded(t *testing.T) {
	s := start(t)
	ann := s.as("ann", client.RoleUser)
	first := ann.open("GET", "/events", "")
	for range 511 {
		ann.follow("/events")
	}
	ann.send("GET", "/events", "").want(429)
	events := s.admin.follow("/events")
	ann.submit(`{}`)
	events.through(`"deferred"`)
	_ = first.Body.Close()
	servertest.Eventually(t, "the room to come back", func() bool {
		response := ann.open("GET", "/events", "")
		defer func() { _ = response.Body.Close() }()
		return response.StatusCode == http.StatusOK
	})
}
