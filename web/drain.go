package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/client"
)

type drainPage struct {
	ID         int64 // of the drain that is being changed; 0 for a new one
	Name, Zone string
	Form       *form
	Fields     []field

	Begins  *time.Time // nil for at once
	Overdue bool       // the start that was typed has passed
	Effects []effect
	Digest  string // of what it would do
	Shifted bool   // it was to be saved, but would no longer do what was shown
}

func drainFields(zone *time.Location) []field {
	return []field{
		{Name: "reason", Label: "Reason", Full: true, Hint: "Shown to those whose jobs wait for it."},
		{Name: "at", Label: "From", Placeholder: "Now", Hint: "In " + zone.String() + ", such as 2030-05-01 18:00; or from now, such as 2d."},
		{Name: "until", Label: "Until", Placeholder: "Resumed by hand", Hint: "Likewise; or after the start, such as 4h."},
	}
}

func (s *site) drain(v *visit) (answer, error) {
	machine, err := s.ops.Machine(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return nil, err
	}
	f, now := v.typed(), time.Now()
	// The form names its zone, so that its address means the same times to whoever is sent it.
	zone := cmp.Or(parsed(f, "zone", time.LoadLocation), v.zone())
	id := int64(parsed(f, "id", wholeNumber(1)))
	if i := slices.IndexFunc(machine.Drains, func(d client.Drain) bool { return d.ID == id }); i >= 0 && len(f.Values) == 1 {
		drain := machine.Drains[i]
		f.Set("reason", drain.Reason)
		if drain.At.After(now) {
			f.Set("at", asTyped(drain.At, zone))
		}
		if drain.Until != nil {
			f.Set("until", asTyped(*drain.Until, zone))
		}
	}
	request := client.DrainRequest{ID: id, Reason: f.text("reason"), At: parsed(f, "at", timeAfter(now, zone))}
	request.Until = parsed(f, "until", timeAfter(cmp.Or(request.At, now), zone))

	p := drainPage{Name: machine.Name, Zone: zone.String(), ID: id, Form: f}
	if !f.Refused() {
		err = s.planDrain(v, &p, request)
	}
	if err == nil && !f.Refused() && v.posted() && !f.previewing() {
		if p.Shifted = f.Has("reviewed") && f.Get("reviewed") != p.Digest; !p.Shifted {
			if _, err = s.ops.Drain(v.Context(), v.caller, machine.Name, request); err == nil {
				return redirect{machineURL(machine.Name), "The drain of " + machine.Name + " is saved."}, nil
			}
		}
	}
	fields := drainFields(zone)
	err = f.absorb(err, among(fields...))
	p.Fields = f.fill(fields...)
	return page{Template: "drain", Title: "Drain " + machine.Name, Status: f.status(), Live: true, Data: p}, err
}

func (s *site) planDrain(v *visit, p *drainPage, request client.DrainRequest) error {
	plan, err := s.ops.PlanDrain(v.Context(), v.caller, p.Name, request)
	if err != nil {
		return err
	}
	if request.At.After(time.Now()) {
		p.Begins = &plan.At
	} else {
		p.Overdue = !request.At.IsZero()
	}
	p.Digest = digest(jsonOf([]any{p.Begins == nil, p.Overdue, plan.Impact, plan.Blocks}))
	stay := slices.DeleteFunc(plan.Running, func(id int64) bool { return slices.Contains(plan.Moves, id) })
	p.Effects, err = s.effects(v, append(effectsOf(plan.Impact),
		effect{Verb: "may have to wait until the drain ends", Tone: "admin", IDs: plan.Blocks},
		effect{Verb: "would be moved to other machines", Tone: "warn", IDs: plan.Moves},
		effect{Verb: "may still be there, and would carry on", Tone: "plain", IDs: stay})...)
	return err
}
