package client

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/nodepool/model"
)

// KeepAlive is the longest that the server leaves an event stream silent.
const KeepAlive = 5 * time.Second

// PositionHeader, on an event stream, has the id of the last event before the stream's first.
const PositionHeader = "Berth-Last-Event-Id"

// The subjects of events.
const (
	AboutJob     = "job"
	AboutReason  = "reason" // a new deferral for a set of like jobs
	AboutMachine = "machine"
	AboutConfig  = "config"
)

// Event is one change. Ids are consecutive, in the order in which changes were committed.
type Event struct {
	ID      int64  `json:"id"`
	Subject string `json:"subject" enum:"job,reason,machine,config"`
	JobEvent
	Job      int64     `json:"job,omitzero" doc:"For a reason, the first in line of its jobs, or the one that the stream follows"`
	Jobs     int       `json:"jobs,omitzero" doc:"How many jobs a reason stands for"`
	User     string    `json:"user,omitzero"`
	Class    string    `json:"class,omitzero"`
	Deferral *Deferral `json:"deferral"`

	Machine       string             `json:"machine,omitzero"`
	MachineState  model.MachineState `json:"machine_state,omitzero"`
	ConfigVersion int64              `json:"config_version,omitzero"`
}

// EventQuery chooses events.
type EventQuery struct {
	Job   int64  `query:"job" doc:"Only this job's events and changes of reason"`
	After *int64 `query:"after" doc:"Begin after this id, as with Last-Event-ID. Unset: from now"`
}

// EventStream follows events through lost connections and failovers, with no gap or repeat.
type EventStream struct {
	ctx    context.Context
	client *Client
	query  EventQuery
	body   io.ReadCloser
	lines  *bufio.Reader
}

// Events opens a stream, which lasts until ctx ends or it is closed. It holds every change that is
// committed after Events returns, so open it first and then read the state that it will update.
func (c *Client) Events(ctx context.Context, q EventQuery) (*EventStream, error) {
	s := &EventStream{ctx: ctx, client: c, query: q}
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *EventStream) connect() error {
	call := Call{Method: http.MethodGet, Path: Prefix + "/events" + query("job", text(s.query.Job)), Header: http.Header{}, Timeout: 3 * KeepAlive}
	if s.query.After != nil {
		call.Header.Set("Last-Event-ID", strconv.FormatInt(*s.query.After, 10))
	}
	response, err := s.client.open(s.ctx, call)
	if err != nil {
		return err
	}
	position, err := strconv.ParseInt(response.Header.Get(PositionHeader), 10, 64)
	if err != nil {
		_ = response.Body.Close()
		return fmt.Errorf("the answer from %s is not one of Berth's event streams", s.client.URL())
	}
	s.query.After, s.body, s.lines = &position, response.Body, bufio.NewReader(response.Body)
	return nil
}

// Next waits for the next event.
func (s *EventStream) Next() (Event, error) {
	for {
		line, err := s.lines.ReadBytes('\n')
		if err != nil {
			if err := s.reconnect(err); err != nil {
				return Event{}, err
			}
			continue
		}
		if data, found := bytes.CutPrefix(line, []byte("data: ")); found {
			var event Event
			if err := json.Unmarshal(data, &event); err != nil {
				return Event{}, fmt.Errorf("reading an event: %w", err)
			}
			s.query.After = new(event.ID)
			return event, nil
		}
	}
}

func (s *EventStream) reconnect(cause error) error {
	s.Close()
	if s.ctx.Err() == nil && s.client.retryFor < 0 {
		return cause
	}
	if err := sleep(s.ctx, firstPause); err != nil {
		return err
	}
	return s.connect()
}

// Close ends the stream. To interrupt a Next, end the context instead.
func (s *EventStream) Close() { _ = s.body.Close() }
