package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/berth/berth/nodepool/model"
)

// Service is where a live service can be reached, and how it fares.
type Service struct {
	Name      string      `json:"name"`
	Job       int64       `json:"job"`
	User      string      `json:"user"`
	State     model.State `json:"state" enum:"deferred,running"`
	Condition Condition   `json:"condition" enum:"ready,starting,waiting,updating,moving,halted,crashing"`
	Processes int         `json:"processes" doc:"How many it asks for"`
	Healthy   int         `json:"healthy" doc:"How many endpoints are"`
	Version   int32       `json:"version" doc:"From 1. A patch that replaces its processes makes another"`

	Endpoints []Endpoint `json:"endpoints" doc:"By index. Send work only to those that are healthy"`
	Leaving   []Endpoint `json:"leaving,omitempty" doc:"Processes that have left the endpoints, and have not yet gone"`
	Update    *Update    `json:"update,omitzero" doc:"Present until every process is of the latest version"`
	Deferral  *Deferral  `json:"deferral" doc:"Its job's: why it does not have the next process that it wants"`

	Crashes     int64   `json:"crashes" doc:"How many of its processes have exited or failed their checks, in all"`
	LastCrashes []Crash `json:"last_crashes,omitempty" doc:"The latest of each index, newest first; at most 10"`
}

// Condition sums up a service in a word.
type Condition string

// The conditions. The first that applies is given.
const (
	ServiceHalted   Condition = "halted"   // its update has
	ServiceCrashing Condition = "crashing" // an index has crashed three times in a row, and is not yet steady
	ServiceWaiting  Condition = "waiting"  // it has a deferral
	ServiceUpdating Condition = "updating"
	ServiceMoving   Condition = "moving" // off a drained machine
	ServiceStarting Condition = "starting"
	ServiceReady    Condition = "ready"
)

// Endpoint is one process of a service.
type Endpoint struct {
	Machine   string    `json:"machine"`
	Ports     []int     `json:"ports" doc:"In the order asked for"`
	Healthy   bool      `json:"healthy"`
	Index     int32     `json:"index" doc:"A replacement has the index of the process that it replaces"`
	Serial    int32     `json:"serial"`
	Version   int32     `json:"version"`
	Moving    bool      `json:"moving,omitzero" doc:"Its machine is drained, so it is to be replaced"`
	StartedAt time.Time `json:"started_at"`
}

// Update is the progress of a rolling update.
type Update struct {
	Updated     int    `json:"updated" doc:"How many healthy endpoints are of the latest version"`
	CanRollBack bool   `json:"can_roll_back" doc:"The version from which it began is kept"`
	Halted      *Crash `json:"halted,omitzero" doc:"The failure of the new version that has halted it"`
}

// Crash is a service's process that has exited, could not start, or has failed its checks.
type Crash struct {
	Index   int32     `json:"index"`
	Serial  int32     `json:"serial"`
	Version int32     `json:"version"`
	Machine string    `json:"machine"`
	At      time.Time `json:"at"`
	InARow  int32     `json:"in_a_row" doc:"The crashes of its index with no steady run between them; 0 once it has had one"`
	Cause   string    `json:"cause" doc:"In full only for the owner and admins"`
	Output  string    `json:"output,omitzero" doc:"The end of what it wrote. Only for the owner and admins, and not in lists"`
}

// ServiceList is a page of services, in order of job.
type ServiceList struct {
	Services   []Service `json:"services"`
	NextCursor string    `json:"next_cursor,omitzero" doc:"Absent at the end"`
}

// Service returns the live service of a name.
func (c *Client) Service(ctx context.Context, name string) (Service, error) {
	return fetch[Service](ctx, c, http.MethodGet, "/services/"+url.PathEscape(name), nil)
}

// Services returns a page of the live services.
func (c *Client) Services(ctx context.Context, page Page) (ServiceList, error) {
	return fetch[ServiceList](ctx, c, http.MethodGet, "/services"+query("limit", text(page.Limit), "cursor", page.Cursor), nil)
}
