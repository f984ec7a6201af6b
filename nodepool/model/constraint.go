package model

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// Operator compares a machine's label with a constraint's values.
type Operator string

// Constraint limits a job to machines with certain labels.
type Constraint struct {
	Label  string   `json:"label"`
	Op     Operator `json:"op"`
	Values []string `json:"values,omitempty"`
}

// The operators. A machine that lacks the label passes only NotIn.
const (
	In     Operator = "in"
	NotIn  Operator = "not_in"
	Exists Operator = "exists"
)

// ParseRule reads a constraint as people type one: model=A100,H100 or model!=T4 or ssd.
// Submitting it checks the label and the values.
func ParseRule(rule string) Constraint {
	label, values, found := strings.Cut(rule, "=")
	constraint := Constraint{Op: Exists}
	if found {
		constraint.Op = In
		if label, found = strings.CutSuffix(label, "!"); found {
			constraint.Op = NotIn
		}
		for value := range strings.SplitSeq(strings.TrimPrefix(values, "="), ",") {
			constraint.Values = append(constraint.Values, strings.TrimSpace(value))
		}
	}
	constraint.Label = strings.TrimSpace(label)
	return constraint
}

// Rule spells the constraint as ParseRule reads it.
func (k Constraint) Rule() string {
	return k.Label + map[Operator]string{In: "=", NotIn: "!="}[k.Op] + strings.Join(k.Values, ",")
}

// String spells a constraint as model=A100, model!=T4|P100 or "any model".
func (k Constraint) String() string {
	values := k.Values
	if len(values) > prose.MostListed {
		values = append(slices.Clone(values[:prose.MostListed]), "…")
	}
	switch k.Op {
	case Exists:
		return "any " + k.Label
	case NotIn:
		return k.Label + "!=" + strings.Join(values, "|")
	}
	return k.Label + "=" + strings.Join(values, "|")
}

// Equal reports whether two constraints are spelt alike.
func (k Constraint) Equal(other Constraint) bool {
	return k.Label == other.Label && k.Op == other.Op && slices.Equal(k.Values, other.Values)
}

// Allows reports whether a machine passes. The values must be sorted.
func (k *Constraint) Allows(m *MachineSpec) bool {
	value, has := m.Label(k.Label)
	if has && k.Op != Exists {
		_, has = slices.BinarySearch(k.Values, value)
	}
	return has != (k.Op == NotIn)
}
