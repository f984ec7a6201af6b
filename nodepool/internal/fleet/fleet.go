// Package fleet owns the machines: what each has, what is on it, and the indexes that find room.
//
// It promises that every sum and index follows from the machines' records and processes alone, in whatever
// order they came. It knows nothing of jobs that wait.
package fleet

import (
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/model"
)

// Fleet is every machine. A copy that is to be written to must come from Fork.
type Fleet struct {
	owner    *cow.Owner
	cfg      *config.Resolved
	subtrees []subtree // by pool

	machines cow.Table[Machine]
	ids      cow.Map[int64]
	pools    cow.Table[Pool]         // by config.Pool.Index
	drains   cow.Index               // machines by each time at which a drain is to begin or end
	shunned  map[model.Work][]string // the machines that shun it, sorted; replaced, never changed
	insisted cow.Map[int64]          // GPUs held by work that insists on a label, by insistedKey; without zeros
	catalog  *catalog                // replaced when any Host changes
	unlisted int64                   // see Together
}

// Pool is a nodepool's own machines in aggregate.
type Pool struct {
	Machines int
	Total    amount.Vec // online or not
	FirmFree amount.Vec // what non-preemptable work leaves of those that are online
	Overfull int        // those online that have shrunk under preemptable work
	indexes  [indexCount]cow.Index
	scarce   cow.Table[twins]
	heldGPUs int64
	insisted amount.Vec // of those, by the name of the label that their work insists on
}

// Fork returns a copy that may be written to. Writing to f would then show in the copy, so a writer that
// wants to keep f as it is goes on with the copy.
func (f Fleet) Fork() Fleet {
	f.owner = new(cow.Owner)
	return f
}

// Configure puts each machine in its pool, and reports whether that was not so already.
func (f *Fleet) Configure(cfg *config.Resolved, now model.Time) bool {
	old := f.cfg
	if f.cfg = cfg; old != nil && reflect.DeepEqual(old.Document.Nodepools, cfg.Document.Nodepools) {
		return false
	}
	f.subtrees, f.pools, f.drains, f.catalog = subtrees(cfg), cow.Table[Pool]{}, cow.Index{}, new(catalog)
	f.insisted = cow.Map[int64]{}
	for i := range cfg.Pools {
		f.pools.Set(f.owner, int64(i), new(Pool))
	}
	for m := range f.machines.All() {
		m = f.edit(m.ID)
		m.Host = newHost(m.Record, cfg)
		f.mount(m, now)
	}
	return true
}

// subtree is a pool, and then its descendants: one run of all the pools in preorder.
type subtree struct {
	start int
	pools []int
}

func subtrees(cfg *config.Resolved) []subtree {
	runs, preorder := make([]subtree, len(cfg.Pools)), make([]int, 0, len(cfg.Pools))
	var visit func(*config.Pool)
	visit = func(pool *config.Pool) {
		start := len(preorder)
		preorder = append(preorder, pool.Index)
		for _, child := range pool.Children {
			visit(child)
		}
		runs[pool.Index] = subtree{start, slices.Clip(preorder[start:])}
	}
	for _, pool := range cfg.Pools {
		if pool.Parent == nil {
			visit(pool)
		}
	}
	return runs
}

// Scope returns a pool and, for one who borrows, the pools below it.
func (f *Fleet) Scope(pool *config.Pool, borrows bool) []int {
	if borrows {
		return f.subtrees[pool.Index].pools
	}
	return f.subtrees[pool.Index].pools[:1]
}

// Within reports whether a machine is in a pool, or in one below it.
func (f *Fleet) Within(m *Machine, ancestor *config.Pool) bool {
	below := &f.subtrees[ancestor.Index]
	return uint(f.subtrees[m.Pool].start-below.start) < uint(len(below.pools))
}

// Pool returns a pool by its index in the configuration.
func (f *Fleet) Pool(index int) *Pool { return f.pools.Get(int64(index)) }

// Total returns the capacity of a pool and those below it.
func (f *Fleet) Total(pool *config.Pool) (total amount.Vec) {
	for _, index := range f.subtrees[pool.Index].pools {
		total.Add(&f.Pool(index).Total, 1)
	}
	return total
}

// Get returns a machine, or nil.
func (f *Fleet) Get(id int64) *Machine { return f.machines.Get(id) }

// Named returns a machine, or nil.
func (f *Fleet) Named(name string) *Machine {
	id, _ := f.ids.Get(name)
	return f.machines.Get(id)
}

// Len returns the number of machines.
func (f *Fleet) Len() int { return f.machines.Len() }

// LastID returns the highest id in use, or 0.
func (f *Fleet) LastID() int64 {
	for m := range f.machines.Below(math.MaxInt64) {
		return m.ID
	}
	return 0
}

// All yields the machines by id.
func (f *Fleet) All() iter.Seq[*Machine] { return f.machines.All() }

// After yields the machines whose names come after the given one, in order.
func (f *Fleet) After(name string) iter.Seq[*Machine] {
	return func(yield func(*Machine) bool) {
		for other, id := range f.ids.From(name) {
			if other != name && !yield(f.Get(id)) {
				return
			}
		}
	}
}

// Since yields each machine that has been written to, as it was in an earlier fleet and as it is. nil stands for none.
func (f *Fleet) Since(earlier *Fleet) iter.Seq2[*Machine, *Machine] {
	return cow.Differences(&earlier.machines, &f.machines)
}

// Shunning returns the names of the machines that shun some work, sorted.
func (f *Fleet) Shunning(work model.Work) []string { return f.shunned[work] }

// DrainChanges returns the machines by each time at which a drain of theirs is to begin or end.
func (f *Fleet) DrainChanges() cow.Index { return f.drains }

// NextDrainChange returns the first of those times from one on, or 0.
func (f *Fleet) NextDrainChange(from model.Time) model.Time {
	if e := f.drains.Find(cow.Key{A: int64(from)}, cow.Any); e != nil {
		return model.Time(e.Key.A)
	}
	return 0
}

// Put adds a machine, or replaces its record. It keeps what is on it.
func (f *Fleet) Put(record *model.Machine, now model.Time) {
	var m *Machine
	if f.Get(record.ID) == nil {
		m = &Machine{Record: new(model.Machine), FirstEnd: model.Never}
		f.machines.Set(f.owner, record.ID, m)
		f.ids.Set(f.owner, record.Name, record.ID)
	} else {
		m = f.edit(record.ID)
		f.unmount(m)
	}
	f.reshun(record.Name, m.Record.Shuns, record.Shuns)
	if m.Record = record; m.Host == nil || !m.Spec.Equal(&record.MachineSpec) {
		m.Host, f.catalog = newHost(record, f.cfg), new(catalog)
	}
	f.mount(m, now)
}

// Remove forgets a machine that has no process.
func (f *Fleet) Remove(m *Machine) {
	f.unmount(m)
	f.reshun(m.Spec.Name, m.Record.Shuns, nil)
	f.machines.Set(f.owner, m.ID, nil)
	f.ids.Delete(f.owner, m.Spec.Name)
	f.catalog = new(catalog)
}

// SetHold holds a machine for a job, or with nil lets it go. It reports whether that is a change.
func (f *Fleet) SetHold(id int64, hold *Hold) bool {
	if was := f.Get(id).Hold; was == hold || was != nil && hold != nil && was.equal(hold) {
		return false
	}
	f.Together(id, 0, func() { f.edit(id).Hold = hold }) // a twin may go by it
	return true
}

func (f *Fleet) edit(id int64) *Machine {
	m, copied := f.machines.Edit(f.owner, id)
	m.borrowed = m.borrowed || copied
	return m
}

// mount enters a machine in its pool, working out all that follows from its host, record and occupants.
func (f *Fleet) mount(m *Machine, now model.Time) {
	m.Online, m.HasDrains, m.sums = m.Record.State(now) == model.Online, len(m.Record.Drains) > 0, m.recount()
	m.gpus = [Empty]gpuRoom{}
	m.measure()
	var after listing
	f.list(m, &after)
	f.relist(m.Pool, &listing{}, &after)
	pool, _ := f.pools.Edit(f.owner, int64(m.Pool))
	pool.Machines++
	pool.Total.Add(&m.Total, 1)
	for i := range m.Occupants {
		f.insist(m, &m.Occupants[i], 1)
	}
	for _, d := range m.Record.Drains {
		for _, at := range [...]model.Time{d.At, d.Until} {
			if at > now {
				f.drains.Put(f.owner, cow.Member(cow.Key{A: int64(at), B: m.ID}, m.ID))
			}
		}
	}
}

func (f *Fleet) unmount(m *Machine) {
	var before listing
	f.list(m, &before)
	f.relist(m.Pool, &before, &listing{})
	pool, _ := f.pools.Edit(f.owner, int64(m.Pool))
	pool.Machines--
	pool.Total.Add(&m.Total, -1)
	for i := range m.Occupants {
		f.insist(m, &m.Occupants[i], -1)
	}
	for _, d := range m.Record.Drains {
		f.drains.Delete(f.owner, cow.Key{A: int64(d.At), B: m.ID})
		f.drains.Delete(f.owner, cow.Key{A: int64(d.Until), B: m.ID})
	}
}

func (f *Fleet) reshun(machine string, before, after []model.Shun) {
	if slices.Equal(before, after) {
		return
	}
	shunned := map[model.Work][]string{}
	maps.Copy(shunned, f.shunned)
	for _, shun := range before {
		shunned[shun.Work] = slices.DeleteFunc(slices.Clone(shunned[shun.Work]), func(name string) bool { return name == machine })
	}
	for _, shun := range after {
		shunned[shun.Work] = Distinct(shunned[shun.Work], []string{machine})
	}
	maps.DeleteFunc(shunned, func(_ model.Work, names []string) bool { return len(names) == 0 })
	f.shunned = shunned
}

// Distinct returns the words of some lists, sorted and once each.
func Distinct(lists ...[]string) []string {
	words := slices.Concat(lists...)
	slices.Sort(words)
	return slices.Compact(words)
}
