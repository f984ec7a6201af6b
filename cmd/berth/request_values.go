package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// arrayFlag is a list of indices, perhaps with how many may run at once: 0-999%50.
type arrayFlag struct {
	indices    string
	maxRunning int
}

func (a *arrayFlag) UnmarshalText(text []byte) error {
	indices, most, throttled := strings.Cut(string(text), "%")
	array, err := model.ParseArray(indices)
	if err != nil {
		return fmt.Errorf("%s %w", prose.Quote(string(text)), err)
	}
	if *a = (arrayFlag{indices: array.String()}); throttled {
		if a.maxRunning, err = strconv.Atoi(strings.TrimSpace(most)); err != nil || a.maxRunning < 1 {
			return fmt.Errorf("%s must end with how many tasks may run at once, 1 or more, as in 0-999%%50", prose.Quote(string(text)))
		}
	}
	return nil
}

// afterFlag is dependencies: 41,42:end. It splits them itself, since kong would drop an empty one, as from a failed $(berth submit -q).
type afterFlag struct{ dependencies []client.Dependency }

func (a *afterFlag) UnmarshalText(text []byte) error {
	for entry := range strings.SplitSeq(string(text), ",") {
		if err := a.add(strings.TrimSpace(entry)); err != nil {
			return err
		}
	}
	return nil
}

func (a *afterFlag) add(text string) error {
	id, on, triggered := strings.Cut(text, ":")
	var job jobRef
	trigger := nodepool.Trigger(strings.ToLower(on))
	switch err := job.UnmarshalText([]byte(id)); {
	case err != nil:
		return fmt.Errorf("%s does not begin with a job's id: write it like 41, 41:end or 41,42", prose.Quote(text))
	case job.Tasks != "":
		return fmt.Errorf("%s names tasks, but a job waits for a whole job: write %d, or %[2]d:each for each task to wait for the one with its index", job, job.ID)
	case triggered && !slices.Contains(model.Triggers, trigger):
		triggers := prose.Each(model.Triggers, func(t nodepool.Trigger) string { return string(t) })
		return fmt.Errorf("%s is not something to wait for: use %s, and commas between jobs", prose.Quote(on), prose.List(triggers, "or"))
	}
	a.dependencies = append(a.dependencies, client.Dependency{Job: job.ID, On: trigger})
	return nil
}

// warningFlag is a signal and how long before the time limit it comes: USR2@90s.
type warningFlag nodepool.Warning

func (w *warningFlag) UnmarshalText(text []byte) (err error) {
	signal, before, found := strings.Cut(string(text), "@")
	if !found {
		return fmt.Errorf("%s is not a signal and a duration: write it like USR2@90s", prose.Quote(string(text)))
	}
	if w.Signal, err = signalNamed(signal); err == nil {
		w.Before, err = quantity.ParseLength(before)
	}
	return err
}

// signalNamed takes no numbers, since they differ from system to system.
func signalNamed(text string) (string, error) {
	if name := model.SignalName(text); name != "" {
		return name, nil
	}
	return "", fmt.Errorf("%s is not the name of a signal that can be sent: use %s", prose.Quote(text), prose.ListUpTo(model.SignalNames, "or", len(model.SignalNames)))
}

// machineList is machines' names, with ranges in brackets: gpu7,node-[1-3].
type machineList struct{ names []string }

func (l *machineList) UnmarshalText(text []byte) (err error) {
	l.names, err = hostlist.Expand(string(text))
	return err
}

func namesIn(lists []machineList) (names []string) {
	for _, list := range lists {
		names = append(names, list.names...)
	}
	return names
}

// signedFlag is a whole number. Unlike an int, it may follow its flag as -5, which kong would take for another flag.
type signedFlag int

func (n *signedFlag) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	value, err := strconv.Atoi(token.String())
	if *n = signedFlag(value); err != nil {
		return errors.New("expected a whole number, such as 10 or -10")
	}
	return nil
}
