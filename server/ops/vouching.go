package ops

import (
	"github.com/go-json-experiment/json"
	"net/http"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/client/local"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/internal/loop"
)

// vouched is a voucher that has been accepted, with what it rested on. As JSON it takes the place of a token's id, in a
// Caller and in a dashboard session, so that whatever checks a token again checks this too.
type vouched struct {
	local.Claim
	Token  string        `json:"token"` // the id of the agent's
	Marked nodepool.Time `json:"marked,omitzero"`
}

func unauthorized(format string, args ...any) error {
	return Refuse(http.StatusUnauthorized, format, args...)
}

// accept checks a voucher's signature and age. A stream or a session may outlive the voucher that began it.
func (s *Service) accept(snapshot *loop.Snapshot, voucher local.Voucher) (Caller, error) {
	machine, found := snapshot.Cluster.Machine(voucher.Machine)
	if !found || machine.Agent == nil || !voucher.SignedBy(machine.Agent.Key) {
		return Caller{}, unauthorized("this credential is not from the present agent of any machine")
	}
	v := vouched{Claim: voucher.Claim, Token: machine.Agent.Token}
	if v.Process == "" {
		if v.Marked = machine.Login; s.loop.Now().UTC().After(time.Unix(v.Until, 0)) {
			return Caller{}, unauthorized("this credential has expired; if it is new, the clock of %s is behind", v.Machine)
		}
	}
	return s.callerVouched(snapshot, v)
}

// callerVouched is always an ordinary user.
func (s *Service) callerVouched(snapshot *loop.Snapshot, v vouched) (Caller, error) {
	machine, found := snapshot.Cluster.Machine(v.Machine)
	if token, known := snapshot.Tokens.ByID(v.Token); !found || !known || s.lapse(token) != nil {
		return Caller{}, unauthorized("%s can vouch for nobody: it has been removed, or its agent's token no longer works", v.Machine)
	}
	id, _ := json.Marshal(v) // it was decoded from JSON
	caller := Caller{Name: v.User, Role: client.RoleUser, TokenID: string(id), VouchedBy: v.Machine}
	switch {
	case v.Process != "":
		job := jobRunning(snapshot.Cluster, v.Claim)
		if job == nil {
			return Caller{}, unauthorized("this credential has ended with its job, or with its process")
		} else if caller.Name = job.User; v.Shared {
			caller.OnlyJob = int64(job.ID)
		}
	case machine.Login == 0 || machine.Login != v.Marked:
		return Caller{}, unauthorized("%s is no longer a login machine: ask an admin for a token", v.Machine)
	case v.User == "root" || checkTokenName(v.User) != nil:
		return Caller{}, unauthorized("a login machine cannot vouch for %.80q: use a token", v.User)
	}
	return caller, nil
}

// jobRunning returns the job of the claim's process, while that is on the claim's machine and the job has not ended.
func jobRunning(cluster *nodepool.Cluster, claim local.Claim) *nodepool.Job {
	var id client.ProcessID
	if id.UnmarshalText([]byte(claim.Process)) != nil {
		return nil
	}
	job := cluster.Job(nodepool.JobID(id.Job))
	if job == nil || job.State.Ended() {
		return nil
	}
	if p := job.Process(id.Serial); p == nil || p.Phase == nodepool.Promised || p.Machine != claim.Machine || int64(p.StartedAt) != id.Granted {
		return nil
	}
	return job
}

// WhoAmI returns who the caller is.
func WhoAmI(caller Caller) client.Identity {
	identity := client.Identity{Name: caller.Name, Role: caller.Role, VouchedBy: caller.VouchedBy, OnlyJob: caller.OnlyJob}
	if caller.VouchedBy == "" {
		identity.TokenID = caller.TokenID
	}
	return identity
}
