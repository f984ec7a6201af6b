package systemtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

const (
	stageTasks = 12

	// stageScript notes in the file $0 what really happened.
	stageScript = signIn + `echo start$BERTH_JOB_NAME$BERTH_ARRAY_INDEX. >>$0; sleep 0.0$BERTH_ARRAY_INDEX; echo end$BERTH_JOB_NAME$BERTH_ARRAY_INDEX. >>$0`
)

// pipelines keeps one of these running: array a, array b task by task after it, and job c after both.
type pipelines struct {
	*fleet
	all [][]client.Job
}

func (p *pipelines) step(ctx context.Context) error {
	if len(p.all) > 0 {
		if last, err := p.admin.Job(ctx, p.all[len(p.all)-1][2].ID); err != nil || !last.State.Ended() {
			return err
		}
	}
	stage := func(name, array string, after ...client.Dependency) client.Request {
		return client.Request{
			Name: name, User: p.user, Workdir: p.records, Class: "gang", Resources: resources(1, 1), Requeue: true, Array: array, After: after,
			Command: []string{"sh", "-c", stageScript, fmt.Sprint("pipeline-", len(p.all))},
		}
	}
	indices := fmt.Sprint("0-", stageTasks-1)
	stages := []client.Request{stage("a", indices), stage("b", indices, client.Dependency{Name: "a", On: "each"}), stage("c", "", client.Dependency{Name: "b"})}
	stages[0].MaxRunning, stages[1].MaxRunning = 2, 1
	jobs, err := p.admin.SubmitBatch(ctx, stages)
	p.all = append(p.all, jobs)
	return err
}

// check compares what each task noted with its result, and takes the pipelines out of jobs.
func (p *pipelines) check(admin *client.Client, jobs map[int64]client.Job) {
	t, harmed := p.t, p.wasHarmed()
	for n, stages := range p.all {
		data, err := os.ReadFile(filepath.Join(p.records, fmt.Sprint("pipeline-", n)))
		must(t, err)
		record := string(data)
		for _, stage := range stages {
			if job := jobs[stage.ID]; job.State != nodepool.Succeeded {
				t.Errorf("job %d, which does nothing wrong, is %s: %s", job.ID, job.State, job.Cause)
			}
			delete(jobs, stage.ID)
			list, err := admin.Tasks(t.Context(), stage.ID, client.TaskQuery{})
			must(t, err)
			if stage.Array != "" && len(list.Tasks) != stageTasks || len(list.Tasks) == 0 {
				t.Errorf("job %d has %d tasks", stage.ID, len(list.Tasks))
			}
			for _, task := range list.Tasks {
				name := stage.Name + "."
				if stage.Array != "" {
					name = fmt.Sprint(stage.Name, task.Index, ".")
				}
				starts, ends := strings.Count(record, "start"+name), strings.Count(record, "end"+name)
				if task.State != nodepool.Succeeded || ends == 0 || starts > int(task.Attempts) || !harmed && starts+ends != 2 {
					t.Errorf("task %s of job %d started %d times and ended %d, and is %+v", name, stage.ID, starts, ends, task)
				}
			}
		}
		for i := range stageTasks {
			for _, pair := range [][2]string{{fmt.Sprint("enda", i, "."), fmt.Sprint("startb", i, ".")}, {fmt.Sprint("endb", i, "."), "startc."}} {
				if strings.Index(record, pair[0]) > strings.Index(record, pair[1]) {
					t.Errorf("in pipeline %d, %s came before %s", n, pair[1], pair[0])
				}
			}
		}
	}
	t.Logf("checked %d pipelines", len(p.all))
}
