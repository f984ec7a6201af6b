package explain

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/internal/tree"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/report"
)

// Remedy is a change that the scheduler has been seen to answer by starting a job, or by leaving it
// nothing to do but wait.
type Remedy struct {
	Kind      string
	Text      string
	ActionBy  model.Actor
	StartsNow bool
	Evidence  *report.Evidence // nil unless it rests on measured use
	For       *model.Job       // the job whose request the steps change
	Steps
}

// fix is one change that may help. Its text is an instruction without a capital or a full stop.
type fix struct {
	kind, text string
	evidence   *report.Evidence
	Steps
}

// draft is some fixes taken together.
type draft struct {
	kind     string // the first fix's
	texts    []string
	evidence *report.Evidence
	Steps
}

// with adds a fix that was worked out on the state which the draft leads to.
func (d draft) with(f fix) draft {
	return draft{cmp.Or(d.kind, f.kind), append(slices.Clip(d.texts), f.text), cmp.Or(d.evidence, f.evidence), d.then(f.Steps)}
}

// The bounds of the search for remedies.
const (
	mostTrials = 24
	mostFixes  = 4 // in one remedy
	// shortTrial is how many of a pass's steps a trial gets, if the job has another way out or needs none.
	shortTrial = 2000
)

// search tries drafts on forks.
type search struct {
	*inquiry
	base  *tree.State
	tried map[string]bool
	found []Remedy
}

func (q *inquiry) remedies(base *tree.State, ahead int) []Remedy {
	s := &search{inquiry: q, base: base, tried: map[string]bool{}}
	var start draft
	if base != q.state {
		start.Request = &q.Job.Request
	}
	for _, f := range slices.Concat(q.requestFixes(), q.classFixes(), q.releaseFixes(ahead), q.adminFixes()) {
		s.attempt(start.with(f), q.first)
	}
	slices.SortStableFunc(s.found, func(a, b Remedy) int { return cmp.Compare(b.ActionBy, a.ActionBy) }) // the user's first
	return s.found
}

// attempt offers a draft if it works. If it only uncovers another obstacle, fixes for that are added.
func (s *search) attempt(d draft, before *rules.Reason) bool {
	key := strings.Join(slices.Sorted(slices.Values(d.texts)), "\n")
	if worked, tried := s.tried[key]; tried || len(s.tried) == mostTrials {
		return worked
	}
	s.tried[key] = false
	s.tried[key] = s.pursue(d, before)
	return s.tried[key]
}

// try returns the snapshot that some steps lead to, or nil.
func (s *search) try(steps *Steps) *tree.State {
	fork, id := s.base.Fork(), s.Job.ID
	if s.base != s.state {
		id = 0
	}
	if len(s.found) > 0 || s.first.ActionBy == model.Nobody {
		fork.SetBudget(shortTrial + 4*s.Job.Processes)
	}
	// A planned job is submitted again, and must find the jobs that it names.
	for _, d := range s.Job.After() {
		if id == 0 && fork.Job(d.Job) == nil && s.facts.finished(d.Job) != nil {
			fork.Recall(s.facts.finished(d.Job))
		}
	}
	if _, err := steps.Apply(fork, id, "a remedy"); err != nil {
		return nil
	}
	if fork.Pass(); !fork.AtRest() {
		return nil
	}
	after, _ := fork.Commit()
	return after
}

func (s *search) pursue(d draft, before *rules.Reason) bool {
	after := s.try(&d.Steps)
	if after == nil || after.Job(s.Job.ID) == nil || after.Job(s.Job.ID).State.Ended() {
		return false
	} else if d.makesWay(s.Job, after) {
		return s.servedOnceGone(after) && s.offer(d, false, "The new process starts when an old one has stopped.")
	} else if s.served(after.Job(s.Job.ID)) {
		return s.offer(d, true, "")
	}
	if d.Retry != nil && after.Reason(after.Job(after.Counters().Job)).ActionBy != model.Nobody {
		return false // the retry could not run
	}
	next := inquire(after, after.Job(s.Job.ID), s.facts)
	if next.first.ActionBy == model.Nobody {
		if rest, gained := s.gain(d, next); gained {
			return s.offer(d, false, rest)
		} else if next.first.Cap == nil {
			return false
		}
	}
	if len(d.texts) == mostFixes || obstacleOf(next.first) == obstacleOf(before) {
		return false
	}
	fixes := next.adminFixes()
	if next.first.ActionBy == model.User {
		// A machine that was sized for the request would be too large for a smaller one.
		oversized := func(f fix) bool { return len(d.Machines) > 0 && f.kind == "smaller_request" }
		fixes = append(slices.DeleteFunc(next.requestFixes(), oversized), fixes...)
	}
	return slices.ContainsFunc(fixes, func(f fix) bool { return s.attempt(d.with(f), next.first) })
}

// obstacle is a reason without its figures.
type obstacle struct {
	code         model.Code
	detail       rules.Detail
	kind         share.CapKind
	resource, of string
	driver       bool
	job          model.JobID
}

func obstacleOf(r *rules.Reason) obstacle {
	k := cmp.Or(r.Cap, &share.Cap{Of: r.Machine})
	return obstacle{r.Code, r.Detail, k.Kind, r.Resource, k.Of, r.Driver, r.Job}
}

// served reports whether the job, as it is on another state, has started, grown or stopped wanting more.
func (q *inquiry) served(job *model.Job) bool {
	for serial := range job.In(model.Active).DownFrom(math.MaxInt64) {
		if job.IsArray() && q.Job.In(model.Active).Get(serial) == nil { // a task may have taken another's room
			return true
		}
		break
	}
	return job.State == model.Running && (job.Cohort == 0 || job.In(model.Active).Len() > q.Job.In(model.Active).Len())
}

// gain reports whether a job that still waits is better off, and what it waits for then.
func (s *search) gain(d draft, next *inquiry) (rest string, gained bool) {
	switch was, now := s.first, next.first; {
	case now.Code == model.AwaitingPreemption:
		return "The job then starts when the work that it preempts has stopped.", was.Code != model.AwaitingPreemption
	case len(d.Cancel) > 0:
		fork := next.state.Fork()
		for _, id := range d.Cancel {
			for _, p := range cmp.Or(fork.Job(id), new(model.Job)).List() {
				fork.Exited(id, p.Serial, killed)
			}
		}
		fork.Pass()
		return "The job starts when they have stopped.", s.served(fork.Job(s.Job.ID))
	case was.ActionBy != model.Nobody:
		return "", true
	case was.Apart() && was.Code != model.Throttled:
		return "The job then waits for room.", next.reason(was.Code) == nil && !now.Apart()
	default:
		return "The job then waits for room.", d.Configures() && was.Cap != nil && now.Cap == nil
	}
}

func (s *search) offer(d draft, startsNow bool, rest string) bool {
	text := strings.Join(d.texts, ", and ")
	r := Remedy{Kind: d.kind, Text: strings.TrimSpace(strings.ToUpper(text[:1]) + text[1:] + ". " + rest), ActionBy: model.User, StartsNow: startsNow, Evidence: d.evidence, For: s.Job, Steps: d.Steps}
	if d.NeedsAdmin() {
		r.ActionBy = model.Admin
	}
	s.found = append(s.found, r)
	return true
}
