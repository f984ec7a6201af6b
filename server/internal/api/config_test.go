package api_test

import (
	"strings"
	"testing"
)

func TestConfigurationVersions(t *testing.T) {
	s := start(t)
	first := s.admin.get("/config").has("classes.*.name", `["reserve","fixed","normal"]`, "users", "[]")
	tag := first.header.Get("ETag")
	yaml := s.admin.send("GET", "/config", "", "Accept", "application/yaml").want(200).mentions("policy: RESERVE").body
	edited := "\uFEFF" + strings.ReplaceAll("allotment: 512g\n"+yaml, "\n", "\r\n")

	s.admin.send("POST", "/config/check", edited).want(200).has("changes.*.field", `["allotment"]`)
	s.admin.send("PUT", "/config", first.body, "If-Match", tag).want(200)
	second := s.admin.send("PUT", "/config", edited, "If-Match", tag).want(200).has("allotment", `"512GiB"`)
	for _, stale := range []string{tag, `"nonsense"`, `"0"`} {
		s.admin.send("PUT", "/config", first.body, "If-Match", stale).want(412)
		s.admin.send("DELETE", "/classes/normal", "", "If-Match", stale).want(412)
	}
	s.admin.send("PUT", "/users/ann", `allotment: 1TiB`, "If-Match", tag+", "+second.header.Get("ETag")).want(200).has("name", `"ann"`, "allotment", `"1TiB"`)

	s.admin.get("/config/versions?limit=2").has("versions.*.version", "[3,2]", "versions.0.author", `"admin"`, "next_cursor", `"2"`)
	s.admin.get("/config/versions?cursor=2").has("versions.*.version", "[1]", "next_cursor", "absent")
	s.admin.get("/config/versions/2").has("document.allotment", `"512GiB"`)
	s.admin.get("/config/diff").has("from", "2", "to", "3", "changes.*.name", `["ann"]`)
	s.admin.get("/config/diff?from=3&to=3").has("changes", "[]")
	s.admin.send("POST", "/config/versions/1/rollback", "").want(200).has("allotment", "absent", "users", "[]")
	s.admin.get("/config/diff?from=1").has("to", "4", "changes", "[]")
}

func TestConfigurationErrorsComeAllAtOnceWithLines(t *testing.T) {
	s := start(t)
	s.admin.send("PUT", "/config", `allotment: 5
nodepools:
  - {name: default}
classes:
  - {name: a, policy: FIXED_SHARE, nodepool: spare}
  - {name: b, policy: RESERVE, nodepool: default, priorty: 1}
`).want(422).has("errors.*.line", "[1,5,6]", "errors.*.field", `["allotment","classes[0].nodepool","classes[1].priorty"]`)
}

func TestEntries(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	s.admin.send("PUT", "/nodepools/big", `{"parent": "default", "hosts": ["node1"]}`).want(200).has("effective_quantum", `"1GiB"`,
		"buckets.*.order", "[64]", "buckets.*.machines", "[1]")
	s.admin.send("PUT", "/classes/big", `{"extends": "fixed", "nodepool": "big", "limit": {"cpu": 8}}`).want(200).has("inherited.policy", `"FIXED_SHARE"`)
	job := s.admin.submit(`{"class": "big", "resources": {"cpu": 8}}`)

	// An answer can be edited and sent back.
	edited := strings.Replace(s.admin.get("/classes/big").body, `"limit":{"cpu":"8"}`, `"limit":{"cpu":"4"}`, 1)
	s.admin.send("PUT", "/classes/big", edited).want(200).has("limit.cpu", `"4"`, "over.cpu", `"4"`)
	s.admin.send("PUT", "/nodepools/big", s.admin.get("/nodepools/big").body).want(200).has("hosts", `["node1"]`)

	s.admin.send("DELETE", "/classes/big", "").want(409).mentions("1")
	s.admin.send("DELETE", "/nodepools/big", "").want(409)
	s.admin.send("DELETE", "/machines/node1", "").want(409)
	s.admin.send("POST", job+"/release", "").want(200)
	for _, path := range []string{"/classes/big", "/nodepools/big", "/machines/node1"} {
		s.admin.send("DELETE", path, "").want(204)
		s.admin.send("DELETE", path, "").want(404)
	}
	s.admin.get("/nodepools").has("nodepools.*.name", `["default"]`, "nodepools.0.buckets", "[]")
	s.admin.get(job).has("class", `"big"`, "state", `"succeeded"`)
}
