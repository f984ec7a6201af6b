package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/ops"
)

// A deed is something that is done to many jobs at once.
type deed struct {
	Verb, Done, Note, Tone string
	Needs                  string           // what a job must be for it
	states                 []nodepool.State // among which to look for such jobs
	suits                  func(ops.Brief) bool
	most                   int
	do                     func(s *site, v *visit, ids []int64) (done int, _ error)
}

var (
	liveStates = []nodepool.State{nodepool.Deferred, nodepool.Running}
	deeds      = map[string]deed{
		"cancel": {"Cancel", "cancelled", "Each ends as cancelled, and any process that it runs is stopped.", "bad",
			"live", liveStates, func(ops.Brief) bool { return true }, client.MaxBatch, (*site).cancelEach},
		"pause": {"Pause", "paused", "Each starts nothing more until it is resumed. What is running carries on.", "warn",
			"waiting, and not paused", liveStates, func(job ops.Brief) bool { return job.Needs != "" && !job.Paused }, client.MaxBatch, patchEach(`{"paused": true}`)},
		"resume": {"Resume", "resumed", "Each may start again.", "good",
			"paused", liveStates, func(job ops.Brief) bool { return job.Paused }, client.MaxBatch, patchEach(`{"paused": false}`)},
		"retry": {"Retry", "retried", "For each, a new job runs what did not succeed.", "good",
			"failed or cancelled", []nodepool.State{nodepool.Failed, nodepool.Cancelled}, func(ops.Brief) bool { return true }, 1000, (*site).retryEach},
	}
)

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
