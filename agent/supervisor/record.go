package supervisor

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

// Spec says what to run. A later release's agent reads it back, so fields may only be added.
type Spec struct {
	Command []string `json:"command"`
	Env     []string `json:"env"`
	Marker  string   `json:"marker"` // an entry of Env that no other process has
	Home    string   `json:"home"`
	Workdir string   `json:"workdir"` // from Home, unless absolute
	Account *Account `json:"account"` // nil keeps the agent's own

	Memory int64  `json:"memory"` // bytes
	Cgroup string `json:"cgroup"` // a directory to make; empty to watch memory and use Nice
	Weight int    `json:"weight"` // the cgroup's cpu.weight
	Nice   int    `json:"nice"`
	GPUs   []int  `json:"gpus"`

	Grace       time.Duration `json:"grace"` // for children that outlive the command
	OutputHead  int64         `json:"output_head"`
	OutputTail  int64         `json:"output_tail"`
	Initialized string        `json:"initialized"` // a FIFO to make, to which the command writes once initialised
}

// Account is a Unix account's ids.
type Account struct {
	UID    int   `json:"uid"`
	GID    int   `json:"gid"`
	Groups []int `json:"groups"`
}

// Status is how far a command has got.
type Status struct {
	Initialized bool  `json:"initialized,omitempty"`
	Exit        *Exit `json:"exit,omitempty"` // set once its whole tree has gone
}

// Exit is how a command ended.
type Exit struct {
	Code        int    `json:"code"`                   // 128+n for signal n
	StartError  string `json:"start_error,omitempty"`  // why it never ran
	MemoryUsed  int64  `json:"memory_used,omitempty"`  // set if it was killed for memory
	OutputError string `json:"output_error,omitempty"` // why the end of its output could not be kept
	Lost        bool   `json:"lost,omitempty"`         // the supervisor died, so the code is unknown
}

const (
	recordFile = "record"
	outputFile = "output"
	wakeFile   = "wake"
	stopFile   = "stop"
)

func appendLine[T Spec | Status](record *os.File, value T) error {
	return json.NewEncoder(record).Encode(value)
}

// readRecord returns a nil status if the command was never started. A line cut short by a crash counts as unwritten.
func readRecord(dir string) (spec Spec, status *Status, err error) {
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil {
		return spec, nil, err
	}
	lines := json.NewDecoder(bytes.NewReader(data))
	if lines.Decode(&spec) != nil {
		return spec, nil, nil
	}
	for {
		var next Status
		if lines.Decode(&next) != nil {
			return spec, status, nil
		}
		status = &next
	}
}
