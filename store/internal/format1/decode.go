package format1

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/meter"
	"github.com/berth/berth/store/internal/record"
)

// reader reads format 1's records: a format number, then fields in a fixed order, as signed varints and counted sequences.
type reader struct {
	rest   []byte
	broken bool
}

// decode reads each of the records that follow one another in data.
func decode(data []byte, read func(*reader)) error {
	r := reader{rest: data}
	for len(r.rest) > 0 {
		if r.number() != 1 {
			return fmt.Errorf("%w: it is not of format 1", record.ErrUnreadable)
		}
		read(&r)
	}
	if r.broken {
		return record.ErrUnreadable
	}
	return nil
}

func (r *reader) number() int64 {
	value, size := binary.Varint(r.rest)
	if size <= 0 {
		r.broken, r.rest = true, nil
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

// count reads a count of things that each take at least a byte.
func (r *reader) count() int {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)) {
		r.broken, r.rest = true, nil
		return 0
	}
	return int(n)
}

func (r *reader) text() (text string) {
	n := r.count()
	text, r.rest = string(r.rest[:n]), r.rest[n:]
	return text
}

func (r *reader) flag() bool                { return r.number() != 0 }
func (r *reader) int() int                  { return int(r.number()) }
func (r *reader) int32() int32              { return int32(r.number()) }
func (r *reader) time() nodepool.Time       { return nodepool.Time(r.number()) }
func (r *reader) size() quantity.Size       { return quantity.Size(r.number()) }
func (r *reader) job() nodepool.JobID       { return nodepool.JobID(r.number()) }
func (r *reader) cohort() nodepool.CohortID { return nodepool.CohortID(r.number()) }

// list also reads what may be absent, which was a flag and then the value.
func list[T any](r *reader, read func() T) (items []T) {
	for range r.count() {
		items = append(items, read())
	}
	return items
}

func (r *reader) dictionary() (d map[string]string) {
	for range r.count() {
		if d == nil {
			d = map[string]string{}
		}
		key := r.text()
		d[key] = r.text()
	}
	return d
}

// Go evaluates the calls in each literal below from left to right, which is the stored order.

func (r *reader) resources() quantity.List {
	r.count() // of bytes
	return list(r, func() quantity.Amount {
		name := r.text()
		return quantity.Amount{Name: name, Value: min(r.number(), quantity.Max/unitOf(name)) * unitOf(name)}
	})
}

// unitOf returns what 1 of a resource has become. Format 1 counted whole GPUs.
func unitOf(resource string) int64 {
	if resource == quantity.GPU {
		return quantity.WholeGPU
	}
	return 1
}

func (r *reader) volume() nodepool.Volume { return nodepool.Volume{Name: r.text(), Size: r.size()} }

func (r *reader) request() (q nodepool.Request) {
	q.Name = r.text()
	r.count() // of the shape's bytes
	q.Shape = &nodepool.Shape{
		User: r.text(), Class: r.text(), Policy: config.Policy(r.text()), Processes: r.int(), Resources: r.resources(),
		Constraints: list(r, func() nodepool.Constraint {
			return nodepool.Constraint{Label: r.text(), Op: nodepool.Operator(r.text()), Values: list(r, r.text)}
		}),
		Machines: list(r, r.text), DistinctHosts: r.flag(), TimeLimit: quantity.Duration(r.number()), Ports: list(r, r.int), Volumes: list(r, r.size),
	}
	if r.flag() {
		q.Driver = &nodepool.Driver{Resources: r.resources()}
	}
	if r.flag() {
		q.SetExec(&nodepool.Exec{Command: list(r, r.text), DriverCommand: list(r, r.text), Env: r.dictionary(), Workdir: r.text(), Requeue: r.flag()})
	}
	return q
}

func (r *reader) status(j *nodepool.Job) {
	j.State, j.SubmittedAt, j.QueuedAt, j.StartedAt = nodepool.State(r.text()), r.time(), r.time(), r.time()
	j.Place, j.LastGrant, j.Serials, j.Cohort, j.JoinedAt = r.number(), r.number(), r.int32(), r.cohort(), r.time()
	if j.Ran = j.Serials > 0; r.flag() {
		p := j.EditProgress()
		for range r.count() {
			p.Done.Add(nil, r.int32(), r.int32())
		}
		for _, index := range list(r, r.int32) {
			p.Failures, p.Reruns = p.Failures.Raised(nil, index), p.Reruns.Raised(nil, index)
		}
		if until := r.time(); until != 0 {
			p.Resting = []nodepool.Rest{{Index: nodepool.EveryIndex, Until: until}}
		}
		p.Initialized = r.flag()
	}
	if r.flag() {
		if j.Outcome = (&nodepool.Outcome{At: r.time(), Cause: r.text()}); r.flag() {
			j.Outcome.ExitCode = new(r.int())
		}
		j.Outcome.End = inferEnd(j)
	}
	record.PutProcesses(j, r.page())
}

// inferEnd reads how a job ended from the words that were written for it.
func inferEnd(j *nodepool.Job) nodepool.End {
	switch cause, code := j.Outcome.Cause, j.Outcome.ExitCode; {
	case j.State == nodepool.Cancelled:
		return nodepool.EndCancelled
	case j.State == nodepool.Succeeded && code == nil:
		return nodepool.EndReleased
	case j.State == nodepool.Succeeded:
		return nodepool.EndCompleted
	case strings.HasPrefix(cause, "it reached its time limit"):
		return nodepool.EndTimeLimit
	case strings.Contains(cause, ": could not start: "):
		return nodepool.EndCannotStart
	case code == nil || strings.Contains(cause, ": was lost: "):
		return nodepool.EndMachineLost
	case strings.Contains(cause, ": killed for memory: "):
		return nodepool.EndOutOfMemory
	}
	return nodepool.EndExit
}

func (r *reader) page() []*nodepool.Process {
	return list(r, func() *nodepool.Process {
		p := &nodepool.Process{
			Attempt: 1, Serial: r.int32(), Index: r.int32(), Machine: r.text(), Resources: r.resources(), Ports: list(r, r.int), Volumes: list(r, r.volume),
			Whole: r.flag(), Phase: nodepool.Phase(r.number()), Initialized: r.flag(), StartedAt: r.time(), StopBy: r.time(), PreemptedBy: r.job(),
		}
		if p.Phase > nodepool.Promised {
			r.broken, p.Phase = true, nodepool.Active
		}
		return p
	})
}

func (r *reader) machine() (m nodepool.Machine) {
	m.Name, m.Resources, m.Labels = r.text(), r.resources(), r.dictionary()
	m.Ports, m.Volumes = list(r, func() nodepool.PortRange { return nodepool.PortRange{First: r.int(), Last: r.int()} }), list(r, r.volume)
	if r.flag() {
		m.Agent = &nodepool.Agent{
			Labels: r.dictionary(), OnlyUser: r.text(), NotRoot: r.flag(), Instance: r.text(), Resources: list(r, r.text), Ports: r.flag(), Volumes: r.flag(),
		}
	}
	m.Drains = list(r, func() nodepool.Drain {
		return nodepool.Drain{ID: 1, Reason: r.text(), By: r.text(), At: r.time(), Until: r.time()}
	})
	m.LastDrain, m.Down = int64(len(m.Drains)), r.flag()
	return m
}

func (r *reader) holds() []nodepool.Hold {
	return list(r, func() nodepool.Hold {
		return nodepool.Hold{Nodepool: r.text(), Job: r.job(), Machines: list(r, r.text), RoomAt: r.time(), StartBy: r.time(), ProgressAt: r.time()}
	})
}

func (r *reader) deferral() nodepool.Deferral {
	return nodepool.Deferral{Code: nodepool.Code(r.text()), Message: r.text(), Resource: r.text(), ActionBy: nodepool.Actor(r.text()), Since: r.time()}
}

func (r *reader) reason() nodepool.ReasonChange {
	return nodepool.ReasonChange{At: r.time(), Deferral: r.deferral(), Cause: r.text()}
}

func (r *reader) step(job nodepool.JobID) nodepool.Event {
	return nodepool.Event{
		Job: job, At: r.time(), Kind: nodepool.EventKind(r.text()), State: nodepool.State(r.text()), Cohort: r.cohort(), Other: r.job(), Text: r.text(), Cause: r.text(),
	}
}

func (r *reader) jobEvent() *record.Event {
	return &record.Event{ID: record.EventID(r.number()), Event: r.step(0)}
}

func (r *reader) journal() []record.Event {
	var deferral *nodepool.Deferral
	return list(r, func() record.Event {
		e := record.Event{
			Subject: record.Subject(r.text()), Event: r.step(r.job()), User: r.text(), Class: r.text(), Jobs: r.int(),
			Machine: r.text(), MachineState: nodepool.MachineState(r.text()), ConfigVersion: r.number(),
		}
		if repeated := r.flag(); !repeated {
			if deferral = nil; r.flag() {
				deferral = new(r.deferral())
			}
		}
		e.Deferral = deferral
		return e
	})
}

func (r *reader) account() meter.Key { return meter.Key{User: r.text(), Class: r.text()} }

func (r *reader) usage() []meter.Change {
	return list(r, func() meter.Change {
		gauge := meter.Gauge{Key: r.account(), Name: r.text()}
		return meter.Change{Gauge: gauge, By: r.number() * unitOf(gauge.Name)}
	})
}

func (r *reader) totals() []*meter.Account {
	wide := func() meter.Wide { return meter.Wide{High: r.number(), Low: r.number()} }
	return list(r, func() *meter.Account {
		return &meter.Account{Key: r.account(), Meters: list(r, func() meter.Meter {
			m := meter.Meter{Name: r.text(), Level: wide(), Moment: wide()}
			m.Scale(unitOf(m.Name))
			return m
		})}
	})
}
