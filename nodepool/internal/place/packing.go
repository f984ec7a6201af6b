package place

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Roomy calls visit for the machines that match the job and may have free room for a process, in the order in which
// it would take them. It returns false as soon as visit does.
// GPU work tries first the kinds of GPU that other work does not insist on.
func (a *Ask) Roomy(n *fleet.Need, f Fences, visit func(*fleet.Machine) bool) bool {
	switch {
	case n.Whole:
		return a.Indexed(n, f, fleet.ByEmptiness, cow.First, visit)
	case n.Size.GPU == 0:
		return a.Indexed(n, f, fleet.ByRoom, cow.First, visit)
	}
	room := a.probe(n)
	label, unsought := a.unsought()
	if len(unsought) == 0 {
		return a.pack(n, f, room, visit)
	}
	spare := func(m *fleet.Machine) bool {
		value, labelled := m.Spec.Label(label)
		return labelled && slices.ContainsFunc(unsought, func(kind *fleet.Model) bool { return kind.Value == value })
	}
	narrow := room
	narrow.Tags = 0
	for _, kind := range unsought {
		narrow.Tags |= kind.Tag
	}
	return a.pack(n, f, narrow, func(m *fleet.Machine) bool { return !spare(m) || visit(m) }) &&
		a.pack(n, f, room, func(m *fleet.Machine) bool { return spare(m) || visit(m) })
}

// unsought is Fleet.Unsought, less the values that the job rules out. It has none for a job that has few machines to choose from.
func (a *Ask) unsought() (label string, models []*fleet.Model) {
	if len(a.Pinned) > 0 || a.Group != nil {
		return "", nil
	}
	label, models = a.Fleet.Unsought(a.Rules.Pool.Index)
	models = slices.DeleteFunc(models, func(m *fleet.Model) bool {
		return slices.ContainsFunc(a.Constraints, func(k model.Constraint) bool { return k.Label == label && !k.Allows(m.Example.Spec) })
	})
	return label, models
}

// Insists returns the label by which a process that has GPUs is tied to a kind of them, or "".
func (d *Demand) Insists(n *fleet.Need) string {
	if i := slices.IndexFunc(d.Constraints, func(k model.Constraint) bool { return k.Op == model.In }); i >= 0 && n.Size.GPU > 0 {
		return d.Constraints[i].Label
	}
	return ""
}

// pack guards against three ways of wasting GPUs, in turn:
//
//  1. Parts of devices that are too small to use. So part of a GPU goes on a device that is already shared, if it can.
//  2. Free GPUs on a machine that has run out of CPUs or memory. So it prefers a machine that has as much of both free,
//     for each free GPU, as it asks for with each. Such a machine is no worse off afterwards: one with 24 CPUs and 4 GPUs
//     has 6 for each, and after a process of 3 and 1 it has 7. Failing that, it takes the machine with the most to lose.
//  3. Free GPUs that are scattered over many machines. So in each case it takes a machine whose GPUs are in use before
//     one whose GPUs are all free. Among the balanced ones, whole GPUs go where fewest are free, and part of one goes
//     where CPUs are shortest, which it relieves.
func (a *Ask) pack(n *fleet.Need, f Fences, room cow.Trait, visit func(*fleet.Machine) bool) bool {
	balance := fleet.Balance(&n.Size, room.Tags)
	balance.Z = room.Z
	search := func(balanced fleet.Index, prune func(*cow.Trait) bool, due func(*fleet.Machine) bool) bool {
		return a.indexed(n, f, balanced, cow.First, balance, prune, func(m *fleet.Machine) bool { return !due(m) || visit(m) }) &&
			a.indexed(n, f, fleet.ByMostCPUs, cow.First, room, prune, func(m *fleet.Machine) bool {
				return !due(m) || new(m.Entry(balanced)).Meets(&balance) || visit(m)
			})
	}
	if n.Size.GPU >= quantity.WholeGPU {
		return search(fleet.ByFreeGPUs, nil, func(*fleet.Machine) bool { return true })
	}
	shares := func(m *fleet.Machine) bool { return m.SharedGPU() >= n.Size.GPU }
	return search(fleet.ByFewestCPUs, func(t *cow.Trait) bool { return t.W >= n.Size.GPU }, shares) &&
		search(fleet.ByFewestCPUs, nil, func(m *fleet.Machine) bool { return !shares(m) })
}
