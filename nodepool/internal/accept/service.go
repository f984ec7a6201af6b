package accept

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// A service's name goes in paths and in variables' names, and is never taken for a job's id.
var serviceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func checkService(r *model.Request, s *model.Shape) *model.Error {
	e := r.StatedExec()
	if e == nil || e.Service == nil {
		return nil
	}
	refuse := func(field, format string, args ...any) *model.Error {
		return model.Refuse(model.Invalid, field, format, args...)
	}
	switch {
	case r.Exec == nil:
		return refuse("command", "is required for a service: give the program to keep running, or a script")
	case r.Name == "":
		return refuse("name", "is required for a service, which is found by it")
	case !serviceName.MatchString(r.Name) || strings.Trim(r.Name, "0123456789") == "":
		return refuse("name", "%s cannot name a service: use letters, digits, '.', '_' and '-', begin with a letter or digit, and do not use digits alone", prose.Quote(r.Name))
	case s.Policy == config.FairShare:
		return refuse("class", "class %s is FAIR_SHARE, whose work is preempted: use a FIXED_SHARE or RESERVE class for a service", s.Class)
	case r.IsArray():
		return refuse("array", "a service cannot be an array: ask for several processes")
	case s.Driver != nil:
		return refuse("driver", "a service has no driver: make that a service of its own")
	case e.Retries != nil:
		return refuse("retries", "a service's processes are replaced however often they fail: leave it out")
	case s.Processes > model.MaxServiceProcesses:
		return refuse("processes", "is %d; a service may have at most %d", s.Processes, model.MaxServiceProcesses)
	case e.Service.RollBack:
		return refuse("service.roll_back", "is for a patch of a service whose update is under way or has halted")
	}
	return cmp.Or(checkPeriod("service.linger", e.Service.Linger, time.Millisecond, time.Hour), checkHealthCheck(e.Service.Health, s))
}

func checkHealthCheck(c *model.HealthCheck, s *model.Shape) *model.Error {
	if c == nil {
		return nil
	}
	const field, maxCommand = "service.health", 64 << 10
	kinds, command := slices.DeleteFunc([]bool{c.HTTP != "", c.TCP, len(c.Command) > 0}, func(given bool) bool { return !given }), strings.Join(c.Command, " ")
	_, pathErr := url.ParseRequestURI(c.HTTP)
	switch {
	case len(kinds) == 0:
		return model.Refuse(model.Invalid, field, `has nothing to check: give one of http, tcp and command, as in {"http": "/healthz"}, or leave it out`)
	case len(kinds) > 1:
		return model.Refuse(model.Invalid, field, "has more than one of http, tcp and command: keep one, and in a patch set the others to null")
	case len(c.Command) == 0 && len(s.Ports) == 0:
		return model.Refuse(model.Invalid, "ports", "is required, since the health check goes to each process's first port: ask for 0, which is any free one")
	case c.HTTP != "" && (c.HTTP[0] != '/' || pathErr != nil || strings.Contains(c.HTTP, " ")):
		return model.Refuse(model.Invalid, field+".http", "%s is not a path: write it like /healthz, with no host or port", prose.Quote(c.HTTP))
	case len(c.Command) > 0 && c.Command[0] == "":
		return model.Refuse(model.Invalid, field+".command", "must begin with the program to run")
	case len(command) > maxCommand || strings.Contains(command, "\x00") || !utf8.ValidString(command):
		return model.Refuse(model.Invalid, field+".command", "must be valid UTF-8 with no NUL, and at most %s", quantity.Size(maxCommand))
	case c.Failures < 0 || c.Failures > 1000:
		return model.Refuse(model.Invalid, field+".failures", "is %d; use 1 to 1000", c.Failures)
	}
	return cmp.Or(checkText(field+".http", c.HTTP, maxPath), checkPeriod(field+".every", c.Every, 10*time.Millisecond, 24*time.Hour),
		checkPeriod(field+".start_within", c.StartWithin, 10*time.Millisecond, 7*24*time.Hour))
}

// checkPeriod lets it be unset.
func checkPeriod(field string, d quantity.Duration, least, most time.Duration) *model.Error {
	if d != 0 && (time.Duration(d) < least || time.Duration(d) > most) {
		return model.Refuse(model.Invalid, field, "is %s; use %s to %s", d, quantity.Duration(least), quantity.Duration(most))
	}
	return nil
}

// SameVersion reports whether a service's processes that were started from one request will do for another.
func SameVersion(a, b *model.Request) bool { return len(Changed(a, new(a.As(b)))) == 0 }

// patchService refuses to make a job a service or to unmake one, and carries out a roll-back.
func patchService(job *model.Job, request *model.Request) *model.Error {
	switch e := request.StatedExec(); {
	case job.IsService() != (e != nil && e.Service != nil):
		return model.Refuse(model.Conflict, "service", "cannot be added or removed: cancel job %d and submit another", job.ID)
	case !job.IsService():
	case !request.IsService():
		return model.Refuse(model.Invalid, "command", "cannot be removed from a service")
	case !e.Service.RollBack:
	case job.Roster().Stable == nil:
		return model.Refuse(model.Conflict, "service.roll_back", "no update of %s is under way, so there is no earlier version to return to: patch it as it should be", job.Name)
	case !SameVersion(&job.Request, request):
		return model.Refuse(model.Invalid, "service.roll_back", "would undo the rest of this patch: send the two one after the other")
	default:
		*request = request.As(&job.Roster().Stable.Request)
		request.Exec.Service.RollBack = false
	}
	return nil
}

// checkRunningService checks the changes to one, and returns the fields that are left to the rules for any running job.
func checkRunningService(rules *config.Rules, job *model.Job, request *model.Request, changed []string) (rest []string, err *model.Error) {
	s, versioned := request.Shape, Changed(&job.Request, new(job.As(request)))
	rest = slices.DeleteFunc(slices.Clone(changed), func(field string) bool {
		return slices.Contains(versioned, field) || field == "processes" || field == "service" || field == "distinct_hosts"
	})
	if len(rest) < len(changed) {
		if err = checkProcesses(s.Processes, rules); err == nil {
			err = cmp.Or(checkNeeds(s, rules), checkChoices(s), checkExec(request, s))
		}
	}
	for _, field := range rest {
		if slices.Contains([]string{"class", "team", "together", "after", "not_before"}, field) {
			err = model.Refuse(model.Conflict, field, "cannot be changed while service %s runs: cancel it and submit it again", job.Name)
		}
	}
	return rest, cmp.Or(err, checkService(request, s))
}
