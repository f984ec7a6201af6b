package supervisor

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

const (
	// neededSegments is how many files of a live stream always stay: its first, and its last two, which have its tail.
	neededSegments = 3
	// leastCost is what any process's output counts for, which bounds the number of files too.
	leastCost = 256 << 10
	// followerPatience is how long unread output waits for a follower that has stopped reading.
	followerPatience = 15 * time.Minute
)

// NoteFollower records how far an attached process's stream has been delivered.
func (s Spool) NoteFollower(name string, stream int, offset int64) error {
	mark := s.followerMark(name, stream)
	if err := os.WriteFile(mark+".new", strconv.AppendInt(nil, offset, 10), 0o600); err != nil {
		return err
	}
	return os.Rename(mark+".new", mark)
}

func (s Spool) followerMark(name string, stream int) string {
	return filepath.Join(s.outputDir(name), "followed-"+streamNames[stream])
}

// unreadFrom returns the offset from which a stream must be kept for its follower. One that has left
// output unread for too long is forgotten.
func (s Spool) unreadFrom(name string, stream int, segments []segment) int64 {
	mark := s.followerMark(name, stream)
	info, err := os.Stat(mark)
	text, _ := os.ReadFile(mark)
	offset, _ := strconv.ParseInt(string(text), 10, 64)
	unread := slices.IndexFunc(segments, func(s segment) bool { return s.end > offset })
	if err != nil || unread < 0 {
		return math.MaxInt64
	}
	if min(time.Since(info.ModTime()), time.Since(segments[unread].modified)) > followerPatience {
		_ = os.Remove(mark) // at worst it is tried again
		return math.MaxInt64
	}
	return offset
}

// holding is one process's output.
type holding struct {
	name     string
	live     bool
	cost     int64
	modified time.Time
	spare    []segment // those that may go, in order
	needed   int       // the others
}

func (s Spool) holdingOf(name string, live bool) holding {
	h := holding{name: name, live: live}
	for stream := range streams {
		segments, _ := segmentsIn(s.outputDir(name), stream)
		unread := s.unreadFrom(name, stream, segments)
		for i, segment := range segments {
			if h.cost += segment.end - segment.start; segment.modified.After(h.modified) {
				h.modified = segment.modified
			}
			if segment.end > unread || h.live && (i == 0 || i >= len(segments)-2) {
				h.needed++
			} else {
				h.spare = append(h.spare, segment)
			}
		}
	}
	h.cost = max(h.cost, leastCost)
	return h
}

// diskRoom returns how much of the disk output may still take, which is negative if it should give some back.
func (s Spool) diskRoom() int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(string(s), &disk) != nil {
		return math.MaxInt64
	}
	block := int64(disk.Bsize) //nolint:unconvert // the type differs by system
	return int64(disk.Bavail)*block - min(1<<30, int64(disk.Blocks)*block/10)
}

// Trim deletes output until the spool is within its budget and leaves its disk some room, and reports
// whether it then is. The largest output goes first, so that one flood costs others nothing; of equals, the oldest.
func (s Spool) Trim(budget int64) bool {
	entries, _ := os.ReadDir(s.outputRoot()) // if it has gone, it holds nothing
	live, _ := s.Commands()                  // afterwards, so that one that has just started is not taken to be over
	holdings, excess := make([]holding, len(entries)), -budget
	for i, entry := range entries {
		holdings[i] = s.holdingOf(entry.Name(), slices.Contains(live, entry.Name()))
		excess += holdings[i].cost
	}
	excess = max(excess, -s.diskRoom())
	slices.SortFunc(holdings, func(a, b holding) int { return cmp.Or(cmp.Compare(b.cost, a.cost), a.modified.Compare(b.modified)) })
	for _, h := range holdings {
		if h.live && h.needed > 0 && len(h.spare) == 0 && h.cost > budget/2 {
			break // the flood is waiting for its follower, and is no reason to delete what others wrote
		}
		for ; len(h.spare) > 0 && excess > 0; h.spare = h.spare[1:] {
			if size := h.spare[0].end - h.spare[0].start; os.Remove(h.spare[0].path) == nil {
				h.cost, excess = h.cost-size, excess-size
			}
		}
		if !h.live && h.needed+len(h.spare) == 0 && os.RemoveAll(s.outputDir(h.name)) == nil {
			excess -= h.cost
		}
	}
	return excess <= 0
}
