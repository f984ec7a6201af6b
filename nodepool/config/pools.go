package config

import (
	"errors"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	defaultQuantum   quantity.Size = quantity.GiB
	maxPatternLength               = 1 << 20
)

func (r *resolver) resolvePools() {
	entries := r.Document.Nodepools
	if len(entries) == 0 {
		r.problems.add("nodepools", "there must be at least one nodepool, such as {name: default}")
	}
	names := Names(entries)
	index := r.indexNames("nodepools", "nodepool", names, nameFault)
	r.Pools = make([]*Pool, len(entries))
	r.pools = make(map[string]*Pool, len(entries))
	tree := lineage{"nodepools", "nodepool", "parent", names, index, func(i int) string { return entries[i].Parent }}
	tree.walk(&r.problems, func(i, parent int, _ bool) {
		pool := &Pool{Name: names[i], Index: i, Quantum: r.quantum(i)}
		pool.Root = pool
		if parent >= 0 {
			pool.Parent = r.Pools[parent]
			pool.Root, pool.Quantum = pool.Parent.Root, pool.Parent.Quantum
		}
		r.Pools[i] = pool
	})
	r.membership = newMembership(entries)
	for i, pool := range r.Pools {
		r.pools[pool.Name] = pool
		if pool.Parent != nil {
			pool.Parent.Children = append(pool.Parent.Children, pool)
		} else if r.membership.rest == nil {
			r.membership.rest = pool
		}
		// Pools inherit nothing, so empty is unset, as it is once the document has been stored.
		if len(entries[i].Hosts) == 0 {
			entries[i].Hosts = nil
		}
		if len(entries[i].Selector) == 0 {
			entries[i].Selector = nil
		}
		path := itemPath("nodepools", i)
		r.addHosts(path+".hosts", pool, entries[i].Hosts)
		r.addPattern(path+".host_pattern", pool, entries[i].HostPattern)
		r.addSelector(path+".selector", pool, entries[i].Selector)
	}
}

func (r *resolver) quantum(i int) int64 {
	entry, path := r.Document.Nodepools[i], itemPath("nodepools", i)+".quantum"
	switch {
	case entry.Quantum == nil:
	case entry.Parent != "":
		r.problems.add(path, "subpool %s has the quantum of its top-level nodepool: set it there", prose.Quote(entry.Name))
	case *entry.Quantum <= 0:
		r.problems.add(path, "a quantum must be more than 0, such as 1GiB")
	default:
		return int64(*entry.Quantum)
	}
	return int64(defaultQuantum)
}

func (r *resolver) addHosts(path string, pool *Pool, hosts []string) {
	for i, host := range hosts {
		fault := textFault(host)
		if fault == "" && strings.ContainsAny(host, " ,*[") {
			fault = "list one name an item, or use host_pattern"
		}
		switch other := r.membership.listed[host]; {
		case fault != "":
			r.problems.add(itemPath(path, i), "%s cannot name a host: %s", prose.Quote(host), fault)
		case other != nil && other != pool:
			r.problems.add(itemPath(path, i), "host %s is in both nodepool %s and nodepool %s: a machine is in exactly one",
				prose.Quote(host), prose.Quote(other.Name), prose.Quote(pool.Name))
		default:
			r.membership.listed[host] = pool
		}
	}
}

func (r *resolver) addPattern(path string, pool *Pool, pattern string) {
	if pattern == "" {
		return
	}
	if len(pattern) > maxPatternLength {
		r.problems.add(path, "the pattern is longer than %s: list the machines in hosts", quantity.Size(maxPatternLength))
		return
	}
	if strings.ContainsFunc(pattern, unicode.IsControl) {
		r.problems.add(path, "the pattern holds a line break, NUL or other control character: remove it")
		return
	}
	whole, prefix, err := CompilePattern(pattern)
	if err != nil {
		r.problems.add(path, "%v", err)
		return
	}
	r.membership.addPattern(prefix, patternRule{pool, whole})
}

// CompilePattern compiles a host_pattern to match whole names, all of which start with prefix.
func CompilePattern(pattern string) (whole *regexp.Regexp, prefix string, err error) {
	// Compiling it bare first keeps a stray ) from escaping the anchors.
	bare, err := regexp.Compile(pattern)
	if err == nil {
		prefix, _ = bare.LiteralPrefix()
		whole, err = regexp.Compile(`^(?:` + pattern + `)$`)
	}
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		err = errors.New(prose.Quote(pattern) + " is not a regular expression in RE2 syntax, such as big-.*: " +
			fault.Code.String() + " at " + prose.Quote(fault.Expr))
	}
	return whole, prefix, err
}

func (r *resolver) addSelector(path string, pool *Pool, selector map[string]string) {
	if len(selector) == 0 {
		return
	}
	labels := make([]label, 0, len(selector))
	for _, name := range slices.Sorted(maps.Keys(selector)) {
		value := selector[name]
		if fault := textFault(name); fault != "" {
			r.problems.add(path, "%s cannot name a label: %s", prose.Quote(name), fault)
		} else if fault := textFault(value); fault != "" && value != "" {
			r.problems.add(keyPath(path, name), "%s cannot be a label's value: %s", prose.Quote(value), fault)
		}
		labels = append(labels, label{name, value})
	}
	r.membership.addSelector(selectorRule{pool, labels})
}
