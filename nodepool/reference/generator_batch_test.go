package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool"
)

const (
	someArrays = "0-1 0-3 0-3 0-3 0-7 1,3 2"
	someTasks  = "0 1 1-2 0-3 3,5-7"
)

// asBatchWork adds to a line that submits some jobs.
func (g *generator) asBatchWork(line, name, class string) string {
	array := g.IntN(2) == 0
	if array && class[0] == 'n' {
		line += " processes=" + g.one("1 1 2 3")
	}
	if array {
		line += " array=" + g.one(someArrays)
	}
	if array || class[0] == 'n' {
		line += g.maybe("throttles", 35, "max_running", "1 2 3") + g.maybe("max_failures", 30, "max_failures", "1 2")
	}
	if strings.Contains(line, " command") || strings.Contains(line, " requeue") {
		line += g.maybe("retries", 50, "retries", "0 1 2") + g.maybe("warnings", 40, "warning", "USR2@20s USR2@2m")
	}
	if line += g.maybe("not_before", 15, "not_before", "4s 1m 15m"); g.IntN(100) < 35 {
		line += g.after(array)
	}
	if first := names(name)[0]; g.IntN(6) == 0 {
		next := g.submit()
		return line + " + " + strings.Replace(strings.TrimPrefix(next, "submit "), " user=", " after="+first+":"+g.trigger(array && strings.Contains(next, "array="))+" user=", 1)
	}
	return line
}

func (g *generator) trigger(arrays bool) string {
	if arrays && g.IntN(3) > 0 {
		return "each"
	}
	return g.one("success success success failure end start")
}

// someJob returns one that is live, or less often one that has finished; nil if there is none.
func (g *generator) someJob() *nodepool.Job {
	if finished := g.w.store.finished.all(); len(finished) > 0 && g.IntN(4) == 0 {
		return pick(g, finished)
	} else if len(g.w.last.jobs) > 0 {
		return pick(g, g.w.last.jobs).Job
	}
	return nil
}

func (g *generator) after(array bool) string {
	var list []string
	for range 1 + g.IntN(3)/2 {
		if other := g.someJob(); other != nil {
			list = append(list, other.Name+":"+g.trigger(array && other.IsArray()))
		}
	}
	return " after=" + strings.Join(list, ",")
}

// batchCommand returns one, or "" if the one drawn does not apply.
func (g *generator) batchCommand() string {
	p, finished, j := g.w.last, g.w.store.finished.all(), g.someJob()
	if j == nil {
		return ""
	}
	tasks := pick(g, []string{"", " tasks=" + g.one(someTasks)})
	switch n := g.IntN(100); {
	case n < 45 && len(p.processes) > 0:
		q := pick(g, p.processes)
		if q.job.Exec != nil && g.IntN(3) == 0 {
			return fmt.Sprintf("exit %s %d %s peak=%s", q.owner(), q.Index, pick(g, []string{"0", "0 exit", "137 out_of_memory"}), g.one("300M 2G"))
		}
		return g.report(q)
	case n < 55:
		return g.one("cancel release") + " " + j.Name + " tasks=" + g.one(someTasks)
	case n < 62:
		return "requeue " + j.Name + tasks
	case n < 64:
		return "signal " + j.Name + tasks + " USR1"
	case n < 72:
		return "patch " + j.Name + " " + g.one("max_running=1 max_running=0 max_failures=1 retries=1 not_before=0s not_before=1m warning=USR1@30s array=0-2 array=1-5 memory=2G")
	case n < 78:
		return "patch " + j.Name + g.after(j.IsArray())
	case n < 90 && len(finished) > 0:
		return g.retry(finished)
	case n < 92 && len(finished) > 0:
		return "forget " + pick(g, finished).Name
	}
	return g.lateExit(finished)
}

// retry prefers a job that others wait for.
func (g *generator) retry(finished []*nodepool.Job) string {
	var awaited []*nodepool.Job
	for _, j := range g.w.last.jobs {
		for _, d := range j.Unmet {
			if old := g.w.store.finished.recorded(d.Job); old != nil {
				awaited = append(awaited, old)
			}
		}
	}
	g.jobs++
	return fmt.Sprintf("retry %s j%d %s", pick(g, append(awaited, pick(g, finished))).Name, g.jobs, pick(g, []string{"", "", "memory=2G", "after="}))
}

func (g *generator) lateExit(jobs []*nodepool.Job) string {
	for _, j := range g.w.last.jobs {
		jobs = append(jobs, j.Job)
	}
	if jobs = slices.DeleteFunc(jobs, func(j *nodepool.Job) bool { return len(j.Past().Lost) == 0 }); len(jobs) == 0 {
		return ""
	}
	j := pick(g, jobs)
	lost, owner := pick(g, j.Progress.Lost), j.Name
	if j.IsArray() {
		owner += fmt.Sprint("_", j.Batch.Array.Index(lost.Task))
	}
	return fmt.Sprintf("exit %s %d %s", owner, lost.Index, g.one("0 0 1"))
}
