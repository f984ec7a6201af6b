package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
)

const srunOperands = "COMMAND [ARGUMENTS]"

func (c *command) srun(args []string) error {
	var line option.Settings
	words, err := c.readJobOptions(&line, option.Srun|option.Step, args, srunOperands)
	env := environment()
	id := cmp.Or(line.InJob, env["SLURM_JOB_ID"], env["SLURM_JOBID"])
	switch {
	case err != nil:
		return err
	case len(words) == 0 && !line.TestOnly:
		return errors.New("no command given to execute")
	case slices.Contains(words, ":"):
		return errors.New("a lone : is not supported, since in Slurm it begins another part of a heterogeneous job: run separate steps, or use sh -c")
	case id == "":
		return c.srunAlone(args, words)
	}
	for _, o := range line.Stated {
		same := o.Name == "partition" && line.Job.Class == env["SLURM_JOB_PARTITION"] || o.Name == "account" && line.Job.Team == env["SLURM_JOB_ACCOUNT"]
		if o.For&option.Step == 0 && !same {
			return fmt.Errorf("--%s is not supported in a step of job %s: give it to sbatch or salloc, or unset SLURM_JOB_ID and SLURM_JOBID for a job of its own", o.Name, id)
		}
	}
	if id != env["SLURM_JOB_ID"] || env[sizeVariable] == "" {
		if err := c.lookUp(id, env); err != nil {
			return err
		}
	}
	return c.runStep(env, args, false)
}

// lookUp gives an environment the variables of a running job.
func (c *command) lookUp(id string, env variables) error {
	ref, err := option.ParseRef(id)
	if err != nil {
		return err
	} else if _, err := c.connect(); err != nil {
		return err
	}
	job, err := c.api.Job(c.ctx, ref.Job)
	task := taskOf(ref)
	switch {
	case err != nil:
		return err
	case (job.Array != "") != (task != nil) || ref.Tasks != "" && task == nil:
		return fmt.Errorf("%s is not one job, or one task of an array, such as 41 or 41_7", id)
	case job.State != model.Running || len(workersOf(job, task)) == 0:
		return fmt.Errorf("unable to create a step for job %s: it is not running", id)
	}
	env.leaveJob()
	env.enter(job, task)
	return nil
}

// taskOf returns the index that a reference names, if it names just one.
func taskOf(ref option.Ref) *int32 {
	if index, err := strconv.ParseInt(ref.Tasks, 10, 32); err == nil {
		return new(int32(index))
	}
	return nil
}

// srunAlone submits a job whose command is the same srun. So the job ends as the step does, whatever becomes of this process.
func (c *command) srunAlone(args, words []string) error {
	var s option.Settings
	if err := s.ReadVariables(option.Srun, os.Getenv); err != nil {
		return err
	} else if _, err := s.ReadLine(option.Srun, args); err != nil {
		return err
	} else if s.SignalShell {
		return errors.New("--signal=B: is not supported: srun has no batch shell")
	}
	s.Job.Name = cmp.Or(s.Job.Name, nameOf(words))
	site, err := c.site()
	if err != nil {
		return err
	}
	request, program, err := s.Launched(c.ctx, site)
	if err != nil {
		return err
	}
	request.Command, request.Attached = slices.Concat([]string{program, option.StepWord}, args), true
	if c.warn(s.Notes); s.TestOnly {
		return c.plan(request)
	}
	request.PTY = s.PTY && term.IsTerminal(0)
	request.Stdin = !request.PTY && (s.Input == "" || s.Input == "all" || strings.Trim(s.Input, "0123456789") == "") && hasInput()
	return exit{code: c.Attend(c.api, withUmask(request))}.err()
}

// launchStep is the process of a job that srun has submitted.
func (c *command) launchStep(args []string) error {
	env := environment()
	if env["BERTH_JOB_ID"] == "" {
		return errors.New(option.StepWord + " is what a job runs: use srun")
	}
	env.arrive()
	return c.runStep(env, args, true)
}

func nameOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return filepath.Base(words[0])
}

// runStep runs a step in the allocation that an environment describes. If the job was made for it, the options that
// only shape a job have been honoured already.
func (c *command) runStep(env variables, args []string, ownJob bool) error {
	var job option.Settings // as the job's variables, and any of the user's, have it
	if err := job.ReadVariables(option.Step, env.get); err != nil {
		return err
	}
	s := job
	s.Nodes, s.MostNodes, s.Tasks, s.TasksPerNode, s.TasksPerGPU, s.CPUsPerTask, s.Memory, s.GPUs = 0, 0, 0, 0, 0, 0, option.Amount{}, nil
	words, err := s.ReadLine(option.Srun|option.Step, args)
	if err != nil {
		return err
	}
	if ownJob {
		s.Nodes, s.MostNodes, s.NodeList, s.Exclude, s.Memory, s.Others = 0, 0, nil, nil, option.Amount{}, nil
		s.Job.TimeLimit, s.Job.Workdir, s.Export = 0, "", nil
		delete(s.GPUs, option.PerJob)
	}
	step, err := newStep(&s, &job, env, words)
	if err != nil {
		return fmt.Errorf("Unable to create step for job %s: %w", env["SLURM_JOB_ID"], err) //nolint:staticcheck // Slurm's words
	}
	return c.run(step)
}
