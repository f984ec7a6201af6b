package reference

import (
	"cmp"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	histories = flag.Int("histories", 0, "how many random histories to run in each profile, in place of its default")
	shrinks   = flag.Int("shrinks", 1500, "how many shorter histories to try, for one that fails")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random history")
)

var profiles = []profile{
	{name: "mixed", histories: 150, machines: 6, commands: 60, alike: 3, batchWork: 25, teamwork: 30, topology: 20, always: []string{"memory", "fair"}, never: []string{"all timed"}},
	{name: "admission", histories: 80, machines: 6, commands: 60, alike: 3, batchWork: 25, teamwork: 30, topology: 20, always: []string{"memory", "reservations"}, never: []string{"fair", "all timed"}},
	{
		name: "sharing", histories: 80, machines: 6, commands: 50, alike: 2, batchWork: 25, teamwork: 30, topology: 20, always: []string{"memory", "fair", "weights"},
		never: []string{"pauses", "reservations", "lists", "all timed", "failures", "allotments", "ports", "volumes"},
	},
	{
		name: "holds", histories: 80, machines: 4, commands: 60, alike: 3, batchWork: 25, teamwork: 30, topology: 20, always: []string{"memory", "holds", "time limits", "all timed"},
		never: []string{"pauses", "jumps", "drains", "failures", "resizes", "reconfiguration", "patches", "guarantees", "priorities"},
	},
	{
		name: "teams", histories: 60, machines: 4, commands: 70, alike: 3, batchWork: 25, teamwork: 100, always: []string{"memory"},
		never: []string{"pauses", "lists", "failures", "counted"},
	},
	{
		name: "edits", histories: 40, machines: 5, commands: 60, alike: 3, batchWork: 15, teamwork: 100, edits: 25, always: []string{"memory", "fair", "teams", "quanta", "pools"},
		never: []string{"pauses", "lists", "failures", "counted", "all timed"},
	},
	{
		name: "tolerance", histories: 30, machines: 10, commands: 50, alike: 2, batchWork: 15, teamwork: 100, edits: 8, tolerant: true, always: []string{"memory", "fair", "weights"},
		never: []string{"pauses", "reservations", "lists", "all timed", "failures", "allotments", "ports"},
	},
	{
		name: "topology", histories: 60, machines: 6, commands: 60, alike: 3, batchWork: 25, teamwork: 15, topology: 100, always: []string{"memory", "fair"},
		never: []string{"pauses", "lists", "counted", "ports", "all timed"},
	},
	{name: "faults", histories: 20, machines: 6, commands: 60, alike: 3, batchWork: 25, teamwork: 30, topology: 20, faults: true, always: []string{"memory", "commands", "failures"}, never: []string{"all timed"}},
	{
		name: "batch", histories: 60, machines: 5, commands: 70, alike: 2, batchWork: 100, always: []string{"memory", "fair", "commands", "retries", "throttles"},
		never: []string{"all timed", "lists", "constraints", "gpus", "counted", "pauses"},
	},
	{
		name: "batch_faults", histories: 30, machines: 4, commands: 70, alike: 2, batchWork: 100, faults: true, always: []string{"memory", "fair", "commands", "failures"},
		never: []string{"all timed", "lists", "constraints", "gpus", "counted", "pools", "ports", "volumes"},
	},
	{
		name: "services", histories: 60, machines: 5, commands: 100, alike: 1, services: 60, batchWork: 15, teamwork: 20, topology: 15, faults: true,
		always: []string{"memory", "commands"}, never: []string{"all timed", "lists", "counted"},
	},
	// Searches take short cuts, and walks are cut, only when there are many machines and processes.
	{name: "large", histories: 4, machines: 90, commands: 40, alike: 6, batchWork: 25, teamwork: 30, topology: 20, always: []string{"memory", "fair"}, never: []string{"all timed"}},
	{name: "huge", histories: 1, machines: 300, commands: 20, alike: 6, batchWork: 25, teamwork: 30, topology: 20, always: []string{"memory", "fair", "pools"}, never: []string{"all timed"}},
}

// TestSeedsThatOnceFailed keeps to the generator as it is, so testdata/regressions has what they showed at the time.
func TestSeedsThatOnceFailed(t *testing.T) {
	t.Parallel()
	plain := map[string][]uint64{"mixed": {1021, 5025, 9068}, "large": {9017, 9049, 9051, 9052, 9053, 9099}, "sharing": {1331, 9136}, "admission": {5199}}
	withBatchWork := map[string][]uint64{"batch": {1234, 1251, 1346, 3118, 3320, 3438, 5136, 5167, 8008, 8156}, "batch_faults": {1067, 1183, 1228, 1282, 3451, 3499}}
	withAll := map[string][]uint64{
		"holds": {1053, 1114}, "sharing": {20000, 20233, 30046, 30102, 100128}, "batch": {30243, 100047, 100112, 204204}, "batch_faults": {70049, 100069}, "services": {90100, 100213},
		"teams":    {1062, 1145, 1153, 1168, 1216, 1222, 1261, 1332, 20159, 20184, 20248, 30199, 100149},
		"topology": {21, 37, 183, 318, 1022, 1158, 1188, 3120, 3974, 20157, 61006},
	}
	for _, kind := range profiles {
		replay := func(seeds []uint64) {
			for _, seed := range seeds {
				_, failure := history(kind, seed)
				assert.Nil(t, failure, "%s %d", kind.name, seed)
			}
		}
		replay(withBatchWork[kind.name])
		replay(withAll[kind.name])
		kind.batchWork, kind.teamwork, kind.topology = 0, 0, 0
		replay(plain[kind.name])
	}
}

func TestRandomHistories(t *testing.T) {
	for _, kind := range profiles {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			failures := map[string][]uint64{}
			for i := range uint64(cmp.Or(*histories, kind.histories)) {
				lines, failure := history(kind, *firstSeed+i)
				if failure == nil {
					continue
				}
				if failures[failure.rule] = append(failures[failure.rule], *firstSeed+i); len(failures[failure.rule]) <= 2 {
					lines = shrink(lines, failure.rule)
					w, out := newWorld(), new(transcript)
					w.report = out.note
					t.Errorf("seed %d: %v\n\nnew\n%s\n----\n%s\n", *firstSeed+i, w.run(lines...), strings.Join(lines, "\n"), strings.Join(out.lines, "\n"))
				}
			}
			for rule, seeds := range failures {
				t.Logf("seeds %v broke: %s", seeds, rule)
			}
		})
	}
}

// optional matches the parts that a line still makes sense without.
var optional = regexp.MustCompile(`, \w+: (\{[^}]*\}|[^,}]+)| [\w.]+=\S+| (distinct_hosts|command|requeue|agent|service)\b|\.\[1-\d+\]| \+ .*`)

// shrink drops lines, and then parts of lines, for as long as the same rule is broken.
func shrink(lines []string, rule string) []string {
	budget := *shrinks
	try := func(shorter []string) bool {
		if budget--; budget < 0 {
			return false
		}
		failure := newWorld().run(shorter...)
		if failure == nil || failure.rule != rule {
			return false
		}
		lines = shorter
		return true
	}
	for before := 0; before != len(strings.Join(lines, "")); {
		before = len(strings.Join(lines, ""))
		for size := len(lines) / 2; size > 0; size /= 2 {
			for i := len(lines) - size; i >= 0; i -= size {
				try(slices.Concat(lines[:i], lines[i+size:]))
			}
		}
		for i := range lines {
			for _, span := range slices.Backward(optional.FindAllStringIndex(lines[i], -1)) {
				try(slices.Concat(lines[:i], []string{lines[i][:span[0]] + lines[i][span[1]:]}, lines[i+1:]))
			}
		}
	}
	return lines
}
