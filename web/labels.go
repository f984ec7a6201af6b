package web

import (
	"cmp"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// reasonLabels has those that read better than the code itself.
var reasonLabels = map[nodepool.Code]string{
	nodepool.PoolEmpty:         "Nodepool is empty",
	nodepool.NoHostOfSize:      "No host of that size",
	nodepool.PoolTooSmall:      "Nodepool too small",
	nodepool.ExceedsLimit:      "Exceeds a limit",
	nodepool.NotBefore:         "Not due yet",
	nodepool.Throttled:         "At its max_running",
	nodepool.AtMaximum:         "At its maximum",
	nodepool.LimitReached:      "Class limit reached",
	nodepool.GuaranteeHeadroom: "Kept for a guarantee",
	nodepool.HeldForJob:        "Held for another job",
}

func reasonLabel(code string) string {
	return cmp.Or(reasonLabels[nodepool.Code(code)], capitalised(strings.ReplaceAll(code, "_", " ")))
}

// An actor is how pages speak of who must act, and in which colour.
type actor struct {
	Label, Tone, Mark string
}

func actorOf(actionBy *string) actor {
	switch {
	case actionBy == nil:
		return actor{"Only needs time", "plain", "excluded"}
	case nodepool.Actor(*actionBy) == nodepool.Admin:
		return actor{"An admin must act", "admin", "blocked"}
	}
	return actor{"The owner must act", "warn", "wanted"}
}

// decisive returns the explanation that says who must act: for a job that waits for another, that one's.
func decisive(e *client.Explanation) *client.Explanation {
	if e.Deferral.ActionBy == nil && e.Stuck != nil && e.Stuck.Deferral != nil {
		return e.Stuck
	}
	return e
}

var stateTones = map[string]string{
	string(nodepool.Deferred):  "warn",
	string(nodepool.Running):   "good",
	string(nodepool.Succeeded): "info",
	string(nodepool.Failed):    "bad",
	string(nodepool.Cancelled): "plain",
	string(nodepool.Online):    "good",
	string(nodepool.Drained):   "admin",
	string(nodepool.Down):      "bad",
}

var endLabels = map[model.End]string{
	nodepool.EndExit: "Exited with an error", nodepool.EndSignal: "Killed by a signal", nodepool.EndOutOfMemory: "Out of memory",
	nodepool.EndTimeLimit: "Out of time", nodepool.EndMachineLost: "Machine lost", nodepool.EndCannotStart: "Could not start",
}

func endLabel(end model.End) string { return cmp.Or(endLabels[end], capitalised(string(end))) }

func capLabel(c client.Cap) string {
	switch c.Kind {
	case "allotment":
		return "Allotment of " + c.Of
	case "limit", "user_limit", "team_limit":
		return "Limit of " + c.Of
	case "driver_share":
		return "Driver share of " + c.Of
	}
	return "Room left by guarantees"
}
