package tree

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
)

// arrival is a model.Arrival, with what its requests rely on.
type arrival struct {
	model.Arrival
	services map[string]bool // by name
	users    map[string]bool
}

func arrivalOf(a model.Arrival) arrival {
	services, users := map[string]bool{}, map[string]bool{}
	for _, part := range a.Parts {
		for i := range part.Requests {
			r := &part.Requests[i]
			if users[r.User] = true; r.IsService() {
				services[r.Name] = true
			}
		}
	}
	return arrival{a, services, users}
}

// Divide checks a batch without retries as Submit would, and cuts it into parts that weigh about so much. It changes nothing.
// Those that the line would serve first come first, so an early entry does not take the room of a later and more urgent one.
func (s *State) Divide(requests []model.Request, weight int) ([]model.Part, error) {
	accepted, err := s.accept(requests)
	if err != nil {
		return nil, err
	}
	type entry struct {
		rank, nice int
		fair       bool
		place      int32
	}
	inLine := func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.nice, b.nice), cmp.Compare(a.place, b.place))
	}
	entries := make([]entry, len(accepted))
	for i := range accepted {
		r := &accepted[i]
		e := entry{s.cfg.Class(r.Class).Rank(), r.Nice, r.Policy == config.FairShare, int32(i)}
		for _, d := range r.After() {
			if d.Job < 0 && inLine(e, entries[i+int(d.Job)]) < 0 { // it cannot come before what it waits for
				e = entries[i+int(d.Job)]
				e.place = int32(i)
			}
		}
		entries[i] = e
	}
	slices.SortFunc(entries, inLine)

	var parts []model.Part
	room := 0
	for i, e := range entries {
		if room <= 0 {
			parts, room = append(parts, model.Part{Number: int32(len(parts)), Joined: i > 0 && e.fair && entries[i-1].rank == e.rank}), weight
		}
		part := &parts[len(parts)-1]
		part.Entries, room = append(part.Entries, e.place), room-accepted[e.place].Weight()
	}
	for i := range parts {
		part := &parts[i]
		slices.Sort(part.Entries)
		part.Requests = make([]model.Request, len(part.Entries))
		for j, place := range part.Entries {
			part.Requests[j] = accepted[place]
		}
	}
	return parts, nil
}

// Expect accepts what Divide has made of a batch under the present configuration, and returns its first id.
func (s *State) Expect(parts []model.Part) (model.JobID, error) {
	size := 0
	for _, part := range parts {
		for i := range part.Requests {
			if err := s.checkName(&part.Requests[i], 0); err != nil {
				err.Item = int(part.Entries[i])
				return 0, err
			}
		}
		size += len(part.Entries)
	}
	first := s.counters.Job + 1
	s.counters.Job += model.JobID(size)
	s.arrivals = append(slices.Clip(s.arrivals), arrivalOf(model.Arrival{First: first, At: s.now, Parts: parts}))
	return first, nil
}

// Expected yields the requests that have been accepted and are not yet jobs, by part.
func (s *State) Expected(yield func(model.PartID, []model.Request) bool) {
	for _, a := range s.arrivals {
		for _, part := range a.Parts {
			if !yield(model.PartID{First: a.First, Number: part.Number}, part.Requests) {
				return
			}
		}
	}
}

// Arriving reports whether any part is left of the batch with that first id, or with 0 of any batch.
func (s *State) Arriving(first model.JobID) bool {
	return slices.ContainsFunc(s.arrivals, func(a arrival) bool { return first == 0 || a.First == first })
}

// ArrivingFor reports whether any part is left of the batches up to some id that have work of a user, or with "" of anyone.
func (s *State) ArrivingFor(user string, last model.JobID) bool {
	return slices.ContainsFunc(s.arrivals, func(a arrival) bool { return a.First <= last && (user == "" || a.users[user]) })
}

// WasGiven reports whether a job has ever had that id.
func (s *State) WasGiven(id model.JobID) bool {
	for _, a := range s.arrivals {
		for _, part := range a.Parts {
			if _, expected := slices.BinarySearchFunc(part.Entries, id, func(entry int32, id model.JobID) int {
				return cmp.Compare(a.First+model.JobID(entry), id)
			}); expected {
				return false
			}
		}
	}
	return id > 0 && id <= s.counters.Job
}

// midway returns the arrival whose next part is joined to its last, or -1.
func (s *State) midway() int {
	return slices.IndexFunc(s.arrivals, func(a arrival) bool { return a.Parts[0].Joined })
}

// Arrive makes the jobs of one part. Batches take turns. recall must give to Recall those of some finished jobs that have
// a record. If there is a failure to report, the jobs are cancelled at once, with it as the cause.
func (s *State) Arrive(recall func([]model.JobID) error, failure string) error {
	next := max(0, s.midway())
	a := s.arrivals[next]
	part := a.Parts[0]
	var named []model.JobID
	for i, entry := range part.Entries {
		for _, d := range part.Requests[i].After() {
			if id := namedBy(d, a.First+model.JobID(entry)); s.Job(id) == nil && s.WasGiven(id) {
				named = append(named, id)
			}
		}
	}
	if named != nil && failure == "" {
		if err := recall(drain(&named)); err != nil {
			return err
		}
	}
	s.arrivals = slices.Delete(slices.Clone(s.arrivals), next, next+1)
	if a.Parts = a.Parts[1:]; len(a.Parts) > 0 {
		s.arrivals = append(s.arrivals, a)
	}
	s.changes.Arrived = append(s.changes.Arrived, model.PartID{First: a.First, Number: part.Number})
	s.settle()
	for i, request := range part.Requests {
		id := a.First + model.JobID(part.Entries[i])
		cause := cmp.Or(failure, s.obstacle(&request, id))
		if cause != "" && request.Batch != nil {
			request.Batch = new(*request.Batch)
			request.Batch.After = nil
		}
		s.admit(id, request, a.At)
		if cause != "" {
			s.end(s.command(id).Whole(), model.Outcome{End: model.EndCancelled, Cause: cause})
		}
	}
	return nil
}

// obstacle says so if a job that a request needs has been removed by retention, or has lost tasks to a patch, since
// the request was checked.
func (s *State) obstacle(r *model.Request, id model.JobID) string {
	for _, d := range r.After() {
		named := namedBy(d, id)
		if other := s.Recalled(named); other == nil && d.On != model.OnEnd {
			return fmt.Sprintf("there is no record of how job %d ended, since it is past the retention time", named)
		} else if d.On == model.OnEach && (!other.IsArray() || lacksTasks(other, r)) {
			return fmt.Sprintf("the array of job %d was changed while this job was being submitted, and no longer has a task for each of its tasks to wait for", named)
		}
	}
	return ""
}

// checkExpected refuses a configuration under which a request that has been accepted could not become a job.
func (s *State) checkExpected(cfg *config.Resolved) *model.Error {
	for _, requests := range s.Expected {
		for _, r := range requests {
			if rules := cfg.Class(r.Class); rules == nil || rules.Policy != r.Policy {
				return model.Refuse(model.Conflict, "classes", "class %s cannot be removed or given another policy, since a batch of %s's has just been accepted into it", r.Class, r.User)
			} else if team := r.SharingTeam(); team != "" && cfg.Team(team) == nil {
				return model.Refuse(model.Conflict, "teams", "team %s cannot be removed, since a batch of %s's has just been accepted into it", team, r.User)
			}
		}
	}
	return nil
}
