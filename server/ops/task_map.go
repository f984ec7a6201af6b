package ops

import (
	"context"
	"iter"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// TaskMap is a job's tasks by state, in cells of equal size.
type TaskMap struct {
	Cells   []TaskCell
	PerCell int32             // tasks in each but the last
	Longest quantity.Duration // that any of the job's processes ran, of those that have ended
}

// TaskCell counts the tasks from one index to another.
type TaskCell struct {
	First, Last int32
	model.Tally
}

// TaskMap returns at most so many cells, for the tasks from the lowest index chosen to the highest. "" chooses all.
func (s *Service) TaskMap(ctx context.Context, caller Caller, id int64, tasks string, most int32) (TaskMap, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return TaskMap{}, err
	}
	job, err := s.findJob(ctx, snapshot.Cluster, nodepool.JobID(id))
	if err != nil {
		return TaskMap{}, err
	}
	indices := job.Indices()
	from, end := int32(0), int32(indices.Len())
	if tasks != "" {
		chosen, err := chosenTasks(&tasks)
		if err != nil {
			return TaskMap{}, err
		}
		from, _ = indices.Position(chosen.Index(0))
		end, _ = indices.Position(chosen.Index(int32(chosen.Len())-1) + 1)
	}

	m, roll := TaskMap{PerCell: 1, Longest: job.Past().Longest}, rollOf(job, false)
	for m.PerCell*most < end-from {
		m.PerCell *= 10
	}
	for first := from; first < end; first += m.PerCell {
		last := min(first+m.PerCell, end) - 1
		cell := TaskCell{First: indices.Index(first), Last: indices.Index(last)}
		*cell.of(roll.rest.state) = int(last-first) + 1
		m.Cells = append(m.Cells, cell)
	}
	for _, group := range roll.groups {
		for first, count := range pieces(group.positions, from, end, m.PerCell) {
			cell := &m.Cells[(first-from)/m.PerCell]
			*cell.of(roll.rest.state) -= count
			*cell.of(group.state) += count
		}
	}
	return m, nil
}

// pieces yields the start and length of each range of a set from one position up to another, cut at every step.
func pieces(set nodepool.Indices, from, end, step int32) iter.Seq2[int32, int] {
	return func(yield func(int32, int) bool) {
		for first, last := range set.Ranges() {
			for first = max(first, from); first <= last && first < end; {
				next := min(last+1, end, first+step-(first-from)%step)
				if !yield(first, int(next-first)) {
					return
				}
				first = next
			}
		}
	}
}

func (c *TaskCell) of(state nodepool.State) *int {
	switch state {
	case nodepool.Running:
		return &c.Running
	case nodepool.Succeeded:
		return &c.Succeeded
	case nodepool.Failed:
		return &c.Failed
	case nodepool.Cancelled:
		return &c.Cancelled
	}
	return &c.Waiting
}
