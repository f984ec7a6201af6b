package share

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
)

// Measure takes each class's basis from the machines, and returns the fair-share classes whose shares that has changed.
// No order can be relied on until Remeasure has been through the holders and parties.
func (t *Tree) Measure(f *fleet.Fleet) (changed []ID) {
	bases, rebased := map[*config.Pool]*Basis{}, false
	for class := range t.classes.All() {
		root := class.Pool.Root
		if bases[root] == nil {
			bases[root] = newBasis(f.Total(root), root.Quantum, t.cfg.Tolerance)
		}
		if !class.Basis.total.Equal(&bases[root].total) || class.Basis.tolerance != t.cfg.Tolerance {
			class, _ = t.classes.Edit(t.owner, int64(class.ID))
			if class.Basis, rebased = bases[root], true; class.Fair() && class.Jobs > 0 {
				changed = append(changed, class.ID)
			}
		}
	}
	if !rebased {
		return nil
	}
	behind := t.Remeasuring()
	t.unmeasured = append(t.unmeasured, changed...)
	for p := range t.parties.All() {
		if p.Held.Memory > 0 {
			t.unmeasured = append(t.unmeasured, p.ID)
		}
	}
	for behind && t.Remeasuring() { // or a stream of changes could keep anyone from being served
		t.Remeasure()
	}
	return changed
}

// Remeasuring reports whether Remeasure has anything left to do.
func (t *Tree) Remeasuring() bool { return len(t.unmeasured) > 0 }

// remeasuredAtOnce is about a millisecond's work.
const remeasuredAtOnce = 512

// Remeasure brings some of the orders into step with the last Measure, and returns for how many holders and parties.
func (t *Tree) Remeasure() (count int) {
	t.Refresh() // a holder that is not yet listed would be missed
	for ; count < remeasuredAtOnce && t.Remeasuring(); count++ {
		id := t.unmeasured[0]
		if t.unmeasured = t.unmeasured[1:]; t.Get(id) != nil {
			for e := range t.touch(id).Richest.All() {
				t.unmeasured = append(t.unmeasured, ID(e.ID))
			}
		} else if id > 0 && t.Party(id) != nil {
			t.raise(id, 0, nil, 0)
		}
	}
	t.Refresh()
	return count
}
