package reference

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
)

func (p *process) leaving() bool { return p.active() && p.StopBy != 0 }
func (p *process) serves() bool  { return p.active() && !p.leaving() }
func (p *process) healthy() bool { return p.serves() && p.Initialized }
func (p *process) departs() bool { return p.stopping() || p.leaving() }

// outgoing reports whether a service's process is to be replaced. A halted update replaces none.
func (p *process) outgoing() bool {
	roster := p.job.Roster()
	return !p.machine.online || p.Version != roster.Version && roster.Halted == nil
}

// ofIndex returns the job's processes of an index that pass a test.
func (j *job) ofIndex(index int32, test func(*process) bool) []*process {
	return slices.DeleteFunc(slices.Clone(j.processes), func(p *process) bool { return p.Index != index || !test(p) })
}

func stays(p *process) bool { return !p.departs() }

// wish is a process that a service could ask for.
type wish struct{ index, version int32 }

// wishes returns one for each index that has no process, and then one replacement if none is under way.
func (j *job) wishes() (all []wish) {
	roster, stopFirst := j.Roster(), j.Exec.Service.StopFirst
	tried := slices.ContainsFunc(j.processes, func(p *process) bool { return stays(p) && p.Version == roster.Version })
	for index := range int32(j.Processes) {
		w := wish{index, roster.Version}
		if old := roster.Stable; old != nil && (roster.Halted != nil || !stopFirst && !tried && int(index) < old.Processes && roster.Replica(index).Streak < 2) {
			w.version = old.Number
		}
		if len(j.ofIndex(index, stays)) == 0 && (!stopFirst || len(j.ofIndex(index, everything)) == 0) {
			all = append(all, w)
		}
	}
	busy := slices.ContainsFunc(j.processes, func(p *process) bool { return p.departs() || p.promised() || !p.Initialized && !p.outgoing() })
	if outgoing := slices.DeleteFunc(slices.Clone(j.processes), func(p *process) bool { return !p.outgoing() }); !busy && !stopFirst && len(outgoing) > 0 {
		last := map[bool]int{true: 1}
		w := wish{slices.MinFunc(outgoing, func(a, b *process) int {
			return cmp.Or(last[a.machine.online]-last[b.machine.online], cmp.Compare(a.Index, b.Index))
		}).Index, roster.Version}
		if roster.Halted != nil {
			w.version = roster.Stable.Number
		}
		all = append(all, w)
	}
	return slices.DeleteFunc(all, func(w wish) bool {
		return slices.ContainsFunc(j.processes, func(p *process) bool { return p.promised() && p.Version != w.version })
	})
}

// halted reports whether a service wants nothing but to go on with an update that has halted.
func (j *job) halted() bool {
	return j.IsService() && j.Roster().Halted != nil && len(j.wishes()) == 0 && count(j.processes, (*process).promised) == 0
}

// restEnds returns 0 for an index that is not backing off.
func (j *job) restEnds(index int32) nodepool.Time {
	if i := slices.IndexFunc(j.Past().Resting, func(r nodepool.Rest) bool { return r.Index == index }); i >= 0 {
		return j.Past().Resting[i].Until
	}
	return 0
}

// firstWish returns the one that could be granted soonest.
func (j *job) firstWish() (_ wish, any bool) {
	if wishes := j.wishes(); len(wishes) > 0 {
		return slices.MinFunc(wishes, func(a, b wish) int { return cmp.Compare(j.restEnds(a.index), j.restEnds(b.index)) }), true
	} else if i := slices.IndexFunc(j.processes, (*process).promised); i >= 0 {
		return wish{version: j.processes[i].Version}, false
	}
	return wish{version: j.Roster().Version}, false
}

// inVersion shows a service as one whose request is of a version.
func (j *job) inVersion(version int32) *job {
	shown := &job{Job: new(*j.Job), rules: j.rules, processes: j.processes, avoided: j.avoided}
	if old := j.Roster().Stable; old != nil && old.Number == version {
		s := new(*j.Shape)
		s.Resources, s.Ports, s.Volumes, s.Constraints, s.Machines = old.Resources, old.Ports, old.Volumes, old.Constraints, old.Machines
		shown.Shape = s
	}
	shown.upcoming = shown
	return shown
}

// keeps reports whether a process is the job's own, and will not make way for its next.
func (j *job) keeps(p *process) bool { return j.IsService() && p.Job == j.ID && p.serves() }

// crowdedOut says whether a service's own processes leave no room, or too little of a cap, for its next.
func (p *picture) crowdedOut(a ask) verdict {
	own := a.keeps
	if count(a.processes, own) == 0 {
		return verdict{}
	}
	b, alone := a.bill(p.charged(own).plus(p.leastCharge(a), 1)), p.without(func(q *process) bool { return !own(q) })
	switch resource := cmp.Or(p.overCap(a, b, emptied).resource, p.overHeadroom(a.rules, b.firm, true)); {
	case resource != "":
		return verdict{code: nodepool.AtMaximum, resource: resource}
	case alone.fits(a, everything, online):
		return verdict{}
	case alone.fits(a, everything, anywhere):
		return verdict{code: nodepool.HostsUnavailable}
	}
	return verdict{code: nodepool.AtMaximum}
}

func TestACrashLoopGrowsNeitherHistoryNorTheJob(t *testing.T) {
	t.Parallel()
	w, events := newWorld(), 0
	w.report = func(_, _ *picture, changes nodepool.Changes) { events += len(changes.Events) }
	crash := func(times int) (noted int) {
		events = 0
		for range times {
			require.Nil(t, w.run("exit web 0 1", "wait 5m", "down n1", "up n1", "pass"))
		}
		return events
	}
	require.Nil(t, w.run("machine n1 memory=4G cpu=4 agent", "submit web service", "pass"))
	require.Greater(t, crash(11), 30)
	before := *w.last.jobs[0].Past()
	require.Zero(t, crash(30))
	after := w.last.jobs[0].Past()
	require.EqualValues(t, 41, after.Roster.Crashes)
	before.Roster, before.Attempts = after.Roster, after.Attempts
	require.Equal(t, &before, after)
	require.Len(t, after.Roster.Replicas, 1)

	require.Nil(t, w.run("healthy web", "wait 25h"))
	require.NotZero(t, crash(1), "a crash after a calm day is news")
}

// checkService is checkShape for one.
func (s step) checkService(j *job) {
	const rule = "a service has a process for each index, and replaces one at a time"
	roster, pairs, names := j.Roster(), 0, 0
	for _, other := range s.after.jobs {
		if other.IsService() && !other.over() && other.Name == j.Name {
			names++
		}
	}
	for _, p := range j.processes {
		switch peers := j.ofIndex(p.Index, stays); {
		case p.leaving() && p.StopBy <= s.after.now:
			broken("a process lingers no longer than it should", "%s", p)
		case !stays(p):
		case j.over() || j.Verdict() != nil || int(p.Index) >= j.Processes || len(peers) > 2:
			broken(rule, "%s should have gone: %s", p, j.status())
		case p.serves() && p.Moving == p.machine.online:
			broken("a process moves just when its machine is drained", "%s", p)
		case !p.Initialized && p.Version != roster.Version && (roster.Stable == nil || p.Version != roster.Stable.Number):
			broken("a process that may not have started has its request", "%s", p)
		case len(peers) == 2 && p == peers[1] && (p.Initialized || p.outgoing() || !peers[0].outgoing()):
			broken(rule, "%s and the one before it both stay", p)
		case len(peers) == 2 && p == peers[1]:
			pairs++
		}
	}
	current := count(j.processes, func(p *process) bool { return p.healthy() && p.Version == roster.Version })
	switch {
	case pairs > 1 || names > 1:
		broken(rule, "%s has %d replacements under way, and %d live services have its name", j.Name, pairs, names)
	case j.State == nodepool.Succeeded || j.State == nodepool.Failed && j.Outcome.End != nodepool.EndTimeLimit:
		broken("a service runs until it is cancelled", "%s: %s", j.Name, j.Outcome.Cause)
	case !j.over() && roster.Stable != nil && current == j.Processes && count(j.processes, func(p *process) bool { return p.Version != roster.Version }) == 0:
		broken("an update ends", "%s", j.Name)
	case roster.Halted != nil && roster.Stable == nil:
		broken("only an update halts", "%s", j.Name)
	}
	s.checkServing(j)
}

// checkServing makes sure that a pass takes no healthy process away that has no healthy successor, nor any at once.
func (s step) checkServing(j *job) {
	if j.over() || j.Verdict() != nil {
		return
	}
	for _, was := range s.before.job(j.ID).processes {
		switch p := s.after.twin(was); {
		case was.leaving() && was.StopBy > s.after.now && (p == nil || !p.leaving()):
			broken("a process lingers before it stops", "%s", was)
		case !was.serves() || p != nil && p.serves():
		case int(was.Index) < j.Processes && was.Version == j.Roster().Version && !p.Moving && len(was.job.ofIndex(was.Index, stays)) == 1:
			broken("a service stops only what it no longer needs", "%s", was)
		case !was.Initialized:
		case !p.leaving():
			broken("a process lingers before it stops", "%s", was)
		case int(p.Index) < j.Processes && !j.Exec.Service.StopFirst && len(j.ofIndex(p.Index, (*process).healthy)) == 0:
			broken("the new process is healthy before the old one goes", "%s: %s", p, j.status())
		}
	}
}
