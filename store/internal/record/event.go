package record

import "github.com/berth/berth/nodepool"

// EventID is a place in the event stream.
type EventID int64

// Subject says what an event is about.
type Subject string

// Event is one item of the event stream. Fields that do not bear on its Subject are unset.
type Event struct {
	ID      EventID
	Subject Subject
	nodepool.Event

	User, Class string
	Deferral    *nodepool.Deferral // nil for a job that wants nothing more
	Jobs        int                // how many jobs a reason stands for

	Machine       string
	MachineState  nodepool.MachineState
	ConfigVersion int64
}

// Deferral is the reason that an event or a notice tells of.
var Deferral Format[nodepool.Deferral] = func(c *Codec, d *nodepool.Deferral) {
	word(c, 1, &d.Code)
	word(c, 2, &d.Message)
	word(c, 3, &d.Resource)
	word(c, 4, &d.ActionBy)
	number(c, 5, &d.Since)
}

// step has fields 1 to 7 of both messages that hold an event.
func step(c *Codec, e *nodepool.Event) {
	number(c, 1, &e.At)
	word(c, 2, &e.Kind)
	word(c, 3, &e.State)
	number(c, 4, &e.Cohort)
	number(c, 5, &e.Other)
	text(c, 6, &e.Text)
	word(c, 7, &e.Cause)
}

// History is some of one job's events. Two such records, joined, make one.
var History Format[[]*Event] = func(c *Codec, events *[]*Event) { list(c, 1, events, jobEvent) }

var jobEvent = pointer(func(c *Codec, e *Event) {
	step(c, &e.Event)
	number(c, 8, &e.ID)
})

// Journal is a run of the event stream. The row gives the ids.
var Journal Format[[]Event] = func(c *Codec, events *[]Event) {
	var previous *nodepool.Deferral
	list(c, 1, events, func(c *Codec, e *Event) {
		step(c, &e.Event)
		word(c, 8, &e.Subject)
		number(c, 9, &e.Job)
		word(c, 10, &e.User)
		word(c, 11, &e.Class)
		number(c, 12, &e.Jobs)
		repeated := e.Deferral != nil && e.Deferral == previous
		if flag(c, 13, &repeated); !repeated {
			optional(c, 14, &e.Deferral, Deferral)
		} else if c.reading {
			e.Deferral = previous
		}
		previous = e.Deferral
		word(c, 15, &e.Machine)
		word(c, 16, &e.MachineState)
		number(c, 17, &e.ConfigVersion)
	})
}
