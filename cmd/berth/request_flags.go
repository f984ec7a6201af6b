package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// requestFlags are the fields of a request. This one table serves command lines and scripts' directives.
// A flag whose zero means something is a pointer, so that it can override another source.
type requestFlags struct {
	Name      string        `help:"A name to know the job by."`
	Class     string        `help:"The class. Default: the policy's default class."`
	Policy    config.Policy `placeholder:"POLICY" suggest:"fixed-share,reserve,fair-share" help:"fixed-share (the default), reserve or fair-share."`
	User      string        `help:"Whose job it is (admins only)."`
	Team      string        `help:"The team to charge. Default: your first."`
	Processes *int          `short:"n" placeholder:"N" help:"How many processes; resources are for each."`
	resourceFlags
	Constraint     []string           `sep:"none" placeholder:"RULE" help:"Only machines with this label: model=A100,H100 or model!=T4 or ssd."`
	Machine        []machineList      `sep:"none" aliases:"machines" placeholder:"NAMES" help:"Only these machines, such as gpu7,node-[1-3]."`
	DistinctHosts  *bool              `help:"Put each process on a machine of its own."`
	Together       *string            `placeholder:"LABEL" help:"Put all the processes on machines that share one value of this label, such as rack."`
	TimeLimit      *quantity.Duration `short:"t" placeholder:"DURATION" help:"End it after this long, such as 90m, 01:30:00 or 1-12:00:00."`
	Port           []int              `placeholder:"PORT" help:"A port for each process; 0 is any free one."`
	Volume         []quantity.Size    `placeholder:"SIZE" help:"A whole volume of at least this size for each process."`
	Driver         bool               `help:"Add a coordinating process that is never preempted."`
	DriverResource []string           `placeholder:"NAME=N" help:"The driver's resources, such as memory=2GiB,cpu=1."`
	DriverArg      []string           `sep:"none" placeholder:"WORD" help:"The driver's own command, a word for each flag."`

	Array       *arrayFlag  `placeholder:"INDICES" help:"Run a task for each index, such as 0-999 or 1,5,10-90:10. 0-999%50 runs 50 at a time."`
	MaxRunning  *int        `placeholder:"N" help:"The most of an array's tasks, or a fair-share job's processes, that run at once; the rest run later."`
	MaxFailures *int        `placeholder:"N" help:"Cancel the rest once this many tasks have failed."`
	After       []afterFlag `sep:"none" placeholder:"ID[:WHEN]" help:"Start only after this job's success, or its :failure, :end, :start or, of a service, :ready; :each goes task by task."`
	NotBefore   *moment     `placeholder:"TIME" help:"Start no sooner than this, such as '2030-06-01 18:00' or 2h."`
	Nice        *signedFlag `placeholder:"N" help:"Higher goes later, among your own jobs."`
	Paused      *bool       `help:"Start nothing until 'berth resume'."`

	Env     []string     `short:"e" sep:"none" placeholder:"NAME[=VALUE]" help:"An environment variable; with no value, the one it has here."`
	Workdir string       `placeholder:"DIR" help:"The directory to run in."`
	Stdout  string       `short:"o" placeholder:"FILE" help:"Write output to this file: %j is the job, %a the index, %t the process, %x the name, %u the user, %N the machine."`
	Stderr  string       `placeholder:"FILE" help:"Write standard error to this file. Default: that of --stdout."`
	Retries *int         `placeholder:"N" help:"Run a failed task or job again, up to this many times."`
	Requeue *bool        `help:"Wait again, rather than fail, when a machine is lost."`
	Warning *warningFlag `placeholder:"SIGNAL@DURATION" help:"Send a signal this long before the time limit, and when preempted, such as USR2@90s."`
	Once    *bool        `help:"Run the command on process 0 only. The others hold their room for 'berth exec'."`
	Idle    *bool        `help:"Run no command: hold the processes for 'berth exec' until 'berth release'."`

	serviceFlags

	Notify   []model.Occasion `placeholder:"WHEN" suggest:"start,end,failure,action_needed" help:"Send a notice at its start, end or failure, or on action_needed: when it waits for you or an admin."`
	NotifyTo string           `placeholder:"ADDRESS" help:"Where to send notices, if the site allows a choice."`
}

// layOver sets the fields that the flags state.
func (f *requestFlags) layOver(r *client.Request) error {
	r.Name, r.Class, r.User, r.Policy = cmp.Or(f.Name, r.Name), cmp.Or(f.Class, r.Class), cmp.Or(f.User, r.User), cmp.Or(f.Policy, r.Policy)
	r.Team, r.NotifyTo = cmp.Or(f.Team, r.Team), cmp.Or(f.NotifyTo, r.NotifyTo)
	replace(&r.Notify, f.Notify)
	return cmp.Or(f.layNeeds(r), f.layPace(r), f.layExec(r), f.layService(r))
}

func (f *requestFlags) layNeeds(r *client.Request) (err error) {
	if r.Resources, err = f.over(r.Resources); err != nil {
		return err
	}
	var constraints []nodepool.Constraint
	for _, rule := range f.Constraint {
		constraints = append(constraints, nodepool.ParseRule(rule))
	}
	var volumes []client.VolumeRequest
	for _, size := range f.Volume {
		volumes = append(volumes, client.VolumeRequest{Size: size})
	}
	replace(&r.Constraints, constraints)
	replace(&r.Volumes, volumes)
	replace(&r.Machines, namesIn(f.Machine))
	replace(&r.Ports, f.Port)
	override(&r.DistinctHosts, f.DistinctHosts)
	override(&r.Together, f.Together)
	override(&r.TimeLimit, f.TimeLimit)
	if f.Driver || len(f.DriverResource)+len(f.DriverArg) > 0 {
		r.Driver = new(*cmp.Or(r.Driver, &client.Driver{}))
		replace(&r.Driver.Command, f.DriverArg)
		if r.Driver.Resources, err = withAmounts(r.Driver.Resources, f.DriverResource); err != nil {
			return err
		}
	}
	return overrideCount(&r.Processes, f.Processes, "--processes must be at least 1")
}

func (f *requestFlags) layPace(r *client.Request) error {
	if f.Array != nil {
		if most := f.Array.maxRunning; most > 0 && f.MaxRunning != nil && *f.MaxRunning != most {
			return fail(exitUsage, "--array says %d at a time, and --max-running says %d: keep one", most, *f.MaxRunning)
		}
		r.Array, r.MaxRunning = f.Array.indices, cmp.Or(f.Array.maxRunning, r.MaxRunning)
	}
	if len(f.After) > 0 {
		// Those on a file's own entries stay, or a flag would take its pipeline apart.
		r.After = slices.DeleteFunc(slices.Clone(r.After), func(d client.Dependency) bool { return d.Name == "" })
		for _, after := range f.After {
			r.After = append(r.After, after.dependencies...)
		}
	}
	if f.NotBefore != nil {
		r.NotBefore = f.NotBefore.ahead()
	}
	override(&r.Nice, (*int)(f.Nice))
	override(&r.Paused, f.Paused)
	return cmp.Or(
		overrideCount(&r.MaxRunning, f.MaxRunning, "--max-running must be at least 1; 'berth pause' starts nothing more"),
		overrideCount(&r.MaxFailures, f.MaxFailures, "--max-failures must be at least 1, which stops at the first failure; leave it out for no bound"))
}

func (f *requestFlags) layExec(r *client.Request) (err error) {
	r.Stdout, r.Stderr = cmp.Or(f.Stdout, r.Stdout), cmp.Or(f.Stderr, r.Stderr)
	r.Retries, r.Warning = cmp.Or(f.Retries, r.Retries), cmp.Or((*nodepool.Warning)(f.Warning), r.Warning)
	override(&r.Requeue, f.Requeue)
	override(&r.Once, f.Once)
	override(&r.Idle, f.Idle)
	for _, pattern := range [...]string{f.Stdout, f.Stderr} {
		if _, _, err := model.OutputPath(pattern, model.OutputNames{}); err != nil {
			return fail(exitUsage, "the output file %s %w", prose.Quote(pattern), err)
		}
	}
	if f.Workdir != "" {
		if r.Workdir, err = filepath.Abs(f.Workdir); err != nil {
			return err
		}
	}
	r.Env, err = withVariables(r.Env, f.Env)
	return err
}

// withVariables returns an environment with the values of --env laid over it.
func withVariables(base map[string]string, stated []string) (map[string]string, error) {
	env := map[string]string{}
	maps.Copy(env, base)
	for _, variable := range stated {
		name, value, found := strings.Cut(variable, "=")
		if !found && name == "BERTH_TOKEN" {
			return nil, fail(exitUsage, "--env BERTH_TOKEN would store your token with the job, where admins and agents can read it")
		} else if !found {
			if value, found = os.LookupEnv(name); !found {
				return nil, fail(exitUsage, "--env %s: it is not set here; write %[1]s=VALUE", name)
			}
		}
		env[name] = value
	}
	return env, nil
}

// cleared lists the fields that the flags set to their zero, which a request's JSON leaves out.
func (f *requestFlags) cleared() []string {
	return trueKeys(map[string]bool{
		"distinct_hosts": isZero(f.DistinctHosts), "together": isZero(f.Together), "time_limit": isZero(f.TimeLimit), "nice": isZero(f.Nice), "paused": isZero(f.Paused), "requeue": isZero(f.Requeue),
		"once": isZero(f.Once), "idle": isZero(f.Idle), "service.stop_first": isZero(f.StopFirst),
	})
}

func trueKeys(set map[string]bool) []string {
	maps.DeleteFunc(set, func(_ string, value bool) bool { return !value })
	return slices.Collect(maps.Keys(set))
}

func isZero[T comparable](stated *T) bool { return stated != nil && *stated == *new(T) }

func replace[T any](list *[]T, stated []T) {
	if len(stated) > 0 {
		*list = stated
	}
}

func override[T any](field, stated *T) {
	if stated != nil {
		*field = *stated
	}
}

// overrideCount refuses a count below 1, which the request's JSON would leave out.
func overrideCount(field, stated *int, refusal string) error {
	if override(field, stated); stated != nil && *stated < 1 {
		return fail(exitUsage, "%s", refusal)
	}
	return nil
}
