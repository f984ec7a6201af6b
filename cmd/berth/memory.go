package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapFloor is the size that the heap may always reach before it is collected.
const heapFloor = 80 << 20

// paceCollector replaces Go's rule of collecting when the heap has doubled. That collects a small
// heap hundreds of times a second under load, and doubles the memory that a large backlog needs.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	// An unreachable object's cleanup runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// growthPercent lets the heap grow to the floor, and by at least a half.
func growthPercent(live uint64) int {
	const smallest = 4 << 20 // the runtime scales this minimum by the percentage too
	return max(int(100*heapFloor/max(live, smallest))-100, 50)
}
