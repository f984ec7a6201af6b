package rules

import (
	"cmp"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Events is a set of the kinds of change that can alter a reason.
type Events uint8

// The kinds of change. A job whose reason waits on none but Machines is not tried meanwhile.
const (
	Machines Events = 1 << iota // a machine comes, goes, or has its spec, drains or health changed
	Caps                        // what is left of a cap passes what the job asks
	Shares                      // fair shares move, or Watch.Witness changes
	FreeRoom                    // a machine changes that has, or had, free room for one of its processes
	FirmRoom                    // likewise, counting preemptable work as room
	Anything                    // the rest; the job is then tried and judged in every pass that does any work
)

// Watch is what a reason rests on.
type Watch struct {
	On        Events
	Suited    bool        // the online machines could hold the job, as those from Low to High show
	Allowed   bool        // its caps would allow it if nothing else ran
	Low, High int64       // machine ids; one of them changing is a Machines event whatever On says
	Witness   int64       // a machine on which other fair-share work has the room
	Lacks     *fleet.Need // a kind of process that by itself has too little room, of the sort that On names; may be nil
	Until     model.Time  // when time alone may alter it; unset if never
	Asks      []Asked
}

// Asked is what a job asks of one cap, or in a Watch its share.Cap.Threshold.
type Asked struct{ Gauge, Amount int64 }

// Lasting returns what a later case may start from, if the job, its caps and the machines that it names are the same.
func (w *Watch) Lasting() Watch {
	if !w.Suited {
		return Watch{}
	}
	return Watch{Suited: true, Allowed: w.Allowed, Low: w.Low, High: w.High, On: w.On & Machines}
}

// Dormant reports whether the job cannot start until its reason has changed.
func (w *Watch) Dormant() bool { return w.On&^Machines == 0 }

// restOn notes that a check has passed thanks to some seats on empty machines.
func (w *Watch) restOn(seats []place.Seat) {
	for _, seat := range seats {
		w.Low, w.High = min(cmp.Or(w.Low, seat.Machine), seat.Machine), max(w.High, seat.Machine)
	}
}

func (c *Case) watchCap(k *share.Cap) {
	if gauge, amount := k.Threshold(c.Class); gauge == 0 {
		c.Watch.On |= Anything
	} else {
		c.Watch.Asks = append(c.Watch.Asks, Asked{gauge, amount})
	}
}

// watchLack is for a job that has no room, and would get none from other fair-share work.
func (c *Case) watchLack() {
	switch elastic := c.Watch.On&FirmRoom != 0; {
	case elastic && c.WithDriver:
		c.Watch.Lacks = c.Lacking(place.Search{View: fleet.Firm, Keeps: c.Job.ID})
	case elastic:
		c.Watch.Lacks = c.Lacking(place.Search{View: fleet.Later}) // where only the Firm view has room, there would be a witness
	case c.WithDriver:
		c.Watch.Lacks = c.Lacking(place.Search{})
	}
}

// NotAfter notes a time at which time alone may alter the reason.
func (w *Watch) NotAfter(at model.Time) { w.Until = min(cmp.Or(w.Until, at), at) }

// WatchFences notes when a drain or a hold will next come to bar the job, if it starts so long after it is tried.
func (c *Case) WatchFences(lead quantity.Duration) {
	if c.Shape.TimeLimit == 0 || c.Next.StartedAt != 0 {
		return // its deadline stands still
	}
	lead += c.Shape.TimeLimit
	if at := c.Fleet.NextDrainChange(c.Now.Add(lead)); at != 0 {
		c.Watch.NotAfter(at.Add(-lead) + 1)
	}
	for _, h := range c.World.Holds {
		if last := c.OpenUntil(h.RoomAt, h.OpenUntil).Add(-lead - c.Rules.PreemptGrace); h.RoomAt != 0 && last >= c.Now {
			c.Watch.NotAfter(last + 1)
		}
	}
}

// Search is what a claim has looked for in vain.
type Search int64

// The searches.
const (
	Anywhere   Search = iota // room on any machine
	Nearby                   // room where something has changed since it last failed
	UnderLimit               // any victim that would ease its class's limit
)
