package tree

import (
	"fmt"

	"github.com/berth/berth/nodepool/model"
)

// Enter notes that someone is about to run a command beside a process. The history has a line for each of a job's
// first mostNoted entries, and then one whenever their number has doubled.
func (s *State) Enter(id model.JobID, serial int32, by string) error {
	_, p, err := s.process(id, serial)
	if err != nil || p.Phase != model.Active {
		return model.Refuse(model.Conflict, "", "that process of job %d has ended, or is being stopped", id)
	}
	job := s.edit(id)
	job.Entries++
	s.stir(s.rulesOf(job).Pool) // only a pass writes history; this is no news that would end a bout
	text := by + " entered " + job.UnitOf(p).Title(p)
	if times := job.Entries / mostNoted; times == 0 {
		s.note(id, model.EventEntered, 0, text)
	} else if job.Entries%mostNoted == 0 && times&(times-1) == 0 {
		s.note(id, model.EventEntered, 0, fmt.Sprintf("%s, which makes %d entries; the next to be listed is number %d", text, job.Entries, 2*job.Entries))
	}
	return nil
}
