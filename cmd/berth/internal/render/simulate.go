package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/berth/berth/cmd/berth/internal/simulate"
	"github.com/berth/berth/nodepool/prose"
)

// Simulation is one workload played under one or more configurations.
type Simulation struct {
	Runs []SimulationRun `json:"runs"`
}

// SimulationRun is the outcome under one configuration.
type SimulationRun struct {
	Config string `json:"config"`
	simulate.Report
}

// figure is one row of a Simulation's table, for one run.
type figure struct{ section, name, value string }

// Simulations prints a column of figures for each run.
func Simulations(w io.Writer, s Simulation) {
	header := []string{"CONFIGURATION"}
	var sections []string
	names := map[string][]string{}
	values := map[[2]string][]string{}
	for i, run := range s.Runs {
		header = append(header, run.Config)
		for _, f := range figuresOf(run.Report) {
			key := [2]string{f.section, f.name}
			if values[key] == nil {
				if names[f.section] == nil {
					sections = append(sections, f.section)
				}
				values[key], names[f.section] = make([]string, len(s.Runs)), append(names[f.section], f.name)
			}
			values[key][i] = f.value
		}
	}
	t := NewTable(w, header...)
	for _, section := range sections {
		t.Row(append([]string{section}, slices.Repeat([]string{" "}, len(s.Runs))...)...)
		for _, name := range names[section] {
			t.Row(append([]string{"  " + name}, values[[2]string{section, name}]...)...)
		}
	}
	t.Flush()
	for _, run := range s.Runs {
		tallies(w, "Refused under "+run.Config, run.Refused)
		tallies(w, "Left waiting under "+run.Config, run.Unfinished)
	}
}

func figuresOf(r simulate.Report) (figures []figure) {
	section := "Jobs"
	add := func(name string, value any) { figures = append(figures, figure{section, name, fmt.Sprint(value)}) }
	add("in the workload", r.Jobs)
	add("finished", r.Finished)
	add("ran out of time", r.OutOfTime)
	if r.Cancelled > 0 {
		add("cancelled by max_failures", r.Cancelled)
	}
	add("refused", jobsIn(r.Refused))
	add("left waiting", jobsIn(r.Unfinished))
	add("simulated time", r.Span)
	if r.Slowdown > 0 {
		add("mean bounded slowdown", fmt.Sprintf("%.2f", r.Slowdown))
	}
	section = "Use, mean and peak"
	for _, use := range r.Resources {
		add(use.Resource+" ("+use.Capacity+")", fmt.Sprintf("%.1f%%, %.1f%%", 100*use.Mean, 100*use.Peak))
	}
	for _, class := range r.Classes {
		section = "Class " + class.Class
		add("jobs started", fmt.Sprintf("%d of %d", class.Started, class.Jobs))
		if class.Started > 0 {
			add("wait, mean", class.Wait.Mean)
			add("wait, median", class.Wait.Median)
			add("wait, 95th percentile", class.Wait.P95)
			add("wait, longest", class.Wait.Max)
		}
		if class.Preempted > 0 {
			add("processes preempted", class.Preempted)
			add("process-hours lost", hoursText(class.LostHours))
		}
		for _, reason := range class.Reasons {
			add("job-hours as "+string(reason.Code), hoursText(reason.Hours))
		}
	}
	section = "Wait of each job"
	for i, job := range r.Each {
		wait := ""
		if job.Wait != nil {
			wait = job.Wait.String()
		}
		add("job "+number(i+1), wait)
	}
	return figures
}

func hoursText(hours float64) string { return strconv.FormatFloat(hours, 'f', 2, 64) }

func jobsIn(list []simulate.Tally) (jobs int) {
	for _, tally := range list {
		jobs += tally.Jobs
	}
	return jobs
}

func tallies(w io.Writer, title string, list []simulate.Tally) {
	const most = 10
	if len(list) == 0 {
		return
	}
	t := section(w, title)
	for _, tally := range list[:min(most, len(list))] {
		t.Row(prose.Count(tally.Jobs, "job"), tally.Message)
	}
	if len(list) > most {
		t.Row(prose.Count(jobsIn(list[most:]), "job"), "for other causes, which --json lists")
	}
	t.Flush()
}
