package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// A goal tests a changed shape with the scheduler's predicates. It only picks what is worth a trial.
type goal func(*model.Shape) bool

// supposing returns the case that the job would have with another shape.
func (q *inquiry) supposing(shape *model.Shape) *rules.Case {
	job, world, account := *q.Job, q.World, q.Account
	if job.Shape = shape; shape.Class != q.Job.Class {
		world = q.Suppose().World
		account = world.Shares.Admit(&job)
	}
	return new(world.Open(&job, place.NewDemand(shape, q.Program, world.Config.Class(shape.Class)), account))
}

func (q *inquiry) startsNow(shape *model.Shape) bool {
	c := q.supposing(shape)
	return c.Gate(false) == nil && hasRoom(c, place.AllFences)
}

func (q *inquiry) possible(shape *model.Shape) bool { return q.supposing(shape).Hopeless() == nil }

// getsFurther is met by a shape that gets past the job's reason, if only to a later one.
func (q *inquiry) getsFurther(shape *model.Shape) bool {
	r := q.supposing(shape).Hopeless()
	return r == nil || rules.Position(r.Code) > rules.Position(q.hopeless.Code)
}

// reshape returns the fix that gives the job a shape.
func (q *inquiry) reshape(kind string, shape *model.Shape, format string, args ...any) fix {
	request := q.Job.Request
	request.Shape = shape
	return fix{kind: kind, text: fmt.Sprintf(format, args...), Steps: Steps{Request: &request}}
}

// changed returns a copy of the job's shape with an edit.
func (q *inquiry) changed(edit func(*model.Shape)) *model.Shape {
	shape := *q.Job.Shape
	edit(&shape)
	return &shape
}

// requestFixes returns changes to the job's request within its class, the smallest first.
func (q *inquiry) requestFixes() (fixes []fix) {
	switch {
	case q.promised():
		return nil
	case q.first.Code == model.DependencyFailed:
		return q.dependencyFixes()
	case q.first.Code == model.AwaitingDependency:
		return nil // they are those of the job in the way
	case q.first.Code == model.NotBefore:
		return []fix{q.reshape("start_sooner", q.changed(func(s *model.Shape) { s.NotBefore = 0 }), "drop not_before, which is %s", q.Shape.NotBefore)}
	case q.first.Code == model.JobPaused:
		return []fix{q.resumeJobFix()}
	case q.first.Code == model.Throttled:
		return []fix{q.reshape("max_running", q.changed(func(s *model.Shape) { s.MaxRunning = 0 }), "lift max_running, which is %d", q.Shape.MaxRunning)}
	case q.Job.IsService() && (q.Job.State != model.Deferred || q.Job.Roster().Stable != nil):
		return q.serviceFixes()
	case q.Job.State != model.Deferred:
		return q.runningFixes()
	}
	fixes = append(q.measuredFixes(), q.timeLimitFixes()...)
	for _, find := range []func(goal) []fix{q.smallerFixes, q.reservationFixes, q.fewerFixes} {
		var found []fix
		if q.hopeless != nil {
			if found = find(q.possible); len(found) == 0 {
				found = find(q.getsFurther)
			}
		}
		fixes = slices.Concat(fixes, found, find(q.startsNow))
	}
	return append(slices.DeleteFunc(fixes, q.starves), q.looserFixes()...)
}

func (q *inquiry) resumeJobFix() fix {
	text := "resume the job"
	if q.Shape.Paused == model.PausedByRestore {
		text += ", if it has not run since the backup or may run again"
	}
	return q.reshape("resume_job", q.changed(func(s *model.Shape) { s.Paused = model.NotPaused }), "%s", text)
}

// runningFixes has only what may change while a job runs. Fewer processes of a command would be less work done.
func (q *inquiry) runningFixes() []fix {
	if q.Job.IsArray() {
		return q.measuredFixes()
	} else if q.first.Code != model.AtMaximum || q.Program != "" {
		return nil
	}
	left, _ := q.Next.Remaining()
	return []fix{q.fewerFix(q.Shape.Processes - left + q.Job.Workers())}
}

func (q *inquiry) fewerFix(count int) fix {
	return q.reshape("fewer_processes", q.changed(func(s *model.Shape) { s.Processes = count }), "ask for %s instead of %d", prose.Count(count, "process"), q.Shape.Processes)
}

// timeLimitFixes keeps some minutes in hand, since the longest limit that fits shrinks as time passes.
func (q *inquiry) timeLimitFixes() []fix {
	drain := q.reason(model.MaintenanceAhead) != nil
	if !drain && q.reason(model.HeldForJob) == nil {
		return nil
	}
	longest := q.longestTimeLimit()
	limit := longest - min(longest/10, quantity.Duration(10*time.Minute))
	unit := time.Second
	if time.Duration(limit) > 10*time.Minute {
		unit = time.Minute
	}
	if limit = limit.Truncate(unit); limit == 0 {
		return nil
	}
	before := "what is held is needed"
	if drain {
		before = "the drain"
	}
	return []fix{q.reshape("time_limit", q.changed(func(s *model.Shape) { s.TimeLimit = limit }), "set a time limit of %s, so that the job ends before %s", limit, before)}
}

// reservationFixes finds the size of machine that is nearest to the one reserved.
func (q *inquiry) reservationFixes(meets goal) []fix {
	if !q.Worker.Whole {
		return nil
	}
	asked := q.Worker.Asked
	var sizes []int64
	for kind := range q.Shortlist(&q.Worker).Kinds {
		if size := kind[0].Size.Memory; size != asked {
			sizes = append(sizes, size)
		}
	}
	distance := func(size int64) int64 { return max(size-asked, asked-size) }
	slices.SortFunc(sizes, func(a, b int64) int { return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(b, a)) })
	sizes = slices.Compact(sizes)
	for _, size := range sizes[:min(len(sizes), mostWeighed)] {
		if shape := q.changed(func(s *model.Shape) { s.Resources = s.Resources.With(quantity.Memory, size) }); meets(shape) {
			return []fix{q.reshape("reservation_size", shape, "reserve %s of %s instead of %s",
				prose.Count(q.Workers, "machine"), quantity.Size(size), quantity.Size(asked))}
		}
	}
	return nil
}

// mostWeighed is how many sizes or classes are tested for a remedy.
const mostWeighed = 128

func (q *inquiry) fewerFixes(meets goal) []fix {
	if q.Worker.Preemptable || q.Program != "" {
		return nil
	}
	count := largest(1, int64(q.Shape.Processes-1), func(count int64) bool { return meets(q.fewerFix(int(count)).Request.Shape) })
	if count < 1 {
		return nil
	}
	return []fix{q.fewerFix(int(count))}
}

// looserFixes drops one of the job's conditions on machines at a time, or else all of them.
func (q *inquiry) looserFixes() (fixes []fix) {
	consider := func(kind, text string, edit func(*model.Shape)) {
		shape := q.changed(edit)
		if len(fixes) < mostShown && (q.hopeless != nil && !sameCause(q.supposing(shape).Hopeless(), q.hopeless) || q.startsNow(shape)) {
			fixes = append(fixes, q.reshape(kind, shape, "%s", text))
		}
	}
	if wrong, right := q.misspeltMachine(); right != "" {
		consider("machines", "list the machine "+right+" instead of "+wrong, func(s *model.Shape) {
			s.Machines = append(slices.DeleteFunc(slices.Clone(s.Machines), func(name string) bool { return name == wrong }), right)
		})
	}
	for i, k := range q.Shape.Constraints {
		consider("drop_constraint", "drop the constraint "+k.String(), func(s *model.Shape) { s.Constraints = slices.Delete(slices.Clone(s.Constraints), i, i+1) })
	}
	if len(q.Pinned) > 0 {
		consider("machines", "drop the list of machines", func(s *model.Shape) { s.Machines = nil })
	}
	if q.Together != "" {
		consider("together", "do not keep the processes within one "+q.Together, func(s *model.Shape) { s.Together = "" })
	}
	if q.Shape.DistinctHosts {
		consider("distinct_hosts", "let the processes share machines", func(s *model.Shape) { s.DistinctHosts = false })
	}
	if numbered := slices.DeleteFunc(slices.Clone(q.Shape.Ports), func(port int) bool { return port == 0 }); len(numbered) > 0 {
		consider("ports", "take any free port instead of "+prose.Ports(numbered), func(s *model.Shape) { s.Ports = make([]int, len(s.Ports)) })
	}
	if len(fixes) == 0 && len(q.Shape.Ports) > 0 {
		consider("ports", "do without ports", func(s *model.Shape) { s.Ports = nil })
	}
	if len(fixes) == 0 && len(q.Shape.Volumes) > 0 {
		consider("volumes", "do without volumes", func(s *model.Shape) { s.Volumes = nil })
	}
	if choices := q.Choices(); len(fixes) == 0 && len(choices) > 1 {
		consider("drop_constraint", "drop the conditions "+prose.List(choices, "and"), func(s *model.Shape) { s.Constraints, s.Machines, s.Together = nil, nil, "" })
	}
	return fixes
}

// sameCause is true of a job that still matches no host, whichever of its conditions is now blamed.
func sameCause(a, b *rules.Reason) bool {
	return a != nil && a.Code == b.Code && (a.Resource == model.Volumes) == (b.Resource == model.Volumes) &&
		(a.Code != model.NoMatchingHost || (a.Detail == rules.Plain) == (b.Detail == rules.Plain))
}

// misspeltMachine returns the first listed machine that does not exist, and the name that it is nearest to.
func (q *inquiry) misspeltMachine() (wrong, right string) {
	i := slices.IndexFunc(q.Pinned, func(name string) bool { return q.Fleet.Named(name) == nil })
	if i < 0 {
		return "", ""
	}
	var names []string
	for m := range q.Fleet.All() {
		names = append(names, m.Spec.Name)
	}
	return q.Pinned[i], config.Nearest(q.Pinned[i], names)
}

// classFixes moves the job to a class that its user may use: a few of the same policy, or else one of another.
func (q *inquiry) classFixes() (fixes []fix) {
	if q.Job.State != model.Deferred || q.promised() || q.first.Apart() && q.first.Code != model.ClassPaused {
		return nil
	}
	classes := slices.DeleteFunc(slices.Clone(q.World.Config.Classes), func(rules *config.Rules) bool {
		return rules.Name == q.Rules.Name || !rules.Admits(q.Job.User, q.Job.Groups)
	})
	slices.SortStableFunc(classes, func(a, b *config.Rules) int {
		other := map[bool]int{true: 1}
		return other[a.Policy != q.Rules.Policy] - other[b.Policy != q.Rules.Policy]
	})
	for _, rules := range classes[:min(len(classes), mostWeighed)] {
		if len(fixes) > 0 && rules.Policy != q.Rules.Policy {
			break
		}
		shape := q.changed(func(s *model.Shape) { s.Class, s.Policy = rules.Name, rules.Policy })
		mayPreempt := share.CompareLevels(rules, q.Rules) < 0 && q.first.Code == model.FairShareReached
		if !q.startsNow(shape) && (q.hopeless == nil && !mayPreempt || !q.possible(shape)) {
			continue
		}
		var catch string
		if rules.Policy != q.Rules.Policy {
			catch = policyCatches[rules.Policy]
		}
		if fixes = append(fixes, q.reshape("other_class", shape, "use class %s%s", rules.Name, catch)); len(fixes) == 3 {
			break
		}
	}
	return fixes
}

var policyCatches = map[config.Policy]string{
	config.FixedShare: " (all of its processes start at once, on shared machines)",
	config.Reserve:    " (each process takes a whole machine)",
	config.FairShare:  " (it may get fewer processes, and they can be preempted)",
}

// releaseFixes ends jobs of the user's own. A command that is cut short has not succeeded, so it is cancelled.
func (q *inquiry) releaseFixes(ahead int) []fix {
	// Behind a crowd the room would go to others, unless it is the user's own allotment that is freed.
	if q.promised() || q.first.Apart() || ahead > mostEarlier && q.first.Code != model.AllotmentReached {
		return nil
	}
	const mostEnded = 100
	jobs := q.blockers(q.sameUser, place.AllFences)
	if len(jobs) == 0 || len(jobs) > mostEnded {
		return nil
	}
	f, verb, noun := fix{kind: "release"}, "release", "job"
	for _, job := range jobs {
		f.Release = append(f.Release, job.ID)
	}
	ids := prose.Numbers(f.Release)
	if slices.ContainsFunc(jobs, func(job blocker) bool { return job.Exec != nil }) {
		f.Release, f.Cancel, verb = nil, f.Release, "cancel"
	}
	if len(jobs) > 1 {
		noun = "jobs"
	}
	f.text = fmt.Sprintf("%s %s's running %s %s", verb, q.Job.User, noun, prose.List(ids, "and"))
	return []fix{f}
}

func (q *inquiry) sameUser(job *model.Job) bool { return job.User == q.Job.User }
