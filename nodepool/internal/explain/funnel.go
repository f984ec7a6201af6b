package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// mostShown is how many near misses, holders of a cap or takers of a port an explanation names.
const mostShown = 5

// subject returns the kind of process that the machines are tested for: the worker, unless it is the
// driver that has no machine.
func (q *inquiry) subject() (n *fleet.Need, count int) {
	workers, driver := q.Ask, q.Ask
	workers.WithDriver, driver.Workers = false, 0
	if q.WithDriver && (q.Workers == 0 || q.first.Driver || workers.Fits(fleet.Now, 0) && !driver.Fits(fleet.Now, 0)) {
		return q.Driver, 1
	}
	return &q.Worker, q.Workers
}

// surveyMachines looks once at each machine that the class may use, for the funnel, the nearest
// misses, fragmentation, and who has the ports and volumes. It returns its sentence on fragmentation, if it has one.
func (q *inquiry) surveyMachines(f *report.Findings) (fragmentation string) {
	n, count := q.subject()
	if n == q.Driver {
		f.Details = append(f.Details, "The machines are counted for the driver, which needs "+rules.NeedText(n)+".")
	}
	tests, matching := q.Funnel(n)
	excluded, inScope := make([]int, len(tests)), make([]bool, len(q.World.Config.Pools))
	for _, pool := range q.Pools(&q.Worker) {
		inScope[pool] = true
	}
	var s fleet.Space
	var small, busy misses
	var dear string
	lacksRoom := q.reason(model.HostsBusy) != nil
	spread := spread{need: n, bare: fleet.Need{Size: n.Size, Whole: n.Whole, Ceiling: n.Ceiling}, wanted: count, groups: map[string]int{}}
	for m := range q.Fleet.All() {
		if !inScope[m.Pool] {
			continue
		}
		f.Funnel.Machines++
		s = m.Space(fleet.Now)
		at := slices.IndexFunc(tests, func(t rules.Test) bool { return t.Fails(&s) })
		if at < 0 {
			if f.Funnel.Fit++; lacksRoom && dear == "" {
				dear = q.tooDear(&s, n)
			}
		} else if excluded[at]++; at < matching {
			continue
		} else {
			q.noteContested(f, &s, n, tests[at].Check)
		}
		if !n.FitsEmpty(m.Host) {
			small.consider(m, &n.Size, n.Measure(m.Host))
		} else if m.Online && !n.Oversized(m.Host) {
			busy.consider(m, n.Takes(m.Host), new(m.Room(fleet.Now)))
		}
		spread.add(q, &s)
	}
	for i, t := range tests {
		if excluded[i] > 0 {
			f.Funnel.Stages = append(f.Funnel.Stages, report.Stage{Check: t.Check, Excluded: excluded[i], Text: t.Text})
		}
	}
	if dear != "" {
		f.Details = append(f.Details, dear)
	}
	if q.reason(model.NoHostLargeEnough) != nil {
		f.Nearest = small.report()
	} else if lacksRoom {
		f.Nearest = busy.report()
	}
	if f.Free = spread.free.List(); q.Loose() && lacksRoom && count > 1 && len(spread.groups) > 0 {
		value := slices.MaxFunc(slices.Sorted(maps.Keys(spread.groups)), func(a, b string) int { return cmp.Compare(spread.groups[a], spread.groups[b]) })
		spread.seats = min(spread.groups[value], count)
		f.Details = append(f.Details, fmt.Sprintf("The processes must share one %s. The most room is in %s, for %d of the %d.", q.Together, q.In(value).Group, spread.seats, count))
	}
	if f.Fragmented = spread.fragmented(); f.Fragmented && lacksRoom {
		fragmentation = fmt.Sprintf("Enough is free in total (%s), but it is split over %s, with room for %d of the %s needed.",
			only(f.Free, n.List), spread.over(), spread.seats, prose.Count(count, "process"))
		f.Details = append(f.Details, fragmentation)
	}
	if m := spread.split; m != nil && lacksRoom {
		f.Details = append(f.Details, fmt.Sprintf("Parts of different GPUs do not add up: %s has %s free in all, but at most %s for one process, and each needs %s.", m.Spec.Name,
			quantity.Format(quantity.GPU, m.Free(fleet.Now).GPU), quantity.Format(quantity.GPU, m.Room(fleet.Now).GPU), quantity.Format(quantity.GPU, n.Size.GPU)))
	}
	return fragmentation
}

// only keeps the resources of which wanted has some.
func only(list, wanted quantity.List) quantity.List {
	return slices.DeleteFunc(slices.Clone(list), func(a quantity.Amount) bool { return wanted.Get(a.Name) == 0 })
}

// shortfall is the sum, over resources, of the fraction of need that have lacks: 4 of 8GiB and 0 of 1 GPU make 1.5.
func shortfall(need, have *amount.Vec) float64 {
	lack := func(need, have int64) float64 { return float64(max(0, need-have)) / float64(max(1, need)) }
	total := lack(need.Memory, have.Memory) + lack(need.CPU, have.CPU) + lack(need.GPU, have.GPU)
	for _, a := range need.Rest {
		total += lack(a.Value, have.Rest.Get(a.Name))
	}
	return total
}

type miss struct {
	machine  string
	distance float64
	short    amount.Vec
}

// misses keeps the closest few, closest first.
type misses []miss

func (list *misses) consider(m *fleet.Machine, need, have *amount.Vec) {
	distance := shortfall(need, have)
	if distance == 0 || len(*list) == mostShown && distance >= (*list)[mostShown-1].distance {
		return
	}
	*list = append(*list, miss{m.Spec.Name, distance, need.Minus(have)})
	slices.SortStableFunc(*list, func(a, b miss) int { return cmp.Compare(a.distance, b.distance) })
	*list = (*list)[:min(len(*list), mostShown)]
}

func (list misses) report() (nearest []report.Miss) {
	for _, m := range list {
		nearest = append(nearest, report.Miss{Machine: m.machine, Short: slices.DeleteFunc(m.short.List(), func(a quantity.Amount) bool { return a.Value <= 0 })})
	}
	return nearest
}

// spread compares what is free on the matching machines in total with what can be used of it.
type spread struct {
	need     *fleet.Need
	bare     fleet.Need // without ports and volumes
	wanted   int
	free     amount.Sum
	machines int // that have something free
	seats    int
	groups   map[string]int // seats, where a loose ask has any
	split    *fleet.Machine // the first that would hold more if parts of its GPUs added up
	each     *amount.Vec    // the least that one process takes; nil if no machine could be reserved
}

func (t *spread) add(q *inquiry, s *fleet.Space) {
	if !s.Online {
		return
	}
	free := s.Free()
	if t.free.Add(&free, 1); free.Memory > 0 {
		t.machines++
	}
	seats := q.Holds(s, &t.bare, t.wanted)
	if t.seats += seats; seats > 0 && q.Loose() {
		value, _ := q.GroupOf(s.Host)
		t.groups[value] += seats
	}
	if t.split == nil && t.need.Size.GPU > 0 && !t.need.Whole && s.Holds(&t.bare, t.wanted) < free.Holds(&t.need.Size, t.wanted) {
		t.split = s.Machine
	}
	if each := t.need.Takes(s.Host); (!t.need.Whole || t.need.Suits(s.Host)) && (t.each == nil || each.Memory < t.each.Memory) {
		t.each = each
	}
}

func (t *spread) fragmented() bool {
	return t.seats < t.wanted && t.each != nil && (t.machines > 1 || t.split != nil) && new(amount.Of(t.free.List())).Holds(t.each, t.wanted) == t.wanted
}

// over says what the free room is split over.
func (t *spread) over() string {
	if t.machines == 1 {
		return "the GPUs of one machine"
	}
	return prose.Count(t.machines, "machine")
}

// noteContested names who has the ports or volumes for lack of which a machine failed.
func (q *inquiry) noteContested(f *report.Findings, s *fleet.Space, n *fleet.Need, check string) {
	if len(f.Contested) >= mostShown || check != rules.FreePorts && check != rules.FreeVolumes {
		return
	}
	add := func(job model.JobID, port int, volume, what string) {
		if len(f.Contested) < mostShown {
			user := q.job(job).User
			f.Contested = append(f.Contested, report.Contested{Machine: s.Spec.Name, Port: port, Volume: volume, Job: int64(job), User: user})
			f.Details = append(f.Details, fmt.Sprintf("Job %d (%s) has %s on %s.", job, user, what, s.Spec.Name))
		}
	}
	// If no port that is asked for by number is taken, any would do.
	var taken fleet.PortSet
	taken.AddTaken(s)
	byNumber := slices.ContainsFunc(n.Ports, taken.Has)
	for _, o := range s.Occupants {
		for _, port := range o.Ports {
			if check == rules.FreePorts && (!byNumber || slices.Contains(n.Ports, port)) {
				add(o.Job, port, "", prose.Ports([]int{port}))
			}
		}
		for _, v := range o.Volumes {
			if check == rules.FreeVolumes && v.Size >= slices.Min(n.Volumes) {
				add(o.Job, 0, v.Name, "the "+v.Size.String()+" volume "+v.Name)
			}
		}
	}
}
