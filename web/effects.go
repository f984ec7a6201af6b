package web

import (
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// An effect is one thing that a change would do, and to which jobs.
type effect struct {
	Verb, Tone string
	IDs        []int64

	Named, Folded []jobName
	Rest          string // the ids of those that are too many to name
}

func effectsOf(impact client.Impact) []effect {
	return []effect{
		{Verb: "would become impossible", Tone: "bad", IDs: impact.BecomesImpossible},
		{Verb: "would be preempted", Tone: "warn", IDs: impact.Preempts},
		{Verb: "would start", Tone: "good", IDs: impact.Starts},
		{Verb: "would then only need time", Tone: "info", IDs: impact.BecomesPossible},
	}
}

// effects names the jobs of each effect, and leaves out those that have none.
func (s *site) effects(v *visit, all ...effect) (effects []effect, _ error) {
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	for _, e := range all {
		jobs := make([]jobName, min(len(e.IDs), mostNamed))
		for i := range jobs {
			jobs[i].ID = e.IDs[i]
			if job := snapshot.Cluster.Job(nodepool.JobID(e.IDs[i])); job != nil {
				jobs[i].Name = job.Name
			}
		}
		if e.name(jobs); len(jobs) > 0 {
			effects = append(effects, e)
		}
	}
	return effects, nil
}

const namedInSight, mostNamed = 12, 200

// name takes the names of the first of its jobs.
func (e *effect) name(jobs []jobName) {
	shown, named := min(len(jobs), namedInSight), min(len(jobs), mostNamed)
	e.Named, e.Folded, e.Rest = jobs[:shown], jobs[shown:named], ranges(e.IDs[named:])
}

// ranges spells rising ids: "3, 7–12".
func ranges(ids []int64) string {
	var parts []string
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[n-1]+1 {
			n++
		}
		part := strconv.FormatInt(ids[0], 10)
		if n > 1 {
			part += "–" + strconv.FormatInt(ids[n-1], 10)
		}
		parts, ids = append(parts, part), ids[n:]
	}
	return strings.Join(parts, ", ")
}
