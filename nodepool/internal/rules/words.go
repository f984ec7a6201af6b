package rules

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// askText puts an ask in words, such as "2 processes of 28GiB memory and 0.5 cpu".
func askText(a *place.Ask) string {
	if severalTogether(a) {
		return processesText(a) + " within one " + a.Together
	}
	return processesText(a)
}

func severalTogether(a *place.Ask) bool {
	return a.Loose() && (a.Workers > 1 || a.Workers > 0 && a.WithDriver)
}

func processesText(a *place.Ask) (text string) {
	switch {
	case a.Worker.Whole && a.Worker.Asked == 0:
		return prose.Count(a.Workers, "whole machine")
	case a.Worker.Whole:
		return prose.Count(a.Workers, "whole machine") + " with " + NeedText(&a.Worker)
	case a.Workers == 0:
		return "a driver of " + NeedText(a.Driver)
	case a.WithDriver:
		text = "a driver of " + NeedText(a.Driver) + " with "
	}
	text += prose.Count(a.Workers, "process") + " of " + NeedText(&a.Worker)
	if a.Shape.DistinctHosts && (a.Workers > 1 || a.Worker.Preemptable) {
		text += " (one to a host)"
	}
	return text
}

// NeedText puts what one process takes in words.
func NeedText(n *fleet.Need) string {
	parts := make([]string, 0, 4)
	for _, a := range n.List {
		if a.Value > 0 {
			parts = append(parts, a.String())
		}
	}
	if len(n.Ports) > 0 {
		parts = append(parts, prose.Ports(n.Ports))
	}
	if len(n.Volumes) > 0 {
		parts = append(parts, prose.Volumes(n.Volumes))
	}
	return prose.List(parts, "and")
}

// Choices puts the job's machine list, constraints and group in words.
func (c *Case) Choices() []string {
	words := prose.Each(c.Constraints, model.Constraint.String)
	if len(c.Pinned) > 0 {
		words = slices.Insert(words, 0, "the name "+prose.List(c.Pinned, "or"))
	}
	if c.Group != nil {
		words = append(words, c.Group.String()+" (where its other processes are)")
	} else if c.Together != "" {
		words = append(words, "the need for a "+c.Together+" label")
	}
	return words
}

// conditions adds the other things that rule hosts out.
func (c *Case) conditions(agent bool) []string {
	words := c.Choices()
	if len(c.Worker.Ports) > 0 {
		words = append(words, "the need for "+prose.Ports(c.Worker.Ports))
	}
	if c.Program != "" && agent {
		words = append(words, "the need for an agent")
	}
	return words
}

func (c *Case) thatMatch() string {
	choices := c.Choices()
	if severalTogether(&c.Ask) {
		choices = choices[:len(choices)-1] // askText names the label
	}
	if c.Program != "" {
		return matching(choices) + " with an agent for the job" + c.butAvoided()
	}
	return matching(choices)
}

func (c *Case) inGroup() string {
	if c.Group == nil {
		return ""
	}
	return " with " + c.Group.String()
}

func (c *Case) butAvoided() string {
	if len(c.Avoided) == 0 {
		return ""
	}
	return " (leaving out " + prose.List(c.Avoided, "and") + ", where this work has failed)"
}

func matching(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " that match " + prose.List(conditions, "and")
}
