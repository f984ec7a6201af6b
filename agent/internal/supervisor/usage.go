package supervisor

import (
	"os"
	"syscall"
	"time"
)

// reapedUsage sums up what the kernel says of each child that the supervisor has reaped, with all that they reaped.
type reapedUsage struct {
	cpu     time.Duration
	largest int64 // the most that any one process had resident
	touched int64 // bytes of pages that were faulted in
}

func (u *reapedUsage) add(usage *syscall.Rusage) {
	u.cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	u.largest = max(u.largest, usage.Maxrss*maxrssUnit)
	u.touched += (usage.Minflt + usage.Majflt) * int64(os.Getpagesize())
}

// peak returns the most that one process used. A child starts out with its parent's size as its own
// highest, so a figure that is no higher than the supervisor's is only a bound, as the pages touched are.
func (u *reapedUsage) peak(floor *memoryFloor) int64 {
	if floor.isBelow(u.largest) {
		return u.largest
	}
	return min(u.largest, u.touched)
}

// memoryFloor is the most that the supervisor itself has had resident, as last read.
type memoryFloor int64

func (f *memoryFloor) isBelow(size int64) bool {
	const slack = 1 << 20 // the kernel's counts are approximate
	if size > int64(*f)+slack {
		*f = memoryFloor(ownPeak())
	}
	return size > int64(*f)+slack
}
