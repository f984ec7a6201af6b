package option

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// ModelLabel is where agents put the model of a machine's GPUs.
const ModelLabel = "gpu_model"

// chooseMachines states which machines will do. A reservation's memory is among that: as a resource it would
// also rule out the machines that have much more.
func (s *Settings) chooseMachines(ctx context.Context, site *Site, class *config.Rules, r *client.Request) error {
	r.Machines = s.NodeList
	var least int64
	if class.Policy == config.Reserve {
		least = r.Resources.Get(quantity.Memory)
	}
	gpuModel, err := s.gpuModel()
	if err != nil {
		return err
	} else if s.Features == "" && gpuModel == "" && len(s.Exclude) == 0 && least == 0 {
		return nil
	}
	machines, err := site.MachinesOf(ctx, class)
	if err != nil {
		return err
	}
	if r.Constraints, err = constraintsOf(s.Features, machines); err != nil {
		return fmt.Errorf("--constraint=%s %w", prose.Clip(s.Features, 80), err)
	}
	if gpuModel != "" {
		r.Constraints = append(r.Constraints, modelsLike(gpuModel, machines))
	}
	suitable := slices.DeleteFunc(slices.Clone(machines), func(m *client.Machine) bool {
		return slices.Contains(s.Exclude, m.Name) || len(s.NodeList) > 0 && !slices.Contains(s.NodeList, m.Name)
	})
	if len(suitable) == 0 && len(s.Exclude) > 0 {
		return errors.New("--exclude leaves no machine of partition " + class.Name)
	}
	small := func(m *client.Machine) bool { return m.Resources.Get(quantity.Memory) < least }
	if large := slices.DeleteFunc(slices.Clone(suitable), small); least > 0 && len(large) > 0 { // else the scheduler says so
		suitable = large
		r.Resources = slices.DeleteFunc(r.Resources, func(a quantity.Amount) bool { return a.Name == quantity.Memory })
	}
	if len(suitable) > 0 && len(suitable) < len(machines) {
		r.Machines = prose.Each(suitable, func(m *client.Machine) string { return m.Name })
	}
	return nil
}

// noteUnknownExclusions points out a slip that would let the job go where it was to be kept from.
func (s *Settings) noteUnknownExclusions(ctx context.Context, site *Site) error {
	if len(s.Exclude) == 0 {
		return nil
	}
	machines, err := site.AllMachines(ctx)
	known := map[string]bool{}
	for i := range machines {
		known[machines[i].Name] = true
	}
	if unknown := slices.DeleteFunc(slices.Clone(s.Exclude), func(name string) bool { return known[name] }); err == nil && len(unknown) > 0 {
		s.Notes = append(s.Notes, "--exclude has no effect for "+prose.ListUpTo(unknown, "and", 3)+": there is no such machine")
	}
	return err
}

// gpuModel returns the one that the options name, or "".
func (s *Settings) gpuModel() (name string, _ error) {
	for _, other := range slices.Sorted(maps.Values(s.GPUModels)) {
		if name != "" && !strings.EqualFold(name, other) {
			return "", fmt.Errorf("GPUs of both %s and %s are not supported: a job's are of one model", prose.Quote(name), prose.Quote(other))
		}
		name = other
	}
	return name, nil
}

// constraintsOf reads features joined by & and |. A feature is a label, a label's value, or a rule such as rack=r1.
func constraintsOf(features string, machines []*client.Machine) (all []model.Constraint, _ error) {
	terms := strings.FieldsFunc(features, func(r rune) bool { return r == '&' || r == ',' && !strings.Contains(features, "=") })
	for _, term := range terms {
		if strings.ContainsAny(term, "[]*") || len(terms) > 1 && strings.Contains(term, "|") && !strings.Contains(term, "(") {
			return nil, errors.New("is not supported: join features by &, and put any that are joined by | in parentheses")
		} else if term = strings.TrimSpace(term); strings.HasPrefix(term, "(") && strings.HasSuffix(term, ")") {
			term = term[1 : len(term)-1]
		}
		if strings.ContainsAny(term, "()") {
			return nil, errors.New("is not supported: parentheses may hold only features that are joined by |")
		}
		constraint, err := constraintOf(term, machines)
		if err != nil {
			return nil, err
		}
		all = append(all, constraint)
	}
	return all, nil
}

func constraintOf(term string, machines []*client.Machine) (model.Constraint, error) {
	if strings.Count(strings.Replace(term, "==", "=", 1), "=") > 1 {
		return model.Constraint{}, errors.New("is not supported: name a label once, as in rack=r1|r2, and join rules by &")
	} else if strings.Contains(term, "=") {
		return model.ParseRule(strings.ReplaceAll(term, "|", ",")), nil
	}
	choices, values := strings.Split(term, "|"), map[string][]string{} // by label
	for _, m := range machines {
		for label, value := range m.Labels {
			if label == term {
				return model.Constraint{Label: label, Op: model.Exists}, nil
			} else if slices.ContainsFunc(choices, func(c string) bool { return strings.EqualFold(c, value) }) && !slices.Contains(values[label], value) {
				values[label] = append(values[label], value)
			} else if slices.Contains(choices, label) {
				return model.Constraint{}, fmt.Errorf("is not supported: | chooses among values of one label, and %s is a label", label)
			}
		}
	}
	switch labels := slices.Sorted(maps.Keys(values)); len(labels) {
	case 0:
		return model.Constraint{}, fmt.Errorf("is an invalid feature specification: no machine of the partition has the label or value %s", prose.Quote(term))
	case 1:
		return model.Constraint{Label: labels[0], Op: model.In, Values: slices.Sorted(slices.Values(values[labels[0]]))}, nil
	default:
		return model.Constraint{}, fmt.Errorf("could be a value of %s: write it like %s=%s", prose.List(labels, "or"), labels[0], values[labels[0]][0])
	}
}

// modelsLike matches whole words of a model's name, so a100 is NVIDIA A100-SXM4-80GB, and a10 is not.
func modelsLike(typed string, machines []*client.Machine) model.Constraint {
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ' ' || r == '-' || r == '_' }), " ") + " "
	}
	constraint := model.Constraint{Label: ModelLabel, Op: model.In}
	for _, m := range machines {
		if name := m.Labels[ModelLabel]; name != "" && strings.Contains(words(name), words(typed)) && !slices.Contains(constraint.Values, name) {
			constraint.Values = append(constraint.Values, name)
		}
	}
	if len(constraint.Values) == 0 {
		constraint.Values = []string{typed} // the scheduler then says that no machine matches
	}
	return constraint
}
