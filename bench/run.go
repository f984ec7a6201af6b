package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/bench/internal/report"
)

// suite is what the rows of one invocation share.
type suite struct {
	options
	ctx     context.Context
	out     io.Writer
	dir     string // removed at the end
	binary  string // of berth, once it is built
	slurm   slurmFigures
	figures []report.Figure
}

// run is one row in progress.
type run struct {
	*suite
	row      string
	cleanups []func()
	servers  int // how many have been started
}

func (s *suite) say(format string, args ...any) { _, _ = fmt.Fprintf(s.out, format+"\n", args...) }

// scaled applies --scale to a count.
func (s *suite) scaled(n int) int { return max(1, int(math.Round(float64(n)*s.Scale))) }

func (s *suite) runRow(row row) error {
	r := &run{suite: s, row: row.name}
	defer debug.FreeOSMemory()
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
	}()
	if s.CPUProfile != "" {
		if err := os.MkdirAll(s.CPUProfile, 0o755); err != nil {
			return err
		}
		file, err := os.Create(r.profile("bench"))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return row.run(r)
}

// profile names the file for the CPU profile of one of the row's processes.
func (r *run) profile(process string) string {
	return filepath.Join(r.CPUProfile, strings.ReplaceAll(r.row, "/", "-")+"."+process+".pprof")
}

func (r *run) record(figures ...report.Figure) {
	for _, figure := range figures {
		figure.Row = r.row
		if r.Scale != 1 { // peers were measured at full size
			figure.Peer = nil
		}
		figure.Print(r.out)
		r.figures = append(r.figures, figure)
	}
}

// recordTail records the median and the 99th percentile, which has the target (in ms; 0 is none).
func (r *run) recordTail(name string, samples report.Samples, target float64) {
	r.record(report.Time(name+", median", samples.Percentile(50)), report.Time(name+", p99", samples.Percentile(99)).AtMost(target))
}

// timed times a step, and labels it in the CPU profile.
func (r *run) timed(label string, step func()) (took time.Duration) {
	pprof.Do(r.ctx, pprof.Labels("timed", label), func(context.Context) {
		start := time.Now()
		step()
		took = time.Since(start)
	})
	return took
}

// samplingTime ends sampling early, so that a slow path gives a figure rather than a run without end.
const samplingTime = 20 * time.Second

// sample repeats a step, which says how long its timed part took, n times (scaled, but at least 3).
func (r *run) sample(n int, step func() (time.Duration, error)) (report.Samples, error) {
	var samples report.Samples
	for start := time.Now(); len(samples) < 3 || len(samples) < r.scaled(n) && time.Since(start) < samplingTime; {
		took, err := step()
		if err := cmp.Or(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		samples = append(samples, took)
	}
	return samples, nil
}

func (s *suite) summarize() {
	var targets, missed int
	s.say("")
	for _, figure := range s.figures {
		if figure.Most > 0 || figure.Least > 0 {
			targets++
		}
		if figure.Missed() {
			missed++
			figure.Name = figure.Row + ": " + figure.Name
			figure.Print(s.out)
		}
	}
	s.say("%d of %d targets met", targets-missed, targets)
}
