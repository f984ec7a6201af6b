package api_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
)

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	s := start(t)
	spec := caller{site: s}.get("/openapi.json").has("openapi", `"3.1.0"`,
		"components.schemas.Job.properties.allocations.type", `"array"`,
		"components.schemas.Job.properties.deferral.oneOf.1.type", `"null"`,
		"components.schemas.Deferral.properties.action_by.type", `["string","null"]`,
		"components.schemas.Request.properties.resources.type", `"object"`,
		"components.schemas.Request.required", "absent",
		"components.schemas.Class.properties.max_time.type", `"string"`,
		"components.schemas.Class.properties.Version", "absent")
	patch := "paths./api/v1/jobs/{id}.patch.requestBody.content.application/merge-patch+json.schema.properties."
	spec.has(patch+"time_limit.oneOf.1.type", `"null"`, patch+"resources.oneOf.0.additionalProperties.oneOf.1.type", `"null"`,
		"paths./api/v1/config.get.responses.200.headers.ETag.schema.type", `"string"`,
		"paths./api/v1/classes/{name}.put.responses.200.headers.ETag.schema.type", `"string"`)
	var document struct {
		Paths map[string]map[string]struct{ Summary string }
	}
	if err := json.Unmarshal([]byte(spec.body), &document, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	for _, route := range routes(t) {
		method, path, _ := strings.Cut(route, " ")
		if document.Paths[client.Prefix+path][strings.ToLower(method)].Summary == "" && !slices.Contains([]string{"/metrics", "/openapi.json"}, path) {
			t.Errorf("%s is not described", route)
		}
	}
}

func TestMetrics(t *testing.T) {
	s := start(t)
	s.machine("node1", "8GiB")
	s.admin.submit(`{"class": "normal", "processes": 6}`)
	s.admin.submit(`{"resources": {"memory": "4GiB"}}`)
	s.admin.submit(`{"resources": {"memory": "16GiB", "cpu": 0.5}}`)
	s.admin.send("GET", "/jobs/9", "").want(404)
	s.admin.get("/metrics").mentions(
		"berth_pass_duration_seconds_count", "berth_commit_duration_seconds_count", "berth_jobs_submitted_total 3\n", "berth_preemptions_total 1\n",
		`berth_waiting_jobs{action_by="user",class="fixed",code="no_host_large_enough"} 1`,
		`berth_wanted_resources{action_by="user",class="fixed",code="no_host_large_enough",resource="cpu"} 0.5`,
		`berth_free_shares{nodepool="default"}`, `berth_class_entitlement{class="normal",resource="memory"}`,
		`berth_holds{nodepool="default"} 0`, `berth_api_refusals_total{status="404"} 1`)
	s.admin.send("POST", "/jobs/3/cancel", "").want(200)
	s.admin.get("/metrics").omits("no_host_large_enough").mentions(`berth_jobs_ended_total{state="cancelled"} 1`)
}
