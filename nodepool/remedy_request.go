package nodepool

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// A goal tests a changed shape with the scheduler's predicates. It only picks what is worth a trial.
type goal func(*Shape) bool

// supposing returns the ask that the job would make if it had another shape.
func (q *inquiry) supposing(shape *Shape) *ask {
	job := *q.job
	job.Shape = shape
	rules := q.c.cfg.Class(shape.Class)
	return new(q.c.askFor(&job, newDemand(shape, q.command, rules), rules))
}

func (q *inquiry) startsNow(shape *Shape) bool {
	a := q.supposing(shape)
	return !a.rules.Paused && a.heldBack().code == "" && q.c.hasRoom(a, nil, allFences)
}

func (q *inquiry) possible(shape *Shape) bool { return q.c.assess(q.supposing(shape)).code == "" }

// getsFurther is met by a shape that gets past the job's reason, if only to a later one.
func (q *inquiry) getsFurther(shape *Shape) bool {
	code := q.c.assess(q.supposing(shape)).code
	return code == "" || slices.Index(Codes, code) > slices.Index(Codes, q.standing.code)
}

// reshape returns the fix that gives the job a shape.
func (q *inquiry) reshape(kind string, shape *Shape, format string, args ...any) fix {
	request := q.job.Request
	request.Shape = shape
	return fix{kind, fmt.Sprintf(format, args...), Steps{Request: &request}}
}

// changed returns a copy of the job's shape with an edit.
func (q *inquiry) changed(edit func(*Shape)) *Shape {
	shape := *q.job.Shape
	edit(&shape)
	return &shape
}

// requestFixes returns changes to the job's request within its class, the smallest first.
func (q *inquiry) requestFixes() (fixes []fix) {
	if q.job.promised > 0 {
		return nil
	}
	switch {
	case q.first.code == JobPaused:
		return []fix{q.resumeJobFix()}
	case q.first.code == Throttled:
		return []fix{q.reshape("max_running", q.changed(func(s *Shape) { s.MaxRunning = 0 }), "lift max_running, which is %d", q.shape.MaxRunning)}
	case q.job.State != Deferred:
		return q.runningFixes()
	}
	fixes = q.timeLimitFixes()
	for _, find := range []func(goal) []fix{q.smallerFixes, q.reservationFixes, q.fewerFixes} {
		var found []fix
		if q.standing.code != "" {
			if found = find(q.possible); len(found) == 0 {
				found = find(q.getsFurther)
			}
		}
		fixes = slices.Concat(fixes, found, find(q.startsNow))
	}
	return append(fixes, q.looserFixes()...)
}

func (q *inquiry) resumeJobFix() fix {
	text := "resume the job"
	if q.shape.Paused == PausedByRestore {
		text += ", if it has not run since the backup or may run again"
	}
	return q.reshape("resume_job", q.changed(func(s *Shape) { s.Paused = NotPaused }), "%s", text)
}

// runningFixes has only what may change while a job runs. Fewer processes of a command would be less work done.
func (q *inquiry) runningFixes() []fix {
	if q.first.code != AtMaximum || q.command {
		return nil
	}
	left, _ := q.job.remaining()
	shape := q.changed(func(s *Shape) { s.Processes -= left - q.job.workers() })
	return []fix{q.reshape("fewer_processes", shape, "ask for %s instead of %d", prose.Count(shape.Processes, "process"), q.shape.Processes)}
}

// timeLimitFixes keeps some minutes in hand, since the longest limit that fits shrinks as time passes.
func (q *inquiry) timeLimitFixes() []fix {
	_, drain := q.applies(MaintenanceAhead)
	if _, held := q.applies(HeldForJob); !drain && !held {
		return nil
	}
	longest := q.longestTimeLimit()
	limit := longest - min(longest/10, quantity.Duration(10*time.Minute))
	unit := time.Second
	if time.Duration(limit) > 10*time.Minute {
		unit = time.Minute
	}
	if limit = truncate(limit, unit); limit == 0 {
		return nil
	}
	before := "the held machines are needed"
	if drain {
		before = "the drain"
	}
	return []fix{q.reshape("time_limit", q.changed(func(s *Shape) { s.TimeLimit = limit }), "set a time limit of %s, so that the job ends before %s", limit, before)}
}

// reservationFixes finds the size of machine that is nearest to the one reserved.
func (q *inquiry) reservationFixes(meets goal) []fix {
	if !q.worker.whole {
		return nil
	}
	asked := q.worker.asked
	var sizes []int64
	shelves, _ := q.c.shortlist(q.ask, &q.worker)
	for kind := range kindsOn(shelves) {
		if size := kind[0].size.memory; size != asked {
			sizes = append(sizes, size)
		}
	}
	distance := func(size int64) int64 { return max(size-asked, asked-size) }
	slices.SortFunc(sizes, func(a, b int64) int { return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(b, a)) })
	sizes = slices.Compact(sizes)
	for _, size := range sizes[:min(len(sizes), mostWeighed)] {
		if shape := q.changed(func(s *Shape) { s.Resources = s.Resources.With(quantity.Memory, size) }); meets(shape) {
			return []fix{q.reshape("reservation_size", shape, "reserve %s of %s instead of %s",
				prose.Count(q.workers, "machine"), quantity.Size(size), quantity.Size(asked))}
		}
	}
	return nil
}

// mostWeighed is how many sizes or classes are tested for a remedy.
const mostWeighed = 128

func (q *inquiry) fewerFixes(meets goal) []fix {
	if q.worker.borrows || q.command {
		return nil
	}
	with := func(count int64) *Shape { return q.changed(func(s *Shape) { s.Processes = int(count) }) }
	count := largest(1, int64(q.shape.Processes-1), func(count int64) bool { return meets(with(count)) })
	if count < 1 {
		return nil
	}
	return []fix{q.reshape("fewer_processes", with(count), "ask for %s instead of %d", prose.Count(int(count), "process"), q.shape.Processes)}
}

// looserFixes drops one of the job's conditions on machines at a time, or else all of them.
func (q *inquiry) looserFixes() (fixes []fix) {
	consider := func(kind, text string, edit func(*Shape)) {
		shape := q.changed(edit)
		if len(fixes) < mostShown && (q.standing.code != "" && !sameCause(q.c.assess(q.supposing(shape)).reason, q.standing.reason) || q.startsNow(shape)) {
			fixes = append(fixes, q.reshape(kind, shape, "%s", text))
		}
	}
	if wrong, right := q.misspeltMachine(); right != "" {
		consider("machines", "list the machine "+right+" instead of "+wrong, func(s *Shape) {
			s.Machines = append(slices.DeleteFunc(slices.Clone(s.Machines), func(name string) bool { return name == wrong }), right)
		})
	}
	for i, k := range q.shape.Constraints {
		consider("drop_constraint", "drop the constraint "+k.String(), func(s *Shape) { s.Constraints = slices.Delete(slices.Clone(s.Constraints), i, i+1) })
	}
	if len(q.pinned) > 0 {
		consider("machines", "drop the list of machines", func(s *Shape) { s.Machines = nil })
	}
	if q.shape.DistinctHosts {
		consider("distinct_hosts", "let the processes share machines", func(s *Shape) { s.DistinctHosts = false })
	}
	if numbered := slices.DeleteFunc(slices.Clone(q.shape.Ports), func(port int) bool { return port == 0 }); len(numbered) > 0 {
		consider("ports", "take any free port instead of "+portsText(numbered), func(s *Shape) { s.Ports = make([]int, len(s.Ports)) })
	}
	if len(fixes) == 0 && len(q.shape.Ports) > 0 {
		consider("ports", "do without ports", func(s *Shape) { s.Ports = nil })
	}
	if len(fixes) == 0 && len(q.shape.Volumes) > 0 {
		consider("volumes", "do without volumes", func(s *Shape) { s.Volumes = nil })
	}
	if choices := q.choices(); len(fixes) == 0 && len(choices) > 1 {
		consider("drop_constraint", "drop the conditions "+prose.List(choices, "and"), func(s *Shape) { s.Constraints, s.Machines = nil, nil })
	}
	return fixes
}

// sameCause is true of a job that still matches no host, whichever of its conditions is now blamed.
func sameCause(a, b reason) bool {
	return a.code == b.code && (a.resource == Volumes) == (b.resource == Volumes) && (a.code != NoMatchingHost || (a.form >= noPorts) == (b.form >= noPorts))
}

// misspeltMachine returns the first listed machine that does not exist, and the name that it is nearest to.
func (q *inquiry) misspeltMachine() (wrong, right string) {
	i := slices.IndexFunc(q.pinned, func(name string) bool { return q.c.machineNamed(name) == nil })
	if i < 0 {
		return "", ""
	}
	var names []string
	for m := range q.c.machines.All() {
		names = append(names, m.spec.Name)
	}
	return q.pinned[i], config.Nearest(q.pinned[i], names)
}

// classFixes moves the job to a class that its user may use: a few of the same policy, or else one of another.
func (q *inquiry) classFixes() (fixes []fix) {
	if q.job.State != Deferred || q.job.promised > 0 || q.first.code == JobPaused {
		return nil
	}
	classes := slices.DeleteFunc(slices.Clone(q.c.cfg.Classes), func(rules *config.Rules) bool {
		return rules.Name == q.rules.Name || len(rules.Users) > 0 && !slices.Contains(rules.Users, q.job.User)
	})
	slices.SortStableFunc(classes, func(a, b *config.Rules) int {
		return compareBools(a.Policy != q.rules.Policy, b.Policy != q.rules.Policy)
	})
	for _, rules := range classes[:min(len(classes), mostWeighed)] {
		if len(fixes) > 0 && rules.Policy != q.rules.Policy {
			break
		}
		shape := q.changed(func(s *Shape) { s.Class, s.Policy = rules.Name, rules.Policy })
		mayPreempt := compareLevels(rules, q.rules) < 0 && q.first.code == FairShareReached
		if !q.startsNow(shape) && (q.standing.code == "" && !mayPreempt || !q.possible(shape)) {
			continue
		}
		var catch string
		if rules.Policy != q.rules.Policy {
			catch = policyCatches[rules.Policy]
		}
		if fixes = append(fixes, q.reshape("other_class", shape, "use class %s%s", rules.Name, catch)); len(fixes) == 3 || q.c.backlogged() {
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
	// In a long backlog the room would go to others, unless it is the user's own allotment that is freed.
	outbid := q.c.backlogged() && q.first.code != AllotmentReached && (ahead > mostEarlier || q.worker.borrows)
	if outbid || q.job.promised > 0 || !slices.ContainsFunc(q.runningJobs(), q.sameUser) {
		return nil
	}
	const mostEnded = 100
	jobs := q.blockers(q.sameUser, allFences)
	if len(jobs) == 0 || len(jobs) > mostEnded {
		return nil
	}
	f, verb, noun := fix{kind: "release", Steps: Steps{EndAs: EndReleased}}, "release", "job"
	var ids []string
	for _, job := range jobs {
		f.End, ids = append(f.End, job.ID), append(ids, fmt.Sprint(job.ID))
		if job.Exec != nil {
			f.EndAs, verb = EndCancelled, "cancel"
		}
	}
	if len(jobs) > 1 {
		noun = "jobs"
	}
	f.text = fmt.Sprintf("%s %s's running %s %s", verb, q.job.User, noun, prose.List(ids, "and"))
	return []fix{f}
}

func (q *inquiry) sameUser(job *Job) bool { return job.User == q.job.User }
