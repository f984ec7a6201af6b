package supervisor

import (
	"bytes"
	"io"
	"math"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"
)

// Spec says what to run. A later release's agent reads it back, so fields may only be added.
type Spec struct {
	Command []string `json:"command"`
	Env     []string `json:"env"`
	Marker  string   `json:"marker"` // an entry of Env that no other process has
	Home    string   `json:"home"`
	Workdir string   `json:"workdir"` // from Home, unless absolute
	Account *Account `json:"account"` // nil keeps the agent's own
	Umask   int      `json:"umask"`

	Memory int64  `json:"memory"` // bytes
	Cgroup string `json:"cgroup"` // a directory to make; empty to watch memory and use Nice
	Weight int    `json:"weight"` // the cgroup's cpu.weight
	Nice   int    `json:"nice"`
	GPUs   []int  `json:"gpus"`

	ShutdownMark string `json:"shutdown_mark"` // a file that exists while the machine shuts down; optional

	Grace       time.Duration `json:"grace,format:nano"` // for children that outlive the command
	OutputHead  int64         `json:"output_head"`
	OutputTail  int64         `json:"output_tail"`
	Initialized string        `json:"initialized"` // a FIFO to make, to which the command writes once initialised

	OutputBudget int64 `json:"output_budget"` // for the whole spool; 0 in a record of format 1, whose output is a ring
	Attached     bool  `json:"attached"`      // standard error is a stream of its own, and output waits for its follower
}

// Account is a Unix account's ids.
type Account struct {
	UID    int   `json:"uid"`
	GID    int   `json:"gid"`
	Groups []int `json:"groups"`
	Shared bool  `json:"shared"` // by every user's jobs
}

// Status is how far a command has got.
type Status struct {
	Initialized bool  `json:"initialized,omitzero"`
	Exit        *Exit `json:"exit,omitzero"` // set once its whole tree has gone
}

// Exit is how a command ended.
type Exit struct {
	Code        int    `json:"code"` // 128+n for signal n
	Signaled    bool   `json:"signaled,omitzero"`
	Interrupted bool   `json:"interrupted,omitzero"` // it was told to stop before it ended
	Shutdown    bool   `json:"shutdown,omitzero"`    // that was by the machine's shutdown
	StartError  string `json:"start_error,omitzero"` // why it never ran
	Fault       bool   `json:"fault,omitzero"`       // that was the machine's fault, and not the command's
	MemoryUsed  int64  `json:"memory_used,omitzero"` // set if it was killed for memory
	Lost        bool   `json:"lost,omitzero"`        // the supervisor died, so the code is unknown
	Deleted     bool   `json:"deleted,omitzero"`     // it was stopped because its directory had gone

	Written [streams]int64 `json:"written,omitzero"` // bytes of output, kept or not
}

const (
	recordFile = "record"
	wakeFile   = "wake"
	stopFile   = "stop"
)

// statusRoom is the blank space after a Spec, so that writing a Status needs nothing of a full disk.
const statusRoom = 1024

func writeSpec(record *os.File, spec Spec) error {
	line, err := json.Marshal(spec, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = record.Write(append(append(line, '\n'), bytes.Repeat([]byte{' '}, statusRoom)...))
	}
	return err
}

// recorder writes each Status after the last.
type recorder struct {
	file *os.File
	next int64
}

func openRecorder(file *os.File) (*recorder, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return &recorder{file, info.Size() - statusRoom}, nil
}

func (r *recorder) write(status Status) error {
	line, err := json.Marshal(status, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = r.file.WriteAt(append(line, '\n'), r.next)
	}
	if err == nil {
		r.next += int64(len(line)) + 1
	}
	return err
}

// readRecord returns a nil status if the command was never started. A line cut short by a crash counts as unwritten.
func readRecord(record *os.File) (spec Spec, status *Status, err error) {
	data := bytes.NewBuffer(make([]byte, 0, 8<<10)) // enough to read most at one go
	if _, err := data.ReadFrom(io.NewSectionReader(record, 0, math.MaxInt64)); err != nil {
		return spec, nil, err
	}
	lines := jsontext.NewDecoder(data)
	if json.UnmarshalDecode(lines, &spec) != nil {
		return spec, nil, nil
	}
	for {
		var next Status
		if json.UnmarshalDecode(lines, &next) != nil {
			return spec, status, nil
		}
		status = &next
	}
}
