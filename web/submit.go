package web

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

type submitPage struct {
	// Key makes sending the form again, after an answer was lost, give the same job.
	Key       string
	Form      *form
	Fieldsets []fieldset
	Plain     bool // it has no command
	Plan      *client.JobPlan
	Machines  []string
}

func (s *site) submit(v *visit) (answer, error) {
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	f := v.typed()
	fieldsets := submitFields(v.caller, snapshot.Config.Resolved, f.text("class"))
	if !v.posted() {
		// A link may suggest a request, but not slip a command into one.
		for _, one := range fieldsOf(fieldsets) {
			if one.Private {
				f.Del(one.Name)
			}
		}
		f.Del("key")
	}
	request := readRequest(f, v.zone())
	refuseDirectives(f)
	p := submitPage{Key: cmp.Or(f.Get("key"), rand.Text()), Form: f, Plain: !request.Runs()}
	switch {
	case f.Refused():
	case v.posted() && !f.previewing():
		var job client.Job
		f.Set("key", p.Key)
		once := v.once(f.Encode()) // all the fields, since an edited form is a new request
		if job, err = s.ops.Submit(once, v.caller, request); err == nil {
			return redirect{jobURL(job.ID), standing(job)}, nil
		}
	default:
		var plan client.JobPlan
		if plan, err = s.ops.PlanJob(v.Context(), v.caller, request); err == nil {
			p.Plan = &plan
			for _, allocation := range plan.Allocations {
				p.Machines = append(p.Machines, allocation.Machine)
			}
			slices.Sort(p.Machines)
			p.Machines = slices.Compact(p.Machines)
		}
	}
	err = f.absorb(err, requestField(fieldsets))
	p.Fieldsets = f.fillSets(fieldsets)
	for i, set := range p.Fieldsets { // a service must have a command
		p.Fieldsets[i].Folded = set.Folded && (set.Fields[0].Name != "command" || request.Service == nil)
	}
	status := f.status()
	if f.previewing() {
		status = http.StatusOK // half-typed text is no failure
	}
	return page{Template: "submit", Title: "Submit a job", Status: status, Live: true, Data: p}, err
}

func submitFields(caller ops.Caller, rules *config.Resolved, chosen string) []fieldset {
	var usable []string
	groups, _ := caller.GroupsOf(caller.Name)
	for _, class := range rules.Classes {
		if caller.IsAdmin() || class.Admits(caller.Name, groups) {
			usable = append(usable, class.Name)
		}
	}
	none, class := "Choose one", rules.DefaultClass(config.FixedShare)
	if class != nil {
		none = class.Name + " (default)"
	}
	memory, cpu := field{Name: quantity.Memory, Label: "Memory", Hint: "Such as 8GiB."}, field{Name: quantity.CPU, Label: "CPUs", Hint: "Such as 4 or 0.5."}
	limit, about := field{Name: "time_limit", Label: "Time limit", Placeholder: "None", Hint: "Short jobs can start sooner."}, ""
	if class = cmp.Or(rules.Class(chosen), class); class != nil {
		about = policyHints[class.Policy]
		if class.Policy != config.Reserve {
			memory.Placeholder = quantity.Format(quantity.Memory, class.DefaultResources.Get(quantity.Memory))
			cpu.Placeholder = quantity.Format(quantity.CPU, class.DefaultResources.Get(quantity.CPU))
		}
		if class.MaxTime > 0 {
			limit.Placeholder = class.MaxTime.String()
		}
	}
	job := []field{{Name: "name", Label: "Name"}, {Name: "class", Label: "Class", Options: choices(none, usable), Hint: about},
		{Name: "processes", Label: "Processes", Placeholder: "1"}, limit}
	if own := prose.Each(rules.TeamsOf(caller.Name, groups), func(team *config.TeamRules) string { return team.Name }); caller.IsAdmin() || len(rules.Teams) == 0 {
		job = append(job, field{Name: "team", Label: "Team", Hint: "Whom its usage is reported under."})
	} else if len(own) > 0 {
		job = append(job, field{Name: "team", Label: "Team", Options: choices(own[0]+" (default)", own)})
	}
	if caller.IsAdmin() {
		job = append(job, field{Name: "user", Label: "On behalf of", Placeholder: caller.Name})
	}
	return append([]fieldset{
		{Heading: "Job", Fields: job},
		{Heading: "Each process", Fields: []field{memory, cpu, {Name: quantity.GPU, Label: "GPUs", Placeholder: "0"},
			{Name: "resources", Label: "Other resources", Hint: "Such as disk=100GiB, licence=1."}}},
		{Heading: "Placement, ports and volumes", Folded: true, Fields: []field{
			{Name: "constraints", Label: "Constraints", Full: true, Rows: 2, Hint: "One a line: model=A100,H100 or model!=T4 or ssd."},
			{Name: "machines", Label: "Only these machines"},
			{Name: "together", Label: "Together", Hint: "A label, such as rack, of which all its machines share one value."},
			{Name: "distinct_hosts", Label: "A machine for each process", Options: noOrYes},
			{Name: "ports", Label: "Ports", Hint: "Such as 8080, 0. A 0 is any free port."},
			{Name: "volumes", Label: "Whole volumes", Hint: "The least size of each, such as 500GiB."},
			{Name: "driver", Label: "Driver", Hint: "A coordinating process, such as memory=2GiB."},
		}},
		{Heading: "Command", Folded: true, Fields: []field{
			{Name: "command", Label: "Command", Private: true, Full: true, Rows: 2, Hint: "Quotes keep words together, but no shell runs it. With no command, the job holds its room until released."},
			{Name: "env", Label: "Environment", Private: true, Full: true, Rows: 2, Hint: "One NAME=value a line."},
			{Name: "workdir", Label: "Directory", Private: true},
			{Name: "max_running", Label: "Most at once", Hint: "Of an array's tasks, or a fair-share job's processes. The rest run later."},
			{Name: "requeue", Label: "Wait again if a machine is lost", Options: noOrYes},
		}},
	}, batchFields()...)
}

var policyHints = map[config.Policy]string{
	config.FixedShare: "All its processes at once, never preempted.",
	config.Reserve:    "A whole machine for each process.",
	config.FairShare:  "As many as is fair; may be preempted.",
}
