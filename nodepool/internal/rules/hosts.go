package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// The rules in this file look only at empty machines.

// suited reports whether the online machines could hold the job, which settles them all.
func (c *Case) suited() bool {
	if !c.surveyed && (!c.Watch.Suited || c.Group != nil) {
		var buffer [2]place.Seat
		seats := c.Least().Find(place.Search{View: fleet.Empty, Fences: place.Offline}, buffer[:0])
		if c.Watch.restOn(seats); seats == nil || c.MayAvoid() || c.Together != "" && c.Next.Count() > 0 {
			c.Watch.On |= Machines
		}
		c.surveyed, c.Watch.Suited = true, seats != nil
	}
	return c.Watch.Suited
}

// homeless runs a check on each kind of process for which no host is suitable, with one of each kind of host that matches.
func (c *Case) homeless(check func(n *fleet.Need, matching []*fleet.Host) *Reason) *Reason {
	if c.suited() {
		return nil
	}
	for n := range c.Least().Needs {
		var matching []*fleet.Host
		for kind := range c.Shortlist(n).Kinds {
			if i := slices.IndexFunc(kind, c.Chooses); i >= 0 && c.Equipped(kind[i], n) {
				matching = append(matching, kind[i])
			}
		}
		if slices.ContainsFunc(matching, n.Suits) {
			continue
		}
		if r := check(n, matching); r != nil {
			r.Driver = n == c.Driver
			return r
		}
	}
	return nil
}

// everyHost returns those in a process's pools.
func (c *Case) everyHost(n *fleet.Need) fleet.Shortlist {
	return c.Fleet.Shortlist(c.Pools(n), nil, nil)
}

func poolEmpty(c *Case) *Reason {
	return c.homeless(func(n *fleet.Need, _ []*fleet.Host) *Reason {
		switch {
		case c.everyHost(n).Len() > 0:
			return nil
		case n == c.Driver:
			return c.because("class %s has no machine for a driver: its own nodepool, %s, is empty", c.Class.Name, c.Class.Pool.Name)
		}
		return c.because("class %s has no machines: its nodepool, %s, is empty", c.Class.Name, c.Class.Pool.Name)
	})
}

func poolTests(c *Case, n *fleet.Need) []Test {
	return []Test{{"nodepool", "in a subpool, where a driver may not run", func(s *fleet.Space) bool { return !n.Preemptable && s.Pool != c.Class.Home }}}
}

func noMatchingHost(c *Case) *Reason {
	return c.homeless(func(n *fleet.Need, matching []*fleet.Host) *Reason {
		if len(matching) > 0 || c.everyHost(n).Len() == 0 {
			return nil
		}
		return c.mismatch(n)
	})
}

// mismatch blames the first of the job's conditions that, with those before it, leaves no host.
func (c *Case) mismatch(n *fleet.Need) *Reason {
	hosts := "no hosts in class " + c.Class.Name
	if n == c.Driver {
		hosts = "no hosts that class " + c.Class.Name + " may use for a driver"
	}
	some := func(pinned []string, constraints []model.Constraint, test func(*fleet.Host) bool) bool {
		trial := c.Ask
		trial.Demand, trial.Group = &place.Demand{Pinned: pinned, Constraints: constraints}, nil
		for kind := range trial.Shortlist(n).Kinds {
			if (test == nil || test(kind[0])) && slices.ContainsFunc(kind, trial.Chooses) {
				return true
			}
		}
		return false
	}
	if !some(c.Pinned, nil, nil) {
		return says(hosts + " are in the job's list of machines: " + prose.List(c.Pinned, "and"))
	}
	constraints := c.Constraints
	if c.Together != "" {
		constraints = append(slices.Clip(constraints), *cmp.Or(c.Group, &model.Constraint{Label: c.Together, Op: model.Exists}))
	}
	for i, k := range constraints {
		switch {
		case some(c.Pinned, constraints[:i+1], nil):
		case some(nil, constraints[i:i+1], nil):
			return says(hosts + " match all of " + prose.List(c.Choices(), "and"))
		case i == len(c.Constraints) && c.Loose():
			return says(hosts + " have the label " + k.Label + ", by which the job is to be kept together")
		case k.Op == model.Exists:
			return says(hosts + " have the label " + k.Label)
		default:
			return says(hosts + " match " + k.String())
		}
	}
	chosen, user := func(test func(*fleet.Host) bool) bool { return some(c.Pinned, constraints, test) }, c.Shape.User
	switch {
	case chosen(func(h *fleet.Host) bool { return n.FindsPorts(h) && h.Spec.Agent.LacksAccount(user) }):
		return says(hosts+matching(c.conditions(false))+" can run user "+user+"'s command: there is no ordinary Unix account of that name on them").
			as(model.NoMatchingHost, model.Admin).with(Unequipped)
	case chosen(n.FindsPorts):
	case chosen(func(h *fleet.Host) bool { return n.FindsPorts(h.Unobstructed(c.World.Config)) }):
		return says(hosts + matching(c.Choices()) + " can offer " + prose.Ports(n.Ports) + ": programs outside Berth are listening there").with(Unequipped)
	default:
		return says(hosts + matching(c.Choices()) + " offer " + prose.Ports(n.Ports)).with(Unequipped)
	}
	if some(nil, nil, c.RunsOn) {
		hosts += matching(c.conditions(false))
	}
	if hosts += " have an agent that can run user " + user + "'s command"; user == model.RootUser {
		hosts += ": commands never run as root, so submit as another user, or start an agent with --run-as"
	}
	return says(hosts).with(NoAgent)
}

func matchTests(c *Case, n *fleet.Need) []Test {
	tests := []Test{{"machines", "not in the job's list of machines", func(s *fleet.Space) bool { return !c.Pins(s.Host) }}}
	for _, k := range c.Constraints {
		tests = append(tests, Test{"constraint " + k.String(), "not a match for " + k.String(), func(s *fleet.Space) bool { return !k.Allows(s.Spec) }})
	}
	apart := "without the label " + c.Together
	if c.Group != nil {
		apart = "not in " + c.Group.String() + " with the job's other processes"
	}
	return append(tests,
		Test{"together", apart, func(s *fleet.Space) bool { return !c.Joins(s.Host) }},
		Test{"port_range", "not offering " + prose.Ports(n.Ports), func(s *fleet.Space) bool { return !n.FindsPorts(s.Host) }},
		Test{"account", "no account for the job's user", func(s *fleet.Space) bool { return c.Program != "" && s.Spec.Agent.LacksAccount(c.Shape.User) }},
		Test{"agent", "no agent that can run the command", func(s *fleet.Space) bool { return !c.RunsOn(s.Host) }},
		Test{"failed_there", "this work has failed there", func(s *fleet.Space) bool { return c.Avoids(s.Host) }})
}

func noHostLargeEnough(c *Case) *Reason {
	return c.homeless(func(n *fleet.Need, matching []*fleet.Host) *Reason {
		if len(matching) == 0 || slices.ContainsFunc(matching, n.FitsEmpty) {
			return nil
		}
		return c.tooSmall(n, matching)
	})
}

// tooSmall says which resource none of the matching hosts has enough of.
func (c *Case) tooSmall(n *fleet.Need, candidates []*fleet.Host) *Reason {
	subject, hosts, largestText := "each process", "no hosts in class "+c.Class.Name, "the largest host"
	if n == c.Driver {
		subject = "the driver"
	}
	// blame says that the job's own conditions are part of the cause, if a host that fails them would do.
	blame := func(enough func(*fleet.Host) bool) bool {
		for kind := range c.everyHost(n).Kinds {
			if enough(kind[0]) {
				return true
			}
		}
		return false
	}
	narrowed := hosts + matching(c.conditions(true))
	for _, want := range n.List {
		name := want.Name
		largest := slices.MaxFunc(candidates, func(x, y *fleet.Host) int {
			return cmp.Or(cmp.Compare(x.Size.Get(name), y.Size.Get(name)), cmp.Compare(y.Spec.Name, x.Spec.Name))
		})
		enough, has := func(h *fleet.Host) bool { return n.Measure(h).Get(name) >= want.Value }, largest.Size.Get(name)
		switch {
		case enough(largest):
			continue
		case blame(enough):
			hosts, largestText = narrowed, "the largest"
		case blame(func(h *fleet.Host) bool { return h.Size.Get(name) > has }):
			largestText = "the largest host that the job may use"
		}
		hosts, largestText = hosts+" have sufficient "+name, largestText+", "+largest.Spec.Name
		if quantum := c.Class.Pool.Quantum; name == quantity.Memory && n.Asked <= has {
			return c.because("%s: %s rounds up to %s of %s, and %s, has %d",
				hosts, quantity.Size(n.Asked), prose.Count(want.Value/quantum, "share"), quantity.Size(quantum), largestText, has/quantum).about(name)
		} else if name == quantity.Memory {
			want.Value = n.Asked
		}
		if has == 0 {
			return c.because("%s: %s needs %s, and none has any", hosts, subject, quantity.Format(name, want.Value)).about(name).with(NoneHasAny)
		}
		return c.because("%s: %s needs %s, and %s, has %s", hosts, subject, quantity.Format(name, want.Value), largestText, quantity.Format(name, has)).about(name)
	}
	if !slices.ContainsFunc(candidates, n.FindsVolumes) {
		if blame(n.FindsVolumes) {
			hosts = narrowed
		}
		return c.because("%s have sufficient volumes: %s needs %s", hosts, subject, prose.Volumes(n.Volumes)).about(model.Volumes)
	}
	all := "them all"
	if len(slices.DeleteFunc(slices.Clone(n.List), func(a quantity.Amount) bool { return a.Value == 0 }))+min(1, len(n.Volumes)) == 2 {
		all = "both"
	}
	if blame(n.FitsEmpty) {
		hosts = narrowed
	}
	return c.because("%s are large enough: %s needs %s, and though some host has enough of each, no one host has %s", hosts, subject, NeedText(n), all)
}

func sizeTests(_ *Case, n *fleet.Need) (tests []Test) {
	for _, a := range n.List {
		tests = append(tests, Test{"total_" + a.Name, "too little " + a.Name + ", even when empty", func(s *fleet.Space) bool { return n.Measure(s.Host).Get(a.Name) < a.Value }})
	}
	return append(tests, Test{"volumes", "without " + prose.Volumes(n.Volumes), func(s *fleet.Space) bool { return !n.FindsVolumes(s.Host) }})
}

func noHostOfSize(c *Case) *Reason {
	return c.homeless(func(n *fleet.Need, matching []*fleet.Host) *Reason {
		var sizes []quantity.Size
		for _, h := range matching {
			if n.FitsEmpty(h) {
				sizes = append(sizes, quantity.Size(h.Size.Memory))
			}
		}
		if slices.Sort(sizes); sizes == nil {
			return nil
		}
		overage := ""
		if c.Class.ReserveOverage > 0 {
			overage = " or up to " + quantity.Size(c.Class.ReserveOverage).String() + " more"
		}
		return c.because("no hosts in class %s%s are of the size reserved: the job asks for whole machines of %s%s, and those large enough have %s",
			c.Class.Name, c.thatMatch(), quantity.Size(n.Asked), overage, prose.List(prose.Each(slices.Compact(sizes), quantity.Size.String), "or")).about(quantity.Memory)
	})
}

func reservationTests(_ *Case, n *fleet.Need) []Test {
	return []Test{{"size", "larger than the size reserved", func(s *fleet.Space) bool { return n.Oversized(s.Host) }}}
}

func poolTooSmall(c *Case) *Reason {
	if c.suited() || c.Least().Fits(fleet.Empty, 0) || c.homeless(func(*fleet.Need, []*fleet.Host) *Reason { return new(Reason) }) != nil {
		return nil
	}
	least := c.Least()
	if least.Loose() {
		return c.groupsTooSmall(least)
	}
	hosts, holds := c.capacity(least)
	held := heldText(holds, least)
	return c.because("class %s is too small for the job: it needs %s at once, and its %s could hold %s even when empty",
		c.Class.Name, askText(least), prose.Count(hosts, "suitable host"), held)
}

// capacity returns the number of suitable hosts, and how many of an ask's workers they would hold when empty.
func (c *Case) capacity(a *place.Ask) (hosts, holds int) {
	for h := range a.Suitable(&c.Worker) {
		hosts, holds = hosts+1, holds+c.Holds(new(c.Fleet.Get(h.ID).Space(fleet.Empty)), &c.Worker, a.Workers)
	}
	return hosts, holds
}

func heldText(holds int, least *place.Ask) string {
	if holds >= least.Workers {
		return "the workers only without the driver"
	}
	return "only " + strconv.Itoa(holds)
}

func (c *Case) groupsTooSmall(least *place.Ask) *Reason {
	largest, most := least, 0
	for grouped := range least.Groups(nil) {
		if _, holds := c.capacity(grouped); holds > most {
			largest, most = grouped, holds
		}
	}
	return c.because("no one %s in class %s is large enough for the job: it needs %s at once, and the largest, %s, could hold %s even when empty",
		c.Together, c.Class.Name, askText(least), largest.Group, heldText(most, least))
}

func hostsUnavailable(c *Case) *Reason {
	if c.suited() || !c.Least().Fits(fleet.Empty, 0) {
		return nil
	}
	var offline []string
	for n := range c.Least().Needs {
		for h := range c.Suitable(n) {
			switch m := c.Fleet.Get(h.ID); {
			case m.Online:
			case !m.Record.Down && m.Record.Fault() != "":
				offline = append(offline, h.Spec.Name+" is drained by its agent until a fault clears")
			default:
				offline = append(offline, h.Spec.Name+" is "+string(m.Record.State(c.Now)))
			}
		}
	}
	offline = fleet.Distinct(offline)
	text := prose.List(offline, "and")
	if len(offline) > prose.MostListed {
		text = strings.Join(offline[:prose.MostListed], ", ") + ", and more are drained or down"
	}
	return c.because("the online hosts in class %s%s cannot hold the job even when empty: %s", c.Class.Name, c.inGroup()+c.butAvoided(), text)
}

func onlineTests(*Case, *fleet.Need) []Test {
	return []Test{
		{"down", "down", func(s *fleet.Space) bool { return s.Record.Down }},
		{"drained", "drained", func(s *fleet.Space) bool { return !s.Online }},
	}
}
