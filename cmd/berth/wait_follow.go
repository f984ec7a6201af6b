package main

import (
	"context"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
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
		if err := a.draw(ctx, c, bar); err != nil {
			return err
		}
		var again <-chan time.Time
		if a.tasks != nil || a.job.Service != nil || a.job.Tasks != nil && bar.Visible() || waitsAs(a.job, nodepool.AwaitingDependency) || waitsAs(a.job, nodepool.DependencyFailed) {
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

// draw shows the job's progress, or until it starts that of the one that is in its way.
func (a *awaited) draw(ctx context.Context, c *client.Client, bar *render.TaskBar) (err error) {
	job, tally := a.job, a.tally()
	if bar.Visible() && job.StartedAt == nil && a.chain.last != 0 {
		if job, err = c.Job(ctx, a.chain.last); err != nil {
			return err
		}
		if tally = job.Tasks; job.State.Ended() {
			a.chain, tally = chainWatch{}, nil
		}
	}
	if tally == nil || job.StartedAt == nil {
		bar.Erase()
	} else {
		bar.Show(job.ID, *tally, *job.StartedAt, time.Now())
	}
	return nil
}

func waitsAs(job client.Job, code nodepool.Code) bool {
	return job.Deferral != nil && job.Deferral.Code == code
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
