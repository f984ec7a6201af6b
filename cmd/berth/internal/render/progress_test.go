package render

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/nodepool"
)

func TestTaskBarGoesByThePresentPace(t *testing.T) {
	var out strings.Builder
	bar, began := NewTaskBar(Screen{Writer: &out, Width: 80}), time.Unix(0, 0)
	show := func(after time.Duration, tally nodepool.Tally) string {
		out.Reset()
		bar.Show(7, tally, began, began.Add(after))
		return strings.TrimPrefix(out.String(), eraseLine)
	}
	assert.Equal(t, "job 7 [==                  ] 100/1000, 5 running, 2 failed, 9h left", show(time.Hour, nodepool.Tally{Succeeded: 98, Failed: 2, Running: 5, Waiting: 895}))
	assert.Equal(t, "job 7 [====                ] 200/1000, 5 running, 2 failed, 8m left", show(61*time.Minute, nodepool.Tally{Succeeded: 198, Failed: 2, Running: 5, Waiting: 795}))
}

func TestTaskBarNeverWraps(t *testing.T) {
	var out strings.Builder
	NewTaskBar(Screen{Writer: &out, Width: 30}).Show(7, nodepool.Tally{Failed: 1e6, Cancelled: 1e6, Running: 1e5}, time.Unix(0, 0), time.Unix(9, 0))
	assert.Len(t, []rune(strings.TrimPrefix(out.String(), eraseLine)), 29)
}
