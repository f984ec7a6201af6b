package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// amended returns a copy of a request with some fields set, and recalls the finished jobs that it names. A key that is
// no field is a resource. earlier has the requests before it in its batch.
func (a archive) amended(c *nodepool.Cluster, r nodepool.Request, words []string, earlier []nodepool.Request) (_ nodepool.Request, err error) {
	r.Shape = new(*r.Shape)
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "array":
			if editBatch(&r).Array, err = model.ParseArray(value); err != nil {
				return r, fmt.Errorf("array: %w", err)
			}
		case "after":
			editBatch(&r).After = each(value, func(text string) nodepool.Dependency {
				name, on, _ := strings.Cut(text, ":")
				return nodepool.Dependency{Job: a.idOf(c, name, earlier), On: cmp.Or(nodepool.Trigger(on), model.OnSuccess)}
			})
		case "max_failures":
			editBatch(&r).MaxFailures = parseNumber(value)
		case "command", "requeue":
			editExec(&r).Requeue = key == "requeue"
		case "service", "stop_first", "roll_back":
			e := editExec(&r)
			e.Service = new(*cmp.Or(e.Service, new(model.ServiceSpec)))
			if e.Service.RollBack = key == "roll_back"; key == "stop_first" {
				e.Service.StopFirst = value == "1"
			}
		case "version":
			editExec(&r).Command = []string{"work", value}
		case "retries":
			editExec(&r).Retries = new(parseNumber(value))
		case "warning":
			signal, before, _ := strings.Cut(value, "@")
			editExec(&r).Warning = &nodepool.Warning{Signal: signal, Before: duration(before)}
		case "nice":
			r.Nice = parseNumber(value)
		case "team":
			r.Team = value
		case "not_before":
			r.NotBefore = c.Now().Add(duration(value))
		default:
			setShape(r.Shape, key, value)
		}
	}
	a.recall(c, r)
	return r, nil
}

// idOf takes a number as it is, and gives 0 for a name that no job has.
func (a archive) idOf(c *nodepool.Cluster, name string, earlier []nodepool.Request) nodepool.JobID {
	if id, err := strconv.Atoi(name); err == nil {
		return nodepool.JobID(id)
	} else if i := slices.IndexFunc(earlier, func(r nodepool.Request) bool { return r.Name == name }); i >= 0 {
		return nodepool.JobID(i - len(earlier))
	}
	return cmp.Or(a.named(c, name), new(nodepool.Job)).ID
}

func editBatch(r *nodepool.Request) *nodepool.Batch {
	r.Batch = new(*r.StatedBatch())
	return r.Batch
}

func editExec(r *nodepool.Request) *nodepool.Exec {
	r.Exec = new(*cmp.Or(r.Exec, &nodepool.Exec{Command: []string{"work"}}))
	return r.Exec
}

func setShape(s *nodepool.Shape, key, value string) {
	switch key {
	case "user":
		s.User = value
	case "class":
		s.Class = value
	case "processes":
		s.Processes = parseNumber(value)
	case "max_running":
		s.MaxRunning = parseNumber(value)
	case "paused":
		s.Paused = nodepool.Pause(parseNumber(value))
	case "time_limit":
		s.TimeLimit = duration(value)
	case "distinct_hosts":
		s.DistinctHosts = true
	case "together":
		s.Together = value
	case "driver_gpu":
		if s.Driver != nil {
			s.Driver = &nodepool.Driver{Resources: s.Driver.Resources.With(quantity.GPU, must(quantity.Parse(quantity.GPU, value)))}
		}
	case "machines":
		s.Machines = each(value, strings.Clone)
	case "ports":
		s.Ports = each(value, parseNumber)
	case "volumes":
		s.Volumes = each(value, parseSize)
	case "driver":
		s.Driver = &nodepool.Driver{Resources: quantity.List{}.With(quantity.Memory, int64(parseSize(value)))}
	default:
		if op, label, ok := strings.Cut(key, "."); ok { // in.model=A,B
			s.Constraints = append(slices.Clip(s.Constraints), nodepool.Constraint{Label: label, Op: nodepool.Operator(op), Values: each(value, strings.Clone)})
		} else {
			s.Resources = s.Resources.With(key, must(quantity.Parse(key, value)))
		}
	}
}
