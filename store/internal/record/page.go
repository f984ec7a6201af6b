package record

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool"
)

// Page names a part of a large live job that is stored by itself, so that one exit rewrites little. A job is read
// from its Status and then its pages, by rising kind.
type Page struct {
	Kind   int16
	Number int32
}

// The kinds of page.
const (
	setsPage    = iota + 1 // an array's Progress.Sets: the ranges that begin within setsPageSize positions
	tasksPage              // an array's tasks that have begun, within pageSize positions
	ProcessPage            // processes, within pageSize serials
)

const (
	pageSize     = 16
	setsPageSize = 4096
)

// inPages reports whether Status leaves all of those out. Otherwise it leaves out only the processes after page 0.
func inPages(j *nodepool.Job) bool { return j.Batch != nil && j.IsArray() && !j.Finished() }

// IsNew reports whether the page cannot have been stored for an earlier state of the job, which may be nil.
func (p Page) IsNew(earlier *nodepool.Job) bool {
	return earlier == nil || p.Kind == ProcessPage && p.Number*pageSize > earlier.Serials
}

// MayHavePages is false for a job that is stored whole in its row.
func MayHavePages(j *nodepool.Job) bool { return inPages(j) || j.Serials >= pageSize }

// ChangedPages returns those that differ from an earlier state of a job, which may be nil.
func ChangedPages(job, earlier *nodepool.Job) (pages []Page) {
	wasPaged, paged := earlier != nil && inPages(earlier), inPages(job)
	if !wasPaged && !MayHavePages(job) {
		return nil
	}
	add := func(kind int16, number int32) {
		if page := (Page{kind, number}); len(pages) == 0 || pages[len(pages)-1] != page {
			pages = append(pages, page)
		}
	}
	for was, is := range job.ChangedSince(earlier) {
		if number := cmp.Or(was, is).Serial / pageSize; number > 0 || wasPaged || paged {
			add(ProcessPage, number)
		}
	}
	var none nodepool.Job
	if !wasPaged {
		earlier = &none
	}
	if !paged {
		job = &none
	}
	for was, is := range job.TasksSince(earlier) {
		add(tasksPage, cmp.Or(was, is).Position/pageSize)
	}
	was, is := slices.Collect(earlier.Past().Sets), slices.Collect(job.Past().Sets)
	at := func(sets []*nodepool.Indices, i int) (s nodepool.Indices) {
		if i < len(sets) {
			return *sets[i]
		}
		return s
	}
	for i := range max(len(was), len(is)) {
		for first := range at(is, i).ChangedSince(at(was, i)) {
			add(setsPage, first/setsPageSize)
		}
	}
	slices.SortFunc(pages, func(a, b Page) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Number, b.Number)) })
	return slices.Compact(pages)
}

// Format gives the page's part of a job. Its record is empty if the page need not be stored.
func (p Page) Format() Format[nodepool.Job] {
	return func(c *Codec, j *nodepool.Job) {
		switch {
		case !c.reading && !inPages(j) && (p.Kind != ProcessPage || p.Number == 0):
		case p.Kind == ProcessPage:
			processes(c, 1, j, p.Number)
		case p.Kind == tasksPage:
			tasks(c, 1, j, p.Number*pageSize, (p.Number+1)*pageSize-1)
		case j.Progress != nil: // each set has the field of its place
			n := field(0)
			for s := range j.Progress.Sets {
				n++
				ranges(c, n, s, p.Number*setsPageSize, (p.Number+1)*setsPageSize-1)
			}
		}
	}
}

func processes(c *Codec, n field, j *nodepool.Job, page int32) {
	var all []*nodepool.Process
	if !c.reading {
		all = j.Between(page*pageSize, (page+1)*pageSize-1)
	}
	if processList(c, n, &all); c.reading {
		PutProcesses(j, all)
	}
}

// Processes is a ProcessPage, apart from its job.
var Processes Format[[]*nodepool.Process] = func(c *Codec, page *[]*nodepool.Process) { processList(c, 1, page) }

// PutProcesses gives a job that is being read some of its processes.
func PutProcesses(job *nodepool.Job, page []*nodepool.Process) {
	for _, p := range page {
		p.Job, p.Preemptable = job.ID, job.Shape != nil && job.Elastic() && p.Index != nodepool.DriverIndex
		job.Put(nil, p)
	}
}

// tasks is those of an array's that have begun, between two positions, without their processes.
func tasks(c *Codec, n field, j *nodepool.Job, first, last int32) {
	if j.Batch == nil {
		return
	}
	var all []*nodepool.Task
	for t := range j.TasksFrom(first) {
		if c.reading || t.Position > last {
			break
		}
		all = append(all, t)
	}
	list(c, n, &all, pointer(func(c *Codec, t *nodepool.Task) {
		number(c, 1, &t.Position)
		number(c, 2, &t.StartedAt)
		optional(c, 3, &t.Progress, progress)
		optional(c, 4, &t.Outcome, outcome)
	}))
	for i := 0; c.reading && i < len(all); i++ {
		*j.EditTask(nil, all[i].Position) = *all[i]
	}
}
