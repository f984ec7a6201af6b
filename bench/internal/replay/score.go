package replay

import (
	"time"

	"github.com/berth/berth/nodepool/swf"
)

// Score sums up a replay. Its waits are in seconds.
type Score struct {
	MeanWait, LongestWait float64
	WideWait              float64 // the mean for jobs that take half of the machine or more
	Slowdown              float64 // the mean of swf.BoundedSlowdown
}

// Score scores the waits of a log's jobs.
func (w Waits) Score(log *swf.Log) (s Score) {
	var wide float64
	for i, job := range log.Jobs {
		wait := time.Duration(w[i]).Seconds()
		s.MeanWait, s.LongestWait = s.MeanWait+wait, max(s.LongestWait, wait)
		s.Slowdown += swf.BoundedSlowdown(w[i], job.Run)
		if 2*job.Processors >= log.Processors {
			wide, s.WideWait = wide+1, s.WideWait+wait
		}
	}
	s.MeanWait, s.Slowdown, s.WideWait = s.MeanWait/float64(len(w)), s.Slowdown/float64(len(w)), s.WideWait/max(1, wide)
	return s
}
