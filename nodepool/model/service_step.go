package model

import "slices"

// Step is the process that a service wants next.
type Step struct {
	Index     int32 // None if it wants none
	Version   int32
	Replaces  *Process // which stays until the new one is healthy; nil for an index that has none
	RestUntil Time     // the end of a back-off that it must wait for
	Halted    bool     // it is the next of an update that has halted
}

// Outgoing reports whether a service's process is to be replaced.
func (j *Job) Outgoing(p *Process) bool {
	return p.Moving || p.Version != j.Roster().Version && j.Roster().Halted == nil
}

// lineup is a service's processes as they stand.
type lineup struct {
	filled, departing []bool   // by index
	outgoing          *Process // the first to be replaced: one that is moving, or else the lowest index
	promised          *Process
	unsettled         bool // one is starting or departing, so no other is replaced yet
	tried             bool // one has the request's own version
}

func (j *Job) lineup() (l lineup) {
	flags := make([]bool, 2*j.Processes)
	l.filled, l.departing = flags[:j.Processes], flags[j.Processes:]
	for phase := range j.phases {
		for _, p := range j.phases[phase].All() {
			departs := p.Phase == Stopping || p.Leaving()
			if l.unsettled = l.unsettled || departs || !p.Initialized && (p.Phase == Promised || !j.Outgoing(p)); int(p.Index) >= j.Processes {
				continue
			} else if departs {
				l.departing[p.Index] = true
				continue
			}
			if l.filled[p.Index], l.tried = true, l.tried || p.Version == j.Roster().Version; p.Phase == Promised {
				l.promised = p
			} else if o := l.outgoing; j.Outgoing(p) && (o == nil || p.Moving && !o.Moving || p.Moving == o.Moving && p.Index < o.Index) {
				l.outgoing = p
			}
		}
	}
	return l
}

// Step returns what a service wants next: a process for each index that has none, and after that one replacement at a time.
func (j *Job) Step() Step {
	roster, l, stopFirst := j.Roster(), j.lineup(), j.Exec.Service.StopFirst
	step := Step{Index: None, Version: roster.Version}
	if l.promised != nil {
		step.Version = l.promised.Version // a job has one demand, so all its promises are of one version
	}
	offer := func(index, version int32, replaces *Process) {
		next := Step{Index: index, Version: version, Replaces: replaces}
		if i := slices.IndexFunc(j.Past().Resting, func(r Rest) bool { return r.Index == index }); i >= 0 {
			next.RestUntil = j.Progress.Resting[i].Until
		}
		if (l.promised == nil || version == l.promised.Version) && (step.Index == None || next.RestUntil < step.RestUntil) {
			step = next
		}
	}
	for index := range int32(j.Processes) {
		if l.filled[index] || stopFirst && l.departing[index] || step.Index != None && step.RestUntil == 0 {
			continue
		}
		// While nothing shows that the new version can even start, a place that the old one has lost goes to the old one.
		if stable := roster.Stable; stable != nil && (roster.Halted != nil || !stopFirst && !l.tried && int(index) < stable.Processes && roster.Replica(index).Streak < 2) {
			offer(index, stable.Number, nil)
		} else {
			offer(index, roster.Version, nil)
		}
	}
	switch {
	case l.outgoing == nil || l.unsettled || stopFirst:
	case roster.Halted != nil:
		offer(l.outgoing.Index, roster.Stable.Number, l.outgoing)
	default:
		offer(l.outgoing.Index, roster.Version, l.outgoing)
	}
	if step.Index == None && roster.Halted != nil && l.promised == nil {
		return Step{Index: 0, Version: roster.Version, Halted: true}
	}
	return step
}

// StopsFirst returns the process that a service with StopFirst gives up now, so that it can be replaced; or nil.
func (j *Job) StopsFirst() *Process {
	if !j.Exec.Service.StopFirst || j.Paused != NotPaused {
		return nil
	} else if l := j.lineup(); !l.unsettled && !slices.Contains(l.filled, false) {
		return l.outgoing
	}
	return nil
}
