package record

import (
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Request is what a user asked for.
var Request Format[nodepool.Request] = func(c *Codec, r *nodepool.Request) {
	text(c, 1, &r.Name)
	shared(c, 2, &r.Shape, c.shapes, shape)
	if stated := r.StatedExec(); c.reading || stated != nil {
		if shared(c, 3, &stated, c.execs, exec); c.reading {
			r.SetExec(stated)
		}
	}
	optional(c, 4, &r.Batch, batch)
}

func batch(c *Codec, b *nodepool.Batch) {
	spelt := b.Array.String()
	if text(c, 1, &spelt); c.reading && spelt != "" {
		var err error
		if b.Array, err = model.ParseArray(spelt); err != nil {
			c.broken = true
		}
	}
	number(c, 2, &b.MaxFailures)
	list(c, 3, &b.After, func(c *Codec, d *nodepool.Dependency) {
		number(c, 1, &d.Job)
		word(c, 2, &d.On)
	})
	number(c, 4, &b.RetryOf)
	number(c, 5, &b.Notify)
	word(c, 6, &b.NotifyTo)
}

var shape = pointer(func(c *Codec, s *nodepool.Shape) {
	word(c, 1, &s.User)
	word(c, 2, &s.Class)
	word(c, 3, &s.Policy)
	number(c, 4, &s.Processes)
	resources(c, 5, &s.Resources)
	list(c, 6, &s.Constraints, func(c *Codec, k *nodepool.Constraint) {
		word(c, 1, &k.Label)
		word(c, 2, &k.Op)
		words(c, 3, &k.Values)
	})
	words(c, 7, &s.Machines)
	flag(c, 8, &s.DistinctHosts)
	number(c, 9, &s.TimeLimit)
	numbers(c, 10, &s.Ports)
	numbers(c, 11, &s.Volumes)
	optional(c, 12, &s.Driver, func(c *Codec, d *nodepool.Driver) { resources(c, 1, &d.Resources) })
	number(c, 13, &s.MaxRunning)
	number(c, 14, &s.Paused)
	number(c, 15, &s.NotBefore)
	number(c, 16, &s.Nice)
	word(c, 17, &s.Together)
	word(c, 20, &s.Team)
	flag(c, 21, &s.InTeam)
	words(c, 22, &s.Groups)
})

var exec = pointer(func(c *Codec, e *nodepool.Exec) {
	words(c, 1, &e.Command)
	words(c, 2, &e.DriverCommand)
	dictionary(c, 3, &e.Env)
	word(c, 4, &e.Workdir)
	flag(c, 5, &e.Requeue)
	word(c, 6, &e.Umask)
	flag(c, 7, &e.Attached)
	word(c, 8, &e.Script)
	words(c, 9, &e.Args)
	optional(c, 10, &e.Retries, whole)
	word(c, 11, &e.Stdout)
	word(c, 12, &e.Stderr)
	optional(c, 13, &e.Warning, func(c *Codec, w *nodepool.Warning) {
		word(c, 1, &w.Signal)
		number(c, 2, &w.Before)
	})
	optional(c, 14, &e.Service, service)
	flag(c, 15, &e.Once)
	flag(c, 16, &e.Idle)
	flag(c, 17, &e.Stdin)
	flag(c, 18, &e.PTY)
})

func resources(c *Codec, n field, l *quantity.List) {
	shared(c, n, l, c.lists, func(c *Codec, l *quantity.List) {
		list(c, 1, l, func(c *Codec, a *quantity.Amount) {
			word(c, 1, &a.Name)
			number(c, 2, &a.Value)
		})
	})
}

// whole is an integer of which 0 is not the same as none.
func whole(c *Codec, n *int) { number(c, 1, n) }
