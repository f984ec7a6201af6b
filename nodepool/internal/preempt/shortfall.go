package preempt

import (
	"slices"
	"sync"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// shortfalls is what each machine would still lack for a worker, if the processes that have been counted had gone.
// Counting reads no machine's occupants, which is most of what a look at one costs.
type shortfalls struct {
	byMachine []shortfall // by id
	counted   []int64

	resources quantity.List // of the last process
	size      amount.Vec    // the same
}

type shortfall struct {
	memory, cpu, gpu int64
	counted, covered bool
}

var spareShortfalls = sync.Pool{New: func() any { return new(shortfalls) }}

// covers counts a process. It reports whether its machine now first lacks nothing, and whether it is the only one counted there.
func (s *shortfalls) covers(c *claim, p *model.Process) (covered, alone bool) {
	if missing := int(p.MachineID) + 1 - len(s.byMachine); missing > 0 {
		s.byMachine = append(s.byMachine, make([]shortfall, missing)...)
	}
	lack := &s.byMachine[p.MachineID]
	if lack.covered {
		return false, false
	} else if alone = !lack.counted; alone {
		room, want := c.Fleet.Get(p.MachineID).Unclaimed(), &c.Worker.Size
		*lack = shortfall{memory: want.Memory - room.Memory, cpu: want.CPU - room.CPU, gpu: want.GPU - room.GPU, counted: true}
		s.counted = append(s.counted, p.MachineID)
	}
	if !slices.Equal(p.Resources, s.resources) {
		s.resources, s.size = p.Resources, amount.Of(p.Resources)
	}
	lack.memory, lack.cpu, lack.gpu = lack.memory-s.size.Memory, lack.cpu-s.size.CPU, lack.gpu-s.size.GPU
	lack.covered = max(lack.memory, lack.cpu, lack.gpu) <= 0
	return lack.covered, alone
}

// mayBeServed is for a claim that can take work only by fair share. It looks at a machine only once the processes there
// that could be spared singly add up to enough. Where one is enough by itself, the claim seldom fails.
func (c *claim) mayBeServed(tags uint64) bool {
	s := spareShortfalls.Get().(*shortfalls)
	served := !c.rivals(c.top, false, tags, func(p *model.Process) next {
		c.spend()
		if covered, alone := s.covers(c, p); covered && (alone || c.serves(p.MachineID)) {
			return stop
		}
		return goOn
	})
	for _, id := range s.counted {
		s.byMachine[id] = shortfall{}
	}
	s.counted = s.counted[:0]
	spareShortfalls.Put(s)
	return served
}
