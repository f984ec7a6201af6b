package accept

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// checkPace checks what bears on when a job's work starts.
func checkPace(s *model.Shape, r *model.Request) *model.Error {
	inParts := s.Policy == config.FairShare || r.IsArray()
	for _, bound := range [...]struct {
		field string
		value int
	}{{"max_running", s.MaxRunning}, {"max_failures", r.StatedBatch().MaxFailures}} {
		if bound.value < 0 {
			return model.Refuse(model.Invalid, bound.field, "is %d; use 1 or more, or leave it out", bound.value)
		} else if bound.value > 0 && !inParts {
			return model.Refuse(model.Invalid, bound.field, "is for arrays and FAIR_SHARE jobs: the processes of a %s job start and end together", s.Policy)
		}
	}
	switch {
	case s.Nice < -model.MaxNice || s.Nice > model.MaxNice:
		return model.Refuse(model.Invalid, "nice", "is %d; use %d to %d", s.Nice, -model.MaxNice, model.MaxNice)
	case s.NotBefore < 0 || s.NotBefore.UTC().Year() > lastYear:
		return model.Refuse(model.Invalid, "not_before", "must be between the years 1970 and %d", lastYear)
	}
	return nil
}

func checkBatch(r *model.Request, s *model.Shape) *model.Error {
	if r.Batch == nil {
		return nil
	} else if r.Batch.Array.Len()*s.Processes > maxRuns {
		return model.Refuse(model.Invalid, "array", "has %d tasks of %d processes, and one job may have %d in all: split it into several", r.Batch.Array.Len(), s.Processes, maxRuns)
	}
	each := 0
	for i, d := range r.After() {
		field := fmt.Sprintf("after[%d]", i)
		if d.On == model.OnEach {
			each++
		}
		switch {
		case d.Job == 0:
			return model.Refuse(model.Invalid, field, "names no job; give its id as job or, in a batch, an earlier entry's name")
		case !slices.Contains(model.Triggers, d.On):
			names := prose.Each(model.Triggers, func(t model.Trigger) string { return string(t) })
			return model.Refuse(model.Invalid, field+".on", "%s is not known; use %s", prose.Quote(string(d.On)), prose.List(names, "or"))
		case d.On == model.OnEach && !r.IsArray():
			return model.Refuse(model.Invalid, field, "each is for two arrays, and this job is not one: use success")
		case each > maxEach:
			return model.Refuse(model.Invalid, field, "a job may wait for at most %d arrays task by task", maxEach)
		}
	}
	return cmp.Or(checkCount("after", len(r.After()), maxAfter), checkText("notify_to", r.Batch.NotifyTo, maxName))
}
