// Package report sets measured figures beside their targets and their peers.
package report

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// Unit is what a figure counts.
type Unit string

// The units.
const (
	Milliseconds Unit = "ms"
	Seconds      Unit = "s"
	PerSecond    Unit = "/s"
	Megabytes    Unit = "MB"
	Kilobytes    Unit = "KB"
	Percent      Unit = "%"
	Times        Unit = "x"
	Jobs         Unit = "jobs"
)

// Figure is one measurement.
type Figure struct {
	Row   string  `json:"row"`
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Unit  Unit    `json:"unit"`
	Most  float64 `json:"at_most,omitzero"`
	Least float64 `json:"at_least,omitzero"`
	Peer  *Peer   `json:"peer,omitzero"`
}

// Peer is another scheduler's figure for the same work, in the same unit.
type Peer struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	SameRun bool    `json:"same_run"` // otherwise it was recorded earlier, on two cores
}

// Time is a figure for a duration.
func Time(name string, took time.Duration) Figure {
	return Figure{Name: name, Value: took.Seconds() * 1000, Unit: Milliseconds}
}

// Rate is a figure for n things done in a given time.
func Rate(name string, n int, took time.Duration) Figure {
	return Figure{Name: name, Value: float64(n) / took.Seconds(), Unit: PerSecond}
}

// Amount is any other figure.
func Amount(name string, value float64, unit Unit) Figure {
	return Figure{Name: name, Value: value, Unit: unit}
}

// AtMost sets a target, in the figure's unit; 0 is none.
func (f Figure) AtMost(target float64) Figure { f.Most = target; return f }

// AtLeast sets a target, in the figure's unit.
func (f Figure) AtLeast(target float64) Figure { f.Least = target; return f }

// Beside sets the peer.
func (f Figure) Beside(peer Peer) Figure { f.Peer = &peer; return f }

// Missed reports whether the figure has a target and falls short of it.
func (f Figure) Missed() bool {
	return f.Most > 0 && f.Value > f.Most || f.Least > 0 && f.Value < f.Least
}

// Print writes the figure as one line.
func (f Figure) Print(w io.Writer) {
	line := fmt.Sprintf("  %-58s %10s %-4s", f.Name, number(f.Value), f.Unit)
	verdict := "met"
	if f.Missed() {
		verdict = "MISSED"
	}
	if f.Most > 0 {
		line += fmt.Sprintf("  %s: at most %s", verdict, number(f.Most))
	} else if f.Least > 0 {
		line += fmt.Sprintf("  %s: at least %s", verdict, number(f.Least))
	}
	if f.Peer != nil {
		better, when := f.Peer.Value/f.Value, "recorded earlier"
		if f.Unit == PerSecond || f.Unit == Percent {
			better = 1 / better
		}
		if f.Peer.SameRun {
			when = "this run"
		}
		line += fmt.Sprintf("  [%sx as good as %s: %s %s, %s]", number(better), f.Peer.Name, number(f.Peer.Value), f.Unit, when)
	}
	_, _ = fmt.Fprintln(w, line)
}

func number(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// Samples is the time that each of many like operations took.
type Samples []time.Duration

// Percentile returns the least sample that p percent of the samples do not exceed.
func (s Samples) Percentile(p int) time.Duration {
	slices.Sort(s)
	return s[max(0, (len(s)*p+99)/100-1)]
}
