package main

import (
	"cmp"
	"context"
	"io"
	"strings"
	"unicode"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type signalCmd struct {
	Words []string `arg:"" name:"id-or-signal" suggest:"HUP,INT,QUIT,KILL,USR1,USR2,TERM,CONT,STOP" help:"The jobs, or tasks such as 41_3-5, and then the signal's name."`
}

func (*signalCmd) Help() string {
	return "Tasks that are not running get nothing, now or later. Example:\n\n\tberth signal 41 USR1"
}

func (cmd *signalCmd) Run(ctx context.Context, g *Globals) error {
	ids, names := []string{}, []string{}
	for _, word := range cmd.Words {
		if strings.IndexFunc(word, unicode.IsDigit) == 0 {
			ids = append(ids, word)
		} else {
			names = append(names, word)
		}
	}
	if len(ids) == 0 || len(names) != 1 {
		return fail(exitUsage, "give the jobs and the name of one signal, as in 'berth signal 41 USR1'")
	}
	signal, err := signalNamed(names[0])
	refs := make([]jobRef, len(ids))
	for i, id := range ids {
		err = cmp.Or(err, refs[i].UnmarshalText([]byte(id)))
	}
	if err != nil {
		return fail(exitUsage, "%w", err)
	}
	return actOnEach(g, refs, "sent SIG"+signal+" to", func(c *client.Client, ref jobRef) (client.Job, error) {
		return c.Signal(ctx, ref.ID, ref.Tasks, signal)
	})
}

type requeueCmd struct {
	Jobs []jobRef `arg:"" name:"id" help:"The jobs, or tasks such as 41_3-5."`
}

func (*requeueCmd) Help() string {
	return "What is running is stopped, and starts again from its beginning, in its old place in line. That is not a failure, and uses no retry."
}

func (cmd *requeueCmd) Run(ctx context.Context, g *Globals) error {
	return actOnEach(g, cmd.Jobs, "requeued", func(c *client.Client, ref jobRef) (client.Job, error) { return c.Requeue(ctx, ref.ID, ref.Tasks) })
}

// actOnEach does something to running work. It stops at the first refusal, and shows what was done before it.
func actOnEach(g *Globals, refs []jobRef, done string, act func(*client.Client, jobRef) (client.Job, error)) error {
	c, err := g.connect()
	var jobs []client.Job
	for i := 0; err == nil && i < len(refs); i++ {
		var job client.Job
		if job, err = act(c, refs[i]); err == nil {
			jobs = append(jobs, job)
		}
	}
	if len(jobs) == 0 {
		return err
	}
	return cmp.Or(err, showJobs(g, jobs, len(refs) > 1, func(w io.Writer, _ client.JobList) {
		for i, job := range jobs {
			render.Line(w, "%s %s", done, render.Subject(job.ID, refs[i].Tasks))
		}
	}))
}
