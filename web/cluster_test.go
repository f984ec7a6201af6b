package web_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
	"github.com/berth/berth/server/servertest"
)

// cluster is a real server with one machine of 64GiB, node1.
type cluster struct {
	*servertest.Server
	t testing.TB
}

func newCluster(t testing.TB) cluster {
	c := cluster{servertest.Start(t), t}
	c.machine(`{"name": "node1", "resources": {"memory": "64GiB", "cpu": 16}}`)
	return c
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decoded[T any](t testing.TB, text string) (value T) {
	t.Helper()
	must(t, ops.Decode([]byte(text), &value))
	return value
}

func (c cluster) machine(spec string) {
	c.t.Helper()
	_, err := c.Admin.PutMachine(c.t.Context(), decoded[client.MachineSpec](c.t, spec))
	must(c.t, err)
}

// submit returns the path of the new job's page.
func (c cluster) submit(request string) string {
	c.t.Helper()
	job, err := c.Admin.Submit(c.t.Context(), decoded[client.Request](c.t, request))
	must(c.t, err)
	return fmt.Sprint("/jobs/", job.ID)
}

func (c cluster) job(id int64) client.Job {
	c.t.Helper()
	job, err := c.Admin.Job(c.t.Context(), id)
	must(c.t, err)
	return job
}

func (c cluster) class(name string) client.Class {
	c.t.Helper()
	class, err := c.Admin.Class(c.t.Context(), name)
	must(c.t, err)
	return class
}

func (c cluster) configure(document string) {
	c.t.Helper()
	_, err := c.Admin.PutConfig(c.t.Context(), []byte(document), 0)
	must(c.t, err)
}

// reply is a page as a program sees it.
type reply struct {
	status int
	header http.Header
	body   string
}

// ask follows no redirect. A nil form makes it a GET; headers are names and values.
func (c cluster) ask(token, path string, form url.Values, headers ...string) reply {
	c.t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, strings.NewReader(form.Encode()))
	must(c.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTPClient.Transport.RoundTrip(request)
	must(c.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

var tags = regexp.MustCompile(`<[^>]*>`)

// text is what a reader would see.
func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.body, " "))), " ")
}

func (r reply) expect(t testing.TB, status int, texts ...string) reply {
	t.Helper()
	if r.status != status {
		t.Fatalf("status %d, want %d: %s", r.status, status, r.text())
	}
	for _, text := range texts {
		if !strings.Contains(r.text(), text) {
			t.Fatalf("no %q in: %s", text, r.text())
		}
	}
	return r
}

// value returns that of the first field or button with this name.
func (r reply) value(name string) string {
	match := regexp.MustCompile(`name="` + name + `" value="([^"]*)"`).FindStringSubmatch(r.body)
	if match == nil {
		return ""
	}
	return html.UnescapeString(match[1])
}

func fields(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values
}
