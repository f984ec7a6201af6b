package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
)

// site is a real server, spoken to in plain HTTP as an outside program would.
type site struct {
	*servertest.Server
	t     *testing.T
	admin caller
}

func start(t *testing.T, configure ...func(*server.Options)) *site {
	t.Helper()
	t.Parallel()
	s := &site{Server: servertest.Start(t, configure...), t: t}
	s.admin = caller{s, s.AdminToken}
	return s
}

func (s *site) as(name string, role client.Role) caller { return caller{s, s.Token(name, role)} }

// machine adds a machine with 8 CPUs.
func (s *site) machine(name, memory string) {
	s.t.Helper()
	s.admin.send("PUT", "/machines/"+name, `{"resources": {"memory": "`+memory+`", "cpu": 8}, "ports": ["31000-31009"]}`).want(200)
}

type caller struct {
	site  *site
	token string
}

// open sends a request to a path under the prefix, with headers given as name and value.
func (c caller) open(method, path, body string, headers ...string) *http.Response {
	t := c.site.t
	t.Helper()
	if path != "/metrics" && path != "/openapi.json" {
		path = client.Prefix + path
	}
	request, err := http.NewRequestWithContext(t.Context(), method, c.site.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d does
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.site.HTTPClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (c caller) send(method, path, body string, headers ...string) answer {
	c.site.t.Helper()
	response := c.open(method, path, body, headers...)
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		c.site.t.Fatal(err)
	}
	return answer{c.site.t, fmt.Sprintf("%s %.100s %.200s", method, path, body), response.StatusCode, response.Header, string(data)}
}

func (c caller) get(path string) answer {
	c.site.t.Helper()
	return c.send("GET", path, "").want(200)
}

// submit returns the path of a new job.
func (c caller) submit(request string) string {
	c.site.t.Helper()
	return "/jobs/" + c.send("POST", "/jobs", request).want(201).at("id")
}

type answer struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

// want checks the status, and that a refusal is a problem document.
func (a answer) want(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: status %d, want %d: %.500s", a.request, a.status, status, a.body)
	}
	if status >= 400 && (a.header.Get("Content-Type") != "application/problem+json" || a.at("status") != strconv.Itoa(status)) {
		a.t.Fatalf("%s: not a problem document: %.500s", a.request, a.body)
	}
	return a
}

// at returns the JSON at a path such as jobs.0.id, or "absent". A step * takes every item of a list.
func (a answer) at(path string) string {
	a.t.Helper()
	var value any
	if err := json.Unmarshal([]byte(a.body), &value); err != nil {
		a.t.Fatalf("%s: %v in %.500s", a.request, err, a.body)
	}
	value, found := walk(value, strings.Split(path, "."))
	if !found {
		return "absent"
	}
	text, _ := json.Marshal(value, json.Deterministic(true))
	return string(text)
}

func walk(value any, steps []string) (any, bool) {
	if len(steps) == 0 {
		return value, true
	}
	switch value := value.(type) {
	case map[string]any:
		if member, found := value[steps[0]]; found {
			return walk(member, steps[1:])
		}
	case []any:
		if steps[0] == "*" {
			all := make([]any, len(value))
			for i := range value {
				all[i], _ = walk(value[i], steps[1:])
			}
			return all, true
		}
		if i, err := strconv.Atoi(steps[0]); err == nil && i < len(value) {
			return walk(value[i], steps[1:])
		}
	}
	return nil, false
}

// text returns the string at a path.
func (a answer) text(path string) string { return strings.Trim(a.at(path), `"`) }

// has checks pairs of a path and its JSON.
func (a answer) has(pairs ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.at(pairs[i]); got != pairs[i+1] {
			a.t.Errorf("%s: %s is %.300s, want %s", a.request, pairs[i], got, pairs[i+1])
		}
	}
	return a
}

func (a answer) mentions(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			a.t.Errorf("%s: no %q in %.200s", a.request, text, a.body)
		}
	}
	return a
}

func (a answer) omits(text string) answer {
	a.t.Helper()
	if strings.Contains(a.body, text) {
		a.t.Errorf("%s: %q is in %.1000s", a.request, text, a.body)
	}
	return a
}

// repeated returns a JSON list's items: count copies of one.
func repeated(item string, count int) string {
	return strings.TrimSuffix(strings.Repeat(item+",", count), ",")
}
