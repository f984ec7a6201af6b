package api_test

import (
	"testing"

	"github.com/berth/berth/client"
)

func TestMachines(t *testing.T) {
	s := start(t)
	s.admin.get("/machines").has("machines", "[]")
	s.admin.send("PUT", "/machines/a", `{"resources": {"memory": "63622MiB", "cpu": "2500m"}, "ports": ["8080", "31000-32000"], "volumes": [{"name": "v", "size": "1t"}]}`).
		want(200).has("nodepool", `"default"`, "share_order", "62", "state", `"online"`, "resources.memory", `"63622MiB"`, "free.cpu", `"2.5"`,
		"ports", `["8080","31000-32000"]`, "volumes.0.size", `"1TiB"`, "labels", "{}", "drain", "null", "jobs", "[]")

	const resources = `"resources": {"memory": "8GiB", "cpu": 1}`
	s.admin.send("POST", "/machines/batch", `{"machines": [{"name": "c", `+resources+`}, {"name": "b"}]}`).want(422).mentions("machines[1].resources")
	s.admin.send("GET", "/machines/c", "").want(404)
	s.admin.send("POST", "/machines/batch", `{"machines": [{"name": "batch", `+resources+`}, {"name": "b", `+resources+`}]}`).want(200).has("machines.*.name", `["batch","b"]`)
	s.admin.get("/machines/batch").has("share_order", "8")
	s.admin.get("/machines?limit=2").has("machines.*.name", `["a","b"]`, "next_cursor", `"b"`)
	s.admin.get("/machines?limit=2&cursor=b").has("machines.*.name", `["batch"]`, "next_cursor", `""`)

	s.admin.send("POST", "/machines/a/drain", `{"reason": "new disk"}`).want(200).has("state", `"drained"`, "drain.by", `"admin"`, "drain.until", "null")
	s.admin.get("/machines?state=drained").has("machines.*.name", `["a"]`)
	job := s.admin.submit(`{"resources": {"memory": "32GiB"}}`)
	s.admin.get(job).has("deferral.code", `"hosts_unavailable"`, "deferral.action_by", `"admin"`)
	s.admin.send("POST", "/machines/a/resume", "").want(200).has("state", `"online"`, "jobs", "[1]", "free_shares", "30")
	s.admin.get(job+"/history").has("spans.1.cause", `"a resumed by admin"`)
}

func TestAnAgentCannotChooseItsPool(t *testing.T) {
	s := start(t)
	s.admin.send("PUT", "/nodepools/secret", `{"selector": {"tier": "secret"}}`).want(200)
	s.admin.send("PUT", "/nodepools/lab", `{"selector": {"tier": "lab"}}`).want(200)
	agent := s.as("node1", client.RoleAgent)
	labelled := func(labels string) string { return `{"labels": ` + labels + `, ` + machineSpec[1:] }

	agent.send("PUT", "/machines/node1", labelled(`{"tier": "secret", "model": "A100"}`)).want(200).has("nodepool", `"default"`, "admin_labels", "{}")
	s.admin.send("PUT", "/machines/node1", labelled(`{"tier": "lab"}`)).want(200).has("nodepool", `"lab"`, "labels", `{"model":"A100","tier":"lab"}`)
	for _, labels := range []string{`{"tier": "secret"}`, `{}`} {
		agent.send("PUT", "/machines/node1", labelled(labels)).want(200).has("nodepool", `"lab"`, "labels", `{"tier":"lab"}`)
	}
	agent.send("PUT", "/machines/node1", `{"name": "node2", `+machineSpec[1:]).want(422)
}
