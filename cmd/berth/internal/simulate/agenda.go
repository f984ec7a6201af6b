package simulate

import (
	"cmp"

	"github.com/tidwall/btree"

	"github.com/berth/berth/nodepool"
)

type happening uint8

const (
	initializes happening = iota
	finishes
	stops
)

// entry is something that a process will do.
type entry struct {
	at     nodepool.Time
	what   happening
	job    nodepool.JobID
	serial int32
}

// agenda holds entries in order of time.
type agenda struct {
	entries *btree.BTreeG[entry]
}

func newAgenda() agenda {
	return agenda{btree.NewBTreeGOptions(func(a, b entry) bool {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.what, b.what), cmp.Compare(a.job, b.job), cmp.Compare(a.serial, b.serial)) < 0
	}, btree.Options{NoLocks: true})}
}

func (a agenda) add(e entry) { a.entries.Set(e) }

func (a agenda) drop() { a.entries.PopMin() }

// first returns the earliest entry that still stands. Those of processes that have gone, or that have
// since been told to stop, are thrown away, so that they do not lengthen the run.
func (a agenda) first(cluster *nodepool.Cluster) (entry, bool) {
	for {
		e, ok := a.entries.Min()
		if !ok {
			return entry{}, false
		}
		if p := cmp.Or(cluster.Job(e.job), new(nodepool.Job)).Process(e.serial); p != nil && (p.Phase == nodepool.Active || e.what == stops) {
			return e, true
		}
		a.drop()
	}
}
