package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// mergePatch is a JSON merge patch of a request.
type mergePatch = map[string]any

// jobKey is something that scontrol can change of a job. Its value is read as that of one of sbatch's options.
type jobKey struct {
	names, option string
	patch         func(*option.Settings) mergePatch
}

var jobKeys = []jobKey{
	{"TimeLimit", "time", func(s *option.Settings) mergePatch { return mergePatch{"time_limit": orRemoved(s.Job.TimeLimit)} }},
	{"JobName Name", "job-name", func(s *option.Settings) mergePatch { return mergePatch{"name": s.Job.Name} }},
	{"Partition", "partition", func(s *option.Settings) mergePatch { return mergePatch{"class": s.Job.Class} }},
	{"Account", "account", func(s *option.Settings) mergePatch { return mergePatch{"team": s.Job.Team} }},
	{"Nice", "nice", func(s *option.Settings) mergePatch { return mergePatch{"nice": s.Job.Nice} }},
	{"Dependency", "dependency", func(s *option.Settings) mergePatch { return mergePatch{"after": s.Job.After} }},
	{"StartTime EligibleTime", "begin", func(s *option.Settings) mergePatch { return mergePatch{"not_before": s.Job.NotBefore} }},
	{"ArrayTaskThrottle", "array=0%", func(s *option.Settings) mergePatch { return mergePatch{"max_running": orRemoved(s.Job.MaxRunning)} }},
	{"MinMemoryNode", "mem", func(s *option.Settings) mergePatch {
		return mergePatch{"resources": mergePatch{quantity.Memory: quantity.Size(s.Memory.Value)}}
	}},
}

func orRemoved[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func (c *command) update(words []string) error {
	pairs := stated{}
	for i := 0; i < len(words); i++ {
		key, value, keyed := strings.Cut(words[i], "=")
		if !keyed && i+1 < len(words) { // as in update job 41
			i++
			value = words[i]
		}
		pairs[strings.ToLower(key)] = []string{value}
	}
	take := func(keys ...string) (value string) {
		for _, key := range keys {
			value = cmp.Or(pairs.last(key), value)
			delete(pairs, key)
		}
		return value
	}
	if nodes := take("nodename", "node"); nodes != "" {
		state, reason := take("state"), take("reason")
		if len(pairs) > 0 {
			return errors.New("only State and Reason of a node can be changed here: see 'berth machines --help'")
		}
		return c.updateNodes(nodes, strings.ToUpper(state), reason)
	}
	ids := take("jobid", "job")
	if ids == "" || len(pairs) == 0 {
		return errors.New("say what to change, as in: scontrol update JobId=41 TimeLimit=2:00:00")
	}
	return c.onJobs([]string{ids}, func(ref option.Ref) error {
		job, err := c.api.Job(c.ctx, ref.Job)
		if err != nil {
			return err
		}
		patch, err := patchOf(pairs, job)
		if err != nil {
			return err
		}
		return c.patch(ref, patch)
	})
}

func patchOf(pairs stated, job client.Job) (mergePatch, error) {
	patch, env := mergePatch{}, map[string]*string{}
	for key := range pairs {
		value, sign := pairs.last(key), ""
		if strings.HasPrefix(key, "timelimit") { // TimeLimit=+30, or TimeLimit+=30
			sign, key = key[len("timelimit"):], "timelimit"
			if sign == "" && strings.IndexAny(value, "+-") == 0 {
				sign, value = value[:1], value[1:]
			}
		}
		i := slices.IndexFunc(jobKeys, func(k jobKey) bool { return slices.Contains(strings.Fields(strings.ToLower(k.names)), key) })
		if i < 0 || sign != "" && sign != "+" && sign != "-" {
			return nil, fmt.Errorf("changing %s is not supported: there are %s, and 'berth change'", prose.Quote(key+sign), prose.Join(jobKeys, " ", func(k jobKey) string { return k.names }))
		}
		var s option.Settings
		name, lead, _ := strings.Cut(jobKeys[i].option, "=")
		if _, err := s.ReadLine(option.Sbatch, []string{"--" + name + "=" + lead + value}); err != nil {
			return nil, fmt.Errorf("%s: %v", key, err) //nolint:errorlint // it is no misuse of scontrol's options
		} else if s.Singleton || s.Memory.Per != 0 && s.Memory.Value == 0 {
			return nil, fmt.Errorf("%s=%s is not supported: it can only be given to sbatch", key, value)
		}
		if sign != "" {
			if s.Job.TimeLimit = job.TimeLimit + map[string]quantity.Duration{"+": 1, "-": -1}[sign]*s.Job.TimeLimit; job.TimeLimit == 0 || s.Job.TimeLimit <= 0 {
				return nil, errors.New("that leaves it no time limit: give the whole of one")
			}
		}
		maps.Copy(patch, jobKeys[i].patch(&s))
		// The job's variables follow.
		switch name {
		case "partition":
			env["SLURM_JOB_PARTITION"] = &value
		case "account":
			env["SLURM_JOB_ACCOUNT"] = &value
		case "mem":
			env["SLURM_MEM_PER_NODE"], env["SLURM_MEM_PER_CPU"], env["SLURM_MEM_PER_GPU"] = new(fmt.Sprint(s.Memory.Value/quantity.MiB)), nil, nil
		}
	}
	if len(env) > 0 && job.Env["SLURM_CLUSTER_NAME"] != "" && job.StartedAt == nil {
		patch["env"] = env
	}
	return patch, nil
}

func (c *command) patch(ref option.Ref, patch mergePatch) error {
	if ref.Tasks != "" {
		return fmt.Errorf("changing only some tasks is not supported: name the whole array, %d", ref.Job)
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	job, err := c.api.Patch(c.ctx, ref.Job, body)
	c.warnIfStuck(job)
	return err
}

func (c *command) updateNodes(list, state, reason string) error {
	names, err := hostlist.Expand(list)
	for i := 0; err == nil && i < len(names); i++ {
		switch state {
		case "DRAIN":
			_, err = c.api.Drain(c.ctx, names[i], client.DrainRequest{Reason: reason})
		case "RESUME", "UNDRAIN", "IDLE":
			_, err = c.api.Resume(c.ctx, names[i])
		default:
			return fmt.Errorf("the state %q is not supported: there are DRAIN and RESUME", state)
		}
	}
	return err
}
