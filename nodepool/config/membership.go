package config

import (
	"regexp"
	"slices"
)

// membership finds a machine's pool. Rules are indexed by something that every match must have, so
// a machine is tried against few of them however many pools there are. Each list is in pool order.
type membership struct {
	listed        map[string]*Pool
	patterns      map[string][]patternRule // by literal prefix
	prefixLengths []int                    // of the keys of patterns, ascending
	selectors     map[label][]selectorRule // by one of their labels
	rest          *Pool                    // the first top-level pool
}

type label struct{ name, value string }

type patternRule struct {
	pool    *Pool
	pattern *regexp.Regexp
}

type selectorRule struct {
	pool   *Pool
	labels []label
}

func newMembership(entries []Nodepool) membership {
	hosts := 0
	for _, entry := range entries {
		hosts += len(entry.Hosts)
	}
	return membership{
		listed:    make(map[string]*Pool, hosts),
		patterns:  map[string][]patternRule{},
		selectors: map[label][]selectorRule{},
	}
}

func (m *membership) addPattern(prefix string, rule patternRule) {
	m.patterns[prefix] = append(m.patterns[prefix], rule)
	if i, found := slices.BinarySearch(m.prefixLengths, len(prefix)); !found {
		m.prefixLengths = slices.Insert(m.prefixLengths, i, len(prefix))
	}
}

func (m *membership) addSelector(rule selectorRule) {
	rarest := slices.MinFunc(rule.labels, func(a, b label) int { return len(m.selectors[a]) - len(m.selectors[b]) })
	m.selectors[rarest] = append(m.selectors[rarest], rule)
}

func (s selectorRule) matches(labels map[string]string) bool {
	for _, want := range s.labels {
		if value, ok := labels[want.name]; !ok || value != want.value {
			return false
		}
	}
	return true
}

// PoolOf returns the pool that lists the machine, else the first whose host_pattern or selector
// matches, else the first top-level pool. Pass only labels that an admin set.
func (r *Resolved) PoolOf(machineName string, adminLabels map[string]string) *Pool {
	m := &r.membership
	if pool := m.listed[machineName]; pool != nil {
		return pool
	}
	best, before := m.rest, len(r.Pools)
	if len(m.selectors) > 0 {
		for name, value := range adminLabels {
			for _, rule := range m.selectors[label{name, value}] {
				if rule.pool.Index < before && rule.matches(adminLabels) {
					best, before = rule.pool, rule.pool.Index
				}
			}
		}
	}
	for _, length := range m.prefixLengths {
		if length > len(machineName) {
			break
		}
		for _, rule := range m.patterns[machineName[:length]] {
			if rule.pool.Index < before && rule.pattern.MatchString(machineName) {
				best, before = rule.pool, rule.pool.Index
			}
		}
	}
	return best
}
