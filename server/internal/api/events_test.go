package api_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/client"
)

type stream struct {
	t     *testing.T
	lines *bufio.Reader
}

func (c caller) follow(path string, headers ...string) stream {
	c.site.t.Helper()
	response := c.open("GET", path, "", headers...) //nolint:bodyclose // the test's cleanup does
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		c.site.t.Fatalf("%s: %s, %v", path, response.Status, response.Header)
	}
	return stream{c.site.t, bufio.NewReader(response.Body)}
}

// through reads up to the first event that has the text, and returns the events as a JSON list.
func (s stream) through(text string) answer {
	s.t.Helper()
	var events []string
	for id := ""; ; {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			s.t.Fatalf("the stream ended before %s: %v", text, err)
		}
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); field {
		case "id":
			id = value
		case "data":
			answer{t: s.t, body: value}.has("id", id)
			if events = append(events, value); strings.Contains(value, text) {
				return answer{t: s.t, request: "events", body: "[" + strings.Join(events, ",") + "]"}
			}
		}
	}
}

func TestEventsResumeWithoutAGap(t *testing.T) {
	s := start(t)
	live := s.admin.follow("/events")
	s.admin.submit(`{}`)
	s.machine("node1", "8GiB")
	s.admin.send("POST", "/jobs/1/release", "").want(200)
	all := live.through(`"ended"`)

	s.Restart()
	resumed := s.admin.follow("/events", "Last-Event-ID", all.at("0.id")).through(`"ended"`)
	if _, rest, _ := strings.Cut(all.body, `,{"id"`); resumed.body != `[{"id"`+rest {
		t.Errorf("resumed after the first of\n%s\nand got\n%s", all.body, resumed.body)
	}
}

func TestEventsOfOneJob(t *testing.T) {
	s := start(t)
	s.admin.send("POST", "/jobs/batch", `{"jobs": [`+repeated(`{"resources": {"memory": "8GiB"}}`, 2)+`]}`).want(201)
	events := s.admin.follow("/events?job=2")
	s.machine("node1", "8GiB")
	s.admin.send("POST", "/jobs/1/release", "").want(200)
	events.through(`"started"`).has("*.job", "[2,2]", "0.deferral.code", `"hosts_busy"`, "1.deferral", "null")
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	s := start(t)
	viewer := s.as("vic", client.RoleViewer)
	events := viewer.follow("/events")
	s.admin.send("DELETE", "/tokens/"+viewer.get("/whoami").text("token_id"), "").want(204)
	s.admin.submit(`{}`)
	if rest, _ := io.ReadAll(events.lines); strings.Contains(string(rest), "data:") {
		t.Errorf("a revoked token got %s", rest)
	}
}
