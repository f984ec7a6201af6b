package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Progress is a bar that redraws itself on one line of a terminal.
type Progress struct {
	w              io.Writer
	label          string
	total, percent int
}

// NewProgress returns a bar for a total that is more than 0.
func NewProgress(w io.Writer, label string, total int) *Progress {
	return &Progress{w: w, label: prose.Clip(Text(label), 30), total: total, percent: -1}
}

// Show redraws the bar if it has moved.
func (p *Progress) Show(done int) {
	const width = 33
	if percent := 100 * done / p.total; percent != p.percent {
		p.percent = percent
		_, _ = fmt.Fprintf(p.w, "\r%s [%-*s] %3d%%", p.label, width, strings.Repeat("=", width*percent/100), percent)
	}
}

// Erase clears the bar's line.
func (p *Progress) Erase() { _, _ = io.WriteString(p.w, eraseLine) }

const eraseLine = "\r\x1b[K"

// TaskBar is a bar for a job's tasks, with their counts and the time left.
type TaskBar struct {
	screen Screen
	drawn  string

	job   int64
	since time.Time // when that was first shown
	ran   int       // how many tasks had run by then
}

// NewTaskBar returns a bar, which draws nothing on a Screen that has no Writer.
func NewTaskBar(screen Screen) *TaskBar { return &TaskBar{screen: screen} }

// Visible reports whether anyone sees the bar.
func (b *TaskBar) Visible() bool { return b.screen.Writer != nil }

// Show redraws the bar of a job that began at the given time.
func (b *TaskBar) Show(job int64, t nodepool.Tally, began, now time.Time) {
	if !b.Visible() || t.Total() < 2 {
		return
	}
	if job != b.job {
		b.job, b.since, b.ran = job, now, t.Succeeded+t.Failed
	}
	ended := t.Total() - t.Waiting - t.Running
	label := "job " + number(job)
	figures := phrase(", ", fmt.Sprintf("%d/%d", ended, t.Total()), number(t.Running)+" running",
		when(t.Failed > 0, number(t.Failed)+" failed"), when(t.Cancelled > 0, number(t.Cancelled)+" cancelled"), b.timeLeft(t, began, now))
	columns := cmp.Or(b.screen.Width, 80) - 1 // a line that wrapped could not be redrawn
	width := min(max(columns-len(label+" [] "+figures), 5), 20)
	line := prose.Clip(fmt.Sprintf("%s [%-*s] %s", label, width, strings.Repeat("=", width*ended/t.Total()), figures), columns)
	if line != b.drawn {
		b.drawn = line
		_, _ = io.WriteString(b.screen, eraseLine+line)
	}
}

// timeLeft goes by the pace since the job began, until enough has been seen of its present pace: it may have been held up before.
func (b *TaskBar) timeLeft(t nodepool.Tally, began, now time.Time) string {
	ran := t.Succeeded + t.Failed
	if ran-b.ran >= max(10, 2*t.Running) {
		ran, began = ran-b.ran, b.since
	}
	if ran == 0 || t.Running == 0 {
		return ""
	}
	left := float64(now.Sub(began)) * float64(t.Waiting+t.Running) / float64(ran)
	return quantity.Rough(time.Duration(min(left, float64(quantity.MaxDuration)))) + " left"
}

// Erase clears the bar's line, so that something else can be printed.
func (b *TaskBar) Erase() {
	if b.drawn != "" {
		b.drawn = ""
		_, _ = io.WriteString(b.screen, eraseLine)
	}
}
