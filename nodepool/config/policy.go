package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// Policy is the way in which a class is given resources.
type Policy string

// The policies.
const (
	FixedShare Policy = "FIXED_SHARE"
	Reserve    Policy = "RESERVE"
	FairShare  Policy = "FAIR_SHARE"
)

// Policies lists every policy, in the order of their default priorities.
var Policies = []Policy{Reserve, FixedShare, FairShare}

// ParsePolicy reads a policy in any letter case, with _, - or a space between its words.
func ParsePolicy(text string) (Policy, error) {
	policy := Policy(strings.ToUpper(policyWords.Replace(strings.TrimSpace(text))))
	if !slices.Contains(Policies, policy) {
		return "", fmt.Errorf("%s is not a policy%s", prose.Quote(text),
			suggest(text, []string{string(Reserve), string(FixedShare), string(FairShare)}))
	}
	return policy, nil
}

var policyWords = strings.NewReplacer("-", "_", " ", "_")

// keyPolicies holds the class keys that only some policies act on.
var keyPolicies = map[string][]Policy{
	"weight":             {FairShare},
	"max_retries":        {FairShare},
	"initialization_cap": {FairShare},
	"expand_by_doubling": {FairShare},
	"reserve_overage":    {Reserve},
	"default_resources":  {FixedShare, FairShare},
	"max_driver_share":   {FixedShare, FairShare},
}

// Uses reports whether a class key has any effect under the policy.
func (p Policy) Uses(key string) bool {
	policies, restricted := keyPolicies[key]
	return !restricted || slices.Contains(policies, p)
}
