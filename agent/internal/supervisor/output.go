package supervisor

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A stream is kept in plain files, each named for where it begins: stdout, stdout.67108864 and so on.
// Only whole files are ever deleted, and bytes that could not be written are a gap between two.
const (
	streams  = 2
	maxWrite = 64 << 10

	// fullPatience is how long a command is held up by a full disk before its output is let go.
	fullPatience = 30 * time.Second
	retryPause   = 100 * time.Millisecond
	drainTime    = time.Second // for a pipe that was passed to a process outside the tree
	// lastBytes is more than a pipe holds. It bounds what is read after the command's tree has gone.
	lastBytes = 2 << 20
)

// segmentSize is where a new file is begun while there is room: small enough that a few fit in any budget.
func (s *Spec) segmentSize() int64 {
	return max(min(s.OutputBudget/16, 64<<20), s.leastSegment())
}

// leastSegment holds the tail that the database wants, and what a follower reads before it says how far it is.
func (s *Spec) leastSegment() int64 {
	if s.Attached {
		return max(s.OutputTail, 1<<20)
	}
	return max(s.OutputTail, maxWrite)
}

var streamNames = [streams]string{"stdout", "stderr"}

// segment is one file of a stream.
type segment struct {
	path       string
	start, end int64
	modified   time.Time
}

// segmentsIn returns a stream's files in order.
func segmentsIn(dir string, stream int) (segments []segment, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name, suffix, _ := strings.Cut(entry.Name(), ".")
		start, err := strconv.ParseInt(cmp.Or(suffix, "0"), 10, 64)
		if err != nil || name != streamNames[stream] {
			continue
		}
		if info, err := entry.Info(); err == nil { // else it has just been deleted
			segments = append(segments, segment{filepath.Join(dir, entry.Name()), start, start + info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.start, b.start) })
	return segments, unlessAbsent(err)
}

// OutputFile returns the path of the file in which a process's stream begins.
func (s Spool) OutputFile(name string, stream int) string {
	return filepath.Join(s.outputDir(name), streamNames[stream])
}

// ReadOutput returns at most limit bytes of a stream, starting at from or, if those are not kept, at the
// next that are. It returns no data only if there is none after from.
func (s Spool) ReadOutput(name string, stream int, from, limit int64) (offset int64, data []byte, err error) {
	segments, err := segmentsIn(s.outputDir(name), stream)
	return readSegments(segments, from, limit, err)
}

func readSegments(segments []segment, from, limit int64, failure error) (offset int64, data []byte, err error) {
	for _, segment := range segments {
		if offset = max(from, segment.start); offset >= segment.end {
			continue
		}
		file, err := os.Open(segment.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return from, nil, err
		}
		data = make([]byte, min(limit, segment.end-offset))
		n, err := file.ReadAt(data, offset-segment.start)
		return offset, data[:n], errors.Join(err, file.Close())
	}
	return from, nil, failure
}

// NextOutput returns the next of what the database keeps of a stream, which is its head and its tail.
// It returns no data only if there is none after from.
func (p *Process) NextOutput(stream int, from, limit int64) (offset int64, data []byte, err error) {
	if p.OutputBudget == 0 {
		return p.readRing(from, limit)
	}
	segments, err := segmentsIn(p.spool.outputDir(p.ID()), stream)
	if from < p.OutputHead {
		limit = min(limit, p.OutputHead-from)
	} else if len(segments) > 0 {
		from = max(from, segments[len(segments)-1].end-p.OutputTail)
	}
	return readSegments(segments, from, limit, err)
}

// keeper copies one stream to its files.
type keeper struct {
	*run
	stream   int
	pipe     int
	source   *os.File // the pipe, once it is being read
	treeGone atomic.Bool

	file           *os.File
	start, written int64
	failingSince   time.Time
	overBudget     bool // at the last Trim
}

// begin reads the pipe in the background, since storing can be held up for long.
func (k *keeper) begin() {
	k.open()
	k.keeping.Go(k.keep)
}

func (k *keeper) open() {
	_ = syscall.SetNonblock(k.pipe, true) // for deadlines
	k.source = os.NewFile(uintptr(k.pipe), streamNames[k.stream])
}

// keep returns when the pipe has ended, or soon after finish.
func (k *keeper) keep() {
	buffer := make([]byte, maxWrite)
	for left := lastBytes; left > 0; {
		if k.treeGone.Load() {
			_ = k.source.SetReadDeadline(time.Now().Add(drainTime))
		}
		n, err := k.source.Read(buffer)
		if k.treeGone.Load() {
			left -= max(n, lastBytes/64)
		}
		if n > 0 {
			k.store(buffer[:n])
			wake(wakeNews)
		}
		if err != nil {
			return
		}
	}
}

// finish follows the end of the command's tree.
func (k *keeper) finish() {
	if k.treeGone.Store(true); k.source != nil {
		_ = k.source.SetReadDeadline(time.Now().Add(drainTime))
		return
	}
	pipe := []unix.PollFd{{Fd: int32(k.pipe), Events: unix.POLLIN}}
	if _, _ = unix.Poll(pipe, 0); pipe[0].Revents != unix.POLLHUP { // which alone says that nothing was written
		k.open()
		k.keep()
	}
}

func (k *keeper) close() {
	if k.closeSegment(); k.source != nil {
		_ = k.source.Close()
	} else {
		_ = syscall.Close(k.pipe)
	}
}

// store waits out a disk that is full for a while. After that it lets the data go, so that the command can go on.
func (k *keeper) store(data []byte) {
	for {
		n, err := k.write(data)
		if k.written, data = k.written+int64(n), data[n:]; err == nil {
			k.failingSince = time.Time{}
			return
		}
		if k.failingSince.IsZero() {
			k.failingSince = time.Now()
			k.spool.Trim(k.OutputBudget)
		}
		if time.Since(k.failingSince) > fullPatience {
			k.written += int64(len(data))
			k.closeSegment()
			return
		}
		time.Sleep(retryPause)
	}
}

// segmentIsFull ends files sooner as room runs out, since each live stream has a few that cannot be deleted.
func (k *keeper) segmentIsFull() bool {
	size := k.written - k.start
	return size >= k.leastSegment() && (size >= k.segmentSize() || k.overBudget || size >= k.spool.diskRoom()/64)
}

func (k *keeper) write(data []byte) (int, error) {
	if k.file != nil && k.segmentIsFull() {
		for k.closeSegment(); ; time.Sleep(retryPause) {
			if k.overBudget = !k.spool.Trim(k.OutputBudget); !k.overBudget || !k.awaitsFollower() || k.treeGone.Load() {
				break
			}
		}
	}
	if k.file != nil && isDeleted(k.file) {
		k.closeSegment()
	}
	if k.file == nil {
		if err := k.openSegment(); err != nil {
			return 0, err
		}
	}
	return k.file.WriteAt(data, k.written-k.start)
}

func (k *keeper) openSegment() (err error) {
	if dir := k.spool.outputDir(k.Name); syscall.Mkdir(dir, 0o700) != nil { // the usual case takes one call
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	path := k.spool.OutputFile(k.Name, k.stream)
	if k.start = k.written; k.start > 0 {
		path += "." + strconv.FormatInt(k.start, 10)
	} else if k.Attached {
		if err := k.spool.NoteFollower(k.Name, k.stream, 0); err != nil {
			return err
		}
	}
	k.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return err
}

func (k *keeper) closeSegment() {
	if k.file == nil {
		return
	}
	if info, err := k.file.Stat(); err == nil && info.Size() == 0 {
		_ = os.Remove(k.file.Name())
	}
	_ = k.file.Close()
	k.file = nil
}

// awaitsFollower reports whether there is a file that could go if only the follower had read it.
func (k *keeper) awaitsFollower() bool {
	segments, _ := segmentsIn(k.spool.outputDir(k.Name), k.stream)
	return k.Attached && len(segments) > neededSegments && k.spool.unreadFrom(k.Name, k.stream, segments) < segments[len(segments)-2].start
}

func isDeleted(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
}
