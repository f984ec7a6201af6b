package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// heapFloor is the size that the heap may always reach before it is collected.
	heapFloor = 80 << 20

	// The server is at rest when it allocates less than restingBytes in restingTime.
	restingTime  = 500 * time.Millisecond
	restingBytes = 1 << 20
)

// collectSeldom is for a server's start, when nearly all that it allocates is kept. manageMemory ends it.
func collectSeldom() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

// manageMemory fits the collector to a server or a simulation, unless GOGC says otherwise.
func manageMemory(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		paceCollector()
		go returnMemoryAtRest(ctx)
	}
}

// paceCollector replaces Go's rule of collecting when the heap has doubled. That collects a small
// heap many times a second under load, and doubles the memory that a large backlog needs.
// Here the heap may grow to the floor, and always by a quarter. A large one doubles after all: marking it takes so long
// that the collector would otherwise use a third of the processor under load, and hold writes up.
func paceCollector() {
	const smallest = 4 << 20 // the runtime scales this minimum by the percentage too
	live := max(heapMetric("/gc/heap/live:bytes"), smallest)
	least := min(max(live>>20, 125), 200) - 100 // from 125 MiB to 200
	debug.SetGCPercent(max(int(100*heapFloor/live)-100, int(least)))
	// An unreachable object's cleanup runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// returnMemoryAtRest gives back what a burst of work has left, which the runtime would keep for minutes.
func returnMemoryAtRest(ctx context.Context) {
	ticker := time.NewTicker(restingTime)
	defer ticker.Stop()
	var before, atLastReturn uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		allocated := heapMetric("/gc/heap/allocs:bytes")
		// Waiting for half a heap of new garbage keeps this from collecting much more often than the pacer.
		if allocated-before < restingBytes && allocated-atLastReturn > max(heapFloor, heapMetric("/gc/heap/live:bytes"))/2 {
			debug.FreeOSMemory()
			atLastReturn = allocated
		}
		before = allocated
	}
}

func heapMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
