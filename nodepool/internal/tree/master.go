package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
)

// Gangs meet at ports below those that systems give to outgoing connections.
const (
	firstMasterPort = 20_000
	masterPorts     = 10_000
)

// masterPort returns a port that no other gang has on any of the machines of some seats, and that none of them has
// found in use. If it can, it is not one that they hand out either. The search begins at a place of the unit's own,
// so that a port rests after use.
func (s *State) masterPort(u model.Unit, seats []place.Seat) int {
	taken := map[int]bool{}
	var offered []model.PortRange
	for _, seat := range seats {
		m := s.fleet.Get(seat.Machine)
		for i := range m.Occupants {
			taken[int(m.Occupants[i].MasterPort)] = true
			for _, port := range m.Occupants[i].Ports {
				taken[port] = true
			}
		}
		if m.Spec.Agent != nil {
			for _, port := range m.Spec.Agent.BusyPorts {
				taken[port] = true
			}
		}
		for _, r := range m.Spec.Ports {
			if !slices.Contains(offered, r) {
				offered = append(offered, r)
			}
		}
	}
	const stride = 101 // keeps the tasks of one array from the ports of the next job
	start, found := int(int64(u.ID)%masterPorts)*stride+int(u.Position), firstMasterPort
	for i := range masterPorts {
		port := firstMasterPort + (start+i)%masterPorts
		if taken[port] {
			continue
		} else if found = port; !slices.ContainsFunc(offered, func(r model.PortRange) bool { return r.First <= port && port <= r.Last }) {
			break
		}
	}
	return found
}
