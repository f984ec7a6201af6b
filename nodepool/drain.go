package nodepool

import (
	"cmp"
	"slices"
)

const maxDrains = 64 // of one machine, by admins

// Drain adds a drain to a machine, now or from a planned time. One with an ID replaces that drain instead.
func (c *Cluster) Drain(name string, drain Drain) error {
	m, err := c.knownMachine(name)
	if err != nil {
		return err
	}
	drains := slices.Clone(m.record.Drains)
	drain.At = max(drain.At, c.now)
	if drain.ID != 0 {
		i, err := m.record.adminDrain(drain.ID)
		if err != nil {
			return err
		}
		if drain.At == c.now {
			drain.At = min(drains[i].At, c.now) // one that is in force keeps its start
		}
		drains = slices.Delete(drains, i, i+1)
	}
	if err := checkText("reason", drain.Reason, maxReason); err != nil {
		return err
	}
	repeats := func(d Drain) bool {
		return !d.Automatic && d.Reason == drain.Reason && d.Until == drain.Until && max(d.At, c.now) == drain.At
	}
	switch {
	case drain.At > c.horizon():
		return refuse(Invalid, "at", "is more than 100 years away; leave it out to drain now")
	case drain.Until > c.horizon():
		return refuse(Invalid, "until", "is more than 100 years away; leave it out to drain until the machine is resumed")
	case drain.Until != 0 && drain.Until <= max(drain.At, c.now):
		return refuse(Invalid, "until", "is %s, which is not after the drain begins at %s", drain.Until, max(drain.At, c.now))
	case drain.ID == 0 && slices.ContainsFunc(drains, repeats):
		return nil
	case len(drains) >= maxDrains:
		return refuse(Conflict, "", "machine %s has %d drains, which is the most: end one first", name, len(drains))
	}
	return c.amend(name, func(m *Machine) { m.addDrain(drains, drain) })
}

// addDrain takes over others.
func (m *Machine) addDrain(others []Drain, drain Drain) {
	if drain.ID == 0 {
		m.LastDrain++
		drain.ID = m.LastDrain
	}
	m.Drains = append(others, drain)
	slices.SortFunc(m.Drains, func(a, b Drain) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) })
}

func (m *Machine) adminDrain(id int64) (int, *Error) {
	i := slices.IndexFunc(m.Drains, func(d Drain) bool { return d.ID == id })
	switch {
	case i < 0:
		return 0, refuse(NotFound, "id", "machine %s has no drain %d", m.Name, id)
	case m.Drains[i].Automatic:
		return 0, refuse(Conflict, "id", "drain %d is the agent's own, and ends when the fault does: %s", id, m.Drains[i].Reason)
	}
	return i, nil
}

// Resume ends one of a machine's drains. With an id of 0 it ends all that admins set, and lifts its shuns.
func (c *Cluster) Resume(name string, id int64) error {
	m, err := c.knownMachine(name)
	if err == nil && id != 0 {
		_, err = m.record.adminDrain(id)
	}
	if err != nil {
		return err
	}
	return c.amend(name, func(m *Machine) {
		if m.Drains = without(m.Drains, func(d Drain) bool { return !d.Automatic && (id == 0 || d.ID == id) }); id == 0 {
			m.Shuns = nil
		}
	})
}

// SetHealth records what keeps a machine's agent from starting processes.
func (c *Cluster) SetHealth(name string, health Health) error {
	m, err := c.knownMachine(name)
	if err == nil {
		err = checkHealth(health)
	}
	switch {
	case err != nil:
		return err
	case m.record.Agent == nil:
		return refuse(Conflict, "", "no agent has joined as %s", name)
	}
	return c.amend(name, func(m *Machine) {
		if health.Fault != m.Health().Fault {
			if m.Drains = without(m.Drains, Drain.automatic); health.Fault != "" {
				m.addDrain(m.Drains, Drain{Reason: health.Fault, By: "its agent", At: c.now, Automatic: true})
			}
		}
		m.Agent = new(*m.Agent)
		m.Agent.NoAccount, m.Agent.BusyPorts = health.NoAccount, health.BusyPorts
	})
}

// without returns a new list that lacks some items; nil if none is left.
func without[T any](list []T, drop func(T) bool) (kept []T) {
	for _, item := range list {
		if !drop(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// drainChange returns the next time at which a drain of the machine begins or ends, or never.
func (m *machine) drainChange(after Time) Time {
	next := never
	for _, d := range m.record.Drains {
		if d.At > after {
			next = min(next, d.At)
		} else if d.Until != 0 {
			next = min(next, d.Until)
		}
	}
	return next
}
