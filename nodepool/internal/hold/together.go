package hold

import "iter"

// groups yields the forecast of a job that is to be together, in each group of some machines, or with nil of all.
func (f *Forecast) groups(among []int64) iter.Seq[*Forecast] {
	return func(yield func(*Forecast) bool) {
		for grouped := range f.Groups(among) {
			within := For(f.Within(grouped), f.overdue)
			if within.Except, within.by = f.Except, f.by; !yield(within) {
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

// pickTogether picks the group that will suit the job soonest.
func (f *Forecast) pickTogether(among []int64) (best *Plan) {
	for within := range f.groups(among) {
		if plan := within.pick(among); plan != nil && (best == nil || plan.Last.Before(best.Last)) {
			best = plan
		}
	}
	return best
}
