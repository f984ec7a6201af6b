package tree

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Unhealthy records an agent's word that a service's process has failed its checks, and stops it.
func (s *State) Unhealthy(id model.JobID, serial int32, cause string) {
	job, p, err := s.process(id, serial)
	if err != nil || !job.IsService() || !p.Serves() {
		return
	}
	u := s.command(id).Whole()
	s.stop(u, p)
	s.note(id, model.EventStopping, 0, s.crash(u, p, p.Title()+" "+cause))
}

// replace follows the going of a live service's process. Whatever its exit, its index has work still to do.
func (s *State) replace(u model.Unit, p *model.Process, exit model.Exit, text string) {
	s.news(s.rulesOf(u.Job).Pool)
	if exit.Kind != model.ExitNotStarted && exit.Kind != model.ExitCannotStart {
		replica := editReplica(u.Job, p.Index)
		replica.Runs = max(replica.Runs, p.Attempt)
	}
	switch {
	case exit.Kind == model.ExitForgotten, exit.Kind == model.ExitInterrupted && p.Phase == model.Active:
		s.doubt(u, p)
	case !p.Serves() || !exit.Succeeded() && !exit.Failed():
	case exit.Kind == model.ExitCannotStart && s.triesElsewhere(u, p, exit):
		text += "; it goes to another machine"
	default:
		text = s.crash(u, p, text)
	}
	if u.Verdict() != nil {
		s.carryOn(u, 0, text)
		return
	}
	if s.note(u.ID, model.EventExited, 0, text); u.Count() == 0 {
		s.waitAgain(u, "it holds no process any more, and waits again")
	}
}

func (s *State) triesElsewhere(u model.Unit, p *model.Process, exit model.Exit) bool {
	noteMiss(u, model.Miss{Index: model.EveryIndex, Machine: p.Machine})
	return s.mayStartElsewhere(u, exit)
}

func editReplica(job *model.Job, index int32) *model.Replica {
	roster := job.EditRoster()
	roster.Replicas = slices.Concat(roster.Replicas, make([]model.Replica, max(0, int(index)+1-len(roster.Replicas))))
	return &roster.Replicas[index]
}

// crash begins the back-off of a process's index, and halts an update that has brought the process. It returns the
// text, with what follows.
func (s *State) crash(u model.Unit, p *model.Process, text string) string {
	crash := &model.Crash{Serial: p.Serial, Index: p.Index, Version: p.Version, Machine: p.Machine, At: s.now, Cause: text}
	replica := editReplica(u.Job, p.Index)
	if p.Initialized && s.now.Sub(p.StartedAt) >= model.SteadyAfter {
		replica.Streak = 0
	}
	replica.Streak, replica.Last = replica.Streak+1, crash
	roster := u.Progress.Roster
	if s.now.Sub(roster.CrashedAt) > calmAfter {
		roster.Recent = 0
	}
	roster.Crashes, roster.Recent, roster.CrashedAt = roster.Crashes+1, min(roster.Recent, mostCrashesNoted)+1, s.now
	// A service that stayed off the machines where it had crashed might wait for others, with its own room free.
	u.Progress.Misses = nil
	wait := s.rest(u, p.Index, replica.Streak-1)
	if roster.Stable != nil && roster.Halted == nil && p.Version == roster.Version {
		roster.Halted = crash
		s.withdraw(u.ID)
		return text + "; the update has halted"
	}
	if text += "; it will be replaced after " + wait.String(); roster.Recent == mostCrashesNoted {
		text += fmt.Sprintf(". That makes %d crashes, so further ones are only counted", mostCrashesNoted)
	}
	return text
}

// A service's history has its first mostCrashesNoted crashes, with the waits and starts that follow them, and more only
// after a change of version or calmAfter with none.
const (
	mostCrashesNoted = 10
	calmAfter        = quantity.Duration(24 * time.Hour)
)

// hushed reports whether an event is one more turn of a service that keeps crashing.
func (s *State) hushed(e model.Event) bool {
	switch e.Kind {
	case model.EventExited, model.EventStopping, model.EventRequeued, model.EventDeferred, model.EventStarted, model.EventGranted:
		job := s.Job(e.Job)
		return job.Roster().Recent > mostCrashesNoted && !job.State.Ended() && s.now.Sub(job.Roster().CrashedAt) <= 2*lastBackoff
	default:
		return false
	}
}

// hush drops such events from those that are being concluded.
func (s *State) hush() {
	if first := s.agenda.firstEvent; s.services.names.Len() > 0 {
		s.changes.Events = s.changes.Events[:first+len(slices.DeleteFunc(s.changes.Events[first:], s.hushed))]
	}
}
