package accept

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
)

// Changed names what differs between two requests, as the API spells it. It goes by the types, so that it misses no field.
func Changed(a, b *model.Request) (names []string) {
	if a.Name != b.Name {
		names = append(names, "name")
	}
	exec := func(r *model.Request) reflect.Value { return reflect.ValueOf(*cmp.Or(r.StatedExec(), new(model.Exec))) }
	for _, pair := range [...][2]reflect.Value{{reflect.ValueOf(*a.Shape), reflect.ValueOf(*b.Shape)}, {exec(a), exec(b)}, {reflect.ValueOf(*a.StatedBatch()), reflect.ValueOf(*b.StatedBatch())}} {
		for field, x := range pair[0].Fields() {
			if !field.IsExported() || field.Tag.Get("api") == "-" || same(x, pair[1].FieldByIndex(field.Index)) {
				continue
			}
			name := cmp.Or(field.Tag.Get("api"), strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2")))
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// same is reflect.DeepEqual, but does not tell an empty list from none.
func same(x, y reflect.Value) bool {
	equal := true
	if array, ok := reflect.TypeAssert[model.Array](x); ok {
		return array.Equal(y.Interface().(model.Array))
	}
	switch x.Kind() {
	case reflect.Pointer:
		equal = x.IsNil() == y.IsNil() && (x.IsNil() || same(x.Elem(), y.Elem()))
	case reflect.Struct:
		for i := range x.NumField() {
			equal = equal && same(x.Field(i), y.Field(i))
		}
	case reflect.Slice:
		equal = x.Len() == y.Len()
		for i := 0; equal && i < x.Len(); i++ {
			equal = same(x.Index(i), y.Index(i))
		}
	default:
		equal = x.Kind() == reflect.Map && x.Len()+y.Len() == 0 || reflect.DeepEqual(x.Interface(), y.Interface())
	}
	return equal
}

// Patch fills in a job's request as it is to be: a class, policy or time limit that came from the old class gives way
// to the new one's. It returns the fields that change.
func Patch(cfg *config.Resolved, job *model.Job, request *model.Request) ([]string, *model.Error) {
	shape := new(*request.Shape)
	switch request.Shape = shape; {
	case shape.User != job.User:
		return nil, model.Refuse(model.Invalid, "user", "cannot be changed; cancel the job and submit it again as that user")
	case shape.Class == job.Class && shape.Policy != job.Policy && shape.Policy != "":
		shape.Class = ""
	case shape.Class != job.Class && shape.Class != "" && shape.Policy == job.Policy:
		shape.Policy = ""
	}
	if err := patchService(job, request); err != nil {
		return nil, err
	}
	shape = request.Shape
	if shape.Class != job.Class && shape.TimeLimit == job.TimeLimit && shape.TimeLimit == cfg.Class(job.Class).MaxTime {
		shape.TimeLimit = 0
	}
	if shape.Paused != model.NotPaused && job.Paused != model.NotPaused {
		shape.Paused = job.Paused
	}
	if past := job.Past(); max(1, shape.Processes) < job.Processes && !job.IsService() {
		// What has ended or failed is counted, so it must stay among the indices.
		if job.Ran || job.Exec != nil && job.Held()+past.Done.Len()+len(past.Failures) > 0 {
			return nil, model.Refuse(model.Conflict, "processes", "cannot be lowered, since job %d's command has started and some of its work would never run; "+
				"to run fewer at once, set max_running on a FAIR_SHARE job", job.ID)
		} else if len(past.Failed) > 0 {
			return nil, model.Refuse(model.Conflict, "processes", "cannot be lowered, since some of job %d's have failed or been cancelled; cancel more of them instead", job.ID)
		}
	}
	if old := job.StatedBatch().RetryOf; old != 0 {
		request.Batch = new(*request.StatedBatch())
		request.Batch.RetryOf = old
	}
	begun := job.Serials > 0 || job.Past().Ended() > 0
	if (begun || job.StatedBatch().RetryOf != 0) && !request.StatedBatch().Array.Equal(job.StatedBatch().Array) {
		return nil, model.Refuse(model.Conflict, "array", "cannot be changed, since job %d has begun or is a retry; cancel some of its tasks, or submit another job for more", job.ID)
	} else if begun && job.IsArray() && (max(1, shape.Processes) != job.Processes || (shape.Driver == nil) != (job.Driver == nil) || (request.Exec == nil) != (job.Exec == nil)) {
		return nil, model.Refuse(model.Conflict, "processes", "cannot be changed, nor a driver or command added or removed, since job %d's tasks have begun", job.ID)
	}
	if shape.InTeam = job.InTeam; shape.Team != job.Team { // a job stays in its team, though its user has left
		if err := chooseTeam(cfg, shape); err != nil {
			return nil, err
		}
	}
	if job.Past().Ended() > 0 && (request.Exec == nil) != (job.Exec == nil) {
		return nil, model.Refuse(model.Conflict, "command", "cannot be added or removed, since some of job %d's processes have ended; submit another job", job.ID)
	}
	if job.State == model.Running {
		return patchRunning(cfg.Class(job.Class), job, request)
	}
	var err *model.Error
	if *shape, _, err = shapeOf(cfg, request); err != nil {
		return nil, err
	}
	if p := job.Past(); (p.Ended()+len(p.Failures)+len(p.Lost) > 0 || begun && job.IsArray()) && shape.Policy != job.Policy {
		return nil, model.Refuse(model.Conflict, "class", "job %d has already run in part, so it cannot move to a class of another policy", job.ID)
	}
	return Changed(&job.Request, request), nil
}

func patchRunning(rules *config.Rules, job *model.Job, request *model.Request) (changed []string, err *model.Error) {
	shape := request.Shape
	if shape.Class == "" && (shape.Policy == "" || shape.Policy == job.Policy) {
		shape.Class = job.Class
	}
	if shape.Policy, shape.Processes = job.Policy, cmp.Or(shape.Processes, 1); shape.TimeLimit == 0 && job.TimeLimit != 0 {
		shape.TimeLimit = rules.MaxTime
	}
	changed = Changed(&job.Request, request)
	rest := changed
	if job.IsService() {
		if rest, err = checkRunningService(rules, job, request, changed); err != nil {
			return nil, err
		}
	}
	for _, field := range rest {
		switch {
		case field == "name":
			err = checkText(field, request.Name, maxName)
		case field == "paused", field == "notify":
		case field == "notify_to":
			err = checkBatch(request, shape)
		case field == "max_running", field == "max_failures", field == "nice", field == "not_before" && job.IsArray():
			err = checkPace(shape, request)
		case field == "retries" && request.Exec != nil:
			err = checkRetries(request.Exec)
		case job.IsArray() && slices.Contains([]string{"resources", "constraints", "machines", "after"}, field): // for the tasks that start from now on
			err = cmp.Or(checkNeeds(shape, rules), checkChoices(shape), checkBatch(request, shape))
		case job.Verdict() != nil:
			err = model.Refuse(model.Conflict, field, "cannot be changed, since job %d is being stopped", job.ID)
		case field == "time_limit":
			err = checkTimeLimit(shape.TimeLimit, rules)
		case field == "processes" && job.Elastic():
			err = cmp.Or(checkProcesses(shape.Processes, rules), checkResources("resources", shape.Resources, shape.Processes))
		default:
			err = model.Refuse(model.Conflict, field, "cannot be changed while job %d runs; only name, time_limit, paused, nice, retries, notify, notify_to, max_running and max_failures can, "+
				"a FAIR_SHARE job's processes, and an array's resources, constraints, machines, after and not_before", job.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	return changed, nil
}
