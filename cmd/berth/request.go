package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// resourceFlags state amounts of resources.
type resourceFlags struct {
	Memory   *string  `short:"m" placeholder:"SIZE" help:"Memory, such as 8GiB."`
	CPU      *string  `name:"cpu" aliases:"cpus" short:"c" placeholder:"N" help:"CPUs, such as 4 or 0.5."`
	GPU      *string  `name:"gpu" aliases:"gpus" placeholder:"N" help:"GPUs."`
	Disk     *string  `placeholder:"SIZE" help:"Disk, such as 100GiB."`
	Resource []string `placeholder:"NAME=N" help:"Any other resource, such as licence=1."`
}

// over returns the stated amounts laid over others.
func (f *resourceFlags) over(base quantity.List) (quantity.List, error) {
	pairs := slices.Clone(f.Resource)
	for i, amount := range []*string{f.Memory, f.CPU, f.GPU, f.Disk} {
		if amount != nil {
			pairs = append(pairs, []string{quantity.Memory, quantity.CPU, quantity.GPU, quantity.Disk}[i]+"="+*amount)
		}
	}
	return withAmounts(base, pairs)
}

func withAmounts(base quantity.List, pairs []string) (quantity.List, error) {
	stated, err := quantity.ParseList(pairs)
	if err != nil {
		return nil, fail(exitUsage, "%w", err)
	}
	for _, amount := range stated {
		base = base.With(amount.Name, amount.Value)
	}
	return base, nil
}

// requestFlags are the fields of a request, for submit, run and change.
type requestFlags struct {
	File       inputFile     `short:"f" placeholder:"FILE" help:"Read the request from a YAML or JSON file (- is standard input). Flags override it."`
	Name       string        `help:"A name to know the job by."`
	Class      string        `help:"The class. Default: the policy's default class."`
	Policy     config.Policy `placeholder:"POLICY" suggest:"fixed-share,reserve,fair-share" help:"fixed-share (the default), reserve or fair-share."`
	User       string        `help:"Whose job it is (admins only)."`
	Processes  *int          `short:"n" placeholder:"N" help:"How many processes; resources are for each."`
	MaxRunning *int          `placeholder:"N" help:"The most of a fair-share job's processes that run at once; the rest run later."`
	resourceFlags
	Constraint     []string          `sep:"none" placeholder:"RULE" help:"Only machines with this label: model=A100,H100 or model!=T4 or ssd."`
	Machine        []string          `aliases:"machines" placeholder:"NAME" help:"Only these machines."`
	DistinctHosts  bool              `help:"Put each process on a machine of its own."`
	TimeLimit      quantity.Duration `short:"t" placeholder:"DURATION" help:"End it after this long, such as 90m or 2d."`
	Port           []int             `placeholder:"PORT" help:"A port for each process; 0 is any free one."`
	Volume         []quantity.Size   `placeholder:"SIZE" help:"A whole volume of at least this size for each process."`
	Driver         bool              `help:"Add a coordinating process that is never preempted."`
	DriverResource []string          `placeholder:"NAME=N" help:"The driver's resources, such as memory=2GiB,cpu=1."`
	DriverArg      []string          `sep:"none" placeholder:"WORD" help:"The driver's own command, a word for each flag."`
	Env            []string          `short:"e" sep:"none" placeholder:"NAME[=VALUE]" help:"An environment variable; with no value, the one it has here."`
	Workdir        string            `placeholder:"DIR" help:"The directory to run in."`
	Requeue        bool              `help:"Wait again, rather than fail, when a machine is lost."`
	Paused         bool              `help:"Start nothing until 'berth resume'."`
}

// commandArgs is the command that ends a command line.
type commandArgs struct {
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The program and its arguments, after --. No shell is involved."`
}

func (a commandArgs) command() ([]string, error) {
	if len(a.Command) > 0 && a.Command[0] == "--" {
		return a.Command[1:], nil
	}
	if len(a.Command) > 0 && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(a.Command[0]))) {
		return nil, fail(exitUsage, "%s would be run as a program: to read a request from it, write --file %[1]s", a.Command[0])
	}
	return a.Command, nil
}

// statedRequest tells "processes: 0" from no count, which the wire type would turn into one process.
type statedRequest struct {
	client.Request
	Processes *int `json:"processes"`
}

// jobFile is one request, or a list of them.
type jobFile struct {
	statedRequest
	Jobs []statedRequest `json:"jobs"`
}

// requests returns the file's requests, or else one, with the flags and the command laid over each.
func (f *requestFlags) requests(ctx context.Context, args commandArgs) (requests []client.Request, batch bool, err error) {
	command, err := args.command()
	if err != nil {
		return nil, false, err
	}
	var file jobFile
	if f.File != "" {
		if file, err = decodeFile[jobFile](ctx, f.File); err != nil {
			return nil, false, err
		}
	}
	if batch = file.Jobs != nil; !batch {
		file.Jobs = []statedRequest{file.statedRequest}
	} else if !reflect.ValueOf(file.statedRequest).IsZero() {
		return nil, false, f.File.blame(errors.New("it has keys beside jobs: move them into each job"))
	} else if len(file.Jobs) == 0 {
		return nil, false, f.File.blame(errors.New("it lists no jobs"))
	}
	for i, stated := range file.Jobs {
		request := stated.Request
		if processes := cmp.Or(f.Processes, stated.Processes); processes != nil {
			if request.Processes = *processes; request.Processes < 1 && f.Processes != nil {
				return nil, false, fail(exitUsage, "--processes must be at least 1")
			} else if request.Processes < 1 {
				return nil, false, f.File.blame(fmt.Errorf("job %d: processes must be at least 1", i+1))
			}
		}
		replace(&request.Command, command)
		if err := f.layOver(&request); err != nil {
			return nil, false, err
		}
		requests = append(requests, request)
	}
	return requests, batch, nil
}

// request is requests for a command that takes only one.
func (f *requestFlags) request(ctx context.Context, args commandArgs) (client.Request, error) {
	requests, _, err := f.requests(ctx, args)
	if err != nil {
		return client.Request{}, err
	}
	if len(requests) > 1 {
		return client.Request{}, f.File.blame(fmt.Errorf("it lists %d jobs, and this command takes one", len(requests)))
	}
	return requests[0], nil
}

func replace[T any](list *[]T, stated []T) {
	if len(stated) > 0 {
		*list = stated
	}
}

func (f *requestFlags) layOver(r *client.Request) (err error) {
	r.Name, r.Class, r.User = cmp.Or(f.Name, r.Name), cmp.Or(f.Class, r.Class), cmp.Or(f.User, r.User)
	r.Policy, r.TimeLimit = cmp.Or(f.Policy, r.Policy), cmp.Or(f.TimeLimit, r.TimeLimit)
	r.DistinctHosts, r.Requeue = f.DistinctHosts || r.DistinctHosts, f.Requeue || r.Requeue
	if r.Paused = f.Paused || r.Paused; f.MaxRunning != nil {
		if r.MaxRunning = *f.MaxRunning; r.MaxRunning < 1 {
			return fail(exitUsage, "--max-running must be at least 1; 'berth pause' starts nothing more")
		}
	}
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
	replace(&r.Machines, trimmed(f.Machine))
	replace(&r.Ports, f.Port)
	if f.Driver || len(f.DriverResource)+len(f.DriverArg) > 0 {
		r.Driver = cmp.Or(r.Driver, &client.Driver{})
		replace(&r.Driver.Command, f.DriverArg)
		if r.Driver.Resources, err = withAmounts(r.Driver.Resources, f.DriverResource); err != nil {
			return err
		}
	}
	if f.Workdir != "" {
		if r.Workdir, err = filepath.Abs(f.Workdir); err != nil {
			return err
		}
	}
	env := map[string]string{}
	maps.Copy(env, r.Env)
	for _, variable := range f.Env {
		name, value, found := strings.Cut(variable, "=")
		if !found && name == "BERTH_TOKEN" {
			return fail(exitUsage, "--env BERTH_TOKEN would store your token with the job, where admins and agents can read it")
		} else if !found {
			if value, found = os.LookupEnv(name); !found {
				return fail(exitUsage, "--env %s: it is not set here; write %[1]s=VALUE", name)
			}
		}
		env[name] = value
	}
	r.Env = env
	return nil
}

func trimmed(words []string) (clean []string) {
	for _, word := range words {
		clean = append(clean, strings.TrimSpace(word))
	}
	return clean
}
