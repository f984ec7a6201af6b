package reference

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/quantity"
)

const gpu, oneGPU = 3, quantity.WholeGPU

// devices is what is free of each of a machine's GPUs. No machine of a script lists its own, so they count from 0.
type devices []int64

// devicesOn counts what is being vacated and is promised to another once.
func devicesOn(m *machine, there view) (free devices) {
	for index := range int(m.size[gpu] / oneGPU) {
		var now, later int64
		for _, p := range m.processes {
			if there(p) && slices.Contains(p.GPUs, index) && physically(p) {
				now += min(p.size[gpu], oneGPU)
			}
			if there(p) && slices.Contains(p.GPUs, index) && staying(p) {
				later += min(p.size[gpu], oneGPU)
			}
		}
		free = append(free, oneGPU-max(now, later))
	}
	return free
}

// take takes the first devices that will do, from one on. For like processes any choice leaves room for as many more.
func (d devices) take(size int64, from int) bool {
	each, left := min(size, oneGPU), slices.Clone(d)
	for index := from; index < len(d) && size > 0; index++ {
		if left[index] >= each {
			left[index], size = left[index]-each, size-each
		}
	}
	if size == 0 {
		copy(d, left)
	}
	return size == 0
}

// allow reports whether a process's own devices have room for it. One that the machine has lost is nobody else's.
func (d devices) allow(p *process) bool {
	return !slices.ContainsFunc(p.GPUs, func(index int) bool { return index < len(d) && d[index] < min(p.size[gpu], oneGPU) })
}

func (s step) checkDevices() {
	for _, m := range s.after.machines {
		free := devicesOn(m, everything)
		if slices.ContainsFunc(free, func(left int64) bool { return left < 0 }) {
			broken("no GPU is granted more than once over", "%s has %v free", m.Name, free)
		}
		for _, p := range m.processes {
			distinct := slices.Compact(slices.Sorted(slices.Values(p.GPUs)))
			if !slices.Equal(distinct, p.GPUs) || int64(len(p.GPUs)) != ceiling(p.size[gpu], oneGPU) || s.granted(p) && len(p.GPUs) > 0 && slices.Max(p.GPUs) >= len(free) {
				broken("a process has the GPUs that it is charged for", "%s has %v", p, p.GPUs)
			}
			if old := s.before.twin(p); old != nil && !old.promised() && !slices.Equal(old.GPUs, p.GPUs) {
				broken("a process keeps its GPUs", "%s has %v", p, p.GPUs)
			}
		}
	}
}

// group returns the value of its label that a unit must keep to, if it has one yet.
func (j *job) group() (value string, chosen bool) {
	for _, p := range j.processes { // by serial
		if value, chosen = p.machine.Label(j.Together); chosen && j.Together != "" {
			return value, true
		}
	}
	return "", false
}

// joins reports whether a machine is with those that a unit has.
func (j *job) joins(m *machine) bool {
	group, chosen := j.group()
	value, labelled := m.Label(j.Together)
	return j.Together == "" || labelled && (!chosen || value == group)
}

// inEachGroup narrows a fence to each set of machines that could have all of a job's processes.
func (p *picture) inEachGroup(j *job, allowed fence) (fences []fence) {
	if j.Together == "" {
		return []fence{allowed}
	}
	seen := map[string]bool{}
	for _, m := range p.machines {
		if group, labelled := m.Label(j.Together); labelled && !seen[group] {
			seen[group] = true
			fences = append(fences, func(n *need, m *machine) bool {
				value, _ := m.Label(j.Together)
				return value == group && allowed(n, m)
			})
		}
	}
	return fences
}

// topology adds racks and parts of GPUs to a history. It draws from a stream of its own, so that a seed gives the
// rest of its history as it would without them.
type topology struct{ *generator }

func newTopology(g *generator, seed uint64) *topology {
	own := *g
	own.Rand, own.features = rand.New(rand.NewPCG(seed, 3)), map[string]bool{}
	if own.IntN(100) >= g.topology {
		return nil
	}
	return &topology{&own}
}

// amend adds to a line. A later word overrides an earlier one.
func (t *topology) amend(line string) string {
	switch command, _, _ := strings.Cut(line, " "); {
	case t == nil:
	case command == "machine":
		return line + t.maybe("racks", 90, "label.rack", t.racks()) + t.maybe("parts", 80, "gpu", "1 2 2 3 4")
	case command == "submit":
		first, rest, more := strings.Cut(line, " + ")
		first += t.maybe("racks", 45, "together", "rack rack rack rack rack rack rack row") + t.maybe("parts", 65, "gpu", "0.1 0.25 0.3 0.4 0.5 0.6 0.7 1 1 2")
		if strings.Contains(first, " driver=") {
			first += t.maybe("parts", 50, "driver_gpu", "0.2 0.4 0.5 1")
		}
		if more {
			first += " + " + rest
		}
		return first
	}
	return line
}

func (t *topology) racks() string {
	var racks []byte
	for i := range 2 + t.machines/6 {
		racks = fmt.Appendf(racks, "r%d ", i)
	}
	return string(racks)
}
