package supervisor

import (
	"bytes"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"
)

// Spec says what to run. A later release's agent reads it back, so fields may only be added.
type Spec struct {
	Name    string   `json:"name"` // empty in an earlier release's record, whose directory has the name
	Command []string `json:"command"`
	Env     []string `json:"env"`
	Marker  string   `json:"marker"` // an entry of Env that no other process has
	Home    string   `json:"home"`
	Workdir string   `json:"workdir"` // from Home, unless absolute
	Account *Account `json:"account"` // nil keeps the agent's own
	Umask   int      `json:"umask"`

	Idle   bool `json:"idle,omitzero"`   // there is no command, only what enters
	Awaits bool `json:"awaits,omitzero"` // the command is started by an Entry

	Script    string   `json:"script,omitzero"`
	ScriptDir string   `json:"script_dir,omitzero"` // a directory to make, for ScriptFile
	Hosts     string   `json:"hosts,omitzero"`
	Hostfile  string   `json:"hostfile,omitzero"` // a file to make for them
	Stdout    Redirect `json:"stdout,omitzero"`
	Stderr    Redirect `json:"stderr,omitzero"` // unset to go where Stdout does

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

	Check jsontext.Value `json:"check,omitzero"` // a service's, which only agents read

	OutputBudget int64 `json:"output_budget"` // for the whole spool; 0 in a record of format 1, whose output is a ring
	Attached     bool  `json:"attached"`      // standard error is a stream of its own, and output waits for its follower
}

// Redirect sends a stream to a file of the job's own, in place of the spool.
type Redirect struct {
	Path     string `json:"path"`
	Truncate bool   `json:"truncate"`
	MakeDir  bool   `json:"make_dir,omitzero"`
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
	Name        string `json:"name,omitzero"`       // the Spec's, since a crash can leave parts of two commands in a record
	Supervisor  int    `json:"supervisor,omitzero"` // its process id
	Initialized bool   `json:"initialized,omitzero"`
	Exit        *Exit  `json:"exit,omitzero"` // set once its whole tree has gone
}

// Exit is how a command ended.
type Exit struct {
	Code        int    `json:"code"` // 128+n for signal n
	Signaled    bool   `json:"signaled,omitzero"`
	Interrupted bool   `json:"interrupted,omitzero"` // it was told to stop before it ended
	Shutdown    bool   `json:"shutdown,omitzero"`    // that was by the machine's shutdown
	StartError  string `json:"start_error,omitzero"` // why it never ran
	Fault       bool   `json:"fault,omitzero"`       // that was the machine's fault, and not the command's
	Untried     bool   `json:"-"`                    // no supervisor took it up
	MemoryUsed  int64  `json:"memory_used,omitzero"` // set if it was killed for memory
	Lost        bool   `json:"lost,omitzero"`        // the supervisor died, so the code is unknown
	Deleted     bool   `json:"deleted,omitzero"`     // it was stopped because its directory had gone
	CutOff      bool   `json:"cut_off,omitzero"`     // it was killed because the Entry that started it was
	Unattended  bool   `json:"unattended,omitzero"`  // no Entry came to start it

	Written [streams]int64 `json:"written,omitzero"` // bytes of output, kept or not
	Used    Used           `json:"used,omitzero"`
}

// Used is what a command and all that it started have used.
type Used struct {
	PeakMemory int64         `json:"peak_memory"` // bytes
	CPU        time.Duration `json:"cpu,format:nano"`
	Ran        time.Duration `json:"ran,format:nano"`
}

const (
	recordFile = "record"
	wakeFile   = "wake"
	stopFile   = "stop"
)

// statusRoom is the blank space after a Spec, so that writing a Status needs nothing of a full disk.
const statusRoom = 2048

// writeSpec returns the Spec's size. It blanks out all of the one before, whose size it is given.
func writeSpec(record *os.File, spec *Spec, before int64) (size int64, err error) {
	line, err := json.Marshal(spec, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return 0, err
	}
	size = int64(len(line)) + 1
	_, err = record.WriteAt(slices.Concat(line, []byte{'\n'}, bytes.Repeat([]byte{' '}, int(statusRoom+max(0, before-size)))), 0)
	return size, err
}

// eraseRecord leaves a record that holds no command.
func eraseRecord(record *os.File) error {
	_, err := record.WriteAt([]byte{0}, 0)
	return err
}

func readSpec(record *os.File, size int64) (spec Spec, err error) {
	line := make([]byte, size)
	if _, err = record.ReadAt(line, 0); err == nil {
		err = json.Unmarshal(line, &spec)
	}
	return spec, err
}

// recorder writes each Status after the last.
type recorder struct {
	file *os.File
	next int64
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

// readRecord returns a nil spec if the record holds no command.
func readRecord(record *os.File) (spec *Spec, status *Status, err error) {
	data, err := readFrom(record, 0)
	line, statuses, _ := bytes.Cut(data, []byte{'\n'})
	if err != nil || json.Unmarshal(line, &spec) != nil || spec == nil {
		return nil, nil, err
	}
	return spec, lastStatus(statuses, spec.Name), nil
}

// readStatus is readRecord for one who knows the Spec.
func readStatus(record *os.File, specSize int64, name string) (*Status, error) {
	statuses, err := readFrom(record, specSize)
	return lastStatus(statuses, name), err
}

func readFrom(file *os.File, offset int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, statusRoom+2*bytes.MinRead))
	_, err := data.ReadFrom(io.NewSectionReader(file, offset, math.MaxInt64-offset))
	return data.Bytes(), err
}

// lastStatus returns nil if the command was never started. A line cut short by a crash counts as unwritten.
func lastStatus(lines []byte, name string) (status *Status) {
	for line := range bytes.Lines(lines) {
		var next Status
		if line[len(line)-1] != '\n' || json.Unmarshal(line, &next) != nil || next.Name != name {
			break
		}
		status = &next
	}
	return status
}
