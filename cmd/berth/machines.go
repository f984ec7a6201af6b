package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool"
)

type machinesCmd struct {
	List   machinesListCmd   `cmd:"" default:"withargs" help:"List machines (the default)."`
	Show   machinesShowCmd   `cmd:"" help:"Show a machine."`
	Import machinesImportCmd `cmd:"" help:"Add or replace the machines in a YAML or JSON file."`
	Drain  machinesDrainCmd  `cmd:"" help:"Stop placing work on machines; what runs there goes on, but services move."`
	Resume machinesResumeCmd `cmd:"" help:"End the drains that admins set, present or planned."`
	Login  machinesLoginCmd  `cmd:"" help:"Mark login machines, where people need no token."`
	Remove machinesRemoveCmd `cmd:"" help:"Remove machines that have no work."`
}

type machinesListCmd struct {
	Pool  string `help:"Only the machines of this nodepool."`
	State string `suggest:"online,drained,down" help:"Only machines in this state: online, drained or down."`
	Name  string `placeholder:"TEXT" help:"Only machines with this text in their name."`
	limitFlag
}

func (cmd *machinesListCmd) Run(ctx context.Context, g *Globals) error {
	var list client.MachineList
	defer func() { noteMore(list.NextCursor) }()
	return callAndShow(g, func(c *client.Client) (_ client.MachineList, err error) {
		list.Machines, list.NextCursor, err = collect(cmd.limitFlag, false, func(page client.Page) ([]client.Machine, string, error) {
			part, err := c.Machines(ctx, client.MachineQuery{Nodepool: cmd.Pool, State: nodepool.MachineState(strings.ToLower(cmd.State)), Name: cmd.Name, Page: page})
			return part.Machines, part.NextCursor, err
		})
		return list, err
	}, render.Machines)
}

type machinesShowCmd struct {
	Name string `arg:"" help:"The machine."`
}

func (cmd *machinesShowCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.Machine, error) { return c.Machine(ctx, cmd.Name) }, render.Machine)
}

type machinesImportCmd struct {
	File inputFile `arg:"" help:"The file; - is standard input."`
}

func (*machinesImportCmd) Help() string {
	return "The file looks like this:\n\n" +
		"\tmachines:\n" +
		"\t  - name: node7\n" +
		"\t    resources: {memory: 64GiB, cpu: 16, gpu: 2}\n" +
		"\t    labels: {model: A100}\n" +
		"\t    ports: [31000-32000]\n" +
		"\t    volumes: [{name: ssd1, size: 2TiB}]"
}

func readMachines(ctx context.Context, name inputFile) ([]client.MachineSpec, error) {
	file, err := decodeFile[client.MachineBatch](ctx, name)
	if err != nil {
		return nil, err
	} else if len(file.Machines) == 0 {
		return nil, name.blame(errors.New("it lists no machines"))
	}
	for i := range file.Machines {
		file.Machines[i].Name = strings.TrimSpace(file.Machines[i].Name)
	}
	return file.Machines, nil
}

func (cmd *machinesImportCmd) Run(ctx context.Context, g *Globals) error {
	machines, err := readMachines(ctx, cmd.File)
	if err != nil {
		return err
	}
	return callAndShow(g, func(c *client.Client) (list client.MachineList, _ error) {
		for batch := range slices.Chunk(machines, client.MaxBatch) {
			stored, err := c.PutMachines(ctx, batch)
			if done := len(list.Machines); err != nil && done > 0 {
				return list, fmt.Errorf("the first %d machines were imported; counting from there: %w", done, err)
			} else if err != nil {
				return list, err
			}
			list.Machines = append(list.Machines, stored...)
		}
		return list, nil
	}, render.Imported)
}

type machineNames struct {
	Names []string `arg:"" name:"name" help:"The machines."`
}

// machineRanges is for changes that are easily undone. The others take each name as it is written.
type machineRanges struct {
	Names []machineList `arg:"" name:"name" sep:"none" help:"The machines, such as node7 or 'node-[1-3]'."`
}

// forEachMachine prints the answer for each machine in turn, and stops at the first refusal.
func forEachMachine[T any](g *Globals, names []string, call func(*client.Client, string) (T, error), text func(io.Writer, T)) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	for _, name := range names {
		answer, err := call(c, name)
		if err != nil {
			return err
		}
		if err := show(g, answer, text); err != nil {
			return err
		}
	}
	return nil
}

type machinesDrainCmd struct {
	machineRanges
	Reason  string  `help:"Why, for those whose jobs wait."`
	At      *moment `placeholder:"TIME" help:"When it begins: a date, a time, or how long from now, such as 6d. Default: now."`
	Until   *moment `placeholder:"TIME" help:"When it ends, written likewise. Default: on resume."`
	Replace int64   `placeholder:"ID" help:"Replace the drain with this id, and not add another."`
	DryRun  bool    `help:"Show what draining one machine would do, and change nothing."`
}

func (cmd *machinesDrainCmd) Run(ctx context.Context, g *Globals) error {
	drain := client.DrainRequest{ID: cmd.Replace, Reason: cmd.Reason, At: cmd.At.ahead(), Until: cmd.Until.ahead()}
	names := namesIn(cmd.Names)
	if !cmd.DryRun {
		return forEachMachine(g, names, func(c *client.Client, name string) (client.Machine, error) { return c.Drain(ctx, name, drain) }, render.MachineStatus)
	}
	if len(names) > 1 { // separate previews would each count on the other machines
		return fail(exitUsage, "--dry-run takes one machine")
	}
	return callAndShow(g, func(c *client.Client) (client.DrainPlan, error) { return c.PlanDrain(ctx, names[0], drain) }, render.DrainPlan)
}

type machinesResumeCmd struct {
	machineRanges
	Drain int64 `placeholder:"ID" help:"End only the drain with this id."`
}

func (cmd *machinesResumeCmd) Run(ctx context.Context, g *Globals) error {
	return forEachMachine(g, namesIn(cmd.Names), func(c *client.Client, name string) (client.Machine, error) { return c.EndDrain(ctx, name, cmd.Drain) }, render.MachineStatus)
}

type machinesRemoveCmd struct{ machineNames }

func (cmd *machinesRemoveCmd) Run(ctx context.Context, g *Globals) error {
	type answer struct {
		Removed string `json:"removed"`
	}
	return forEachMachine(g, cmd.Names,
		func(c *client.Client, name string) (answer, error) { return answer{name}, c.DeleteMachine(ctx, name) },
		func(w io.Writer, a answer) { render.Line(w, "removed %s", a.Removed) })
}

type machinesLoginCmd struct {
	machineNames
	Off bool `help:"Take the mark away. Streams and dashboard sessions that rest on it end too."`
}

func (*machinesLoginCmd) Help() string {
	return "People on a login machine need no token: its agent vouches for their Unix accounts. Root there can therefore act as any user."
}

func (cmd *machinesLoginCmd) Run(ctx context.Context, g *Globals) error {
	return forEachMachine(g, cmd.Names,
		func(c *client.Client, name string) (client.Machine, error) { return c.SetLogin(ctx, name, !cmd.Off) },
		func(w io.Writer, m client.Machine) {
			render.Line(w, "%s is %s login machine", m.Name, map[bool]string{true: "a", false: "not a"}[m.Login])
		})
}
