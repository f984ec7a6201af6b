package nodepool

import "github.com/berth/berth/nodepool/quantity"

// MachineSpec describes a machine.
type MachineSpec struct {
	Name      string
	Resources quantity.List
	Labels    map[string]string // set by an admin; only these choose a nodepool
	Ports     []PortRange
	Volumes   []Volume
	Agent     *Agent // nil if no agent has joined
}

// PortRange is the ports from First to Last, both included.
type PortRange struct {
	First, Last int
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

	// Which parts of the MachineSpec it stated. The rest are an admin's.
	Resources      []string
	Ports, Volumes bool
}

// rootUser is the name under which an agent with NotRoot runs nothing.
const rootUser = "root"

// Runs reports whether the agent takes a user's commands. A nil one takes none.
func (a *Agent) Runs(user string) bool {
	return a != nil && (a.OnlyUser == "" || a.OnlyUser == user) && (!a.NotRoot || user != rootUser)
}

// Drain stops new placements on a machine from At, until Until or a resume.
type Drain struct {
	Reason string
	By     string
	At     Time // Cluster.Drain turns an unset or past time into now
	Until  Time // unset: until resumed
}

// Machine is all that must be stored about a machine.
type Machine struct {
	MachineSpec
	Drain *Drain // present or planned
	Down  bool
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
	case m.Drain != nil && m.Drain.At <= now:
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
