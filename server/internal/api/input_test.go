package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/client"
)

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	s := start(t)
	s.machine("node1", "8GiB")
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, repeated(fmt.Sprintf("*a%d", i-1), 9))
	}
	for _, c := range []struct {
		route, body    string
		status         int
		field, mention string
	}{
		{"POST /jobs", `{"resources": {"memory": 28}}`, 422, "resources.memory", "28GiB"},
		{"POST /jobs", `{"resources": {"memory": "-1GiB"}}`, 422, "resources.memory", "negative"},
		{"POST /jobs", `{"resources": {"memory": "9223372036854775808B"}}`, 422, "resources.memory", ""},
		{"POST /jobs", `{"resources": {"gpu": 1.5}}`, 422, "resources.gpu", "part of one GPU or whole ones"},
		{"POST /jobs", `{"resources": {"licence": 0.5}}`, 422, "resources.licence", "whole"},
		{"POST /jobs", `{"resources": []}`, 422, "resources", "object"},
		{"POST /jobs", `{"processes": 2147483648}`, 422, "processes", ""},
		{"POST /jobs", `{"processes": 99999999999999999999}`, 422, "processes", "too large"},
		{"POST /jobs", `{"processes": 0}`, 422, "processes", "at least 1"},
		{"POST /jobs", `{"processes": 1.5}`, 422, "processes", "whole number"},
		{"POST /jobs", `{"processes": "2"}`, 422, "processes", "without quotes"},
		{"POST /jobs", `{"time_limit": 60}`, 422, "time_limit", "60s"},
		{"POST /jobs", `{"time_limit": "0s"}`, 422, "time_limit", "null"},
		{"POST /jobs", `{"volumes": [{"size": 5}]}`, 422, "volumes[0].size", "5GiB"},
		{"POST /jobs", `{"name": "a\u0000b"}`, 422, "name", ""},
		{"POST /jobs", `{"name": "a", "name": "b"}`, 422, "name", "twice"},
		{"POST /jobs", `{"resorces": {}}`, 422, "resorces", "did you mean resources?"},
		{"POST /jobs", `{"driver": {"memory": "1GiB"}}`, 422, "driver.memory", "resources"},
		{"POST /jobs", `{"class": "fxed"}`, 422, "class", "fixed"},
		{"POST /jobs", `{"policy": "fastest"}`, 422, "policy", "FIXED_SHARE"},
		{"POST /jobs", `{"command": "ls -l"}`, 422, "command", "list"},
		{"POST /jobs", `{"command": [""]}`, 422, "command", "program"},
		{"POST /jobs", `{"ports": ` + strings.Repeat("[", 20_000), 400, "", "depth"},
		{"POST /jobs", `[]`, 422, "", "object"},
		{"POST /jobs", `null`, 422, "", "object"},
		{"POST /jobs", ``, 400, "", "empty"},
		{"POST /jobs", `{"name": "a"`, 400, "", "ends too soon"},
		{"POST /jobs", "{\n'name': 1}", 400, "", "line 2"},
		{"POST /jobs", `name: train`, 400, "", "JSON"},
		{"POST /jobs", `{} {}`, 400, "", "JSON"},
		{"POST /jobs", "{\"name\": \"\xff\"}", 400, "", "UTF-8"},
		{"POST /jobs", `{"name": "` + strings.Repeat("x", 1<<20) + `"}`, 413, "", "1MiB"},
		{"POST /jobs?dry_run=1", `{}`, 422, "dry_run", "takes none"},
		{"POST /jobs/batch", `{"jobs": [{}, {"resources": {"disk": 1}}]}`, 422, "jobs[1].resources.disk", ""},
		{"POST /jobs/batch", `{"jobs": [{}, {"processes": 0}]}`, 422, "jobs[1].processes", ""},
		{"POST /jobs/batch", `{"jobs": [null]}`, 422, "jobs[0]", "object"},
		{"POST /jobs/batch", `{"jobs": {}}`, 422, "jobs", "list"},
		{"POST /jobs/batch", `{}`, 422, "jobs", "at least one"},
		{"POST /jobs/batch", `{"jobs": [` + repeated("{}", client.MaxBatch+1) + `]}`, 413, "jobs", "10000"},
		{"POST /jobs/batch", `{"jobs": [{"ports": [` + repeated("0", 2_000_002) + `]}]}`, 413, "", "values"},
		{"POST /jobs/cancel", `{"ids": [` + repeated("1", client.MaxBatch+1) + `]}`, 413, "ids", "10000"},
		{"POST /jobs/7/cancel", `{"force": true}`, 422, "force", ""},
		{"GET /jobs?stat=running", ``, 422, "stat", "did you mean state?"},
		{"GET /jobs?state=runing", ``, 422, "state", "running"},
		{"GET /jobs?state=running&state=deferred", ``, 422, "state", "twice"},
		{"GET /jobs?code=busy", ``, 422, "code", "hosts_busy"},
		{"GET /jobs?limit=1001", ``, 422, "limit", "1000"},
		{"GET /jobs?limit=0", ``, 422, "limit", ""},
		{"GET /jobs?cursor=x", ``, 422, "cursor", "next_cursor"},
		{"GET /jobs?user=a%00", ``, 422, "user", "NUL"},
		{"GET /jobs?name=%ff", ``, 422, "name", "UTF-8"},
		{"GET /jobs?name=%zz", ``, 400, "", "query"},
		{"GET /jobs/7", ``, 404, "", "no job 7"},
		{"GET /jobs/seven", ``, 404, "", "seven"},
		{"GET /jobs/99999999999999999999/history", ``, 404, "", ""},
		{"GET /usage?from=yesterday", ``, 422, "from", "2030-01-31"},
		{"GET /usage?from=2030-01-02&to=2030-01-01", ``, 422, "from", "after"},
		{"GET /events?after=999", ``, 410, "", "not kept"},
		{"GET /nothing", ``, 404, "", "openapi.json"},
		{"DELETE /jobs/1", ``, 405, "", "GET, PATCH"},
		{"PUT /machines/node2", `{"resources": {"memory": "8GiB"}}`, 422, "resources.cpu", ""},
		{"PUT /machines/node2", `{"resources": {"memory": "8GiB", "cpu": 1}, "ports": ["80..90"]}`, 422, "ports[0]", "31000-32000"},
		{"PUT /machines/node2", `{"name": "node3", "resources": {"memory": "8GiB", "cpu": 1}}`, 422, "name", "node2"},
		{"PUT /machines/a%00b", machineSpec, 422, "name", ""},
		{"PUT /machines/a%2Fb", machineSpec, 422, "name", ""},
		{"GET /machines/%ff", ``, 404, "", ""},
		{"POST /machines/%00/drain", ``, 404, "", ""},
		{"POST /machines/node1/drain", `{"at": "tomorrow"}`, 422, "at", "2030-01-31T"},
		{"POST /machines/node1/drain", `{"until": "1970-01-01T00:00:00Z"}`, 422, "until", ""},
		{"POST /machines/node1/drain", `{"reason": "\u0000"}`, 422, "reason", ""},
		{"POST /tokens", `{"name": "ann"}`, 422, "role", "viewer"},
		{"POST /tokens", `{"name": "a\u0000", "role": "user"}`, 422, "name", ""},
		{"PUT /config", bomb, 422, "a0", ""},
		{"PUT /config", ``, 422, "", "empty"},
		{"PUT /classes/x", `{"extends": "fixed", "weight": 1.5}`, 422, "weight", ""},
		{"PUT /nodepools/x", `{"machines": ["node1"]}`, 422, "machines", ""},
		{"GET /classes/fixd", ``, 404, "", "did you mean fixed?"},
		{"GET /config/versions/9", ``, 404, "", "version 9"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		a := s.admin.send(method, path, c.body)
		if a.status != c.status {
			t.Errorf("%s: status %d, want %d: %.300s", a.request, a.status, c.status, a.body)
			continue
		}
		if a.want(c.status).mentions(c.mention); c.field != "" {
			a.has("errors.0.field", `"`+c.field+`"`)
		}
	}
	s.admin.get("/jobs").has("jobs", "[]")
	s.admin.get("/machines").has("machines.*.name", `["node1"]`, "machines.0.drain", "null")
	s.admin.get("/config/versions").has("versions.*.version", "[1]")
}
