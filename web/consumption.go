package web

import (
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// A consumption sets what work has used against what it asked for.
type consumption struct {
	Meters  []meter
	Facts   []option // what has no request to be set against: a value and its label
	Running bool     // so that more is yet to be measured
}

// A meter turns red this near to its limit, which is what ends a job.
const nearLimit = 0.95

func (c *consumption) add(label string, used, asked int64, spell func(int64) string) {
	switch {
	case used <= 0:
	case asked <= 0:
		c.Facts = append(c.Facts, option{spell(used), label})
	case float64(used) >= nearLimit*float64(asked):
		c.Meters = append(c.Meters, meter{Label: label, Used: spell(used), Total: spell(asked), Width: percent(used, asked), Mark: "over"})
	default:
		c.Meters = append(c.Meters, meter{Label: label, Used: spell(used), Total: spell(asked), Width: percent(used, asked), Mark: "used"})
	}
}

func spellMemory(n int64) string { return rounded(quantity.Memory, n) }
func spellTime(n int64) string   { return quantity.Rough(time.Duration(n)) }

// consumptionOf is nil if there is nothing to show. cpuOver is the time over which its CPU time was spent, summed over
// its processes, or 0 if that is unknown.
func consumptionOf(job client.Job, used *client.Used, timeLabel string, ran, cpuOver time.Duration) *consumption {
	c := new(consumption)
	if used != nil {
		limit := job.Effective.Get(quantity.Memory)
		if job.Driver != nil || job.Policy == config.Reserve { // the peak may be the driver's, or a whole machine's
			limit = 0
		}
		c.add("Peak memory", int64(used.PeakMemory), limit, spellMemory)
	}
	c.add(timeLabel, int64(ran), int64(job.TimeLimit), spellTime)
	if asked := job.Effective.Get(quantity.CPU); used != nil && used.CPUTime > 0 && cpuOver >= time.Second && asked > 0 {
		mean := int64(1000 * float64(used.CPUTime) / float64(cpuOver))
		c.Meters = append(c.Meters, meter{Label: "Mean CPU", Used: rounded(quantity.CPU, mean), Total: rounded(quantity.CPU, asked), Width: percent(mean, asked), Mark: "used"})
	} else if used != nil {
		c.add("CPU time", int64(used.CPUTime), 0, spellTime)
	}
	if used == nil && len(c.Meters) == 0 {
		return nil
	}
	return c
}

func consumptionOfTask(job client.Job, task taskRow) *consumption {
	var cpuOver time.Duration
	if task.Over() && task.Attempts == 1 && job.Driver == nil && (job.Tasks == nil || job.Processes == 1) {
		cpuOver = task.Ran() * time.Duration(job.Processes)
	}
	c := consumptionOf(job, task.Used, "Time", task.Ran(), cpuOver)
	if c != nil {
		c.Running = job.Runs() && !task.Over()
	}
	return c
}
