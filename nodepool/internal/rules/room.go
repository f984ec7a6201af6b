package rules

import (
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// room is the free room that a job would have behind the fences that have been raised so far.
type room struct {
	place.Search
	seats []place.Seat
}

// raise adds a fence, unless the job would then have no seats.
func (c *Case) raise(fence place.Fences) bool {
	search := c.room.Search
	search.Fences |= fence
	seats := c.Find(search, nil)
	if seats != nil {
		*c.room = room{search, seats}
	}
	return seats != nil
}

// barredSeat returns the first of the seats that a fence rules out.
func (c *Case) barredSeat(fence place.Fences) (*fleet.Machine, *fleet.Need) {
	for _, seat := range c.room.seats {
		if m := c.Fleet.Get(seat.Machine); c.Barred(m, seat.Need, fence) {
			return m, seat.Need
		}
	}
	return nil, nil
}

func fairShareReached(c *Case) *Reason {
	if !c.Job.Elastic() || !c.suited() {
		return nil
	}
	if c.Watch.Witness = c.sharedRoom(); c.Watch.Witness == 0 {
		c.Watch.On |= FirmRoom
		return nil
	}
	return says("other fair-share work has the room for " + askText(&c.Ask) + ", and this job's claim in class " + c.Class.Name + " is not strong enough to take it")
}

// mostWitnesses is how many machines are looked at for one that could take a job's driver too.
const mostWitnesses = 16

// sharedRoom returns a machine on which other jobs' preemptable work has room that the job could use, or 0.
func (c *Case) sharedRoom() (witness int64) {
	search := place.Search{View: fleet.Firm, Keeps: c.Job.ID}
	var seats []place.Seat
	if c.WithDriver {
		if seats = c.Find(search, nil); seats == nil {
			return 0
		}
	}
	alone, left := !c.WithDriver, mostWitnesses // the witness proves the reason by itself
	visit := func(m *fleet.Machine) bool {
		if c.Workers == 0 || c.Holds(new(m.Space(fleet.Later)), &c.Worker, 1) > 0 {
			return c.Workers > 0
		}
		space := search.SpaceBeside(m, nil)
		if c.Holds(&space, &c.Worker, 1) == 0 {
			return true
		} else if witness, left = m.ID, left-1; !alone && c.Usable(m, c.Driver, 0) && space.Holds(c.Driver, 1) > 0 {
			space.Take(c.Driver, 1)
			alone = c.Holds(&space, &c.Worker, 1) > 0
		}
		return !alone && left > 0
	}
	if c.Indexed(&c.Worker, 0, fleet.ByFirmRoom, cow.Key{C: c.Spread() % int64(c.Fleet.Len())}, visit) {
		c.Indexed(&c.Worker, 0, fleet.ByFirmRoom, cow.First, visit)
	}
	if !alone {
		c.Watch.On |= FirmRoom // it needs room in two places at once
	}
	if witness == 0 && c.WithDriver && !c.Fits(fleet.Later, 0) {
		return seats[0].Machine
	}
	return witness
}

func hostsBusy(c *Case) *Reason {
	if !c.suited() {
		return nil
	}
	seats := c.Find(place.Search{}, nil)
	if seats == nil {
		c.watchLack()
		return says("the hosts in class " + c.Class.Name + c.thatMatch() + " are busy: there is not enough free room for " + askText(&c.Ask))
	}
	c.WatchFences(0)
	if c.room = (&room{place.Search{Affords: c.Affords()}, seats}); c.room.Affords == nil {
		return nil
	}
	// The free machines may cost more than a cap allows, though others would not.
	if c.Watch.On |= Anything; c.raise(0) {
		return nil
	}
	c.room.Affords = nil
	bill := Bill(&c.Ask, c.Charge(seats, fleet.Now))
	if c.InTheWay() != nil && c.InTheWay().Kind != share.Headroom {
		return nil // an earlier rule has said so
	} else if c.Passed(bill, "", share.Alone) != nil {
		return c.because("the hosts in class %s where the job's charge would be within its caps are busy, and the free ones would cost too much", c.Class.Name)
	} else if k := c.Passed(bill, "", share.WithHoldings); k != nil && k.Kind != share.Headroom {
		return c.capReason(k)
	}
	return nil
}

// The checks of the funnel that a job fails for want of ports, volumes or devices that others have.
const FreePorts, FreeVolumes, SplitGPUs = "free_ports", "free_volumes", "free_gpu_devices"

func roomTests(c *Case, n *fleet.Need) []Test {
	if n.Whole {
		return []Test{{"not_empty", "in use, and a reservation needs an empty one", func(s *fleet.Space) bool { return !s.Vacant() }}}
	}
	tests := []Test{{"distinct_hosts", "already running one of this job's processes", func(s *fleet.Space) bool {
		return c.Shape.DistinctHosts && n != c.Driver && c.HasWorkerOn(s)
	}}}
	for _, a := range n.List {
		tests = append(tests, Test{"free_" + a.Name, "too little free " + a.Name, func(s *fleet.Space) bool { return new(s.Free()).Get(a.Name) < a.Value }})
	}
	return append(tests,
		Test{SplitGPUs, "enough free gpu only in parts of different devices, which do not add up", func(s *fleet.Space) bool { return s.Room(s.View).GPU < n.Size.GPU }},
		Test{FreePorts, "unable to spare " + prose.Ports(n.Ports), func(s *fleet.Space) bool { return len(n.Ports) > 0 && s.CountPorts(n.Ports) == 0 }},
		Test{FreeVolumes, "unable to spare " + prose.Volumes(n.Volumes), func(s *fleet.Space) bool { return len(n.Volumes) > 0 && s.DrawVolumes(n.Volumes, 1) == nil }})
}

// maintenanceAhead names a planned drain that is in the way, preferring one that will end.
func maintenanceAhead(c *Case) *Reason {
	if c.room == nil || c.Fleet.DrainChanges().Empty() {
		return nil
	}
	kind, by := place.OpenDrains, model.User
	if c.raise(place.OpenDrains) {
		if kind, by = place.ClosedDrains, model.Nobody; c.raise(place.ClosedDrains) {
			return nil
		}
	}
	m, n := c.barredSeat(kind)
	if m == nil {
		return nil
	}
	lasts, at := "has no time limit", c.DrainInTheWay(m, n, kind).At
	if c.Shape.TimeLimit != 0 {
		lasts = "may run for " + c.Shape.TimeLimit.String()
	}
	r := c.because("class %s has room on %s, but a drain is planned there from %s and the job %s", c.Class.Name, m.Spec.Name, at, lasts).as(model.MaintenanceAhead, by)
	r.Machine, r.At = m.Spec.Name, at
	return r
}

func drainTests(c *Case, n *fleet.Need) []Test {
	return []Test{{"maintenance", "due to be drained before the job would end", func(s *fleet.Space) bool { return c.Barred(s.Machine, n, place.Drains) }}}
}
