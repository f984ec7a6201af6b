package nodepool

import "strings"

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
func (c Constraint) Rule() string {
	return c.Label + map[Operator]string{In: "=", NotIn: "!="}[c.Op] + strings.Join(c.Values, ",")
}
