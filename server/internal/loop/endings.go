package loop

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
)

// weightOf is the cost of ending a job, whose processes are freed and whose request is written again.
func weightOf(job *nodepool.Job) int { return job.Weight() + job.Count()/4 }

// EndAll ends some live jobs, given by rising id. If that would hold others up, it goes on in later turns, and after a
// crash: see Snapshot.Ended.
func (tx *Tx) EndAll(ids []nodepool.JobID, how nodepool.End, by string) {
	if len(tx.endings) > 0 && tx.slice(ids) < len(ids) {
		ids = tx.notYetEnding(ids)
	}
	if tx.slice(ids) == len(ids) {
		for _, id := range ids {
			tx.End(id, how, by)
		}
		return
	}
	// What waits goes first, from the back, so that neither the room nor the end of one of them starts another.
	var waiting, running []nodepool.JobID
	for _, id := range slices.Backward(ids) {
		if tx.Job(id).Cohort != 0 {
			waiting = append(waiting, id)
		} else {
			running = append(running, id)
		}
	}
	e := store.Ending{ID: 1, Jobs: append(waiting, running...), How: how, By: by}
	if n := len(tx.endings); n > 0 {
		e.ID += tx.endings[n-1].ID
	}
	tx.endings, tx.update.Endings = append(slices.Clip(tx.endings), e), append(tx.update.Endings, e)
}

// notYetEnding leaves out the jobs that an ending has already, so that repeating a call does not fill memory.
func (tx *Tx) notYetEnding(ids []nodepool.JobID) (rest []nodepool.JobID) {
	ending := make([]bool, len(ids))
	for _, e := range tx.endings {
		for _, id := range e.Jobs {
			if i, found := slices.BinarySearch(ids, id); found {
				ending[i] = true
			}
		}
	}
	for i, id := range ids {
		if !ending[i] {
			rest = append(rest, id)
		}
	}
	return rest
}

// slice returns how many of some jobs are a turn's worth.
func (tx *Tx) slice(ids []nodepool.JobID) (n int) {
	for weight := 0; n < len(ids) && weight < sliceWeight; n++ {
		if job := tx.Job(ids[n]); job != nil {
			weight += weightOf(job)
		}
	}
	return n
}

// endSlice goes on with the ending that has the least left, so that one user's million do not hold up another's thousands.
func (tx *Tx) endSlice() error {
	tx.endings = slices.Clone(tx.endings)
	e := &tx.endings[0]
	for i := range tx.endings {
		if len(tx.endings[i].Jobs) < len(e.Jobs) {
			e = &tx.endings[i]
		}
	}
	n := tx.slice(e.Jobs)
	for _, id := range e.Jobs[:n] {
		tx.End(id, e.How, e.By)
	}
	if e.Jobs = e.Jobs[n:]; len(e.Jobs) == 0 {
		tx.update.EndingsDone = append(tx.update.EndingsDone, e.ID)
		tx.endings = slices.DeleteFunc(tx.endings, func(e store.Ending) bool { return len(e.Jobs) == 0 })
	}
	return nil
}

// Ended reports whether Tx.EndAll has finished with some jobs.
func (s *Snapshot) Ended(ids []nodepool.JobID) bool {
	return len(s.endings) == 0 || !slices.ContainsFunc(ids, func(id nodepool.JobID) bool {
		job := s.Cluster.Job(id)
		return job != nil && !job.State.Ended()
	})
}
