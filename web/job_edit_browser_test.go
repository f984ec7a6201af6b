package web_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEditKeepsAllThatWasNotTouched(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	for i, request := range []string{
		`{"script": "cat <<END\r\nrow\r\nEND\r\n", "args": ["one\ntwo", ""], "env": {"A": "b"}, "stdout": "%j.out", "umask": "027", "array": "1-9:2", "max_failures": 2,
		  "retries": 0, "nice": -5, "paused": true, "not_before": "2090-01-01T00:00:00.25Z", "notify": ["end", "failure"]}`,
		`{"name": "web", "command": ["sh", "-c", "one\r\ntwo"], "ports": [0], "after": [{"job": 1, "on": "end"}],
		  "service": {"linger": "9s", "stop_first": true, "health": {"command": ["sh", "-c", "true\nfalse"], "every": "1.5s", "failures": 7}}}`,
	} {
		c.submit(request)
		id := int64(i + 1)
		want := c.job(id).Request
		b.open(fmt.Sprintf("/jobs/%d/edit", id))
		b.write("#field-processes", "2")
		b.click("#save")
		b.lacks("#save")
		want.Processes = 2
		assert.Equal(t, want, c.job(id).Request)
	}
}
