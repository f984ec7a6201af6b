package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// A taskMap draws each task as a square, or for very many, each so many tasks.
type taskMap struct {
	URL     string // of the list of tasks
	Size    string // a class: the more squares, the smaller
	PerCell int32
	Counts  []taskCount
	Cells   []taskCell
	longest quantity.Duration
}

type taskCount struct {
	State client.TaskState
	Count int
}

type taskCell struct {
	Mark  client.TaskState
	Link  string // what follows the map's URL
	Title string
}

const mostTaskCells = 1000

// countsOf puts first the state that a square of several tasks should show.
func countsOf(t model.Tally) []taskCount {
	return slices.DeleteFunc([]taskCount{
		{nodepool.Failed, t.Failed}, {nodepool.Running, t.Running}, {client.Waiting, t.Waiting}, {nodepool.Cancelled, t.Cancelled}, {nodepool.Succeeded, t.Succeeded},
	}, func(c taskCount) bool { return c.Count <= 0 })
}

func (c taskCount) String() string { return number(c.Count) + " " + string(c.State) }

func (s *site) taskMap(v *visit, id int64, tasks string) (*taskMap, error) {
	found, err := s.ops.TaskMap(v.Context(), v.caller, id, tasks, mostTaskCells)
	m := &taskMap{URL: jobURL(id) + "/tasks", PerCell: found.PerCell, longest: found.Longest}
	if len(found.Cells) > 200 {
		m.Size = "fine"
	}
	var all model.Tally
	for _, c := range found.Cells {
		all = model.Tally{Waiting: all.Waiting + c.Waiting, Running: all.Running + c.Running, Succeeded: all.Succeeded + c.Succeeded,
			Failed: all.Failed + c.Failed, Cancelled: all.Cancelled + c.Cancelled}
		counts := countsOf(c.Tally)
		cell := taskCell{counts[0].State, fmt.Sprint("/", c.First), fmt.Sprint(c.First, " ", counts[0].State)}
		if c.Last > c.First {
			cell.Link = fmt.Sprintf("?tasks=%d-%d", c.First, c.Last)
			cell.Title = fmt.Sprintf("%d–%d: %s", c.First, c.Last, prose.Join(counts, ", ", taskCount.String))
		}
		m.Cells = append(m.Cells, cell)
	}
	m.Counts = countsOf(all)
	return m, err
}

// Href is where one of its cells leads.
func (m *taskMap) Href(c taskCell) string { return m.URL + c.Link }

// A failureGroup is the tasks that came to grief in one way.
type failureGroup struct {
	Label, Tone, Cause string
	Count              int
	Tasks, First, List string // their indices; the addresses of the first and of all
	Machine            string // set if there are several, and all ran there
}

// failures groups a job's tasks by how they ended, the commonest first. Where one page holds all that failed, it tells
// their exit codes apart too.
func (s *site) failures(v *visit, job client.Job) ([]failureGroup, error) {
	groups, hosts := job.Failures, map[string]string{}
	if 0 < job.Tasks.Failed && job.Tasks.Failed <= client.MaxPage {
		failed, err := s.ops.Tasks(v.Context(), v.caller, job.ID, client.TaskQuery{State: nodepool.Failed, Page: client.Page{Limit: client.MaxPage}})
		if err != nil {
			return nil, err
		}
		groups = slices.DeleteFunc(slices.Clone(groups), func(f client.Failure) bool { return f.End.State() == nodepool.Failed })
		for _, tasks := range byExit(failed.Tasks) {
			first := tasks[0]
			indices, _ := model.ParseArray(prose.Join(tasks, ",", func(t client.Task) string { return fmt.Sprint(t.Index) })) // no index comes twice
			groups = append(groups, client.Failure{End: first.End, Count: len(tasks), Tasks: indices.String(), Cause: first.Cause, ExitCode: first.ExitCode})
			if len(tasks) > 1 && len(first.Machines) == 1 && !slices.ContainsFunc(tasks, func(t client.Task) bool { return !slices.Equal(t.Machines, first.Machines) }) {
				hosts[indices.String()] = first.Machines[0]
			}
		}
	}
	var shown []failureGroup
	for _, f := range groups {
		first, _, _ := strings.Cut(strings.Replace(f.Tasks, "-", ",", 1), ",")
		g := failureGroup{
			Label: endLabel(f.End), Tone: stateTones[string(f.End.State())], Cause: f.Cause, Count: f.Count, Machine: hosts[f.Tasks],
			Tasks: strings.ReplaceAll(prose.Clip(f.Tasks, 80), ",", ", "), First: jobURL(job.ID) + "/tasks/" + first,
			List: address(jobURL(job.ID)+"/tasks", url.Values{"state": {string(f.End.State())}}),
		}
		if job.Tasks.Failed <= client.MaxPage && f.End == nodepool.EndExit && f.ExitCode != nil {
			g.Label = fmt.Sprint("Exit code ", *f.ExitCode)
		}
		if len(f.Tasks) <= 1000 {
			g.List += "&tasks=" + f.Tasks
		}
		shown = append(shown, g)
	}
	slices.SortStableFunc(shown, func(a, b failureGroup) int { return b.Count - a.Count })
	return shown, nil
}

// byExit splits tasks by their end and exit code.
func byExit(tasks []client.Task) (groups [][]client.Task) {
	alike := map[string][]client.Task{}
	for _, t := range tasks {
		key := fmt.Sprint(t.End, *cmp.Or(t.ExitCode, new(-1)))
		alike[key] = append(alike[key], t)
	}
	for _, key := range slices.Sorted(maps.Keys(alike)) {
		groups = append(groups, alike[key])
	}
	return groups
}
