package api_test

import (
	"maps"
	"strings"
	"testing"
)

func init() {
	maps.Copy(roleTable, map[string]access{
		"GET /jobs/{id}/exec":                         {who: "owner"},
		"GET /machines/{name}/agent/streams/{ticket}": {who: "admin agent", path: "/machines/node1/agent/streams/unknown"},
	})
}

func TestRequestsThatCannotBeEnteredAsTheyAsk(t *testing.T) {
	s := start(t)
	for request, refusal := range map[string]string{
		`{"idle": true, "command": ["a"]}`:                                         "idle: is given with a command",
		`{"once": true}`:                                                           "once: needs a command",
		`{"once": true, "command": ["a"], "driver": {}}`:                           "once: is given with a driver",
		`{"once": true, "command": ["a"], "processes": 2, "policy": "FAIR_SHARE"}`: "once: is for processes that start together",
		`{"pty": true, "idle": true}`:                                              "pty: needs a command",
		`{"stdin": true, "command": ["a"], "array": "0-1"}`:                        "stdin: is for one command",
		`{"stdin": true, "command": ["a"], "requeue": true}`:                       "its input cannot be read again",
		`{"pty": true, "command": ["a"], "stdout": "f"}`:                           "pty: sends all output to the terminal",
		`{"once": true, "command": ["a"], "name": "s", "service": {}}`:             "service: runs its command on every process",
	} {
		if answer := s.admin.send("POST", "/jobs", request).want(422); !strings.Contains(answer.body, refusal) {
			t.Errorf("%s was refused with %s, want %q", request, answer.body, refusal)
		}
	}
	s.machine("bare", "8GiB")
	if answer := s.admin.send("GET", s.admin.submit(`{}`)+"/exec", "").want(409); !strings.Contains(answer.body, "has no agent") {
		t.Errorf("a machine with no agent was refused with %s", answer.body)
	}
}
