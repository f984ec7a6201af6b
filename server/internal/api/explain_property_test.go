package api_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/berth/berth/client"
)

// Each job that waits has one of its remedies applied, so later ones meet what earlier ones left.
func TestRandomRemediesHaveTheirOutcome(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, r := start(t), rand.New(rand.NewPCG(seed, 7))
			pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
			ann := s.as("ann", client.RoleUser)
			// No grace runs out during the test, so nothing changes between an explanation and its remedy.
			s.admin.send("PUT", "/config", classes("limit: {cpu: 6}", "- {name: fair, policy: FAIR_SHARE, nodepool: default, preempt_grace: 1h}",
				"- {name: far, extends: fixed, nodepool: empty, paused: true}", "allotment: 64GiB")).want(200)
			s.machine("node1", "32GiB")
			s.machine("node2", "64GiB")
			s.admin.send("POST", "/machines/node2/drain", "").want(200)

			applied := 0
			for range 30 {
				submitted := ann.send("POST", "/jobs", fmt.Sprintf(`{"class": %q, "processes": %s, "resources": {"memory": %q, "cpu": %s}%s}`,
					pick("fixed", "fixed", "fair", "reserve", "far"), pick("1", "1", "3"), pick("4GiB", "20GiB", "70GiB"), pick("0.5", "2", "9"),
					pick("", "", "", `, "ports": [31000]`, `, "machines": ["node"]`, `, "distinct_hosts": true`, `, "driver": {}`, `, "volumes": [{"size": "1GiB"}]`,
						`, "constraints": [{"label": "zone", "op": "in", "values": ["a"]}]`)))
				if submitted.status == 422 { // a reservation with a driver, say
					continue
				}
				job := "/jobs/" + submitted.want(201).at("id")
				offered := ann.get(job + "/explanation").remedies("remedies")
				if len(offered) == 0 {
					ann.send("POST", job+pick("/cancel", "/release"), "").want(200)
					continue
				}
				remedy := offered[r.IntN(len(offered))]
				map[string]caller{"user": ann, "admin": s.admin}[remedy.ActionBy].apply(remedy)
				applied++
				after := ann.get(job)
				if remedy.Outcome == client.StartsNow && after.text("state") != "running" ||
					remedy.Outcome == client.BecomesPossible && after.at("deferral.action_by") != "null" {
					t.Fatalf("after %q (%s): %s", remedy.Text, remedy.Outcome, strings.TrimSpace(after.body))
				}
			}
			if applied < 10 {
				t.Errorf("only %d remedies were applied", applied)
			}
		})
	}
}
