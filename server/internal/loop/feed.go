package loop

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/store"
)

const (
	// The feed keeps about recentEvents, and never a commit of more than largestRun.
	recentEvents = 16_384
	largestRun   = 4 * recentEvents
	// wakeGap spaces out the waking of streams in proportion to their number, so that thousands of
	// them take a bounded share of the processor however often the loop commits.
	wakeGap = 200 * time.Microsecond
)

// feed holds a term's latest events. Streams fetch from it at their own pace, and from the
// database when they are further behind, so the loop never waits for one or buffers for one.
type feed struct {
	mu   sync.Mutex
	runs [][]store.Event // consecutive commits
	size int             // events in runs
	last store.EventID   // the latest that streams may have

	wake     chan struct{}
	sleepers int
	wokeAt   time.Time
	waking   bool // a timer is set
}

func newFeed(last store.EventID) *feed { return &feed{last: last, wake: make(chan struct{})} }

// add passes on the events of a commit whose snapshot has been published.
func (f *feed) add(run []store.Event) {
	if len(run) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.runs, f.size, f.last = append(f.runs, run), f.size+len(run), run[len(run)-1].ID
	for len(f.runs) > 0 && (f.size-len(f.runs[0]) >= recentEvents || f.size > largestRun) {
		f.size -= len(f.runs[0])
		f.runs[0], f.runs = nil, f.runs[1:]
	}
	if f.sleepers > 0 && !f.waking {
		f.waking = true
		time.AfterFunc(time.Until(f.wokeAt.Add(time.Duration(f.sleepers)*wakeGap)), f.wakeAll)
	}
}

func (f *feed) wakeAll() {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.wake)
	f.wake, f.sleepers, f.wokeAt, f.waking = make(chan struct{}), 0, time.Now(), false
}

// after returns the events that follow id; or, if there are none yet, a channel to wait on; or
// neither, if they are only in the database.
func (f *feed) after(id store.EventID) (runs [][]store.Event, wake <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id >= f.last {
		f.sleepers++
		return nil, f.wake
	}
	if id < f.last-store.EventID(f.size) {
		return nil, nil
	}
	first, _ := slices.BinarySearchFunc(f.runs, id+1, func(run []store.Event, id store.EventID) int {
		return cmp.Compare(run[len(run)-1].ID, id)
	})
	runs = slices.Clone(f.runs[first:])
	runs[0] = runs[0][id+1-runs[0][0].ID:]
	return runs, nil
}

// leave tells the feed that a stream has stopped waiting on wake.
func (f *feed) leave(wake <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if wake == f.wake {
		f.sleepers--
	}
}
