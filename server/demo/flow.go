package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const arrivalEvery = 2 * time.Second

// kind is a sort of job that keeps arriving.
type kind struct {
	name, class string
	processes   int   // at most
	memory      int64 // GiB, at most
	life        time.Duration
}

var (
	users = []string{"ann", "bob", "mei", "raj"}
	// In this order they leave the default pool some room, and keep the analytics pool contended.
	kinds = []kind{
		{"build", "fixed", 1, 16, 20 * time.Second},
		{"etl", "normal", 6, 12, 40 * time.Second},
		{"unit-tests", "fixed", 3, 8, 15 * time.Second},
		{"backtest", "research", 12, 16, 80 * time.Second},
		{"simulation", "fixed", 2, 32, 40 * time.Second},
		{"assembly", "bigmem", 1, 320, 30 * time.Second},
		{"crawl", "normal", 8, 4, 30 * time.Second},
		{"report", "urgent", 1, 48, 45 * time.Second},
	}
)

// Run submits and ends jobs until ctx ends. A visitor may delete a class or change anything else,
// so a refusal only skips that job.
func (d *Demo) Run(ctx context.Context, log zerolog.Logger) {
	random := rand.New(rand.NewPCG(1, 1))
	ticker := time.NewTicker(arrivalEvery)
	defer ticker.Stop()
	for n := 0; ; n++ {
		if err := d.step(ctx, time.Now(), kinds[n%len(kinds)], random); err != nil {
			log.Debug().Err(err).Msg("the demo skipped a step")
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// step ends the jobs whose time has come, and submits one.
func (d *Demo) step(ctx context.Context, now time.Time, k kind, random *rand.Rand) error {
	for id, end := range d.ends {
		if now.Before(end) {
			continue
		}
		delete(d.ends, id)
		if err := d.finish(ctx, id); err != nil {
			return err
		}
	}
	memory := k.memory/2 + random.Int64N(k.memory/2+1)
	job, err := d.ops.Submit(ctx, d.admin, client.Request{
		Name:      fmt.Sprintf("%s-%03d", k.name, random.IntN(1000)),
		Class:     k.class,
		User:      users[random.IntN(len(users))],
		Processes: 1 + random.IntN(k.processes),
		Resources: quantity.List{}.With(quantity.Memory, memory*quantity.GiB).With(quantity.CPU, 1000*max(1, memory/8)),
		TimeLimit: quantity.Duration(10 * time.Minute),
	})
	if err != nil {
		return err
	}
	d.ends[job.ID] = now.Add(k.life)
	return nil
}

// finish releases a job, or cancels one that never started.
func (d *Demo) finish(ctx context.Context, id int64) error {
	job, err := d.ops.Job(ctx, d.admin, id)
	if err != nil {
		return err
	}
	end := d.ops.Release
	if job.State == nodepool.Deferred {
		end = d.ops.Cancel
	}
	_, err = end(ctx, d.admin, id)
	return err
}
