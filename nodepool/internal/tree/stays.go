package tree

import "github.com/berth/berth/nodepool/model"

// Stays yields the processes on the machine, Promised ones too, each with the time by which it will have gone, or Never.
func (v MachineView) Stays(yield func(*model.Process, model.Time) bool) {
	for i := range v.state.Occupants {
		if o := &v.state.Occupants[i]; !yield(o.Process, o.Ends) {
			return
		}
	}
}
