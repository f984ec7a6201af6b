package nodepool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// reason is a typed cause for waiting, with the figures that change slowly. Equal reasons for one
// cohort make equal sentences. The zero reason means that a check passed.
type reason struct {
	code        Code
	about       Code // for a cap: the code that it has when holdings are what pass it
	resource    string
	name        string // of a machine or class, or a list of them
	asked, have int64
	count       int
	other       JobID
	at          Time
	form        form
	driver      bool // it is the driver that has no host, or the ask includes it
	narrowed    bool // a host that the job's own conditions rule out would do
	outsized    bool // such a host is larger than the one named
}

// form picks among the sentences of one code.
type form uint8

const (
	plain form = iota
	noListedHost
	noHostMeetsOne
	noHostMeetsAll
	noPorts
	portsInUse
	noAgent
	noAccount
	runsLater
	retrying
	awaitingFirst
	doubling
	onlyCostlier
	endlessDrain
)

func (r *reason) actor() Actor {
	switch r.form {
	case runsLater:
		return Nobody
	case endlessDrain:
		return User
	case noAccount:
		return Admin
	}
	switch r.code {
	case PoolEmpty, ClassPaused, HostsUnavailable:
		return Admin
	case NoMatchingHost, NoHostLargeEnough, NoHostOfSize, PoolTooSmall, ExceedsLimit, JobPaused, AtMaximum:
		return User
	}
	return Nobody
}

func (r *reason) amount(value int64) string {
	return quantity.Amount{Name: r.resource, Value: value}.String()
}

// sentence tells a reason to the job's owner.
func (r *reason) sentence(a *ask) string {
	class := a.rules.Name
	switch r.code {
	case PoolEmpty:
		if r.driver {
			return fmt.Sprintf("class %s has no machine for a driver: its own nodepool, %s, is empty", class, a.rules.Pool.Name)
		}
		return fmt.Sprintf("class %s has no machines: its nodepool, %s, is empty", class, a.rules.Pool.Name)
	case NoMatchingHost:
		return r.mismatch(a)
	case NoHostLargeEnough:
		return r.tooSmall(a)
	case NoHostOfSize:
		overage := ""
		if a.rules.ReserveOverage > 0 {
			overage = " or up to " + quantity.Size(a.rules.ReserveOverage).String() + " more"
		}
		return fmt.Sprintf("no hosts in class %s%s are of the size reserved: the job asks for whole machines of %s%s, and those large enough have %s",
			class, a.thatMatch(), quantity.Size(a.worker.asked), overage, r.name)
	case PoolTooSmall:
		held := "only " + strconv.FormatInt(r.have, 10)
		if r.have >= r.asked {
			held = "the workers only without the driver"
		}
		return fmt.Sprintf("class %s is too small for the job: it needs %s at once, and its %s could hold %s even when empty",
			class, a.leastStart().describe(), prose.Count(r.count, "suitable host"), held)
	case ExceedsLimit:
		return r.exceeds(a)
	case JobPaused:
		if a.shape.Paused == PausedByRestore {
			return "the database was restored from a backup, and no agent can tell whether this job has run since, so class " + class +
				" starts nothing for it until its owner resumes it"
		}
		return "the job is paused, and class " + class + " starts nothing more for it until it is resumed"
	case Throttled:
		return fmt.Sprintf("the job has its max_running of %s in class %s, and the rest start as those end", prose.Count(a.shape.MaxRunning, "process"), class)
	case ClassPaused:
		return fmt.Sprintf("class %s is paused, and starts nothing until an admin unpauses it", class)
	case HostsUnavailable:
		return fmt.Sprintf("the online hosts in class %s%s cannot hold the job even when empty: %s", class, a.butAvoided(), r.name)
	case AtMaximum:
		bound := "its hosts" + a.butAvoided() + " could hold"
		if r.resource != "" {
			bound = "its limit of " + r.amount(r.asked) + " allows"
		}
		if r.form == runsLater {
			bound += ", and the rest start as those end"
		}
		return fmt.Sprintf("the job has %s, which is all that class %s can give it: that is as many as %s", prose.Count(int(r.have), "process"), class, bound)
	}
	return r.waiting(a)
}

// waiting tells the reasons that time alone may mend.
func (r *reason) waiting(a *ask) string {
	class := a.rules.Name
	switch r.code {
	case AllotmentReached:
		return fmt.Sprintf("user %s's other non-preemptable work leaves too little of their %s allotment for this job in class %s, which is charged %s",
			a.shape.User, quantity.Size(r.have), class, quantity.Size(r.asked))
	case LimitReached:
		if r.asked == 0 {
			return fmt.Sprintf("class %s is over its limit of %s, and starts nothing until it is back within it", class, r.amount(r.have))
		}
		return fmt.Sprintf("class %s's running work leaves too little of its limit of %s for the %s that this job needs",
			class, r.amount(r.have), quantity.Format(r.resource, r.asked))
	case DriverShareReached:
		return fmt.Sprintf("drivers in class %s may use %s together, and those running leave too little for this job's, which needs %s",
			class, r.amount(r.have), quantity.Format(r.resource, r.asked))
	case RampingUp:
		switch r.form {
		case retrying:
			return fmt.Sprintf("a process failed, and class %s starts no more for this job until %s", class, r.at)
		case doubling:
			return fmt.Sprintf("class %s grows jobs by doubling: this one may have %s until more of them report that they have initialised", class, prose.Count(int(r.have), "process"))
		}
		return fmt.Sprintf("class %s gives a job at most %s until one reports that it has initialised", class, prose.Count(int(r.have), "process"))
	case AwaitingPreemption:
		return "room is kept for this job in class " + class + ", and it gets it when the preempted work there has stopped"
	case FairShareReached:
		return "other fair-share work has the room for " + a.describe() + ", and this job's claim in class " + class + " is not strong enough to take it"
	case MaintenanceAhead:
		lasts := "has no time limit"
		if a.shape.TimeLimit != 0 {
			lasts = "may run for " + a.shape.TimeLimit.String()
		}
		return fmt.Sprintf("class %s has room on %s, but a drain is planned there from %s and the job %s", class, r.name, r.at, lasts)
	case GuaranteeHeadroom:
		return fmt.Sprintf("class %s has room, but it is kept for class %s's guarantee of %s", class, r.name, r.amount(r.have))
	case HeldForJob:
		return fmt.Sprintf("class %s has room, but it is held for job %d, which is ahead in line", class, r.other)
	}
	if r.form == onlyCostlier {
		return fmt.Sprintf("the hosts in class %s where the job's charge would be within its caps are busy, and the free ones would cost too much", class)
	}
	return "the hosts in class " + class + a.thatMatch() + " are busy: there is not enough free room for " + a.describe()
}

func (r *reason) mismatch(a *ask) string {
	hosts := "no hosts in class " + a.rules.Name
	if r.driver {
		hosts = "no hosts that class " + a.rules.Name + " may use for a driver"
	}
	switch r.form {
	case noListedHost:
		return hosts + " are in the job's list of machines: " + prose.List(a.pinned, "and")
	case noHostMeetsOne:
		if k := a.constraints[r.count]; k.Op == Exists {
			return hosts + " have the label " + k.Label
		}
		return hosts + " match " + a.constraints[r.count].String()
	case noHostMeetsAll:
		return hosts + " match all of " + prose.List(a.choices(), "and")
	case noPorts:
		return hosts + matching(a.choices()) + " offer " + portsText(a.worker.ports)
	case portsInUse:
		return hosts + matching(a.choices()) + " can offer " + portsText(a.worker.ports) + ": programs outside Berth are listening there"
	case noAccount:
		return hosts + matching(a.conditions(false)) + " can run user " + a.shape.User + "'s command: there is no ordinary Unix account of that name on them"
	}
	if r.narrowed {
		hosts += matching(a.conditions(false))
	}
	text := hosts + " have an agent that can run user " + a.shape.User + "'s command"
	if a.shape.User == rootUser {
		text += ": commands never run as root, so submit as another user, or start an agent with --run-as"
	}
	return text
}

func (r *reason) tooSmall(a *ask) string {
	n, subject := &a.worker, "each process"
	if r.driver {
		n, subject = a.driver, "the driver"
	}
	hosts, largest := "no hosts in class "+a.rules.Name, "the largest host"
	if r.narrowed {
		hosts, largest = hosts+matching(a.conditions(true)), "the largest"
	} else if r.outsized {
		largest = "the largest host that the job may use"
	}
	quantum := a.rules.Pool.Quantum
	switch {
	case r.resource == "":
		return fmt.Sprintf("%s are large enough: %s needs %s, and though some host has enough of each, no one host has %s",
			hosts, subject, n.describe(), bothOrAll(n))
	case r.resource == Volumes:
		return fmt.Sprintf("%s have sufficient volumes: %s needs %s", hosts, subject, volumesText(n.volumes))
	case r.resource == quantity.Memory && n.asked <= r.have:
		return fmt.Sprintf("%s have sufficient memory: %s rounds up to %s of %s, and %s, %s, has %d",
			hosts, quantity.Size(n.asked), prose.Count(int(n.size.memory/quantum), "share"), quantity.Size(quantum), largest, r.name, r.have/quantum)
	}
	asked := n.size.get(r.resource)
	if r.resource == quantity.Memory {
		asked = n.asked
	}
	if r.have == 0 {
		return fmt.Sprintf("%s have sufficient %s: %s needs %s, and none has any", hosts, r.resource, subject, quantity.Format(r.resource, asked))
	}
	return fmt.Sprintf("%s have sufficient %s: %s needs %s, and %s, %s, has %s",
		hosts, r.resource, subject, quantity.Format(r.resource, asked), largest, r.name, quantity.Format(r.resource, r.have))
}

func (r *reason) exceeds(a *ask) string {
	class, charged := a.rules.Name, "the job is charged "+r.amount(r.asked)
	if n := &a.worker; n.borrows && r.about != LimitReached {
		charged = "the driver is charged " + r.amount(r.asked)
	} else if n.variable() {
		charged = "the job is charged at least " + r.amount(r.asked) + " for whole machines or volumes"
	} else if r.resource == quantity.Memory && n.asked != n.size.memory {
		charged += fmt.Sprintf(" (%s rounds up to %s a process)", quantity.Size(n.asked), quantity.Size(n.size.memory))
	}
	switch limit := quantity.Format(r.resource, r.have); r.about {
	case AllotmentReached:
		return fmt.Sprintf("%s in class %s, more than user %s's whole allotment of %s", charged, class, a.shape.User, limit)
	case LimitReached:
		return fmt.Sprintf("%s, more than class %s's whole limit of %s", charged, class, limit)
	case DriverShareReached:
		return fmt.Sprintf("the driver is charged %s, more than the %s that all drivers in class %s may use", r.amount(r.asked), limit, class)
	default:
		return fmt.Sprintf("%s, more than the %s that guarantees, such as class %s's, leave to class %s", charged, limit, r.name, class)
	}
}

// describe puts an ask in words, such as "2 processes of 28GiB memory and 0.5 cpu".
func (a *ask) describe() string {
	var parts []string
	if a.withDriver {
		parts = append(parts, "a driver of "+a.driver.describe())
	}
	switch {
	case a.worker.whole && a.worker.asked == 0:
		parts = append(parts, prose.Count(a.workers, "whole machine"))
	case a.worker.whole:
		parts = append(parts, prose.Count(a.workers, "whole machine")+" with "+a.worker.describe())
	case a.workers > 0:
		text := prose.Count(a.workers, "process") + " of " + a.worker.describe()
		if a.shape.DistinctHosts && (a.workers > 1 || a.worker.borrows) {
			text += " (one to a host)"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " with ")
}

func (n *need) describe() string {
	parts := make([]string, 0, 4)
	for _, a := range n.list {
		if a.Value > 0 {
			parts = append(parts, a.String())
		}
	}
	if len(n.ports) > 0 {
		parts = append(parts, portsText(n.ports))
	}
	if len(n.volumes) > 0 {
		parts = append(parts, volumesText(n.volumes))
	}
	return prose.List(parts, "and")
}

func bothOrAll(n *need) string {
	kinds := min(1, len(n.volumes))
	for _, a := range n.list {
		kinds += int(min(1, a.Value))
	}
	if kinds == 2 {
		return "both"
	}
	return "them all"
}

// choices puts the job's machine list and constraints in words.
func (d *demand) choices() (words []string) {
	if len(d.pinned) > 0 {
		words = append(words, "the name "+prose.List(d.pinned, "or"))
	}
	for i := range d.constraints {
		words = append(words, d.constraints[i].String())
	}
	return words
}

// conditions adds the other things that rule hosts out.
func (d *demand) conditions(agent bool) []string {
	words := d.choices()
	if len(d.worker.ports) > 0 {
		words = append(words, "the need for "+portsText(d.worker.ports))
	}
	if d.command && agent {
		words = append(words, "the need for an agent")
	}
	return words
}

func (d *demand) thatMatch() string {
	if d.command {
		return matching(d.choices()) + " with an agent for the job" + d.butAvoided()
	}
	return matching(d.choices())
}

func (d *demand) butAvoided() string {
	if len(d.avoided) == 0 {
		return ""
	}
	return " (leaving out " + prose.List(d.avoided, "and") + ", where this work has failed)"
}

func matching(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " that match " + prose.List(conditions, "and")
}

// String spells a constraint as model=A100, model!=T4|P100 or "any model".
func (k Constraint) String() string {
	values := k.Values
	if len(values) > prose.MostListed {
		values = append(slices.Clone(values[:prose.MostListed]), "…")
	}
	switch k.Op {
	case Exists:
		return "any " + k.Label
	case NotIn:
		return k.Label + "!=" + strings.Join(values, "|")
	}
	return k.Label + "=" + strings.Join(values, "|")
}

func portsText(ports []int) string {
	var parts []string
	for _, port := range ports {
		if port != 0 {
			parts = append(parts, "port "+strconv.Itoa(port))
		}
	}
	if free := len(ports) - len(parts); free > 0 {
		parts = append(parts, prose.Count(free, "free port"))
	}
	return prose.List(parts, "and")
}

func volumesText(sizes []quantity.Size) string {
	parts := make([]string, len(sizes))
	for i, size := range sizes {
		parts[i] = "a volume of " + size.String()
	}
	return prose.List(parts, "and")
}

func sizesOf(hosts []*host) string {
	sizes := map[int64]bool{}
	for _, h := range hosts {
		sizes[h.size.memory] = true
	}
	var words []string
	for _, size := range slices.Sorted(maps.Keys(sizes)) {
		words = append(words, quantity.Size(size).String())
	}
	return prose.List(words, "or")
}

func offlineHosts(states map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(states)) {
		words = append(words, name+" is "+states[name])
	}
	if len(words) > prose.MostListed {
		return strings.Join(words[:prose.MostListed], ", ") + ", and more are drained or down"
	}
	return prose.List(words, "and")
}
