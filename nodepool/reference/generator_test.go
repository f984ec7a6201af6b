package reference

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
)

// profile is a kind of random history.
type profile struct {
	name      string
	histories int // in a default run
	machines  int // at most, to begin with
	commands  int
	alike     int      // the most like jobs in one submission
	always    []string // features; each of the others is in about half of the histories
	never     []string
	faults    bool // machines fall sick, exits are of every kind, and jobs are paused and throttled
	tolerant  bool // the tolerance of fair share is wide enough to bear on a few processes
	teamwork  int  // the percentage that have teams, limits on users, or another order
	topology  int  // the percentage that have racks or parts of GPUs
	services  int  // the percentage of commands that are about services
	edits     int  // the percentage of lines that change the configuration, on top of those that any history may have
	batchWork int  // the percentage of histories that have arrays and dependencies
}

// generator writes a history line by line, looking at the cluster so that most commands apply.
type generator struct {
	*rand.Rand
	profile
	w        *world
	features map[string]bool
	classes  map[string]map[string]string
	jobs     int
	batch    bool
}

func (g *generator) has(feature string) bool {
	if _, decided := g.features[feature]; !decided {
		g.features[feature] = slices.Contains(g.always, feature) || !slices.Contains(g.never, feature) && g.IntN(2) == 0
	}
	return g.features[feature]
}

// uses decides on one use of a feature.
func (g *generator) uses(feature string, percent int) bool {
	return g.has(feature) && g.IntN(100) < percent
}

// one picks one of some words.
func (g *generator) one(words string) string { return pick(g, strings.Fields(words)) }

func pick[T any](g *generator, items []T) T { return items[g.IntN(len(items))] }

// maybe returns " key=" and one of the values, or nothing.
func (g *generator) maybe(feature string, percent int, key, values string) string {
	if !g.uses(feature, percent) {
		return ""
	}
	return " " + key + "=" + g.one(values)
}

func (g *generator) opening() []string {
	lines := []string{g.pool("default"), g.pool("sub"), g.pool("leaf"), g.pool("other")}
	for _, name := range []string{"reserve", "fixed", "normal", "fixed2", "normal2", "normal3"} {
		lines = append(lines, g.class(name))
	}
	for i := range g.machines - g.IntN(min(g.machines, 6)) {
		lines = append(lines, g.machine(fmt.Sprintf("n%d", i)))
	}
	return append(lines, "pass")
}

func (g *generator) pool(name string) string {
	quantum := "1G"
	if g.has("quanta") {
		quantum = g.one("512M 1G 2G 3G")
	}
	selector := "selector: {pool: " + name + "}"
	switch name {
	case "default":
		return "pool {name: default, quantum: " + quantum + "}"
	case "other":
		return "pool {name: other, quantum: " + quantum + ", " + selector + "}"
	case "sub":
		return "pool {name: sub, parent: default, " + selector + "}"
	}
	return "pool {name: leaf, parent: " + g.one("sub sub default") + ", " + selector + "}"
}

// class makes a class, or changes a few keys of one made before.
func (g *generator) class(name string) string {
	policy := map[byte]config.Policy{'r': config.Reserve, 'f': config.FixedShare, 'n': config.FairShare}[name[0]]
	keys, known := g.classes[name]
	if !known {
		keys = map[string]string{"name": name, "policy": string(policy), "nodepool": "default"}
		g.classes[name] = keys
	}
	scale := 1 + g.machines/8
	quota := func() string {
		memory, cpu := fmt.Sprintf("memory: %dG", (1+g.IntN(24))*scale), fmt.Sprintf("cpu: %d", (1+g.IntN(8))*scale)
		return "{" + pick(g, []string{memory, memory, memory, cpu, memory + ", " + cpu, "gpu: " + g.one("0 1 2 4"), "disk: " + g.one("10G 30G")}) + "}"
	}
	for _, key := range []struct {
		name, feature string
		percent       int
		value         string
	}{
		{"nodepool", "pools", 40, g.one("sub sub leaf other")},
		{"priority", "priorities", 60, g.one("1 5 10 10 20")},
		{"weight", "weights", 70, g.one("50 100 200 300")},
		{"paused", "pauses", 8, "true"},
		{"limit", "limits", 35, quota()},
		{"guarantee", "guarantees", 25, quota()},
		{"default_resources", "defaults", 30, "{memory: " + g.one("1G 2G") + ", cpu: 1}"},
		{"reserve_overage", "overage", 90, g.one("2G 8G 64G")},
		{"max_time", "max_time", 20, "2h"},
		{"hold_after", "holds", 70, g.one("0s 30s 2m")},
		{"hold_patience", "holds", 50, g.one("2m 10m")},
		{"preempt_grace", "graces", 60, g.one("0s 5s 2m")},
		{"max_retries", "retries", 50, g.one("0 1")},
		{"max_driver_share", "drivers", 60, g.one("0.1 0.25 1")},
		{"initialization_cap", "ramping", 40, g.one("1 2")},
		{"expand_by_doubling", "ramping", 40, "true"},
	} {
		switch {
		case !policy.Uses(key.name) || known && g.IntN(6) > 0:
		case g.uses(key.feature, key.percent):
			keys[key.name] = key.value
		case key.name == "nodepool":
			keys[key.name] = "default"
		default:
			delete(keys, key.name)
		}
	}
	text := "class {name: " + name
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if key != "name" {
			text += ", " + key + ": " + keys[key]
		}
	}
	return text + "}"
}

func (g *generator) machine(name string) string {
	line := "machine " + name + " memory=" + g.one("4G 8G 8G 12G 16G 7680M") + " cpu=" + g.one("2 4 8 8") +
		g.maybe("gpus", 50, "gpu", "1 2 4") + g.maybe("counted", 50, "licence", "1 3") + g.maybe("volumes", 40, "disk", "5G 20G") +
		g.maybe("pools", 45, "label.pool", "sub sub leaf other") + g.maybe("constraints", 85, "label.model", "A A A B C") +
		g.maybe("ports", 80, "ports", "80 80-82 80,90-93") + g.maybe("volumes", 70, "volumes", "5G 5G,10G 10G,5G,20G")
	if g.uses("commands", 90) {
		line += g.one("_agent _agent _agent _agent _agent=ann")
	}
	return strings.ReplaceAll(line, "_", " ")
}

func (g *generator) someMachine() string { return fmt.Sprintf("n%d", g.IntN(g.machines)) }

func (g *generator) someClass() string {
	classes := "fixed fixed fixed2"
	if g.has("reservations") {
		classes += " reserve"
	}
	if g.has("fair") {
		classes += " normal normal normal normal2 normal2 normal3"
	}
	return g.one(classes)
}

func (g *generator) submit() string {
	g.jobs++
	name, class := fmt.Sprintf("j%d", g.jobs), g.someClass()
	if g.IntN(4) == 0 {
		name += fmt.Sprintf(".[1-%d]", 2+g.IntN(g.alike))
	}
	processes := g.one("1 1 1 2 3")
	if class[0] == 'n' {
		processes = fmt.Sprint(1 + g.IntN(2+2*g.machines))
	} else if g.machines > 32 && g.IntN(3) == 0 {
		processes = fmt.Sprint(1 + g.IntN(g.machines))
	}
	timed := 50
	if g.has("all timed") {
		timed = 100
	}
	line := "submit " + name + " user=" + g.one("ann ann bob cy") + " class=" + class + " processes=" + processes +
		g.maybe("memory", 92, "memory", "1G 2G 2G 3G 4G 4G 8G 8G 2500M 12G 16G") + g.maybe("cpus", 60, "cpu", "0.5 1 2 4") +
		g.maybe("gpus", 30, "gpu", "1 1 2") + g.maybe("counted", 20, "licence", "1 2") + g.maybe("volumes", 10, "disk", "2G 5G") +
		g.maybe("constraints", 30, g.one("in.model in.model not_in.model"), "A A B A,B A,C D") + g.maybe("constraints", 5, "exists.model", ",") +
		g.maybe("lists", 15, "machines", g.someMachine()+" "+g.someMachine()+","+g.someMachine()) +
		g.maybe("time limits", timed, "time_limit", "1m 3m 10m 10m 1h") +
		g.maybe("ports", 25, "ports", "0 80 0,0 0,81") + g.maybe("volumes", 25, "volumes", "4G 8G 4G,4G 20G")
	if g.faults {
		if line += g.maybe("pauses", 6, "paused", "1"); class[0] == 'n' {
			line += g.maybe("throttles", 25, "max_running", "1 2 5")
		}
	}
	if class != "reserve" {
		line += g.maybe("drivers", 30, "driver", "1G 2G 4G")
	}
	if g.uses("distinct", 25) {
		line += " distinct_hosts"
	}
	if g.uses("commands", 60) {
		line += " " + g.one("command command requeue")
	}
	if g.batch {
		return g.asBatchWork(line, name, class)
	}
	return line
}

// next returns a command, or "" if the one drawn does not apply.
func (g *generator) next() string {
	p := g.w.last
	if g.services > 0 && g.IntN(100) < g.services {
		return g.serviceCommand()
	} else if g.batch && g.IntN(3) == 0 {
		return g.batchCommand()
	}
	switch n := g.IntN(100); {
	case n < 38:
		return g.submit()
	case n < 48 && len(p.jobs) > 0:
		return g.one("release cancel") + " " + pick(g, p.jobs).Name
	case n < 53 && len(p.jobs) > 0 && g.has("patches"):
		return "patch " + pick(g, p.jobs).Name + " " + g.one("processes=1 processes=2 processes=6 memory=1G memory=8G time_limit=2m time_limit=1h class="+g.someClass())
	case n < 56 && len(p.jobs) > 0 && g.faults:
		return pick(g, []string{
			"health %s", "health %s", "health %s fault=full", "health %s no_account=ann", "health %s busy=80,93", "shun %s ann bob", "shun %s",
			fmt.Sprintf("exit %s %d %s", pick(g, p.jobs).Name, g.IntN(2), g.one("0 0 1")), g.one("restored stopped stopped"),
			"patch " + pick(g, p.jobs).Name + " " + g.one("max_running=1 max_running=0 paused=1 paused=0 paused=0"),
		})
	case n < 67 && len(p.processes) > 0:
		return g.report(pick(g, p.processes))
	case n < 79:
		return "wait " + g.one("1s 5s 30s 30s 2m 6m 20m")
	case n < 81 && g.has("jumps"):
		return "jump " + g.one("1s 40s 6m 2h")
	case n < 83:
		return g.one("stopped stopped settle restart")
	case n < 88 && g.has("drains"):
		return pick(g, []string{"drain %s", "drain %s for=5m", "drain %s in=5m", "drain %s in=12m for=10m", "resume %s", "resume %s"})
	case n < 91 && g.has("failures"):
		return g.one("down up up") + " %s"
	case n < 94 && g.has("resizes"):
		return pick(g, []string{g.machine(g.someMachine()), g.machine(g.someMachine()), "remove %s"})
	case n < 96 && g.has("allotments"):
		return "allotment " + pick(g, []string{"none", "0", fmt.Sprintf("%dG", (4+g.IntN(24))*(1+g.machines/8)), "16G"}) + pick(g, []string{"", " ann"})
	case g.has("reconfiguration") && n >= 96:
		return pick(g, []string{g.class(g.someClass()), g.class(g.someClass()), g.pool(g.one("default leaf other")), "remove-class normal3"})
	}
	return ""
}

// report is something that a process or its holder says.
func (g *generator) report(p *process) string {
	switch {
	case p.job.fair() && g.uses("ramping", 60):
		return fmt.Sprintf("initialized %s %d", p.owner(), p.Index)
	case p.job.Exec != nil:
		exits := []string{"0", "0", "1"}
		if g.faults {
			exits = append(exits, "0 exit", "1 exit", "0 interrupted", "0 shutdown", "137 lost", "127 cannot_start", "126 not_started", "0 forgotten")
		}
		return fmt.Sprintf("exit %s %d %s", p.owner(), p.Index, pick(g, exits))
	}
	return fmt.Sprintf("give-back %s %d", p.owner(), p.Index)
}

// history runs a random history, and returns it as far as its first fault.
func history(kind profile, seed uint64) (lines []string, failure *fault) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), profile: kind, w: newWorld(), features: map[string]bool{}, classes: map[string]map[string]string{}}
	g.batch = rand.New(rand.NewPCG(seed, 1)).IntN(100) < kind.batchWork
	teamwork, topology := newLine(g, seed), newTopology(g, seed)
	run := func(more ...string) {
		for i := range more {
			more[i] = topology.amend(teamwork.amend(more[i]))
		}
		if failure == nil {
			lines, failure = append(lines, more...), g.w.run(more...)
		}
	}
	run(teamwork.opening()...)
	run(g.opening()...)
	for given := 0; given < g.commands && failure == nil; {
		if line := teamwork.next(); line != "" {
			run(line)
		} else if line := g.next(); line != "" {
			given++
			if run(strings.Replace(line, "%s", g.someMachine(), 1)); g.w.pending && g.IntN(3) > 0 {
				run("pass")
			}
		}
	}
	run("settle")
	run("finish")
	return lines, failure
}
