package record

import (
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/meter"
)

// Machine is all of one.
var Machine Format[nodepool.Machine] = func(c *Codec, m *nodepool.Machine) {
	number(c, 1, &m.ID)
	word(c, 2, &m.Name)
	resources(c, 3, &m.Resources)
	dictionary(c, 4, &m.Labels)
	list(c, 5, &m.Ports, func(c *Codec, r *nodepool.PortRange) {
		number(c, 1, &r.First)
		number(c, 2, &r.Last)
	})
	list(c, 6, &m.Volumes, volume)
	optional(c, 7, &m.Agent, agent)
	list(c, 8, &m.Drains, func(c *Codec, d *nodepool.Drain) {
		number(c, 1, &d.ID)
		word(c, 2, &d.Reason)
		word(c, 3, &d.By)
		number(c, 4, &d.At)
		number(c, 5, &d.Until)
		flag(c, 6, &d.Automatic)
	})
	number(c, 9, &m.LastDrain)
	list(c, 10, &m.Shuns, func(c *Codec, s *nodepool.Shun) {
		word(c, 1, &s.User)
		word(c, 2, &s.Program)
		number(c, 3, &s.Failures)
		number(c, 4, &s.At)
		number(c, 5, &s.Until)
	})
	flag(c, 11, &m.Down)
	number(c, 12, &m.Login)
}

func volume(c *Codec, v *nodepool.Volume) {
	word(c, 1, &v.Name)
	number(c, 2, &v.Size)
}

func agent(c *Codec, a *nodepool.Agent) {
	dictionary(c, 1, &a.Labels)
	word(c, 2, &a.OnlyUser)
	flag(c, 3, &a.NotRoot)
	word(c, 4, &a.Instance)
	words(c, 5, &a.Resources)
	flag(c, 6, &a.Ports)
	flag(c, 7, &a.Volumes)
	list(c, 8, &a.GPUs, func(c *Codec, g *nodepool.GPU) {
		number(c, 1, &g.Index)
		word(c, 2, &g.Model)
		number(c, 3, &g.Memory)
	})
	word(c, 9, &a.GPUError)
	words(c, 10, &a.NoAccount)
	numbers(c, 11, &a.BusyPorts)
	word(c, 12, &a.Key)
	word(c, 13, &a.Token)
}

// Holds is all of them.
var Holds Format[[]nodepool.Hold] = func(c *Codec, holds *[]nodepool.Hold) {
	list(c, 1, holds, func(c *Codec, h *nodepool.Hold) {
		word(c, 1, &h.Nodepool)
		number(c, 2, &h.Job)
		words(c, 3, &h.Machines)
		number(c, 4, &h.RoomAt)
		number(c, 5, &h.StartBy)
		number(c, 6, &h.ProgressAt)
		number(c, 7, &h.Since)
		resources(c, 8, &h.Charge)
		flag(c, 9, &h.ForCap)
		numbers(c, 10, &h.Seats)
		number(c, 11, &h.OpenUntil)
		number(c, 12, &h.Longest)
		number(c, 13, &h.Overdue)
		number(c, 14, &h.CheckAt)
		flag(c, 15, &h.Stuck)
	})
}

// Bouts is all of them.
var Bouts Format[[]nodepool.Bout] = func(c *Codec, bouts *[]nodepool.Bout) {
	list(c, 1, bouts, func(c *Codec, b *nodepool.Bout) {
		word(c, 1, &b.Nodepool)
		number(c, 2, &b.ID)
	})
}

// UsageChanges is those of one commit.
var UsageChanges Format[[]meter.Change] = func(c *Codec, changes *[]meter.Change) {
	list(c, 1, changes, func(c *Codec, u *meter.Change) {
		word(c, 1, &u.User)
		word(c, 2, &u.Class)
		word(c, 3, &u.Name)
		number(c, 4, &u.By)
		word(c, 5, &u.Team)
	})
}

// Totals holds accounts by user, class and team.
var Totals Format[[]*meter.Account] = func(c *Codec, accounts *[]*meter.Account) {
	list(c, 1, accounts, pointer(func(c *Codec, a *meter.Account) {
		word(c, 1, &a.User)
		word(c, 2, &a.Class)
		if c.reading {
			a.Meters = make([]meter.Meter, 0, 4) // memory, CPU and the two counts; a report by day reads very many
		}
		list(c, 3, &a.Meters, func(c *Codec, m *meter.Meter) {
			word(c, 1, &m.Name)
			number(c, 2, &m.Level.High)
			number(c, 3, &m.Level.Low)
			number(c, 4, &m.Moment.High)
			number(c, 5, &m.Moment.Low)
		})
		word(c, 4, &a.Team)
	}))
}
