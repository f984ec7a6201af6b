package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// MachineSpec describes a machine.
type MachineSpec struct {
	Name      string            `json:"name,omitzero" doc:"Needed only in a batch"`
	Resources quantity.List     `json:"resources" doc:"memory and cpu are required"`
	Labels    map[string]string `json:"labels,omitempty" doc:"Only those that an admin sets can choose a nodepool"`
	Ports     []string          `json:"ports,omitempty" doc:"Ports and ranges, such as 8080 and 31000-32000"`
	Volumes   []model.Volume    `json:"volumes,omitempty"`
	Login     *bool             `json:"login,omitzero" doc:"Its agent may vouch for the people logged in to it. Only an admin sets this. Left out, it stays as it is"`
}

// Machine is a machine and its live state.
type Machine struct {
	Name        string             `json:"name"`
	Nodepool    string             `json:"nodepool"`
	State       model.MachineState `json:"state" enum:"online,drained,down"`
	ShareOrder  int64              `json:"share_order"`
	FreeShares  int64              `json:"free_shares"`
	Resources   quantity.List      `json:"resources"`
	Free        quantity.List      `json:"free"`
	Labels      map[string]string  `json:"labels" doc:"As constraints see them: its agent's, overlaid with admin_labels"`
	AdminLabels map[string]string  `json:"admin_labels" doc:"Those that an admin set, which alone choose a nodepool"`
	Ports       []string           `json:"ports"`
	Volumes     []model.Volume     `json:"volumes"`
	FreeVolumes []model.Volume     `json:"free_volumes" doc:"Those that no job holds"`
	Agent       bool               `json:"agent" doc:"An agent has joined, so it can run commands"`
	Login       bool               `json:"login" doc:"Its agent may vouch for the people logged in to it"`
	OnlyUser    string             `json:"only_user,omitzero" doc:"Its agent runs only this user's commands"`
	NoAccount   []string           `json:"no_account,omitempty" doc:"Users whose commands its agent has found no account for"`
	BusyPorts   []int              `json:"busy_ports,omitempty" doc:"Those of its ports that other programs are using"`
	GPUs        []model.GPU        `json:"gpus,omitempty" doc:"As its agent lists them"`
	GPUError    string             `json:"gpu_error,omitzero" doc:"Why its agent could not list them"`
	Drain       *Drain             `json:"drain" doc:"The first of drains"`
	Drains      []Drain            `json:"drains" doc:"Present and planned, by when they begin"`
	Shuns       []Shun             `json:"shuns,omitempty" doc:"Work that is kept off it for failing there"`
	HeldFor     int64              `json:"held_for,omitzero" doc:"The job that it is held for"`
	Jobs        []int64            `json:"jobs" doc:"Those that hold something on it"`
}

// DrainRequest asks that nothing new be placed on a machine. Every field is optional.
type DrainRequest struct {
	ID     int64     `json:"id,omitzero" doc:"The drain to replace, or to end. Unset: add a drain, or end all that admins set"`
	Reason string    `json:"reason,omitzero"`
	At     time.Time `json:"at,omitzero" doc:"Unset: now"`
	Until  time.Time `json:"until,omitzero" doc:"Unset: until it is resumed"`
}

// Drain is a present or planned drain.
type Drain struct {
	ID        int64      `json:"id"`
	Reason    string     `json:"reason"`
	By        string     `json:"by"`
	At        time.Time  `json:"at"`
	Until     *time.Time `json:"until"`
	Automatic bool       `json:"automatic,omitzero" doc:"The agent's own, which ends when its fault does"`
}

// Shun keeps one user's commands of one program off a machine where they keep failing, though they run elsewhere.
type Shun struct {
	User     string    `json:"user"`
	Program  string    `json:"program,omitzero" doc:"Only for that user and admins"`
	Failures int       `json:"failures" doc:"In a row"`
	At       time.Time `json:"at"`
	Until    time.Time `json:"until"`
}

// MachineBatch is machines that are stored all or none.
type MachineBatch struct {
	Machines []MachineSpec `json:"machines"`
}

// MachineList is a page of machines, or the answer to a MachineBatch.
type MachineList struct {
	Machines   []Machine `json:"machines"`
	NextCursor string    `json:"next_cursor" doc:"Empty at the end"`
}

// MachineQuery asks for a page of machines, in order of name.
type MachineQuery struct {
	Nodepool string             `query:"nodepool"`
	State    model.MachineState `query:"state" enum:"online,drained,down"`
	Name     string             `query:"name" doc:"Part of the name, in any letter case"`
	Page
}

// PutMachine adds or replaces the machine that spec names.
func (c *Client) PutMachine(ctx context.Context, spec MachineSpec) (Machine, error) {
	return fetch[Machine](ctx, c, http.MethodPut, machinePath(spec.Name), spec)
}

// PutMachines adds or replaces all of the machines or none.
func (c *Client) PutMachines(ctx context.Context, specs []MachineSpec) ([]Machine, error) {
	list, err := fetch[MachineList](ctx, c, http.MethodPost, "/machines/batch", MachineBatch{specs})
	return list.Machines, err
}

// Machine returns one machine.
func (c *Client) Machine(ctx context.Context, name string) (Machine, error) {
	return fetch[Machine](ctx, c, http.MethodGet, machinePath(name), nil)
}

// Machines returns a page of machines.
func (c *Client) Machines(ctx context.Context, q MachineQuery) (MachineList, error) {
	path := "/machines" + query("nodepool", q.Nodepool, "state", string(q.State), "name", q.Name, "limit", text(q.Limit), "cursor", q.Cursor)
	return fetch[MachineList](ctx, c, http.MethodGet, path, nil)
}

// DeleteMachine removes a machine that has no work.
func (c *Client) DeleteMachine(ctx context.Context, name string) error {
	return c.Do(ctx, http.MethodDelete, Prefix+machinePath(name), nil, nil)
}

// Drain adds a drain to a machine, or replaces one.
func (c *Client) Drain(ctx context.Context, name string, drain DrainRequest) (Machine, error) {
	return fetch[Machine](ctx, c, http.MethodPost, machinePath(name)+"/drain", drain)
}

// EndDrain ends one of a machine's drains.
func (c *Client) EndDrain(ctx context.Context, name string, id int64) (Machine, error) {
	return fetch[Machine](ctx, c, http.MethodPost, machinePath(name)+"/resume", DrainRequest{ID: id})
}

// Resume ends all the drains that admins have set on a machine, present or planned, and its shuns.
func (c *Client) Resume(ctx context.Context, name string) (Machine, error) {
	return fetch[Machine](ctx, c, http.MethodPost, machinePath(name)+"/resume", nil)
}

func machinePath(name string) string { return "/machines/" + url.PathEscape(name) }
