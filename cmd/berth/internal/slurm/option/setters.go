package option

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

type setter = func(*Settings, string) error

func parsed[T any](field func(*Settings) *T, parse func(string) (T, error)) setter {
	return func(s *Settings, v string) (err error) {
		*field(s), err = parse(v)
		return err
	}
}

func text(field func(*Settings) *string) setter {
	return parsed(field, func(v string) (string, error) { return v, nil })
}

func count(field func(*Settings) *int) setter { return parsed(field, parseCount) }

func flag(field func(*Settings) *bool) setter {
	return parsed(field, func(string) (bool, error) { return true, nil })
}

func anything(*Settings, string) error { return nil }

// only accepts lists of some values, and refuses the rest with a reason.
func only(why string, values ...string) setter {
	return func(_ *Settings, v string) error {
		for word := range strings.SplitSeq(v, ",") {
			if !slices.Contains(values, strings.ToLower(word)) {
				return fmt.Errorf("is not supported: %s", why)
			}
		}
		return nil
	}
}

func memory(per Unit) setter {
	return func(s *Settings, v string) (err error) {
		s.Memory.Per = per
		s.Memory.Value, err = ParseSize(v)
		return err
	}
}

func setPartition(s *Settings, v string) error {
	if s.Job.Class = v; strings.Contains(v, ",") {
		return errors.New("is not supported: a job is in one class")
	}
	return nil
}

func setNodes(s *Settings, v string) (err error) {
	least, most, _ := strings.Cut(v, "-")
	if s.Nodes, err = parseCount(least); err != nil {
		return err
	}
	if s.MostNodes, err = parseCount(cmp.Or(most, least)); err == nil && s.MostNodes < s.Nodes {
		return errors.New("runs backwards: put the lower end first")
	}
	return err
}

func gpus(per Unit) setter {
	return func(s *Settings, v string) error {
		if strings.Contains(v, ",") {
			return errors.New("is not supported: a job's GPUs are of one model")
		}
		kind, number, typed := strings.Cut(v, ":")
		if !typed {
			kind, number = "", v
		}
		n, err := parseWhole(number)
		if s.GPUs == nil {
			s.GPUs, s.GPUModels = map[Unit]int{}, map[Unit]string{}
		}
		s.GPUs[per], s.GPUModels[per] = n, kind
		s.GPUsByGres = s.GPUsByGres && per != PerNode
		return err
	}
}

// setGres replaces an earlier --gres, and leaves what other options have asked for.
func setGres(s *Settings, v string) error {
	s.Others = slices.DeleteFunc(slices.Clone(s.Others), func(a quantity.Amount) bool { return a.Name != quantity.Disk })
	if s.GPUsByGres {
		delete(s.GPUs, PerNode)
		delete(s.GPUModels, PerNode)
	}
	if v == "" || strings.EqualFold(v, "none") {
		return gpus(PerNode)(s, "0")
	}
	seen := map[string]bool{}
	for entry := range strings.SplitSeq(v, ",") {
		parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(entry, "gres:"), "gres/"), ":")
		if last := parts[len(parts)-1]; len(parts) == 1 || len(parts) == 2 && strings.Trim(last, "0123456789") != "" {
			parts = append(parts, "1")
		}
		name := strings.ToLower(parts[0])
		if seen[name] || len(parts) > 3 || len(parts) == 3 && name != quantity.GPU {
			return errors.New("is not supported: name each resource once, and a model or a unit only for gpu")
		} else if seen[name] = true; name == quantity.GPU {
			if err := gpus(PerNode)(s, strings.Join(parts[1:], ":")); err != nil {
				return err
			}
			s.GPUsByGres = true
			continue
		}
		amount, err := quantity.ParseAmount(name, parts[1])
		if err != nil {
			return fmt.Errorf("is not a list of resources: %w", err)
		}
		s.Others = s.Others.With(amount.Name, amount.Value)
	}
	return nil
}

func setArray(s *Settings, v string) error {
	indices, most, throttled := strings.Cut(strings.Trim(v, "[]"), "%")
	array, err := model.ParseArray(strings.TrimSuffix(indices, "]"))
	if s.Job.Array, s.Job.MaxRunning = array.String(), 0; err == nil && throttled {
		s.Job.MaxRunning, err = parseWhole(most)
	}
	return err
}

// Triggers has the kinds of dependency.
var Triggers = map[string]model.Trigger{
	"after": model.OnStart, "afterok": model.OnSuccess, "afternotok": model.OnFailure, "afterany": model.OnEnd, "aftercorr": model.OnEach,
}

func setDependency(s *Settings, v string) error {
	if s.Job.After, s.Singleton = nil, false; v == "" || v == "0" {
		return nil
	} else if strings.ContainsAny(v, "?+") {
		return errors.New("is not supported: all of a job's conditions must hold, and none has a delay")
	}
	on := model.OnEnd // of a bare id, unless it follows another kind
	for entry := range strings.SplitSeq(strings.ToLower(v), ",") {
		if entry == "singleton" {
			s.Singleton = true
			continue
		}
		ids := strings.Split(entry, ":")
		if len(ids) > 1 {
			if on = Triggers[ids[0]]; on == "" {
				return errors.New("is not supported: the kinds are after, afterok, afternotok, afterany, aftercorr and singleton")
			}
			ids = ids[1:]
		}
		for _, id := range ids {
			ref, err := ParseRef(id)
			if err != nil || ref.Job == 0 {
				return fmt.Errorf("has %s, which is not a job's id: write it like afterok:41:42", prose.Quote(id))
			} else if ref.Tasks != "" {
				return fmt.Errorf("is not supported: a job waits for the whole of array %d, or with aftercorr task by task", ref.Job)
			}
			s.Job.After = append(s.Job.After, client.Dependency{Job: ref.Job, On: on})
		}
	}
	return nil
}

func setSignal(s *Settings, v string) error {
	flags, spec, flagged := strings.Cut(v, ":")
	if !flagged {
		flags, spec = "", v
	} else if strings.Trim(strings.ToUpper(flags), "BR") != "" { // R only permits overlap with a reservation
		return errors.New("is not a signal and a time: write it like USR1@90 or B:USR1@90")
	}
	name, seconds, _ := strings.Cut(spec, "@")
	signal, signalErr := ParseSignal(name)
	before, beforeErr := parseWhole(cmp.Or(seconds, "60"))
	s.SignalShell = strings.ContainsAny(flags, "Bb")
	s.Job.Warning = &model.Warning{Signal: signal, Before: quantity.Duration(time.Duration(max(1, before)) * time.Second)}
	return cmp.Or(signalErr, beforeErr)
}

var mailTypes = map[string][]model.Occasion{
	"NONE": {}, "BEGIN": {model.AtStart}, "END": {model.AtEnd}, "FAIL": {model.AtFailure}, "TIME_LIMIT": {model.AtFailure},
	"INVALID_DEPEND": {model.AtActionNeeded}, "ALL": {model.AtStart, model.AtEnd, model.AtFailure, model.AtActionNeeded},
	"REQUEUE": nil, "STAGE_OUT": nil, "ARRAY_TASKS": nil, "TIME_LIMIT_50": nil, "TIME_LIMIT_80": nil, "TIME_LIMIT_90": nil,
}

func setMailType(s *Settings, v string) error {
	for word := range strings.SplitSeq(strings.ToUpper(v), ",") {
		word = strings.TrimSpace(word)
		switch occasions, known := mailTypes[word]; {
		case !known:
			return errors.New("is not a list of BEGIN, END, FAIL, TIME_LIMIT, INVALID_DEPEND, ALL or NONE")
		case occasions == nil:
			s.Notes = append(s.Notes, "--mail-type="+word+" has no effect: notices tell of a whole job's start, end, failure or need of action")
		case word == "NONE":
			s.Job.Notify = nil
		default: // they add up, over several lines too
			s.Job.Notify = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Job.Notify, occasions))))
		}
	}
	return nil
}

func setExport(s *Settings, v string) error {
	s.Export = new(Export)
	var quote rune
	for _, entry := range strings.FieldsFunc(v, func(r rune) bool { // at the commas outside quotes
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return r == ',' && quote == 0
	}) {
		name, value, valued := strings.Cut(entry, "=")
		switch word := strings.ToUpper(entry); {
		case word == "ALL":
			s.Export.All = true
		case word == "NONE" || word == "NIL":
		case name == "":
			return errors.New("has a value with no name")
		case Withheld(name):
			return fmt.Errorf("is not supported: %s is never copied into a job, which gets its own", name)
		case valued && len(value) > 1 && strings.Contains(`"'`, value[:1]) && value[len(value)-1] == value[0]:
			s.Export.Named = append(s.Export.Named, name+"="+value[1:len(value)-1])
		default:
			s.Export.Named = append(s.Export.Named, entry)
		}
	}
	return nil
}
