package simulate

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"

	"github.com/berth/berth/nodepool"
)

type happening uint8

const (
	initializes happening = iota
	finishes
	stops
)

// entry is something that a job's processes with a run of serials will do.
type entry struct {
	at          nodepool.Time
	what        happening
	job         nodepool.JobID
	first, last int32
}

// processes yields those that the entry still stands for: not one that has gone, or has since been told to stop.
func (e entry) processes(cluster *nodepool.Cluster) iter.Seq[*nodepool.Process] {
	return func(yield func(*nodepool.Process) bool) {
		for serial := e.first; serial <= e.last; serial++ {
			job := cluster.Job(e.job)
			if job == nil {
				return
			} else if p := job.Process(serial); p != nil && (p.Phase == nodepool.Active || e.what == stops) && !yield(p) {
				return
			}
		}
	}
}

// agenda holds entries in order of time.
type agenda struct {
	entries *btree.BTreeG[entry]
}

func newAgenda() agenda {
	return agenda{btree.NewBTreeGOptions(func(a, b entry) bool {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.what, b.what), cmp.Compare(a.job, b.job), cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last)) < 0
	}, btree.Options{NoLocks: true})}
}

// add passes over the zero entry.
func (a agenda) add(e entry) {
	if e.job != 0 {
		a.entries.Set(e)
	}
}

func (a agenda) drop() { a.entries.PopMin() }

// first returns the earliest entry that still stands for a process. Others are thrown away, so that they do not lengthen the run.
func (a agenda) first(cluster *nodepool.Cluster) (entry, bool) {
	for {
		e, ok := a.entries.Min()
		if !ok {
			return entry{}, false
		}
		for range e.processes(cluster) {
			return e, true
		}
		a.drop()
	}
}
