package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// machine is a host with what is on it now.
type machine struct {
	owner *cow.Owner
	*host
	record    *Machine
	online    bool
	drainDue  Time // its entry in drainTimers, or never
	heldFor   JobID
	processes []*Process

	// Capacity less some of the processes. Each is negative if the machine has shrunk under its work.
	spare vec // less Active and Stopping: physically free
	later vec // less Active and Promised: free once those that are stopping have gone
	firm  vec // as later, but as if all preemptable work had gone too

	stopping int // processes in that phase
	timed    int // processes whose end is known
	yielding int // preemptable processes in the other phases

	gainedRound         int64
	touchedIn, gainedIn int64 // the last pass for which it joined those agenda lists
}

// room is what a new process may take now without delaying a promised one.
func (m *machine) room() vec {
	if m.stopping == 0 && !m.later.negative() {
		return m.later
	}
	return m.spare.combine(&m.later, least).usable()
}

// The indexes that a pool keeps of its online machines.
const (
	byRoom      = iota // those with a free share, by what is free
	byEmptiness        // those with no process, by size
	byFirmRoom         // those where preemption or waiting would make more room
	byLaterRoom        // those with processes that are stopping
	machineIndexes
)

// poolState is a nodepool's machines in aggregate.
type poolState struct {
	owner    *cow.Owner
	machines int
	total    vec // of its own machines, online or not
	firmFree vec // what non-preemptable work leaves of its online machines; kept only if it has guarantees
	basis    vec // in a top-level pool: the total of its tree, by which dominant shares are measured
	index    [machineIndexes]cow.Index

	busy    cow.Index // its cohorts that say hosts_busy, in line order
	hold    *hold
	holdEra int64 // rises when a job for which no hold could be made may now have one

	stirredIn, openIn int64
}

func (c *Cluster) pool(index int) *poolState { return c.pools.Get(int64(index)) }

func (c *Cluster) editPool(index int) *poolState {
	p := c.pool(index)
	if p.owner != c.owner {
		clone := *p
		p, clone.owner = &clone, c.owner
		c.pools.Set(c.owner, int64(index), p)
	}
	return p
}

func (c *Cluster) machineNamed(name string) *machine {
	id, _ := c.machineIDs.Get(name)
	return c.machines.Get(id)
}

func (c *Cluster) editMachine(id int64) *machine {
	m := c.machines.Get(id)
	if m.owner != c.owner {
		clone := *m
		m, clone.owner, clone.processes = &clone, c.owner, slices.Clone(m.processes)
		c.machines.Set(c.owner, id, m)
	}
	return m
}

// fitKey orders machines for best fit by free shares. Those with a free GPU come after all others,
// so that work which needs none does not strand one.
func fitKey(room *vec, id int64) cow.Key { return cow.Key{A: min(1, room.gpu), B: room.memory, C: id} }

func sizeKey(h *host) cow.Key { return cow.Key{A: h.order, B: h.size.gpu<<32 + h.size.cpu, C: h.id} }

// listing is a machine's place in its pool. An entry with no tags is absent from its index.
type listing struct {
	entries  [machineIndexes]cow.Entry
	firmFree vec
}

func (c *Cluster) listingOf(m *machine, l *listing) {
	if !m.online {
		return
	}
	list := func(index int, room vec) {
		l.entries[index] = cow.Entry{Key: fitKey(&room, m.id), Trait: room.offering(m.tags), ID: m.id}
	}
	if room := m.room(); room.memory > 0 {
		list(byRoom, room)
	}
	if len(m.processes) == 0 {
		l.entries[byEmptiness] = cow.Entry{Key: sizeKey(m.host), Trait: m.capacity.offering(m.tags), ID: m.id}
	}
	if m.stopping+m.yielding > 0 {
		list(byFirmRoom, m.firm.usable())
	}
	if m.stopping > 0 {
		list(byLaterRoom, m.later.usable())
	}
	if len(c.guaranteed[m.pool]) > 0 && !m.firm.negative() {
		firm := c.spaceOf(m, firmView)
		l.firmFree = withVolumes(m.firm, firm.freeVolumes())
	}
}

// relist moves a machine from one listing to another.
func (c *Cluster) relist(pool int, before, after *listing) {
	p := c.editPool(pool)
	for i := range machineIndexes {
		old, fresh := &before.entries[i], &after.entries[i]
		if *old == *fresh {
			continue
		}
		if old.Tags != 0 {
			p.index[i].Delete(c.owner, old.Key)
		}
		if fresh.Tags != 0 {
			p.index[i].Insert(c.owner, *fresh)
		}
	}
	p.firmFree.add(&before.firmFree, -1)
	p.firmFree.add(&after.firmFree, 1)
}

// tally counts a process into a machine's sums, or out of them if sign is -1.
func (m *machine) tally(p *Process, sign int64) {
	if p.ends != never {
		m.timed += int(sign)
	}
	if p.Phase != Promised {
		m.spare.add(p.occupies, -sign)
	}
	if p.Phase == Stopping {
		m.stopping += int(sign)
		return
	}
	m.later.add(p.occupies, -sign)
	if p.preemptable {
		m.yielding += int(sign)
	} else {
		m.firm.add(p.occupies, -sign)
	}
}

// mount enters an edited machine in its pool, working out all that follows from its host and record.
func (c *Cluster) mount(m *machine) {
	m.online = m.record.State(c.now) == Online
	m.spare, m.later, m.firm, m.stopping, m.timed, m.yielding = m.capacity, m.capacity, m.capacity, 0, 0, 0
	for _, p := range m.processes {
		m.tally(p, 1)
		if p.preemptable && c.jobs.Get(int64(p.Job)).stake.pools&poolTag(m.pool) == 0 {
			job := c.relink(p.Job)
			job.stake.pools |= poolTag(m.pool)
			c.listHolder(job)
		}
	}
	var listed listing
	c.listingOf(m, &listed)
	c.relist(m.pool, &listing{}, &listed)
	p := c.editPool(m.pool)
	p.machines++
	p.total.add(&m.total, 1)
	if m.drainDue = m.drainChange(c.now); m.drainDue != never {
		c.drainTimers.Insert(c.owner, timer(m.drainDue, m.id))
	}
	c.gain(m)
}

// unmount undoes mount.
func (c *Cluster) unmount(m *machine) {
	var listed listing
	c.listingOf(m, &listed)
	c.relist(m.pool, &listed, &listing{})
	p := c.editPool(m.pool)
	p.machines--
	p.total.add(&m.total, -1)
	c.drainTimers.Delete(c.owner, timerKey(m.drainDue, m.id))
	c.narrow(m)
}

func timerKey(at Time, id int64) cow.Key { return cow.Key{A: int64(at), B: id} }

func timer(at Time, id int64) cow.Entry { return member(timerKey(at, id), id) }

// member is an entry of an index that is only a sorted set.
func member(key cow.Key, id int64) cow.Entry {
	return cow.Entry{Key: key, Trait: cow.Trait{Tags: plainTag}, ID: id}
}
