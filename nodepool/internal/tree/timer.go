package tree

import (
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// timer is an entry of State.timers or State.stops. what is a process's serial, or for a unit ownTimer less its position.
func timer(at model.Time, job model.JobID, what int32) cow.Entry {
	return cow.Member(cow.Key{A: int64(at), B: int64(job), C: int64(what)}, int64(job))
}

const ownTimer = 0

// deadline is Never for a unit whose time is not running.
func deadline(u model.Unit) model.Time {
	if u.StartedAt == 0 || u.Outcome != nil || u.Verdict() != nil {
		return model.Never
	}
	return u.Deadline(0)
}

// warningAt returns when a unit is to be warned of its time limit, or Never. A warning that came at once would end
// a command that has yet to take up the signal, so it never comes before half time.
func warningAt(u model.Unit) model.Time {
	if deadline(u) == model.Never || u.Exec == nil || u.Exec.Warning == nil {
		return model.Never
	}
	return deadline(u).Add(-min(u.Exec.Warning.Before, u.TimeLimit/2))
}

// alarm returns the timer for the next time at which a unit changes by itself, if there is one.
func alarm(u model.Unit) (cow.Entry, bool) {
	if u.Outcome != nil || u.IsArray() && !u.IsTask() {
		return cow.Entry{}, false
	}
	at := deadline(u)
	if past := u.Past(); !past.Warned {
		at = min(at, warningAt(u))
	}
	if resting := u.Past().Resting; len(resting) > 0 {
		at = min(at, resting[0].Until)
	}
	return timer(at, u.ID, ownTimer-u.Position), at != model.Never
}

func (s *State) setAlarm(u model.Unit) {
	if e, set := alarm(u); set {
		s.timers.Put(s.owner, e)
	}
}

func (s *State) clearAlarm(u model.Unit) {
	if e, set := alarm(u); set {
		s.timers.Delete(s.owner, e.Key)
	}
}

// expire deals with whatever a timer was set for.
func (s *State) expire(id model.JobID, what int32) {
	if what > ownTimer {
		p := s.Job(id).Process(what)
		u := s.editOf(p)
		if p.Leaving() {
			s.stop(u, p)
			return
		}
		s.drop(u, p)
		s.noteOf(u, model.EventExited, p.PreemptedBy, u.Title(p)+" was taken back")
		return
	}
	u := s.unit(s.command(id), ownTimer-what)
	if u.Progress != nil {
		u.EditProgress().Resting = without(u.Past().Resting, func(r model.Rest) bool { return r.Until <= s.now })
	}
	if deadline(u) <= s.now {
		outcome := model.Outcome{End: model.EndTimeLimit, Cause: u.Subject() + " reached its time limit of " + u.TimeLimit.String()}
		if u.Exec == nil || u.Held() == 0 {
			s.failUnit(u, outcome)
		} else {
			s.windDown(u, outcome) // it may have finished in time, with its exits still on their way
		}
	} else if warningAt(u) <= s.now && !u.Past().Warned {
		u.EditProgress().Warned = true
		s.signal(u.List(model.Active), u.Exec.Warning.Signal)
		s.noteOf(u, model.EventSignalled, 0, "it was warned of its time limit with SIG"+u.Exec.Warning.Signal)
	}
}
