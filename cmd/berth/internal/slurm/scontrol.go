package slurm

import (
	"errors"
	"fmt"
	"net/http"
	"os/signal"
	"strings"
	"syscall"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
)

const scontrolOperands = "show job|node|partition|config|hostnames|hostlist [NAMES] | hold|release|requeue JOBS | update JobId=ID|NodeName=NODES KEY=VALUE… | ping"

func (c *command) scontrol(args []string) error {
	options, words, err := c.read(args, scontrolOperands, "all/a details/d hide oneliner/o quiet/Q verbose/v")
	if err != nil {
		return err
	} else if len(words) == 0 {
		return errors.New("give a command: " + scontrolOperands)
	}
	verb, words := strings.ToLower(words[0]), words[1:]
	if begins(verb, "show", 2) && len(words) > 0 {
		return c.show(words, options.has("oneliner"))
	} else if _, err := c.connect(); err != nil {
		return err
	}
	switch verb {
	case "hold", "uhold", "release":
		return c.onJobs(words, func(ref option.Ref) error { return c.patch(ref, mergePatch{"paused": verb != "release"}) })
	case "requeue":
		outlastOwnJob()
		return c.onJobs(words, func(ref option.Ref) error {
			_, err := c.api.Requeue(c.ctx, ref.Job, ref.Tasks)
			if client.StatusOf(err) == http.StatusConflict {
				return fmt.Errorf("%w: only running work is requeued, and 'berth retry %d' runs a finished job again", err, ref.Job)
			}
			return err
		})
	case "update":
		return c.update(words)
	case "ping":
		if _, err = c.me(); err == nil {
			c.line("Slurmctld(primary) at %s is UP", c.api.URL())
		}
		return err
	}
	return fmt.Errorf("%s is not supported: there are %s", verb, scontrolOperands)
}

// outlastOwnJob keeps a command that stops the job that it is in from being ended by that before it has its answer,
// which submitit would take for a failure to requeue. The job's SIGKILL still bounds it.
func outlastOwnJob() {
	if client.InJob() {
		signal.Ignore(syscall.SIGTERM)
	}
}

// onJobs goes on past a refusal, and then fails.
func (c *command) onJobs(lists []string, act func(option.Ref) error) (failure error) {
	for i, list := range lists {
		if key, ids, keyed := strings.Cut(list, "="); keyed && begins(key, "jobid", 3) {
			lists[i] = ids
		}
	}
	refs, err := parseRefs(lists)
	if err != nil {
		return err
	} else if len(refs) == 0 {
		return errors.New("give the ids of the jobs")
	}
	for _, ref := range refs {
		if err := act(ref); err != nil {
			if client.StatusOf(err) == http.StatusNotFound {
				err = errNoSuchJob
			}
			c.complain(fmt.Errorf("job %s: %w", ref, err))
			failure = exitCode(1)
		}
	}
	return failure
}
