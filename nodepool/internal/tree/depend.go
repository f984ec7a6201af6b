package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// notice is a job whose dependants are to be told how it stands. They may be many, so a pass can stop among them.
type notice struct {
	job  *model.Job
	next cow.Key // in State.dependants; its A is another job's if this one is a retry, and takes over that one's dependants
}

// The tags of State.dependants.
const onWhole, onEach = 1, 2

func dependant(job *model.Job, condition int32) cow.Entry {
	d, tag := job.After()[condition], uint64(onWhole)
	if d.On == model.OnEach {
		tag = onEach
	}
	return cow.Entry{Key: cow.Key{A: int64(d.Job), B: int64(job.ID), C: int64(condition)}, Trait: cow.Trait{Tags: tag}, ID: int64(job.ID)}
}

// link enters a live job's unmet dependencies in the index, or takes them out.
func (s *State) link(job *model.Job, in bool) {
	for i := range job.Unmet {
		if e := dependant(job, i); in {
			s.dependants.Put(s.owner, e)
		} else {
			s.dependants.Delete(s.owner, e.Key)
		}
	}
}

// dependantsOf returns the entries of one job from a key on, at most so many.
func (s *State) dependantsOf(from cow.Key, tags uint64, most int) (keys []cow.Key) {
	if s.dependants.Empty() {
		return nil
	} else if first := s.dependants.Find(from, cow.Any); first == nil || first.Key.A != from.A {
		return nil
	}
	want := cow.Any
	want.Tags = tags
	for e := range s.dependants.Search(from, want) {
		if e.Key.A != from.A || len(keys) == most {
			break
		}
		keys = append(keys, e.Key)
	}
	return keys
}

// notify has the dependants of one job told how another stands, which is the same unless it is a retry.
func (s *State) notify(list *[]notice, job *model.Job, of model.JobID) {
	if from := (cow.Key{A: int64(of)}); s.dependantsOf(from, onWhole|onEach, 1) != nil {
		*list = append(*list, notice{job, from})
		s.stir(s.cfg.Pools[0])
	}
}

// tellingCost is the steps that a changed dependant counts for. It is little work here, but a row for the commit to write.
const tellingCost = 7

// notifyFinished is for a job that is about to leave the scheduler, after which only notices have it.
func (s *State) notifyFinished(job *model.Job) {
	if a := &s.agenda; job.StatedBatch().RetryOf != 0 {
		a.ended = slices.Clone(a.ended)
		for i := range a.ended {
			if a.ended[i].job.ID == job.ID {
				a.ended[i].job = job
			}
		}
	}
	if ended := s.agenda.ended; len(ended) == 0 || ended[len(ended)-1] != (notice{job, cow.Key{A: int64(job.ID)}}) {
		s.notify(&s.agenda.ended, job, job.ID)
	}
}

// tell passes some of the first notice on, and reports whether there was one. Dependants hear of an end before the line
// is served, so that they keep their places in it; but all after the first batch wait until others have been served.
func (s *State) tell(list *[]notice) bool {
	const batch = 256
	if len(*list) == 0 {
		return false
	}
	n := (*list)[0]
	keys := s.dependantsOf(n.next, onWhole|onEach, batch)
	handsOver := n.next.A != int64(n.job.ID)
	if *list = (*list)[1:]; len(keys) == batch {
		// A retry must not run, and perhaps finish, before all have been handed to it.
		if rest := (notice{n.job, keys[batch-1].Next()}); handsOver {
			*list = slices.Insert(slices.Clip(*list), 0, rest)
		} else {
			s.agenda.backlog = append(s.agenda.backlog, rest)
		}
	}
	other := cmp.Or(s.Job(n.job.ID), n.job)
	if list == &s.agenda.started && other.StartedAt != 0 {
		s.agenda.toldOfStart = append(s.agenda.toldOfStart, other.ID)
	}
	for _, key := range keys {
		if s.spend(); !s.behind(key, other) {
			continue
		}
		s.agenda.spent += tellingCost
		job, i := s.command(model.JobID(key.B)), int32(key.C)
		before := job.Awaits()
		if job.After()[i].Job != other.ID {
			s.repoint(job, i, other)
		}
		if s.decide(job, i, other); job.Cohort != 0 && job.Fresh() && job.Awaits() != before {
			s.leave(job)
		}
	}
	if handsOver {
		s.handOver(other.ID) // the retry may have failed meanwhile, and have its own
	}
	return true
}

// behind reports whether an entry of State.dependants has something to learn of a job.
func (s *State) behind(key cow.Key, other *model.Job) bool {
	job, condition := s.Job(model.JobID(key.B)), int32(key.C)
	d := job.After()[condition]
	met, broken := d.On.Decide(other)
	return d.Job != other.ID || met || broken != job.Conditions.Broken.Has(condition)
}

// decide records how one of an edited job's unmet dependencies stands.
func (s *State) decide(job *model.Job, condition int32, other *model.Job) {
	met, broken := job.After()[condition].On.Decide(other)
	job.Conditions = new(*job.Conditions)
	if job.Conditions.Broken.Set(s.owner, condition, broken); met {
		s.meet(job, condition)
	}
}

func (s *State) meet(job *model.Job, condition int32) {
	s.dependants.Delete(s.owner, dependant(job, condition).Key)
	job.Unblock(s.owner, condition, 0, model.MaxTasks)
	if job.Conditions.Met.Add(s.owner, condition, condition); job.Conditions.Met.Len() == len(job.After()) {
		job.Conditions, job.QueuedAt = nil, s.now
	}
}

// clearTasks tells the arrays that wait for another task by task that a range of its tasks has succeeded.
func (s *State) clearTasks(array *model.Job, first, last int32) {
	for _, key := range s.dependantsOf(cow.Key{A: int64(array.ID)}, onEach, -1) {
		s.unblock(s.command(model.JobID(key.B)), int32(key.C), array.Batch.Array.Subset(func(yield func(int32, int32) bool) { yield(first, last) }))
	}
}

func (s *State) unblock(job *model.Job, condition int32, succeeded model.Array) {
	if !job.HasTaskToStart() {
		job.QueuedAt = s.now
	}
	for first, last := range job.Batch.Array.Positions(succeeded) {
		job.Unblock(s.owner, condition, first, last)
	}
}

// Recall lets commands until the next commit name some jobs that have finished.
func (s *State) Recall(finished ...*model.Job) {
	for _, job := range finished {
		s.recalled.Set(s.owner, int64(job.ID), job)
	}
}

// Recalled is Job, and also finds those that have been given to Recall.
func (s *State) Recalled(id model.JobID) *model.Job {
	if id < 1 {
		return nil
	}
	return cmp.Or(s.Job(id), s.recalled.Get(int64(id)))
}

// await works out how the dependencies of a new or patched job stand. was is the job before a patch, or nil.
func (s *State) await(job, was *model.Job) {
	var blocked []model.Blockage
	for i, d := range job.After() {
		if other := s.Recalled(d.Job); d.On == model.OnEach && other != nil {
			b := model.Blockage{Condition: int32(i)}
			for first, last := range job.Batch.Array.Positions(other.Indices().Subset(other.Done().Gaps(int32(other.Indices().Len())))) {
				b.Tasks.Add(s.owner, first, last)
			}
			blocked = append(blocked, b)
		} else if d.On == model.OnEach {
			blocked = append(blocked, model.Blockage{Condition: int32(i), Tasks: was.BlockedBy(int32(slices.Index(was.After(), d)))})
		}
	}
	if job.Conditions = nil; blocked != nil || job.Past().Blocked != nil {
		job.Block(s.owner, blocked)
	}
	if len(job.After()) == 0 {
		return
	}
	job.Conditions = new(model.Conditions)
	s.link(job, true)
	queued, earlier := job.QueuedAt, standings(was)
	for i, d := range job.After() {
		broken, known := earlier[d]
		switch other := s.Recalled(d.Job); {
		case known && broken == nil, other == nil && !known: // checkAfter lets only OnEnd name a job of which there is no record
			s.meet(job, int32(i))
		case other != nil:
			s.decide(job, int32(i), other)
		default:
			job.Conditions.Broken.Set(s.owner, int32(i), *broken)
		}
	}
	job.QueuedAt = queued
	for _, d := range job.Unmet {
		s.handOver(d.Job)
	}
}

// standings has nil for each of a job's dependencies that is met, and for the others whether they are broken.
func standings(job *model.Job) map[model.Dependency]*bool {
	if job == nil {
		return nil
	}
	all := map[model.Dependency]*bool{}
	for _, d := range job.After() {
		all[d] = nil
	}
	for i, d := range job.Unmet {
		all[d] = new(job.Conditions.Broken.Has(i))
	}
	return all
}
