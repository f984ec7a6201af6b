package hold

import "iter"

// groups yields the forecast of a job that is to be together, in each group of some machines, or with nil of all.
func (f *Forecast) groups(among []int64) iter.Seq[*Forecast] {
	return func(yield func(*Forecast) bool) {
		for grouped := range f.Groups(among) {
			within := *f
			if within.Case = f.Within(grouped); !yield(&within) {
				return
			}
		}
	}
}

func (f *Forecast) possibleTogether() bool {
	for within := range f.groups(nil) {
		if within.Possible() {
			return true
		}
	}
	return false
}

// planTogether picks the group that will suit the job soonest.
func (f *Forecast) planTogether(among []int64) (best *Plan) {
	for within := range f.groups(among) {
		if plan := within.Plan(among); plan != nil && (best == nil || plan.Last.Before(best.Last)) {
			best = plan
		}
	}
	return best
}
