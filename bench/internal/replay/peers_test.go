package replay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/swf"
)

func TestOnlyEASYBackfillsAndNeverDelaysTheFirst(t *testing.T) {
	const s = quantity.Duration(time.Second)
	log := &swf.Log{Processors: 10, Jobs: []swf.Job{
		{Processors: 6, Run: 100 * s, Estimate: 100 * s},
		{Processors: 9, Run: 10 * s, Estimate: 10 * s},   // is promised 100 s, with one processor to spare
		{Processors: 2, Run: 10 * s, Estimate: 200 * s},  // might delay it
		{Processors: 1, Run: 200 * s, Estimate: 200 * s}, // takes the spare one
		{Processors: 1, Run: 10 * s},                     // has no estimate
		{Processors: 3, Run: 50 * s, Estimate: 100 * s},  // is gone in time
	}}
	assert.Equal(t, Waits{0, 100 * s, 110 * s, 110 * s, 110 * s, 110 * s}, FCFS(log))
	waits := EASY(log)
	assert.Equal(t, Waits{0, 100 * s, 110 * s, 0, 110 * s, 0}, waits)
	assert.Equal(t, Score{MeanWait: 320. / 6, LongestWait: 110, WideWait: 50, Slowdown: 38. / 6}, waits.Score(log))
}
