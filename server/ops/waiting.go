package ops

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// WaitingOrder is what waiting jobs are sorted by.
type WaitingOrder string

// The orders. ByWait, the default, puts the longest wait first; ByReason follows the order of the codes.
const (
	ByWait   WaitingOrder = "wait"
	ByName   WaitingOrder = "name"
	ByUser   WaitingOrder = "user"
	ByClass  WaitingOrder = "class"
	ByReason WaitingOrder = "reason"
)

// NeedsTime, as a WaitingQuery's Needs, matches the jobs for which nobody has to act.
const NeedsTime = "time"

// WaitingQuery asks for a page of the jobs that have a deferral.
type WaitingQuery struct {
	client.JobFilter
	Needs         string // who must act, on the job or on one that it waits for, or NeedsTime; empty for any
	Sort          WaitingOrder
	Descending    bool
	Offset, Limit int
}

// WaitingPage is a page of waiting jobs.
type WaitingPage struct {
	Total  int // that match
	Offset int // as asked, or that of the last page if the list is shorter
	Jobs   []WaitingJob
}

// WaitingJob is a job in brief: its cost does not grow with its processes.
type WaitingJob struct {
	ID                int64
	Name, User, Class string
	Processes, Held   int
	Array             bool // Processes is then for one task, and Held for all
	Each              quantity.List
	Deferral          *client.Deferral
	StuckOn           *string   // who must act on a job that it waits for
	Since             time.Time // when it began to wait
}

// candidate holds a job's sort keys, so that sorting follows no pointers.
type candidate struct {
	text   string
	number int64
	id     nodepool.JobID
}

var candidateBuffers = sync.Pool{New: func() any { return new([]candidate) }}

// Waiting returns a page of the jobs that have a deferral. Any page in any order takes one scan.
func (s *Service) Waiting(_ context.Context, caller Caller, q WaitingQuery) (WaitingPage, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return WaitingPage{}, err
	}
	cluster := snapshot.Cluster
	matches, err := matcherOf(q.JobFilter)
	if err := cmp.Or(err, checkChoice("needs", q.Needs, []string{string(nodepool.User), string(nodepool.Admin), NeedsTime}),
		checkChoice("sort", q.Sort, []WaitingOrder{ByWait, ByName, ByUser, ByClass, ByReason})); err != nil {
		return WaitingPage{}, err
	}

	buffer := candidateBuffers.Get().(*[]candidate)
	defer candidateBuffers.Put(buffer)
	found, stuck := (*buffer)[:0], cluster.Stuck()
	for job := range cluster.Jobs(0) {
		if job.Cohort == 0 || job.State.Ended() || !matches(cluster, job) ||
			q.Needs != "" && q.Needs != whoMustAct(cluster, stuck, job) {
			continue
		}
		c := candidate{id: job.ID}
		switch q.Sort {
		case ByName:
			c.text = job.Name
		case ByUser:
			c.text = job.User
		case ByClass:
			c.text = job.Class
		case ByReason:
			c.number = int64(slices.Index(nodepool.Codes, cluster.Reason(job).Code))
		default:
			c.number = int64(job.WaitingSince())
		}
		found = append(found, c)
	}
	*buffer = found

	direction := 1
	if q.Descending {
		direction = -1
	}
	page := WaitingPage{Total: len(found), Offset: min(q.Offset, max(len(found)-1, 0)/q.Limit*q.Limit)}
	end := min(page.Offset+q.Limit, len(found))
	sortRange(found, page.Offset, end, func(a, b candidate) int {
		if a.number != b.number {
			return direction * cmp.Compare(a.number, b.number)
		}
		return direction * cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(a.id, b.id))
	})
	for _, c := range found[page.Offset:end] {
		job := cluster.Job(c.id)
		each, _ := cluster.Effective(job)
		row := WaitingJob{
			ID: int64(job.ID), Name: job.Name, User: job.User, Class: job.Class, Processes: job.Processes, Array: job.IsArray(), Each: each,
			Deferral: viewDeferral(cluster.Deferral(job)), Since: job.WaitingSince().UTC(),
		}
		if actor := stuck.Behind(job); actor != nodepool.Nobody {
			row.StuckOn = new(string(actor))
		}
		if row.Held = job.In(nodepool.Active).Len(); job.DriverProcess() != nil && job.DriverProcess().Phase == nodepool.Active {
			row.Held--
		}
		page.Jobs = append(page.Jobs, row)
	}
	return page, nil
}

// whoMustAct returns the Needs of a job that has a deferral.
func whoMustAct(cluster *nodepool.Cluster, stuck *nodepool.Stuck, job *nodepool.Job) string {
	return cmp.Or(string(cluster.Reason(job).ActionBy), string(stuck.Behind(job)), NeedsTime)
}

// sortRange puts in list[from:to] what a whole sort would put there, in time linear in the list.
// No two items may compare equal.
func sortRange[T any](list []T, from, to int, compare func(a, b T) int) {
	if to <= 0 || from >= len(list) || len(list) < 2 {
		return
	}
	last := len(list) - 1
	pivot := rand.IntN(len(list))
	list[pivot], list[last] = list[last], list[pivot]
	pivot = 0
	for i := range last {
		if compare(list[i], list[last]) < 0 {
			list[i], list[pivot] = list[pivot], list[i]
			pivot++
		}
	}
	list[pivot], list[last] = list[last], list[pivot]
	sortRange(list[:pivot], from, to, compare)
	sortRange(list[pivot+1:], from-pivot-1, to-pivot-1, compare)
}
