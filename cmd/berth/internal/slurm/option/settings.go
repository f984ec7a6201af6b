// Package option is the one translation of Slurm's options. Command lines, variables and #SBATCH lines all go through
// Table into Settings, and those become an ordinary request.
package option

import (
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

// Settings is what options have stated. A count that none has is 0.
type Settings struct {
	Job client.Request // the fields that an option states directly

	Nodes, MostNodes                 int
	Tasks, TasksPerNode, TasksPerGPU int
	CPUsPerTask, CPUsPerGPU, MinCPUs int
	Memory                           Amount       // bytes
	GPUs                             map[Unit]int // each is a least number
	GPUModels                        map[Unit]string
	GPUsByGres                       bool          // those for each node, which a later --gres then takes back
	Others                           quantity.List // for each node
	Features                         string
	NodeList, Exclude                []string
	Exclusive, Overcommit, Cyclic    bool

	Singleton, NoRequeue, IgnorePBS bool
	Export                          *Export
	Output, Error, Input            string // Slurm's patterns
	OpenMode                        string // append or truncate
	SignalShell                     bool
	Comment                         string

	Wrap                                                *string
	Wait, Parsable, Quiet, TestOnly, NoShell            bool
	InJob                                               string
	Relative                                            int
	Label, Unbuffered, PTY, Overlap, KillOnBad, Unbound bool

	Stated []*Option // by the command line
	Notes  []string  // what was accepted, but will not be done
	Now    time.Time // from which times such as now+1hour count; unset: the present
}

// Amount is so much of something for each of something else. The zero Amount is unstated.
type Amount struct {
	Value int64
	Per   Unit
}

// Unit is what an Amount is for.
type Unit int

// The units.
const (
	PerNode Unit = iota + 1
	PerTask
	PerCPU
	PerGPU
	PerJob
)

// Export chooses which of the caller's variables are passed on.
type Export struct {
	All   bool
	Named []string // each NAME or NAME=VALUE
}
