package agent

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// watermarkLead is how far one flush reaches past the grant that needed it, in microseconds.
	watermarkLead = int64(time.Second / time.Microsecond)
	// watermarkSize is within a sector, so that a crash leaves the old marks or the new.
	watermarkSize = 256
)

// watermark keeps a crash of the machine from starting anything twice, at the cost of one flush a second and
// not one for each start. No process starts until the disk has a time of grant that is no earlier than its own.
// After a restart of the machine, a process that was granted by then and has left no record may have run.
type watermark struct {
	path    string
	doubted atomic.Int64 // marks.Doubted, for those who must not wait for a flush

	mu      sync.Mutex
	marks   marks
	started int64 // the latest grant that may have been started
	closed  bool
}

// marks are times of grants, as in a client.ProcessID. A later release reads them back, so fields may only be added.
type marks struct {
	Boot    string `json:"boot"`
	Covered int64  `json:"covered"` // nothing granted later has been started
	Doubted int64  `json:"doubted"` // what Covered was when the machine last restarted
}

func openWatermark(path, boot string) (*watermark, error) {
	w := &watermark{path: path}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if data = bytes.Trim(data, "\x00"); len(data) > 0 { // else it was never flushed, so it covered nothing
		if err := json.Unmarshal(data, &w.marks); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if w.started = w.marks.Covered; w.marks.Boot != boot || boot == "" {
		w.marks.Boot, w.marks.Doubted = boot, w.marks.Covered
	}
	w.doubted.Store(w.marks.Doubted)
	return w, nil
}

// mayHaveRun is for a process of which the agent has no record.
func (w *watermark) mayHaveRun(granted int64) bool { return granted <= w.doubted.Load() }

// cover must come before a process starts.
func (w *watermark) cover(granted int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errors.New("the agent is stopping")
	}
	if granted > w.marks.Covered {
		if err := w.save(granted + watermarkLead); err != nil {
			return err
		}
	}
	w.started = max(w.started, granted)
	return nil
}

// mend writes the file again, in case it has been deleted.
func (w *watermark) mend() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.save(w.marks.Covered)
}

// reset is for a new or restored database, whose clock need not follow the last one's. It orders no earlier grant started.
func (w *watermark) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.marks.Covered, w.marks.Doubted, w.started = 0, 0, 0 // the next start saves them
	w.doubted.Store(0)
}

// close takes back the lead, so that an orderly restart of the machine doubts no more than it must.
func (w *watermark) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.started < w.marks.Covered {
		_ = w.save(w.started) // the higher mark is safe too
	}
}

func (w *watermark) save(covered int64) error {
	next := w.marks
	next.Covered = covered
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(w.path, os.O_WRONLY|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, os.ErrNotExist) {
		file, err = createDurably(w.path)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-*s\n", watermarkSize-1, data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		w.marks = next
	}
	return err
}

// createDurably makes an empty file whose name outlasts a crash.
func createDurably(path string) (*os.File, error) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := dir.Sync(); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	return file, nil
}
