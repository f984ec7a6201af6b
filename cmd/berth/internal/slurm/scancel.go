package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
)

func (c *command) scancel(args []string) error {
	options, ids, err := c.read(args, "[JOBS]", "account/A= batch/b full/f me name|jobname/n= nodelist/w= partition/p= quiet/Q signal/s= states|state/t= user/u= verbose/v")
	if err != nil {
		return err
	}
	filters := []string{"account", "me", "name", "nodelist", "partition", "states", "user"}
	if slices.ContainsFunc(ids, func(id string) bool { return strings.Trim(id, ", ") == "" }) {
		return errors.New("Invalid job id: one is empty") //nolint:staticcheck // Slurm's words
	} else if len(ids) == 0 && !slices.ContainsFunc(filters, options.has) {
		return errors.New("No job identification provided") //nolint:staticcheck // likewise
	} else if slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(id, ".") }) {
		return errors.New("naming a step is not supported: signal its srun, or use --batch for the script")
	}
	if err := scancelVariables(options, os.Getenv); err != nil {
		return err
	}
	signal := "KILL"
	if options.has("signal") {
		if signal, err = option.ParseSignal(options.last("signal")); err != nil {
			return fmt.Errorf("--signal=%s %w", options.last("signal"), err)
		}
	}
	l, err := c.listingOf(options, ids)
	if err != nil {
		return err
	}
	l.names = options["name"] // here a comma is part of the name
	filtered := slices.ContainsFunc(filters, options.has)
	toScript := signal != "KILL" && (options.has("batch") || options.has("full"))
	refs := l.refs
	outlastOwnJob()
	if filtered || toScript {
		if refs, err = c.chosen(l, signal != "KILL", toScript); err != nil {
			return err
		}
	}
	for _, named := range l.refs { // the server says why one that was left out cannot be signalled
		if toScript && !filtered && !slices.ContainsFunc(refs, func(ref option.Ref) bool { return ref.Job == named.Job }) {
			refs = append(refs, named)
		}
	}
	if signal == "KILL" && filtered { // these are known to be the caller's to end, so they can go together
		if refs, err = c.cancelTogether(refs); err != nil {
			return err
		}
	}
	var failure error
	for _, ref := range refs {
		switch {
		case toScript:
			err = c.signalScript(ref, signal, options.has("full"))
		case signal != "KILL":
			_, err = c.api.Signal(c.ctx, ref.Job, ref.Tasks, signal)
		case ref.Tasks != "":
			_, err = c.api.CancelTasks(c.ctx, ref.Job, ref.Tasks)
		default:
			_, err = c.api.Cancel(c.ctx, ref.Job)
		}
		gone := client.StatusOf(err) == http.StatusNotFound // which in Slurm is no failure
		if err != nil && (!gone || !options.has("quiet")) {
			c.complain(fmt.Errorf("Kill job error on job id %s: %w", ref, err)) //nolint:staticcheck // Slurm's words
		}
		if err != nil && !gone {
			failure = exitCode(1)
		}
	}
	return failure
}

// scancelVariables adds what the environment states and the command line does not. Each of them spares some work,
// so none may be passed over.
func scancelVariables(options stated, getenv func(string) string) error {
	for _, name := range []string{"SCANCEL_INTERACTIVE", "SCANCEL_QOS", "SCANCEL_WCKEY", "SCANCEL_BATCH", "SCANCEL_FULL"} {
		if value := strings.ToLower(getenv(name)); !slices.Contains([]string{"", "0", "f", "false"}, value) {
			return fmt.Errorf("%s is not supported: unset it, and see scancel --help", name)
		}
	}
	for name, variable := range map[string]string{"account": "ACCOUNT", "name": "NAME", "partition": "PARTITION", "states": "STATE", "user": "USER"} {
		if value := getenv("SCANCEL_" + variable); value != "" && !options.has(name) && (name != "user" || !options.has("me")) {
			options[name] = []string{value}
		}
	}
	return nil
}

// chosen returns the live work that a listing has: the caller's own, unless they are an admin.
func (c *command) chosen(l *listing, onlyRunning, singly bool) (refs []option.Ref, _ error) {
	me, err := c.api.WhoAmI(c.ctx)
	if err != nil {
		return nil, err
	} else if me.Role != client.RoleAdmin && slices.ContainsFunc(l.users, func(user string) bool { return user != me.Name }) {
		return nil, errors.New("only an admin may end or signal the jobs of others")
	} else if me.Role != client.RoleAdmin {
		l.users = []string{me.Name}
	}
	if l.filter.State = client.Live; len(l.states)+len(l.nodes) == 0 && !singly {
		err = c.rows(l, func(row *client.JobRow, tasks []string) error {
			for _, some := range tasks {
				if !onlyRunning || row.State == model.Running {
					refs = append(refs, option.Ref{Job: row.ID, Tasks: some})
				}
			}
			return nil
		})
		return refs, err
	}
	l.states = slices.DeleteFunc(slices.Clone(liveStates), func(s state) bool { return !among(l.states, s) || onlyRunning && s == pending })
	if len(l.states) > 0 {
		err = c.entries(l, func(e *entry) { refs = append(refs, option.Ref{Job: e.ID, Tasks: e.tasks}) })
	}
	return refs, err
}

// cancelTogether ends the whole jobs among some references, and returns the rest.
func (c *command) cancelTogether(refs []option.Ref) (rest []option.Ref, _ error) {
	var ids []int64
	for _, ref := range refs {
		if ref.Tasks == "" {
			ids = append(ids, ref.Job)
		} else {
			rest = append(rest, ref)
		}
	}
	for batch := range slices.Chunk(ids, client.MaxBatch) {
		if _, err := c.api.CancelJobs(c.ctx, client.Selection{IDs: batch}); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// signalScript enters a job to signal its shell, or all of the shell's process group, which has the sruns.
// A job's own signals go to its steps: see launchScript.
func (c *command) signalScript(ref option.Ref, signal string, full bool) error {
	const kill = `for f in /tmp/*/` + pidFile + `$BERTH_PROCESS_ID; do [ -O "$f" ] && kill -s "$1" -- "$2$(cat "$f")" && exit; done; exit 1`
	entry := client.Entry{Command: []string{"/bin/sh", "-c", kill, "scancel", signal, map[bool]string{true: "-"}[full]}, Shielded: true}
	session, err := c.api.Exec(c.ctx, client.Exec{Job: ref.Job, Task: taskOf(ref), Entry: entry, Stderr: os.Stderr})
	if err != nil {
		return err
	}
	result, err := session.Wait()
	if err != nil || result.Code == 0 || result.Interrupted { // the signal may have ended the job
		return err
	} else if !full {
		return errors.New(cmp.Or(result.Cause, "it runs no batch script"))
	}
	_, err = c.api.Signal(c.ctx, ref.Job, ref.Tasks, signal)
	return err
}
