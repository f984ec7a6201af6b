package accept

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Request checks a request and returns its shape with the class and defaults filled in.
func Request(cfg *config.Resolved, r *model.Request) (model.Shape, *config.Rules, *model.Error) {
	s, rules, err := shapeOf(cfg, r)
	if err == nil {
		err = chooseTeam(cfg, &s)
	}
	return s, rules, err
}

// chooseTeam gives a shape its user's first team, unless it names one.
func chooseTeam(cfg *config.Resolved, s *model.Shape) *model.Error {
	if err := checkText("team", s.Team, maxName); err != nil || len(cfg.Teams) == 0 {
		s.InTeam = false
		return err
	}
	own := prose.Each(cfg.TeamsOf(s.User, s.Groups), func(team *config.TeamRules) string { return team.Name })
	switch {
	case s.Team == "":
		s.Team = cmp.Or(own...)
	case len(own) == 0:
		return model.Refuse(model.Forbidden, "team", "user %s is in no team; leave it out, or ask an admin to add them to %s", s.User, prose.Quote(s.Team))
	case !slices.Contains(own, s.Team):
		return model.Refuse(model.Forbidden, "team", "user %s is not in team %s; use %s", s.User, prose.Quote(s.Team), prose.List(own, "or"))
	}
	s.InTeam = s.Team != ""
	return nil
}

func shapeOf(cfg *config.Resolved, r *model.Request) (model.Shape, *config.Rules, *model.Error) {
	var s model.Shape
	if r.Shape != nil {
		s = *r.Shape
	}
	rules, err := classFor(cfg, &s)
	if err = cmp.Or(checkText("name", r.Name, maxName), checkName("user", s.User), err); err != nil {
		return s, nil, err
	}
	s.Class, s.Policy = rules.Name, rules.Policy
	s.Processes, s.TimeLimit = cmp.Or(s.Processes, 1), cmp.Or(s.TimeLimit, rules.MaxTime)
	if !rules.Admits(s.User, s.Groups) {
		return s, nil, model.Refuse(model.Forbidden, "class", "user %s may not use class %s; choose another class, or ask an admin to add them to its users", s.User, rules.Name)
	}
	if err := cmp.Or(checkProcesses(s.Processes, rules), checkTimeLimit(s.TimeLimit, rules)); err != nil {
		return s, nil, err
	}
	return s, rules, cmp.Or(checkPace(&s, r), checkNeeds(&s, rules), checkChoices(&s), checkExec(r, &s), checkBatch(r, &s), checkService(r, &s))
}

func classFor(cfg *config.Resolved, s *model.Shape) (*config.Rules, *model.Error) {
	policy := s.Policy
	if policy != "" {
		var err error
		if policy, err = config.ParsePolicy(string(policy)); err != nil {
			return nil, model.Refuse(model.Invalid, "policy", "%v", err)
		}
	}
	if s.Class == "" {
		policy = cmp.Or(policy, config.FixedShare)
		if rules := cfg.DefaultClass(policy); rules != nil {
			return rules, nil
		}
		return nil, model.Refuse(model.Invalid, "class", "no class is the default for %s; name one%s", policy, classHint(cfg, ""))
	}
	rules := cfg.Class(s.Class)
	switch {
	case rules == nil:
		if _, abstract := config.Find(cfg.Document.Classes, s.Class); abstract {
			return nil, model.Refuse(model.Invalid, "class", "class %q is abstract and takes no jobs; name one that extends it", s.Class)
		}
		return nil, cmp.Or(checkName("class", s.Class), model.Refuse(model.Invalid, "class", "there is no class %q%s", s.Class, classHint(cfg, s.Class)))
	case policy != "" && policy != rules.Policy:
		return nil, model.Refuse(model.Invalid, "policy", "class %s is %s, not %s; leave out one of the two", rules.Name, rules.Policy, policy)
	}
	return rules, nil
}

func classHint(cfg *config.Resolved, typed string) string {
	names := prose.Each(cfg.Classes, func(rules *config.Rules) string { return rules.Name })
	if typed != "" && len(typed) <= maxName {
		if nearest := config.Nearest(typed, names); nearest != "" {
			return fmt.Sprintf("; did you mean %q?", nearest)
		}
	}
	if len(names) == 0 {
		return "; an admin must first add a class"
	}
	return "; the classes are " + prose.List(names, "and")
}

func checkProcesses(processes int, rules *config.Rules) *model.Error {
	switch {
	case processes < 1 || processes > model.MaxProcesses:
		return model.Refuse(model.Invalid, "processes", "is %d; use 1 to %d", processes, model.MaxProcesses)
	case rules.MaxProcesses != nil && processes > *rules.MaxProcesses:
		return model.Refuse(model.Invalid, "processes", "is %d, but class %s's max_processes is %d; ask for no more, or use another class", processes, rules.Name, *rules.MaxProcesses)
	}
	return nil
}

func checkTimeLimit(limit quantity.Duration, rules *config.Rules) *model.Error {
	switch {
	case limit < 0:
		return model.Refuse(model.Invalid, "time_limit", "is negative; use a duration such as 2h")
	case rules.MaxTime != 0 && limit > rules.MaxTime:
		return model.Refuse(model.Invalid, "time_limit", "is %s, but class %s's max_time is %s; ask for no more, or use another class", limit, rules.Name, rules.MaxTime)
	}
	return nil
}

func checkNeeds(s *model.Shape, rules *config.Rules) *model.Error {
	if err := cmp.Or(checkResources("resources", s.Resources, s.Processes), checkGPUs("resources", s.Resources), checkResources("resources", rules.DefaultResources, s.Processes),
		checkCount("ports", len(s.Ports), maxPorts), checkCount("volumes", len(s.Volumes), maxVolumes)); err != nil {
		return err
	}
	if parts := (len(s.Ports) + len(s.Volumes)) * s.Processes; parts > maxGangParts && rules.Policy != config.FairShare {
		return model.Refuse(model.Invalid, "processes", "would have %d ports and volumes in all, and outside fair share the most is %d; split the job, or ask for fewer", parts, maxGangParts)
	}
	for i, port := range s.Ports {
		if port < 0 || port > highestPort {
			return model.Refuse(model.Invalid, fmt.Sprintf("ports[%d]", i), "is %d; use 1 to %d, or 0 for any free port", port, highestPort)
		}
		if port != 0 && slices.Contains(s.Ports[:i], port) {
			return model.Refuse(model.Invalid, fmt.Sprintf("ports[%d]", i), "repeats port %d; list it once", port)
		}
	}
	for i, size := range s.Volumes {
		if size <= 0 {
			return model.Refuse(model.Invalid, fmt.Sprintf("volumes[%d].size", i), "must be more than 0, such as 500GiB")
		}
	}
	switch {
	case s.Driver == nil:
		return nil
	case rules.Policy == config.Reserve:
		return model.Refuse(model.Invalid, "driver", "a reservation takes whole machines and has no driver; leave it out, or use another policy")
	}
	return cmp.Or(checkResources("driver.resources", s.Driver.Resources, 1), checkGPUs("driver.resources", s.Driver.Resources))
}

func checkGPUs(field string, resources quantity.List) *model.Error {
	if err := quantity.CheckProcessGPUs(resources.Get(quantity.GPU)); err != nil {
		return model.Refuse(model.Invalid, field+"."+quantity.GPU, "%v", err)
	}
	return nil
}

func checkChoices(s *model.Shape) *model.Error {
	if err := cmp.Or(checkCount("constraints", len(s.Constraints), maxConstraints), checkCount("machines", len(s.Machines), maxPinned),
		checkText("together", s.Together, maxName)); err != nil {
		return err
	}
	for i, name := range s.Machines {
		if err := checkName("", name); err != nil {
			err.Field = fmt.Sprintf("machines[%d]", i)
			return err
		}
	}
	for i := range s.Constraints {
		if err := checkConstraint(&s.Constraints[i]); err != nil {
			err.Field = fmt.Sprintf("constraints[%d].%s", i, err.Field)
			return err
		}
	}
	return nil
}

func checkConstraint(k *model.Constraint) *model.Error {
	switch {
	case k.Op != model.In && k.Op != model.NotIn && k.Op != model.Exists:
		return model.Refuse(model.Invalid, "op", "must be in, not_in or exists")
	case k.Op == model.Exists && len(k.Values) > 0:
		return model.Refuse(model.Invalid, "values", "exists takes no values; leave them out, or use in")
	case k.Op != model.Exists && len(k.Values) == 0:
		return model.Refuse(model.Invalid, "values", "%s needs at least one value", k.Op)
	}
	for _, value := range k.Values {
		if err := checkText("values", value, maxName); err != nil {
			return err
		}
	}
	return cmp.Or(checkName("label", k.Label), checkCount("values", len(k.Values), maxValues))
}
