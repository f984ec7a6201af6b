package tree

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/internal/accept"
	"github.com/berth/berth/nodepool/model"
)

const maxDrains = 64 // of one machine, by admins

// Drain adds a drain to a machine, now or from a planned time. One with an ID replaces that drain instead.
func (s *State) Drain(name string, drain model.Drain) error {
	return s.amend(name, func(m *model.Machine) *model.Error {
		drain.At = max(drain.At, s.now)
		old, err := adminDrain(m, drain.ID)
		if err = cmp.Or(err, accept.Drain(drain, s.now)); err != nil {
			return err
		}
		switch {
		case old != nil && drain.At == s.now:
			drain.At = min(old.At, s.now) // one that is in force keeps its start
		case old != nil:
		case slices.ContainsFunc(m.Drains, func(d model.Drain) bool {
			return !d.Automatic && d.Reason == drain.Reason && d.Until == drain.Until && max(d.At, s.now) == drain.At
		}):
			return nil
		case len(m.Drains) >= maxDrains:
			return model.Refuse(model.Conflict, "", "machine %s has %d drains, which is the most: end one first", name, len(m.Drains))
		}
		putDrain(m, drain)
		return nil
	})
}

func putDrain(m *model.Machine, drain model.Drain) {
	if drain.ID == 0 {
		m.LastDrain++
		drain.ID = m.LastDrain
	}
	m.Drains = append(slices.Clip(without(m.Drains, func(d model.Drain) bool { return d.ID == drain.ID })), drain)
	slices.SortFunc(m.Drains, func(a, b model.Drain) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) })
}

// adminDrain returns nil for an id of 0.
func adminDrain(m *model.Machine, id int64) (*model.Drain, *model.Error) {
	switch i := slices.IndexFunc(m.Drains, func(d model.Drain) bool { return d.ID == id }); {
	case id == 0:
		return nil, nil
	case i < 0:
		return nil, model.Refuse(model.NotFound, "id", "machine %s has no drain %d", m.Name, id)
	case m.Drains[i].Automatic:
		return nil, model.Refuse(model.Conflict, "id", "drain %d is the agent's own, and ends when the fault does: %s", id, m.Drains[i].Reason)
	default:
		return &m.Drains[i], nil
	}
}

// Resume ends one of a machine's drains. With an id of 0 it ends all that admins set, and lifts its shuns.
func (s *State) Resume(name string, id int64) error {
	return s.amend(name, func(m *model.Machine) *model.Error {
		_, err := adminDrain(m, id)
		if m.Drains = without(m.Drains, func(d model.Drain) bool { return !d.Automatic && (id == 0 || d.ID == id) }); id == 0 {
			m.Shuns = nil
		}
		return err
	})
}

// SetHealth records what keeps a machine's agent from starting processes.
func (s *State) SetHealth(name string, health model.Health) error {
	return s.amend(name, func(m *model.Machine) *model.Error {
		if m.Agent == nil {
			return model.Refuse(model.Conflict, "", "no agent has joined as %s", name)
		}
		if health.Fault != m.Fault() {
			if m.Drains = without(m.Drains, func(d model.Drain) bool { return d.Automatic }); health.Fault != "" {
				putDrain(m, model.Drain{Reason: health.Fault, By: "its agent", At: s.now, Automatic: true})
			}
		}
		m.Agent = new(*m.Agent)
		m.Agent.NoAccount, m.Agent.BusyPorts = health.NoAccount, health.BusyPorts
		return accept.Health(health)
	})
}
