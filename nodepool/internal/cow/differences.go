package cow

import (
	"cmp"
	"iter"
)

// Differences yields each pair of items that two tables have under one id and that are not the same
// pointer, nil standing for none. It passes over the nodes that the tables share.
func Differences[T any](a, b *Table[T]) iter.Seq2[*T, *T] {
	return func(yield func(*T, *T) bool) {
		shift := max(a.shift, b.shift)
		differ(a.rootAt(shift), b.rootAt(shift), shift, yield)
	}
}

// rootAt returns the root that the table would have if it had grown to this height.
func (t *Table[T]) rootAt(shift uint) *branch[T] {
	root := t.root
	for have := t.shift; root != nil && have < shift; have += bits {
		root = &branch[T]{branches: [fanout]*branch[T]{root}}
	}
	return root
}

func differ[T any](a, b *branch[T], shift uint, yield func(*T, *T) bool) bool {
	if a == b {
		return true
	}
	var noBranch branch[T]
	var noLeaf leaf[T]
	a, b = cmp.Or(a, &noBranch), cmp.Or(b, &noBranch)
	for i := range fanout {
		if shift > bits && !differ(a.branches[i], b.branches[i], shift-bits, yield) {
			return false
		}
		if a.leaves[i] == b.leaves[i] {
			continue
		}
		x, y := cmp.Or(a.leaves[i], &noLeaf), cmp.Or(b.leaves[i], &noLeaf)
		for j := range fanout {
			if x.items[j] != y.items[j] && !yield(x.items[j], y.items[j]) {
				return false
			}
		}
	}
	return true
}
