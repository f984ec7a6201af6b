package model

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/quantity"
)

// MachineSpec describes a machine.
type MachineSpec struct {
	Name      string
	Resources quantity.List
	Labels    map[string]string // set by an admin; only these choose a nodepool
	Ports     []PortRange
	Volumes   []Volume
	Login     Time   // since when an admin has let its agent vouch for people; 0 if none has
	Agent     *Agent // nil if no agent has joined
}

// PortRange is the ports from First to Last, both included.
type PortRange struct {
	First, Last int
}

// ParsePortRange reads "8080" or "31000-32000".
func ParsePortRange(text string) (PortRange, bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(strings.TrimSpace(from))
	last, lastErr := strconv.Atoi(strings.TrimSpace(to))
	return PortRange{first, last}, firstErr == nil && lastErr == nil
}

// Volume is a disk that is granted whole or not at all, and charged as disk.
type Volume struct {
	Name string        `json:"name"`
	Size quantity.Size `json:"size"`
}

// Agent is what a machine's agent says of itself.
type Agent struct {
	Labels   map[string]string // constraints see these too, but an admin's label of the same name wins
	OnlyUser string            // if set, it can run only this user's commands
	NotRoot  bool              // it runs each command as the job's user, so never one of root's
	Instance string            // names its data directory, so that a second agent of the same name is told apart
	Key      string            // checks its vouchers
	Token    string            // the id of the one that it joined with, without which they are void

	// Which parts of the MachineSpec it stated. The rest are an admin's.
	Resources      []string
	Ports, Volumes bool

	GPUs     []GPU
	GPUError string // why they could not be listed

	// From its latest Health.
	NoAccount []string
	BusyPorts []int
}

// MaxGPUs is the most that one machine may have.
const MaxGPUs = 4096

// GPU is one device, as nvidia-smi lists it.
type GPU struct {
	Index  int           `json:"index"`
	Model  string        `json:"model,omitzero"`
	Memory quantity.Size `json:"memory,omitzero"`
}

// Health is what keeps an agent from starting processes. It tests each part again by itself.
type Health struct {
	Fault     string   `json:"fault,omitzero" doc:"Why it can start nothing. The machine is drained meanwhile"`
	NoAccount []string `json:"no_account,omitempty" doc:"Users who have no account there that commands may run as, ascending"`
	BusyPorts []int    `json:"busy_ports,omitempty" doc:"Ports that other programs are using, ascending"`
}

// Equal reports whether two reports say the same.
func (h Health) Equal(other Health) bool {
	return h.Fault == other.Fault && slices.Equal(h.NoAccount, other.NoAccount) && slices.Equal(h.BusyPorts, other.BusyPorts)
}

// Health returns what the machine's agent last said. There must be one.
func (m *Machine) Health() Health {
	health := Health{NoAccount: m.Agent.NoAccount, BusyPorts: m.Agent.BusyPorts}
	health.Fault = m.Fault()
	return health
}

// Fault returns the reason of the agent's own drain, or "".
func (m *Machine) Fault() string {
	if i := slices.IndexFunc(m.Drains, func(d Drain) bool { return d.Automatic }); i >= 0 {
		return m.Drains[i].Reason
	}
	return ""
}

// Work is the commands of one user that run one program.
type Work struct{ User, Program string }

// Shun keeps some work off a machine where it keeps failing, unless no other machine could suit it.
type Shun struct {
	Work
	Failures  int
	At, Until Time // whoever set it lifts it at Until
}

// RootUser is the name under which an agent with NotRoot runs nothing.
const RootUser = "root"

// Runs reports whether the agent takes a user's commands. A nil one takes none.
func (a *Agent) Runs(user string) bool {
	return a != nil && (a.OnlyUser == "" || a.OnlyUser == user) && (!a.NotRoot || user != RootUser) && !a.LacksAccount(user)
}

// LacksAccount reports whether the agent has found no account for a user.
func (a *Agent) LacksAccount(user string) bool {
	return a != nil && slices.Contains(a.NoAccount, user)
}

// Drain stops new placements on a machine from At, until Until or a resume.
type Drain struct {
	ID        int64 // unique within the machine, from 1
	Reason    string
	By        string
	At        Time // an unset or past time is taken as now
	Until     Time // unset: until resumed
	Automatic bool // its agent's, which only that lifts
}

// Machine is all that must be stored about a machine.
type Machine struct {
	ID int64 // from 1, in the order in which machines were added; it breaks ties between them
	MachineSpec
	Drains    []Drain // present and planned, by At
	LastDrain int64   // the last Drain.ID given out
	Shuns     []Shun
	Down      bool
}

// NextDrain returns the drain that has been in force longest, or else the first that is planned, or nil.
func (m *Machine) NextDrain() *Drain {
	if len(m.Drains) == 0 {
		return nil
	}
	return &m.Drains[0]
}

// MachineState says whether a machine takes new work.
type MachineState string

// The machine states. Down hides Drained, which returns with the machine.
const (
	Online  MachineState = "online"
	Drained MachineState = "drained"
	Down    MachineState = "down"
)

// State returns the machine's state at the given time.
func (m *Machine) State(now Time) MachineState {
	switch {
	case m.Down:
		return Down
	case len(m.Drains) > 0 && m.Drains[0].At <= now:
		return Drained
	}
	return Online
}

// Label returns a label as constraints see it.
func (m *MachineSpec) Label(name string) (string, bool) {
	value, ok := m.Labels[name]
	if !ok && m.Agent != nil {
		value, ok = m.Agent.Labels[name]
	}
	return value, ok
}

// Equal reports whether two specs of one machine say the same.
func (m *MachineSpec) Equal(other *MachineSpec) bool {
	return reflect.DeepEqual(m.Agent, other.Agent) && slices.Equal(m.Resources, other.Resources) && maps.Equal(m.Labels, other.Labels) &&
		slices.Equal(m.Ports, other.Ports) && slices.Equal(m.Volumes, other.Volumes) && m.Login == other.Login
}
