// Package rules says why a job waits. It owns one ordered table and no state.
//
// Admission, the deferral, an explanation's further reasons and its funnel all walk that table, so they cannot
// disagree. It promises that a case's Watch names everything that could change what Judge said.
package rules

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Rule is one kind of wait.
type Rule struct {
	Code     model.Code
	ActionBy model.Actor
	// Gate is whether admission must run the check. It need not if finding seats proves that the check passes.
	Gate bool
	// Cap is the kind of cap that the rule tells of, if any. Admission tests those itself.
	Cap share.CapKind
	// Until is what can end the wait, besides a change to the job or the configuration. What can begin it,
	// Check tells the case as it passes.
	Until Events
	// Check returns nil if the rule does not apply. Of the Reason it need fill in only the Message.
	Check func(*Case) *Reason
	// Funnel returns the tests by which the rule counts machines out. It may be nil.
	Funnel func(*Case, *fleet.Need) []Test
}

// Table has the rules in the order in which they are tested.
var Table = []Rule{
	{Code: model.PoolEmpty, ActionBy: model.Admin, Until: Machines, Check: poolEmpty, Funnel: poolTests},
	{Code: model.NoMatchingHost, ActionBy: model.User, Until: Machines, Check: noMatchingHost, Funnel: matchTests},
	{Code: model.NoHostLargeEnough, ActionBy: model.User, Until: Machines, Check: noHostLargeEnough, Funnel: sizeTests},
	{Code: model.NoHostOfSize, ActionBy: model.User, Until: Machines, Check: noHostOfSize, Funnel: reservationTests},
	{Code: model.PoolTooSmall, ActionBy: model.User, Until: Machines, Check: poolTooSmall},
	{Code: model.ExceedsLimit, ActionBy: model.User, Gate: true, Until: Machines, Check: exceedsLimit},
	{Code: model.DependencyFailed, ActionBy: model.User, Gate: true, Check: dependencyFailed},
	{Code: model.JobPaused, ActionBy: model.User, Gate: true, Check: jobPaused},
	{Code: model.UpdateHalted, ActionBy: model.User, Gate: true, Check: updateHalted},
	{Code: model.AwaitingDependency, Gate: true, Check: awaitingDependency},
	{Code: model.NotBefore, Gate: true, Check: notBefore},
	{Code: model.Throttled, Gate: true, Check: throttled},
	{Code: model.ClassPaused, ActionBy: model.Admin, Gate: true, Check: classPaused},
	{Code: model.HostsUnavailable, ActionBy: model.Admin, Until: Machines, Check: hostsUnavailable, Funnel: onlineTests},
	{Code: model.AwaitingPreemption, Until: FreeRoom, Check: awaitingPreemption},
	{Code: model.AtMaximum, ActionBy: model.User, Until: Machines | Caps, Check: atMaximum},
	{Code: model.AllotmentReached, Cap: share.Allotment, Until: Caps, Check: capReached(share.Allotment)},
	{Code: model.UserLimitReached, Cap: share.UserLimit, Until: Caps, Check: capReached(share.UserLimit)},
	{Code: model.TeamLimitReached, Cap: share.TeamLimit, Until: Caps, Check: capReached(share.TeamLimit)},
	{Code: model.LimitReached, Cap: share.Limit, Until: Caps, Check: capReached(share.Limit)},
	{Code: model.DriverShareReached, Cap: share.DriverShare, Until: Caps, Check: capReached(share.DriverShare)},
	{Code: model.RampingUp, Gate: true, Check: rampingUp},
	{Code: model.FairShareReached, Until: Shares, Check: fairShareReached},
	{Code: model.HostsBusy, Until: FreeRoom, Check: hostsBusy, Funnel: roomTests},
	{Code: model.MaintenanceAhead, Until: FreeRoom, Check: maintenanceAhead, Funnel: drainTests},
	{Code: model.GuaranteeHeadroom, Cap: share.Headroom, Until: Caps | FreeRoom, Check: guaranteeHeadroom},
	{Code: model.HeldForJob, Gate: true, Until: Caps | FreeRoom, Check: heldForJob, Funnel: holdTests},
}

// Position returns a code's place in the table.
func Position(code model.Code) int {
	return slices.IndexFunc(Table, func(r Rule) bool { return r.Code == code })
}

// Reason is a typed cause for waiting.
type Reason struct {
	model.Deferral             // without Since
	Detail         Detail      // which case of the code it is, where remedies differ
	Cap            *share.Cap  // the one in the way
	Kept           *share.Cap  // the one of which a hold keeps the rest
	Driver         bool        // it is the driver that has no host
	Machine        string      // with the drain that is in the way
	Job            model.JobID // that it waits for, or that has the hold
	At             model.Time
}

// Apart reports whether the reason has nothing to do with machines or with other work on them.
func (r *Reason) Apart() bool {
	return Table[Position(r.Code)].Gate && Table[Position(r.Code)].Until == 0 && r.Code != model.RampingUp
}

// Detail tells apart the causes of one code.
type Detail uint8

// The details.
const (
	Plain      Detail = iota
	Unequipped        // no_matching_host: for want of ports or an account, not of a name or label
	NoAgent           // no_matching_host
	NoneHasAny        // no_host_large_enough: of the resource
	Retrying          // ramping_up: until At
)

// Test is one stage of the funnel.
type Test struct {
	Check, Text string
	Fails       func(*fleet.Space) bool
}

// apply runs a rule, and completes its reason.
func (c *Case) apply(rule *Rule) *Reason {
	r := rule.Check(c)
	if r != nil && r.Code == "" {
		r.Code, r.ActionBy = rule.Code, rule.ActionBy
	}
	return r
}

// Judge returns the first reason that applies, or nil if the job could start, and fills in the Watch.
func (c *Case) Judge() *Reason {
	for i := range Table {
		if r := c.apply(&Table[i]); r != nil {
			c.Watch.On |= Table[i].Until
			return r
		}
	}
	return nil
}

// All returns every reason that applies, in order.
func (c *Case) All() (reasons []*Reason) {
	for i := range Table {
		if r := c.apply(&Table[i]); r != nil {
			if reasons = append(reasons, r); r.Code == model.AwaitingPreemption {
				break // what it lacks is kept for it
			}
		}
	}
	return reasons
}

// Hopeless returns the first reason that would apply if nothing else ran and the job were not paused, or nil.
func (c *Case) Hopeless() *Reason {
	for i := range Table {
		if rule := &Table[i]; rule.Until == Machines || rule.Code == model.ClassPaused {
			if r := c.apply(rule); r != nil {
				return r
			}
		}
	}
	return nil
}

// Gate returns a rule that stops the job whatever room there is, or nil. For a claim it leaves out the class's limit on
// resources, since the job may be due what another of its class holds. It tests all the caps at once, and first: the jobs
// that wait for those are the ones that are tried again and again.
func (c *Case) Gate(claiming bool) *Rule {
	if c.Capped() {
		for k := range c.Shares.Caps(c.Fleet, c.Account, c.leastBill(), share.WithHoldings) {
			if k.Passed() && (!claiming || k.Kind != share.Limit || k.Resource == config.Jobs) {
				c.fallShort(&k, k.Asked)
				return &Table[slices.IndexFunc(Table, func(r Rule) bool { return r.Cap == k.Kind })]
			}
		}
	}
	// An elastic job may not grow while what it would need to start again is impossible.
	regrows := c.Driver != nil && !c.WithDriver
	c.quiet = true
	defer func() { c.quiet = false }()
	for i := range Table {
		if rule := &Table[i]; (rule.Gate || regrows && rule.Until == Machines) && rule.Check(c) != nil {
			return rule
		}
	}
	return nil
}

// Funnel returns every rule's tests for one kind of process, and how many of them are about matching.
func (c *Case) Funnel(n *fleet.Need) (tests []Test, matching int) {
	for _, rule := range Table {
		if rule.Funnel != nil {
			if tests = append(tests, rule.Funnel(c, n)...); rule.Code == model.NoMatchingHost {
				matching = len(tests)
			}
		}
	}
	return tests, matching
}
