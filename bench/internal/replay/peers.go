// Package replay plays a job log on Berth's scheduler, and on two classic ones to compare it with.
package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/swf"
)

const never = quantity.Duration(math.MaxInt64)

// Waits has how long each job of a log waited. Every scheduler here needs the jobs in order of submission,
// and none wider than the machine.
type Waits []quantity.Duration

// FCFS serves jobs strictly in order.
func FCFS(log *swf.Log) Waits { return inOrder(log, false) }

// EASY serves jobs in order, and starts a later one early if by the estimates it cannot delay the first.
func EASY(log *swf.Log) Waits { return inOrder(log, true) }

type started struct {
	ends, due  quantity.Duration // really, and by its estimate
	processors int
}

func due(job swf.Job, now quantity.Duration) quantity.Duration {
	if job.Estimate == 0 {
		return never
	}
	return now + job.Estimate
}

func inOrder(log *swf.Log, backfill bool) Waits {
	var (
		waits   = make(Waits, len(log.Jobs))
		free    = log.Processors
		line    []int
		running []started
	)
	for next := 0; next < len(log.Jobs) || len(line) > 0; {
		now := never
		if next < len(log.Jobs) {
			now = log.Jobs[next].Submitted
		}
		for _, r := range running {
			now = min(now, r.ends)
		}
		running = slices.DeleteFunc(running, func(r started) bool {
			if r.ends == now {
				free += r.processors
			}
			return r.ends == now
		})
		for ; next < len(log.Jobs) && log.Jobs[next].Submitted == now; next++ {
			line = append(line, next)
		}
		start := func(i int) {
			job := log.Jobs[i]
			waits[i], free = now-job.Submitted, free-job.Processors
			running = append(running, started{now + job.Run, due(job, now), job.Processors})
		}
		for ; len(line) > 0 && log.Jobs[line[0]].Processors <= free; line = line[1:] {
			start(line[0])
		}
		if !backfill || len(line) == 0 {
			continue
		}
		at, spare := reserve(running, log.Jobs[line[0]].Processors-free)
		line = slices.DeleteFunc(line, func(i int) bool {
			job := log.Jobs[i]
			gone := job.Estimate > 0 && due(job, now) <= at
			if job.Processors > free || !gone && job.Processors > spare {
				return false
			} else if !gone {
				spare -= job.Processors
			}
			start(i)
			return true
		})
	}
	return waits
}

// reserve returns when the missing processors are due, and how many more are free by then.
func reserve(running []started, missing int) (at quantity.Duration, spare int) {
	slices.SortFunc(running, func(a, b started) int { return cmp.Compare(a.due, b.due) })
	for _, r := range running {
		if missing <= 0 && (r.due > at || at == never) {
			break
		}
		at, missing = r.due, missing-r.processors
	}
	return at, -missing
}
