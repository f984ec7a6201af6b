package ops

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/store"
)

// outputChoice is the part of a job's output that a query asks for.
type outputChoice struct {
	store.OutputFilter
	part *int32 // the position of the one task asked for, in a job whose tasks end one by one
}

func chooseOutput(job *nodepool.Job, q client.LogQuery) (outputChoice, error) {
	c := outputChoice{OutputFilter: store.OutputFilter{Job: job.ID}}
	if q.Process == "driver" {
		c.Index = new(int32(nodepool.DriverIndex))
	} else if index, err := strconv.ParseUint(q.Process, 10, 31); err == nil {
		c.Index = new(int32(index))
	} else if q.Process != "" {
		return c, Invalid("process", "must be an index, from 0, or driver, not %s", prose.Quote(q.Process))
	}
	if q.Task == "" {
		return c, nil
	}
	number, err := strconv.ParseUint(q.Task, 10, 31)
	if err != nil {
		return c, Invalid("task", "must be one index, from 0, not %s", prose.Quote(q.Task))
	}
	index := int32(number)
	switch position, found := job.Indices().Position(index); {
	case !found:
		return c, Refuse(http.StatusNotFound, "job %d has no task %d", job.ID, index)
	case job.IsArray():
		c.Task, c.part = &index, &position
	case !job.Elastic():
	case c.Index != nil && *c.Index != index:
		return c, Invalid("process", "differs from task, and the tasks of job %d are its processes: give one of the two", job.ID)
	default:
		c.Index, c.part = &index, &position
	}
	return c, nil
}

// partFinished reports whether the one task asked for has ended and holds no process.
func (c outputChoice) partFinished(job *nodepool.Job) bool {
	if c.part == nil || job.Past().EndOf(*c.part) == "" {
		return false
	} else if job.IsArray() {
		task := job.TaskAt(*c.part)
		return task == nil || task.Held() == 0
	}
	return !slices.ContainsFunc(job.List(nodepool.Stopping), func(p *nodepool.Process) bool { return p.Index == *c.part })
}

// elsewhere says which files the job writes to, or "" if it has none.
func (c outputChoice) elsewhere(job *nodepool.Job) string {
	switch e := job.Exec; {
	case e == nil || e.Stdout == "" && e.Stderr == "":
		return ""
	case e.Stdout == "":
		return "standard error goes to " + c.fileName(job, e.Stderr)
	case e.Stderr == "" || e.Stderr == e.Stdout:
		return "output goes to " + c.fileName(job, e.Stdout)
	default:
		return "standard output goes to " + c.fileName(job, e.Stdout) + ", and standard error to " + c.fileName(job, e.Stderr)
	}
}

var patternField = regexp.MustCompile(`%\d*.`)

// fileName fills in those fields of a pattern that are the same for all of the choice.
func (c outputChoice) fileName(job *nodepool.Job, pattern string) string {
	names := model.OutputNames{Job: job.ID, Task: *cmp.Or(c.Task, new(int32)), Process: *cmp.Or(c.Index, new(int32)), Name: job.Name, User: job.User}
	varying := "N"
	if c.Task == nil && job.IsArray() {
		varying += "a"
	}
	if c.Index == nil && (job.Processes > 1 || job.Driver != nil) {
		varying += "t"
	}
	name := patternField.ReplaceAllStringFunc(pattern, func(field string) string {
		if value, letter, err := model.OutputPath(field, names); err == nil && !strings.Contains(varying, letter) {
			return value
		}
		return field
	})
	switch workdir := job.Exec.Workdir; {
	case path.IsAbs(name):
		return name
	case path.IsAbs(workdir):
		return path.Join(workdir, name)
	default:
		return path.Join("~", workdir, name)
	}
}
