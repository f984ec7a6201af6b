package explain

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// ahead counts the waiting jobs that are served before this one and could use one of its machines.
func (q *inquiry) ahead() (count int) {
	if q.promised() || q.outOfLine() {
		return 0
	}
	rivals := contest{inquiry: q, mine: make([]bool, q.Fleet.LastID()+1), choices: map[string][]*fleet.Host{}}
	for _, m := range q.suitableMachines() {
		rivals.mine[m.ID] = true
	}
	standing := q.standing()
	notLater := func(account share.ID) bool { return standing(account) <= 0 }
	tally := func(co *queue.Cohort) {
		if co.Reason.ActionBy == model.Nobody {
			if jobs := q.servedFirst(co, standing); jobs > 0 && rivals.competes(co) {
				count += jobs
			}
		}
	}
	for _, level := range q.Shares.Levels() {
		if level.Rank < q.Rules.Rank() || level.Rank == q.Rules.Rank() && !q.Job.Elastic() {
			q.inside.Line.Below(q.Shares, level.ID, notLater, tally)
		}
	}
	if q.Job.Elastic() {
		q.inside.Line.Below(q.Shares, q.Account, notLater, tally)
	}
	return count
}

// standing returns a function that orders an account against the job's own, as far as its level and party decide.
// Between users fair share has no line, so there the others count as later.
func (q *inquiry) standing() func(share.ID) int {
	byParty, known := queue.StandingAgainst(q.Shares, q.Account), map[share.ID]int{}
	return func(account share.ID) int {
		order := share.CompareLevels(q.Shares.ClassOf(account).Rules, q.Rules)
		switch {
		case order != 0 || account == q.Account:
		case q.Job.Elastic():
			order = 1
		case q.World.Config.QueueOrder == config.Fair:
			var ok bool
			if order, ok = known[account]; !ok {
				order = byParty(account)
				known[account] = order
			}
		}
		return order
	}
}

// servedFirst returns how many of a cohort's jobs would be tried before this one just now.
func (q *inquiry) servedFirst(co *queue.Cohort, standing func(share.ID) int) (jobs int) {
	order := standing(co.Account)
	switch {
	case order != 0 || co.ID == q.Job.Cohort:
	case q.Job.Elastic():
		order = co.Turn().Compare(q.inside.Line.Get(q.Job.Cohort).Turn())
	case q.World.Config.QueueOrder == config.Fair || co.Account == q.Account:
		order = cmp.Compare(co.Shape.Nice, q.Shape.Nice)
	}
	if order > 0 {
		return 0
	} else if order < 0 {
		return co.Size()
	}
	for place := range co.Members {
		if place >= q.Job.Place {
			break
		}
		jobs++
	}
	return jobs
}

// contest tells whether other cohorts could use any of an inquiry's suitable machines.
type contest struct {
	*inquiry
	mine    []bool                   // by machine id
	choices map[string][]*fleet.Host // by a cohort's pools and conditions: one of each kind of those machines that it allows
	key     []byte
}

func (r *contest) competes(co *queue.Cohort) bool {
	rules := r.Shares.ClassOf(co.Account).Rules
	if r.key = strconv.AppendBool(binary.AppendVarint(r.key[:0], int64(rules.Pool.Index)), co.Worker.Preemptable); len(co.Pinned)+len(co.Constraints) > 0 {
		r.key = place.Key(append(r.key, 0), &model.Shape{Machines: co.Pinned, Constraints: co.Constraints}, "")
	}
	hosts, known := r.choices[string(r.key)]
	if !known {
		a := place.Ask{Demand: co.Demand, Fleet: r.Fleet, Rules: rules}
		for kind := range a.Shortlist(&co.Worker).Kinds {
			if i := slices.IndexFunc(kind, func(h *fleet.Host) bool { return r.mine[h.ID] && a.Chooses(h) }); i >= 0 {
				hosts = append(hosts, kind[i])
			}
		}
		r.choices[string(r.key)] = hosts
	}
	return slices.ContainsFunc(hosts, func(h *fleet.Host) bool { return co.Worker.Suits(h) && co.Equipped(h, &co.Worker) })
}
