package api_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
)

func TestAJobIsDecidedInItsAnswer(t *testing.T) {
	s := start(t)
	s.machine("node7", "64GiB")
	ann := s.as("ann", client.RoleUser)

	first := ann.send("POST", "/jobs", "\uFEFF"+`{"name": "train", "resources": {"memory": "49152m", "cpu": 0.5}, "ports": [31002], "time_limit": "90m"}`).want(201)
	first.has("id", "1", "state", `"running"`, "user", `"ann"`, "class", `"fixed"`, "processes", "1", "share_order", "48", "deferral", "null",
		"resources", `{"cpu":"0.5","memory":"48GiB"}`, "time_limit", `"1h30m"`, "ended_at", "null",
		"allocations.*.machine", `["node7"]`, "allocations.0.ports", "[31002]", "allocations.0.volumes", "[]", "allocations.0.driver", "false")
	if got := first.header.Get("Location"); got != "/api/v1/jobs/1" {
		t.Errorf("Location is %q", got)
	}
	ann.send("POST", "/jobs", `{"resources": {"memory": "30G"}}`).want(201).has("state", `"deferred"`, "allocations", "[]", "started_at", "null",
		"deferral.code", `"hosts_busy"`, "deferral.action_by", "null")
	ann.send("POST", "/jobs", `{"resources": {"memory": "96GiB"}}`).want(201).has(
		"deferral.code", `"no_host_large_enough"`, "deferral.resource", `"memory"`, "deferral.action_by", `"user"`)

	for range 2 {
		ann.send("POST", "/jobs/1/release", "").want(200).has("state", `"succeeded"`, "allocations", "[]", "deferral", "null", "cause", `"released by ann"`)
	}
	ann.send("POST", "/jobs/1/cancel", "").want(200).has("state", `"succeeded"`)
	s.as("bob", client.RoleUser).send("POST", "/jobs/1/cancel", "").want(403)
	ann.get("/jobs/2").has("state", `"running"`, "deferral", "null")
	ann.get("/jobs/2/history").has("spans.*.state", `["deferred","running"]`, "spans.0.deferral.code", `"hosts_busy"`, "spans.1.until", "null")
	ann.get("/usage").has("usage.*.user", `["ann"]`, "usage.0.jobs", "3")
	ann.get("/usage?from=2001-01-01&to=2001-02-01T00:00:00+01:00").has("usage", "[]")
}

func TestOnlyAnAdminSubmitsForOthers(t *testing.T) {
	s := start(t)
	ann := s.as("ann", client.RoleUser)
	ann.send("POST", "/jobs", `{"user": "bob"}`).want(403).has("errors.0.field", `"user"`)
	ann.send("POST", "/jobs", `{"user": "ann"}`).want(201)
	s.admin.send("POST", "/jobs", `{"user": "bob", "policy": "reserve"}`).want(201).has("user", `"bob"`, "class", `"reserve"`)
	s.admin.send("PUT", "/classes/vip", `{"extends": "fixed", "users": ["bob"]}`).want(200)
	ann.send("POST", "/jobs", `{"class": "vip"}`).want(403)
}

func TestABatchIsAllOrNone(t *testing.T) {
	s := start(t)
	s.admin.send("POST", "/jobs/batch", `{"jobs": [{}, {"class": "fixd"}]}`).want(422).has("errors.0.field", `"jobs[1].class"`).mentions("fixed")
	s.admin.get("/jobs").has("jobs", "[]", "next_cursor", "absent")
	s.admin.send("POST", "/jobs/batch", `{"jobs": [{"name": "a"}, {"name": "b"}]}`).want(201).has("jobs.*.id", "[1,2]", "jobs.*.name", `["a","b"]`)
	s.admin.send("POST", "/jobs/batch", `{"jobs": [`+repeated("{}", client.MaxBatch)+`]}`).want(201).has("jobs.9999.id", "10002")
}

func TestARepeatGetsTheSameJobs(t *testing.T) {
	s := start(t)
	ann, bob := s.as("ann", client.RoleUser), s.as("bob", client.RoleUser)
	const batch = `{"jobs": [{"name": "a"}, {"name": "b"}]}`
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() { ann.send("POST", "/jobs/batch", batch, "Idempotency-Key", "k").has("jobs.*.id", "[1,2]") })
	}
	together.Wait()
	ann.send("POST", "/jobs/batch", `{"jobs": [{}]}`, "Idempotency-Key", "k").want(422)
	bob.send("POST", "/jobs/batch", batch, "Idempotency-Key", "k").want(201).has("jobs.*.id", "[3,4]")

	ann.send("POST", "/jobs/cancel", `{"name": "a"}`, "Idempotency-Key", "c").want(200).has("ids", "[1]")
	later := ann.submit(`{"name": "a"}`)
	s.Restart()
	ann.send("POST", "/jobs/batch", batch, "Idempotency-Key", "k").want(201).has("jobs.*.id", "[1,2]", "jobs.*.state", `["cancelled","deferred"]`)
	ann.send("POST", "/jobs/cancel", `{"name": "a"}`, "Idempotency-Key", "c").want(200).has("ids", "[1]")
	ann.get(later).has("state", `"deferred"`)
}

func TestMergePatch(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	job := s.admin.submit(`{"name": "big", "resources": {"memory": "96GiB", "cpu": 2, "gpu": 1}, "constraints": [{"label": "a", "op": "exists"}]}`)
	patch := func(body string) answer { return s.admin.send("PATCH", job, body) }

	patch(`{"resources": {"gpu": null}, "constraints": null}`).want(200).has("resources", `{"cpu":"2","memory":"96GiB"}`, "constraints", "absent", "name", `"big"`)
	patch(`{"class": "normal"}`).want(200).has("policy", `"FAIR_SHARE"`)
	patch(`{"policy": "FIXED_SHARE"}`).want(200).has("class", `"fixed"`)
	for _, bad := range []string{`{"resorces": null}`, `{"resources": {"memory": 5}}`, `{"processes": 0}`, `{"user": "bob"}`, `{"state": "running"}`, `[]`, `null`} {
		patch(bad).want(422)
	}
	patch(`{"resources": {"memory": "32GiB"}}`).want(200).has("id", "1", "state", `"running"`)
	patch(`{"time_limit": "2d"}`).want(200).has("time_limit", `"2d"`)
	patch(`{"resources": {"memory": "8GiB"}}`).want(409)
	s.admin.send("POST", job+"/cancel", "").want(200)
	patch(`{"time_limit": "1d"}`).want(409)
}

func TestBulkEnding(t *testing.T) {
	s := start(t)
	ann, bob := s.as("ann", client.RoleUser), s.as("bob", client.RoleUser)
	ann.send("POST", "/jobs/batch", `{"jobs": [{}, {}, {"class": "normal"}, {}]}`).want(201)
	bob.submit(`{}`)

	for _, vague := range []string{``, `{}`, `{"ids": null}`, `{"user": ""}`, `{"ids": [1], "class": "fixed"}`, `{"state": "defered"}`, `{"state": "live", "class": ""}`} {
		s.admin.send("POST", "/jobs/cancel", vague).want(422)
	}
	s.admin.send("POST", "/jobs/cancel?state=live&user=", "").want(422)
	s.admin.send("POST", "/jobs/cancel", `{"ids": []}`).want(200).has("count", "0", "ids", "[]")
	ann.send("POST", "/jobs/cancel", `{"ids": [1, 5]}`).want(403)
	ann.send("POST", "/jobs/cancel", `{"ids": [1, 99]}`).want(404)
	ann.get("/jobs?state=live").has("jobs.*.id", "[1,2,3,4,5]")

	ann.send("POST", "/jobs/release", `{"ids": [2, 1, 2]}`).want(200).has("ids", "[1,2]")
	ann.send("POST", "/jobs/release", `{"ids": [1, 2]}`).want(200).has("count", "0")
	ann.send("POST", "/jobs/cancel?class=normal", "").want(200).has("ids", "[3]")
	ann.send("POST", "/jobs/cancel", `{"state": "live"}`).want(200).has("ids", "[4]")
	ann.get("/jobs").has("jobs.*.state", `["succeeded","succeeded","cancelled","cancelled","deferred"]`)
}

func TestPagingAcrossLiveAndFinishedJobs(t *testing.T) {
	s := start(t)
	var requests, ended []string
	for id := 1; id <= 30; id++ {
		requests = append(requests, fmt.Sprintf(`{"name": "Run-%d%%", "user": "u%d"}`, id%5, id%2))
		if id%3 != 0 {
			ended = append(ended, fmt.Sprint(id))
		}
	}
	s.admin.send("POST", "/jobs/batch", `{"jobs": [`+strings.Join(requests, ",")+`]}`).want(201)
	s.admin.send("POST", "/jobs/cancel", `{"ids": [`+strings.Join(ended, ",")+`]}`).want(200)

	for filter, matches := range map[client.JobFilter]func(id int64) bool{
		{}:                               func(int64) bool { return true },
		{User: "u1"}:                     func(id int64) bool { return id%2 == 1 },
		{Name: "rUN-2%"}:                 func(id int64) bool { return id%5 == 2 },
		{Name: "_"}:                      func(int64) bool { return false },
		{State: "cancelled", User: "u0"}: func(id int64) bool { return id%3 != 0 && id%2 == 0 },
		{Code: "pool_empty"}:             func(id int64) bool { return id%3 == 0 },
		{Class: "normal"}:                func(int64) bool { return false },
	} {
		var want []int64
		for id := int64(1); id <= 30; id++ {
			if matches(id) {
				want = append(want, id)
			}
		}
		for _, descending := range []bool{false, true} {
			var got []int64
			for q, more := (client.JobQuery{JobFilter: filter, Descending: descending, Page: client.Page{Limit: 5}}), true; more; more = q.Cursor != "" {
				page, err := s.Admin.Jobs(t.Context(), q)
				if err != nil || len(page.Jobs) == 0 && len(want) > 0 {
					t.Fatalf("%+v: %d jobs, %v", q, len(page.Jobs), err)
				}
				for _, job := range page.Jobs {
					got = append(got, job.ID)
				}
				q.Cursor = page.NextCursor
			}
			if !slices.Equal(got, want) {
				t.Errorf("%+v, descending %t: got %v, want %v", filter, descending, got, want)
			}
			slices.Reverse(want)
		}
	}
}

func TestAProcessThatIsBeingTakenCanBeGivenBack(t *testing.T) {
	s := start(t)
	s.machine("node1", "2GiB")
	s.admin.send("PUT", "/classes/normal", `{"policy": "FAIR_SHARE", "nodepool": "default", "initialization_cap": 1, "expand_by_doubling": false, "preempt_grace": "1h"}`).want(200)
	ann := s.as("ann", client.RoleUser)
	fair := ann.submit(`{"class": "normal", "processes": 2}`)
	ann.get(fair).has("allocations.*.serial", "[1]", "deferral.code", `"ramping_up"`)
	ann.send("POST", fair+"/processes/1/initialized", "").want(200).has("allocations.*.serial", "[1,2]", "allocations.*.index", "[0,1]", "deferral", "null")

	fixed := s.admin.submit(`{}`)
	s.admin.get(fixed).has("allocations", "[]", "deferral.code", `"awaiting_preemption"`)
	job, err := s.Admin.Job(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	taken := slices.IndexFunc(job.Allocations, func(a client.Allocation) bool { return a.PreemptedBy == 2 && a.StopBy != nil })
	if taken < 0 {
		t.Fatalf("no process is shown as being taken: %+v", job.Allocations)
	}
	ann.send("POST", fmt.Sprintf("%s/processes/%d/release", fair, job.Allocations[taken].Serial), "").want(200).has("allocations.1", "absent")
	s.admin.get(fixed).has("state", `"running"`)
}

func TestNameFilterIgnoresCaseAfterAJobHasFinished(t *testing.T) {
	s := start(t)
	s.admin.submit(`{"name": "Übung ΣΟΦΊΑ İz"}`)
	for range 2 {
		for part, found := range map[string]string{"übung": "1", "ÜBUNG": "1", "σοφία": "1", "iz": "1", "ubung": "absent"} {
			s.admin.get("/jobs?name="+url.QueryEscape(part)).has("jobs.0.id", found)
		}
		s.admin.send("POST", "/jobs/1/cancel", "").want(200)
	}
}

func TestWhatAFinishedJobShowsDoesNotFollowTheQuantum(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	job := s.admin.submit(`{"resources": {"memory": "3GiB"}}`)
	was := s.admin.send("POST", job+"/release", "").want(200).has("end", `"released"`, "share_order", "3")
	s.admin.send("PUT", "/nodepools/default", `{"quantum": "16GiB"}`).want(200)
	require.JSONEq(t, was.body, s.admin.get(job).body)
}

func TestEachUserHasABudgetOfProcesses(t *testing.T) {
	s := start(t, func(o *server.Options) { o.MaxLiveProcesses = 100 })
	ann := s.as("ann", client.RoleUser)
	job := ann.submit(`{"class": "normal", "processes": 90}`)
	ann.send("POST", "/jobs", `{"class": "normal", "processes": 5000}`).want(429).mentions("max_running", "--max-live-processes")
	ann.send("PATCH", job, `{"processes": 101}`).want(429)
	ann.submit(`{"class": "normal", "processes": 5000, "max_running": 10}`)
	s.as("bob", client.RoleUser).submit(`{"class": "normal", "processes": 100}`)
	ann.send("POST", job+"/cancel", "").want(200)
	ann.submit(`{"class": "normal", "processes": 90}`)
}

func TestDrainsStandSideBySide(t *testing.T) {
	s := start(t)
	s.machine("node1", "8GiB")
	drain := func(body string) answer { return s.admin.send("POST", "/machines/node1/drain", body) }
	first := drain(`{"reason": "bad memory"}`).want(200).at("drain.at")
	drain(`{"reason": "firmware", "at": "2100-01-01T00:00:00Z", "until": "2100-01-02T00:00:00Z"}`).want(200).
		has("state", `"drained"`, "drain.reason", `"bad memory"`, "drains.1.reason", `"firmware"`)
	drain(`{"id": 1, "reason": "bad DIMM 3"}`).want(200).has("drain.reason", `"bad DIMM 3"`, "drain.at", first, "drains.1.id", "2", "drains.2", "absent")
	drain(`{"id": 7}`).want(404)
	s.admin.send("POST", "/machines/node1/resume", `{"id": 1}`).want(200).has("state", `"online"`, "drain.reason", `"firmware"`)
}
