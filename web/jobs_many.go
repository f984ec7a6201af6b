package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/ops"
)

// A deed is something that is done to many jobs at once.
type deed struct {
	Verb, Done, Note, Tone string
	Needs                  string           // what a job must be for it
	states                 []nodepool.State // among which to look for such jobs
	suits                  func(client.Job) bool
	most                   int
	do                     func(s *site, v *visit, ids []int64) (done int, _ error)
}

var (
	liveStates = []nodepool.State{nodepool.Deferred, nodepool.Running}
	deeds      = map[string]deed{
		"cancel": {"Cancel", "cancelled", "Each ends as cancelled, and any process that it runs is stopped.", "bad",
			"live", liveStates, func(client.Job) bool { return true }, client.MaxBatch, (*site).cancelEach},
		"pause": {"Pause", "paused", "Each starts nothing more until it is resumed. What is running carries on.", "warn",
			"waiting, and not paused", liveStates, func(job client.Job) bool { return job.Deferral != nil && !job.Paused }, client.MaxBatch, patchEach(`{"paused": true}`)},
		"resume": {"Resume", "resumed", "Each may start again.", "good",
			"paused", liveStates, func(job client.Job) bool { return job.Paused }, client.MaxBatch, patchEach(`{"paused": false}`)},
		"retry": {"Retry", "retried", "For each, a new job runs what did not succeed.", "good",
			"failed or cancelled", []nodepool.State{nodepool.Failed, nodepool.Cancelled}, func(client.Job) bool { return true }, 1000, (*site).retryEach},
	}
)

type manyPage struct {
	deed
	Do, Back, IDs string
	Jobs          int
	Skipped       int  // of those that were ticked
	Cut           bool // more match than can be done at once
	Effects       []effect
}

// chooseMany shows the jobs that a deed would be done to. The form then names each, so it is done to no other.
func (s *site) chooseMany(v *visit) (answer, error) {
	d, known := deeds[v.query.Get("do")]
	if !known {
		return nil, missing("the address says nothing to do to jobs")
	}
	p := manyPage{deed: d, Do: v.query.Get("do"), Back: localPath(cmp.Or(v.query.Get("list"), "/jobs"))}
	find := s.ticked
	if v.query.Has("all") {
		find = s.matching
	}
	found, err := find(v, d)
	if err != nil {
		return nil, err
	}
	// A job's retry has only what was left of it, so that is the one to retry.
	retried := map[int64]bool{}
	for _, job := range found {
		retried[job.RetryOf] = true
	}
	if p.Do == "retry" && v.query.Has("all") && len(found) > 0 {
		reached, err := s.markRetried(v, slices.MinFunc(found, func(a, b client.Job) int { return cmp.Compare(a.ID, b.ID) }).ID, retried)
		if err != nil {
			return nil, err
		}
		matched := len(found)
		found = slices.DeleteFunc(found, func(job client.Job) bool { return job.ID < reached })
		p.Cut = len(found) < matched
	}
	var jobs []jobName
	for _, job := range found {
		if v.caller.ActsFor(job.User) && slices.Contains(d.states, job.State) && d.suits(job) && !retried[job.ID] {
			jobs = append(jobs, jobName{job.ID, job.Name})
		}
	}
	slices.SortFunc(jobs, func(a, b jobName) int { return cmp.Compare(a.ID, b.ID) })
	if !v.query.Has("all") {
		p.Skipped = len(found) - len(jobs)
	}
	p.Cut, jobs = p.Cut || len(jobs) > d.most, jobs[max(len(jobs)-d.most, 0):]
	e := effect{Verb: "would be " + d.Done, Tone: d.Tone}
	for _, job := range jobs {
		e.IDs = append(e.IDs, job.ID)
	}
	e.name(jobs)
	p.Jobs, p.IDs, p.Effects = len(jobs), strings.Join(prose.Numbers(e.IDs), " "), []effect{e}
	return page{Template: "jobs_many", Title: d.Verb + " jobs", Data: p}, nil
}

// retryLookback is how many of the newest jobs are searched for retries.
const retryLookback = 100_000

// markRetried notes the jobs that have a retry, in whatever state, as far back as one id. If that is too far it
// returns the id that it reached, and otherwise 0.
func (s *site) markRetried(v *visit, oldest int64, retried map[int64]bool) (reached int64, _ error) {
	q := client.JobQuery{Descending: true, Page: client.Page{Limit: client.MaxPage}}
	if !v.caller.IsAdmin() {
		q.User = v.caller.Name
	}
	for range retryLookback / client.MaxPage {
		page, err := s.ops.Jobs(v.Context(), v.caller, q)
		for _, job := range page.Jobs {
			retried[job.RetryOf], reached = true, job.ID
		}
		if q.Cursor = page.NextCursor; err != nil || q.Cursor == "" || reached <= oldest {
			return 0, err
		}
	}
	return reached, nil
}

func (s *site) ticked(v *visit, _ deed) (jobs []client.Job, _ error) {
	for _, text := range slices.Compact(slices.Sorted(slices.Values(v.query["id"][:min(len(v.query["id"]), pageSize)]))) {
		id, _ := strconv.ParseInt(text, 10, 64)
		job, err := s.ops.Job(v.Context(), v.caller, id)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// matching returns the newest of the caller's jobs that match a list's filters and suit a deed: more than it can take, if there are.
func (s *site) matching(v *visit, d deed) (jobs []client.Job, _ error) {
	from, err := url.Parse(v.query.Get("list"))
	if err != nil {
		return nil, missing("the address names no list of jobs")
	}
	list := &visit{Request: v.Request, caller: v.caller, query: from.Query()}
	filter, err := s.jobFilter(list)
	if err != nil {
		return nil, err
	}
	if !v.caller.IsAdmin() {
		filter.User = cmp.Or(filter.User, v.caller.Name)
	}
	wanted := d.suits
	if from.Path == "/" {
		waiting, err := s.ops.Waiting(v.Context(), v.caller, ops.WaitingQuery{JobFilter: filter, Needs: list.filter("needs"), Limit: math.MaxInt32})
		if err != nil {
			return nil, err
		}
		listed := map[int64]bool{}
		for _, job := range waiting.Jobs {
			listed[job.ID] = true
		}
		wanted = func(job client.Job) bool { return listed[job.ID] && d.suits(job) }
		filter.State = client.Live // or all of history would be read, to find none of them
	}
	for _, state := range d.states {
		if filter.State != "" && filter.State != state && (filter.State != client.Live || state.Ended()) {
			continue
		}
		q, before := client.JobQuery{JobFilter: filter, Descending: true, Page: client.Page{Limit: client.MaxPage}}, len(jobs)
		q.State = state
		for more := true; more; more = q.Cursor != "" && len(jobs)-before <= d.most {
			page, err := s.ops.Jobs(v.Context(), v.caller, q)
			if err != nil {
				return nil, err
			}
			jobs, q.Cursor = append(jobs, slices.DeleteFunc(page.Jobs, func(job client.Job) bool { return !wanted(job) })...), page.NextCursor
		}
	}
	return jobs, nil
}

func (s *site) doMany(v *visit) (answer, error) {
	f := v.typed()
	d, known := deeds[f.Get("do")]
	ids := parsedEach(f, "ids", words, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) })
	if !known || len(ids) == 0 || len(ids) > d.most {
		return nil, ops.Refuse(http.StatusUnprocessableEntity, "the form does not say what to do, or to which jobs")
	}
	done, err := d.do(s, v, ids)
	word := fmt.Sprintf("%s %s.", capitalised(d.Done), count(done, "job"))
	if err != nil && done == 0 {
		return nil, err
	} else if err != nil {
		return nil, ops.Refuse(http.StatusConflict, "%s The other %s could not be, the first because %s", word, number(len(ids)-done), ops.ProblemOf(err).Detail)
	}
	return redirect{localPath(f.Get("list")), word}, nil
}

func (s *site) cancelEach(v *visit, ids []int64) (int, error) {
	ended, err := s.ops.CancelJobs(v.Context(), v.caller, client.Selection{IDs: ids})
	return ended.Count, err
}

// patchEach has many patches under way at once, so that they share commits. One that is refused stops no other.
func patchEach(patch string) func(*site, *visit, []int64) (int, error) {
	return func(s *site, v *visit, ids []int64) (int, error) {
		var patches errgroup.Group
		var done atomic.Int64
		patches.SetLimit(128)
		for _, id := range ids {
			patches.Go(func() error {
				_, err := s.ops.Patch(v.Context(), v.caller, id, []byte(patch))
				if err == nil {
					done.Add(1)
				}
				return err
			})
		}
		err := patches.Wait()
		return int(done.Load()), err
	}
}

// retryEach goes one by one, so that the new jobs are in the order of the old.
func (s *site) retryEach(v *visit, ids []int64) (done int, first error) {
	for _, id := range ids {
		_, err := s.retryOnce(v, id, []byte("{}"))
		if first = cmp.Or(first, err); err == nil {
			done++
		}
	}
	return done, first
}
