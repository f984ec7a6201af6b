package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/simulate"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/swf"
	"github.com/berth/berth/server/ops"
)

// workloadFile is what a workload's YAML or JSON holds.
type workloadFile struct {
	Jobs []workloadEntry `json:"jobs"`
}

type workloadEntry struct {
	fileEntry
	NotBefore     simulatedTime     `json:"not_before"`
	At            quantity.Duration `json:"at"`
	RunsFor       quantity.Duration `json:"runs_for"`
	InitializesIn quantity.Duration `json:"initializes_in"`
	Count         *int              `json:"count"`
	Every         quantity.Duration `json:"every"`
	Groups        []string          `json:"groups"`
}

// simulatedTime is a time on the simulated clock, as RFC 3339 or as a distance from the start.
type simulatedTime struct{ at time.Time }

func (t *simulatedTime) UnmarshalText(text []byte) error {
	if t.at.UnmarshalText(text) == nil {
		return nil
	}
	distance, err := quantity.ParseDuration(string(text))
	t.at = simulate.Start.Add(distance).UTC()
	return err
}

// The limits on a workload.
const (
	maxSimulatedJobs         = 2_000_000
	maxSimulatedTasks        = 20_000_000
	maxSimulatedDependencies = 20_000_000
)

// workload is a file's entries, with each copy of them spelt out.
type workload struct {
	arrivals           []simulate.Arrival
	size, dependencies int
	named              map[string][]copies
}

// copies is the places in a workload of one entry's jobs.
type copies struct{ first, count int }

// simulatedUser has the jobs that name no user.
const simulatedUser = "user"

// workloadSource is a log, or else the text of a workload file.
type workloadSource struct {
	log      *swf.Log
	document []byte
}

func readSource(ctx context.Context, name inputFile) (workloadSource, error) {
	return readFile(ctx, name, func(r io.Reader) (source workloadSource, err error) {
		buffered := bufio.NewReader(r)
		if head, _ := buffered.Peek(buffered.Size()); swf.Detect(head) {
			source.log, err = swf.Read(buffered)
		} else {
			source.document, err = readDocument(buffered)
		}
		return source, name.blame(err)
	})
}

func parseWorkload(ctx context.Context, name inputFile, document []byte) (*workload, error) {
	var file workloadFile
	if err := config.Unmarshal(document, &file); err != nil {
		return nil, name.blame(err)
	}
	if len(file.Jobs) == 0 {
		return nil, name.blame(errors.New("it lists no jobs"))
	}
	w, scripts := &workload{named: map[string][]copies{}}, scriptShelf{}
	for i, entry := range file.Jobs {
		var stated client.Request
		script, err := entry.script(ctx, name, scripts)
		if err == nil && script != nil && script.sbatch != nil {
			err = errors.New("its script has #SBATCH lines, and reading those takes a server: leave the script out, and state what it asks for")
		} else if err == nil {
			stated, err = entry.over(script)
		}
		if err != nil {
			return nil, name.blame(fmt.Errorf("jobs[%d]: %w", i, err))
		}
		if err := w.add(&entry, stated); err != nil {
			return nil, name.blame(fmt.Errorf("jobs[%d].%w", i, err))
		}
	}
	return w, nil
}

func (w *workload) add(entry *workloadEntry, stated client.Request) error {
	after, count := stated.After, *cmp.Or(entry.Count, new(1))
	if !stated.NotBefore.IsZero() {
		return errors.New("not_before: a script's --not-before is on the real clock: leave it out, and give the entry one")
	}
	stated.After, stated.NotBefore = nil, entry.NotBefore.at
	request, refusal := ops.RequestOf(simulatedUser, stated)
	request.Groups = entry.Groups
	like := simulate.Arrival{RunsFor: entry.RunsFor, InitializesIn: entry.InitializesIn, Request: request}
	switch {
	case refusal != nil:
		return refusal
	case entry.RunsFor == 0:
		return errors.New("runs_for: say how long each process runs, such as 20m")
	case count < 1:
		return errors.New("count: must be at least 1")
	case count > maxSimulatedJobs-len(w.arrivals):
		return fmt.Errorf("count: a workload may have at most %d jobs in all", maxSimulatedJobs)
	case count*like.Size() > maxSimulatedTasks-w.size:
		return fmt.Errorf("array: a workload may have at most %d tasks in all", maxSimulatedTasks)
	case entry.Every > (quantity.MaxDuration-entry.At)/quantity.Duration(count):
		return fmt.Errorf("every: the last job would arrive after more than %s", quantity.MaxDuration)
	}
	own := copies{len(w.arrivals), count}
	for n := range count {
		arrival := like
		arrival.At = entry.At + quantity.Duration(n)*entry.Every
		for i, d := range after {
			if err := w.tie(&arrival, n, count, d); err != nil {
				return fmt.Errorf("after[%d]: %w", i, err)
			}
		}
		w.arrivals = append(w.arrivals, arrival)
	}
	w.size += count * like.Size()
	w.named[stated.Name] = append(w.named[stated.Name], own)
	return nil
}

// tie has copy n of an entry wait for the same copy of one that has as many, and otherwise for all of that one's.
func (w *workload) tie(arrival *simulate.Arrival, n, count int, d client.Dependency) error {
	named := w.named[d.Name]
	switch {
	case d.Name == "" || d.Job != 0:
		return errors.New("a simulated job has no id: give an earlier entry's name, as in {name: prepare}")
	case len(named) == 0:
		return fmt.Errorf("no earlier entry is named %s", prose.Quote(d.Name))
	case len(named) > 1:
		return fmt.Errorf("%d earlier entries are named %s: give each its own name", len(named), prose.Quote(d.Name))
	}
	others := named[0]
	if others.count == count {
		others = copies{others.first + n, 1}
	}
	if w.dependencies += others.count; w.dependencies > maxSimulatedDependencies {
		return fmt.Errorf("a workload may have at most %d dependencies in all", maxSimulatedDependencies)
	}
	on := cmp.Or(nodepool.Trigger(strings.ToLower(strings.TrimSpace(string(d.On)))), model.OnSuccess)
	for place := others.first; place < others.first+others.count; place++ {
		if at := w.arrivals[place].At; at > arrival.At {
			return fmt.Errorf("%s arrives at %s, and a job can wait only for one that has arrived: make at no less", prose.Quote(d.Name), at)
		}
		arrival.After = append(arrival.After, simulate.Awaited{Arrival: place, On: on})
	}
	return nil
}
