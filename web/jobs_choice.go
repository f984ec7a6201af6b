package web

import (
	"cmp"
	"iter"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/ops"
)

// A choice is the jobs that a deed would be done to.
type choice struct {
	jobs    []jobName
	Skipped int  // of those that were ticked
	Cut     bool // more match than can be done at once
}

type manyPage struct {
	deed
	choice
	Do, Back, IDs string
	Jobs          int
	Effects       []effect
}

// chooseMany shows the jobs that a deed would be done to. The form then names each, so it is done to no other.
func (s *site) chooseMany(v *visit) (answer, error) {
	d, known := deeds[v.query.Get("do")]
	if !known {
		return nil, missing("the address says nothing to do to jobs")
	}
	choose := s.ticked
	if v.query.Has("all") {
		choose = s.matching
	}
	c, err := choose(v, d)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(c.jobs, func(a, b jobName) int { return cmp.Compare(a.ID, b.ID) })
	if c.jobs = slices.Compact(c.jobs); len(c.jobs) > d.most { // one that changed its state may have been found twice
		c.jobs, c.Cut = c.jobs[len(c.jobs)-d.most:], true
	}
	e := effect{Verb: "would be " + d.Done, Tone: d.Tone}
	for _, job := range c.jobs {
		e.IDs = append(e.IDs, job.ID)
	}
	e.name(c.jobs)
	return page{Template: "jobs_many", Title: d.Verb + " jobs", Data: manyPage{
		deed: d, choice: c, Do: v.query.Get("do"), Back: localPath(cmp.Or(v.query.Get("list"), "/jobs")),
		IDs: strings.Join(prose.Numbers(e.IDs), " "), Jobs: len(c.jobs), Effects: []effect{e},
	}}, nil
}

// ticked chooses among the jobs that the address names.
func (s *site) ticked(v *visit, d deed) (c choice, _ error) {
	var jobs []ops.Brief
	retried := map[int64]bool{}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(v.query["id"][:min(len(v.query["id"]), pageSize)]))) {
		id, _ := strconv.ParseInt(text, 10, 64)
		job, err := s.ops.Brief(v.Context(), v.caller, id)
		if err != nil {
			return c, err
		}
		jobs, retried[job.RetryOf] = append(jobs, job), true
	}
	for _, job := range jobs {
		if v.caller.ActsFor(job.User) && slices.Contains(d.states, job.State) && d.suits(job) && !retried[job.ID] {
			c.jobs = append(c.jobs, jobName{job.ID, job.Name})
		}
	}
	c.Skipped = len(jobs) - len(c.jobs)
	return c, nil
}

// matching chooses the newest jobs of the list that the address names: more than the deed can take, if there are.
func (s *site) matching(v *visit, d deed) (c choice, _ error) {
	from, err := url.Parse(v.query.Get("list"))
	if err != nil {
		return c, missing("the address names no list of jobs")
	}
	list := &visit{Request: v.Request, caller: v.caller, query: from.Query()}
	filter, err := s.jobFilter(list)
	if err != nil {
		return c, err
	}
	var own client.JobFilter
	if !v.caller.IsAdmin() {
		own.User, filter.User = v.caller.Name, cmp.Or(filter.User, v.caller.Name)
	}
	listedState, onlyWaiting, needs := filter.State, from.Path == "/", list.filter("needs")
	if onlyWaiting {
		listedState = cmp.Or(listedState, client.Live) // or all of history would be read, to find none of them
	}
	next, stop := iter.Pull2(s.ops.Briefs(v.Context(), v.caller, own))
	defer stop()
	retries := retrySearch{next: next, reached: math.MaxInt64, retried: map[int64]bool{}}

	for _, filter.State = range d.states {
		if listedState != "" && listedState != filter.State && (listedState != client.Live || filter.State.Ended()) {
			continue
		}
		enough := len(c.jobs) + d.most + 1
		for job, err := range s.ops.Briefs(v.Context(), v.caller, filter) {
			if err != nil {
				return c, err
			}
			if !d.suits(job) || !v.caller.ActsFor(job.User) || onlyWaiting && (job.Needs == "" || needs != "" && needs != job.Needs) {
				continue
			}
			if job.State.Ended() {
				if err := retries.reach(job.ID); err != nil {
					return c, err
				} else if retries.reached > job.ID {
					c.Cut = true
					break
				} else if retries.retried[job.ID] {
					continue
				}
			}
			if c.jobs = append(c.jobs, jobName{job.ID, job.Name}); len(c.jobs) == enough {
				break
			}
		}
	}
	return c, nil
}

// A retrySearch goes back through all jobs to find those that have a retry, in whatever state. A retry has only what
// was left of its job, so that is the one to retry.
type retrySearch struct {
	next    func() (ops.Brief, error, bool)
	read    int
	reached int64 // the oldest job read; a retry is newer than its job, so retried is complete from here up
	retried map[int64]bool
}

// retryLookback is how many of the newest jobs are searched for retries.
const retryLookback = 100_000

// reach reads on as far as a job, or as retryLookback allows.
func (r *retrySearch) reach(id int64) error {
	for ; r.reached > id && r.read < retryLookback; r.read++ {
		job, err, _ := r.next() // past the oldest, its id is 0
		if err != nil {
			return err
		}
		r.reached, r.retried[job.RetryOf] = job.ID, true
	}
	return nil
}
