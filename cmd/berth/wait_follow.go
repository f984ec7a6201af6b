package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// glance is how often what makes no events is read again: an array's tasks start and succeed without any.
const glance = 500 * time.Millisecond

// follow keeps reading a job until done says so, and tells on standard error how it stands.
func (a *awaited) follow(ctx context.Context, c *client.Client, bar *render.TaskBar, done func() bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer bar.Erase()
	changed, err := changesOf(ctx, c, a.job.ID)
	if err != nil {
		return err
	}
	for said := ""; ; {
		began := time.Now()
		if err := a.read(ctx, c); err != nil || done() {
			return err
		}
		if news := render.News(a.job); news != said && (a.job.Deferral != nil || said != "") {
			bar.Erase()
			note("%s", render.Status(a.job))
			said = news
		}
		var again <-chan time.Time
		if tally := a.tally(); tally != nil && a.job.StartedAt != nil {
			bar.Show(a.job.ID, *tally, *a.job.StartedAt, time.Now())
		}
		if a.tasks != nil || a.job.Tasks != nil && bar.Visible() || waitsAs(a.job, nodepool.AwaitingDependency, nodepool.DependencyFailed) {
			again = time.After(max(glance, 10*time.Since(began))) // a job that is slow to read is read less often
		}
		select {
		case err := <-changed:
			if err != nil {
				return err
			}
		case <-again:
		}
	}
}

func (a *awaited) read(ctx context.Context, c *client.Client) error {
	latest, err := c.Job(ctx, a.job.ID)
	if err != nil {
		return err
	}
	if a.job = latest; a.tasks != nil {
		return a.tasks.read(ctx, c)
	}
	return nil
}

func waitsAs(job client.Job, codes ...nodepool.Code) bool {
	return job.Deferral != nil && slices.Contains(codes, job.Deferral.Code)
}

// changesOf gives one nil for any number of a job's events, and last the error that ends them, as ctx does.
func changesOf(ctx context.Context, c *client.Client, id int64) (<-chan error, error) {
	events, err := c.Events(ctx, client.EventQuery{Job: id})
	if err != nil {
		return nil, err
	}
	changed := make(chan error, 2) // one place is kept for the error, so that sending never blocks
	go func() {
		defer events.Close()
		for {
			if _, err := events.Next(); err != nil {
				changed <- err
				return
			} else if len(changed) == 0 {
				changed <- nil
			}
		}
	}()
	return changed, nil
}

// chainWatch looks up a job's pipeline, where a failure changes nothing in the jobs that are two or more steps down.
type chainWatch struct {
	next  time.Time
	pause time.Duration
}

// broken reports whether a failed dependency keeps a job from going on. It asks less and less often, since an explanation is costly.
func (w *chainWatch) broken(ctx context.Context, c *client.Client, job client.Job, bar *render.TaskBar) bool {
	if len(job.Allocations) > 0 {
		return false
	} else if !waitsAs(job, nodepool.AwaitingDependency) || time.Now().Before(w.next) {
		return waitsAs(job, nodepool.DependencyFailed)
	}
	w.pause = min(w.pause+time.Second, time.Minute)
	w.next = time.Now().Add(w.pause)
	explanation, err := c.Explain(ctx, job.ID)
	stuck := explanation.Stuck
	if err != nil || stuck == nil || stuck.Deferral == nil || stuck.Deferral.Code != nodepool.DependencyFailed || stuck.Held > 0 {
		return false // a busy server may refuse to explain, which is no reason to stop waiting
	}
	bar.Erase()
	note("job %d waits for job %d, which cannot start: %s", job.ID, stuck.Job, stuck.Deferral.Message)
	return true
}

// taskWatch counts some of a job's tasks by state.
type taskWatch struct {
	ref   jobRef
	tally nodepool.Tally

	total   int
	cursor  string         // of the first page with a task that has not ended
	settled nodepool.Tally // of the pages before it, which need not be read again
}

func watchTasks(ctx context.Context, c *client.Client, job client.Job, ref jobRef) (*taskWatch, error) {
	if _, err := ref.firstTasks(ctx, c); err != nil {
		return nil, err
	}
	w, all := &taskWatch{ref: ref}, model.Numbered(max(1, job.Processes))
	chosen, err := model.ParseArray(ref.Tasks)
	if job.Array != "" && err == nil {
		all, err = model.ParseArray(job.Array)
	} else if job.Tasks == nil {
		all = model.Numbered(1)
	}
	if err != nil {
		return nil, err
	}
	w.total = all.Subset(all.Positions(chosen)).Len()
	return w, w.read(ctx, c)
}

// read stops at the first page with a task that waits, and takes those after it to be waiting too.
func (w *taskWatch) read(ctx context.Context, c *client.Client) error {
	tally, cursor := w.settled, w.cursor
	for more := true; more && tally.Waiting == 0; more = cursor != "" {
		page, err := c.Tasks(ctx, w.ref.ID, client.TaskQuery{Tasks: w.ref.Tasks, Page: client.Page{Limit: client.MaxPage, Cursor: cursor}})
		if err != nil {
			return err
		}
		counts := map[client.TaskState]*int{
			nodepool.Running: &tally.Running, nodepool.Succeeded: &tally.Succeeded, nodepool.Failed: &tally.Failed, nodepool.Cancelled: &tally.Cancelled,
		}
		for _, task := range page.Tasks {
			*cmp.Or(counts[task.State], &tally.Waiting)++
		}
		if cursor = page.NextCursor; cursor != "" && tally.Waiting+tally.Running == 0 {
			w.settled, w.cursor = tally, cursor
		}
	}
	if cursor != "" {
		tally.Waiting += w.total - tally.Total()
	}
	w.tally = tally
	return nil
}
