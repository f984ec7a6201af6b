package ducc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

var poolKeys = map[string]key{
	"nodefile":      {becomes: "hosts"},
	"domain":        {becomes: "host_pattern"},
	"parent":        {becomes: "parent"},
	"share-quantum": {becomes: "quantum"},
	"search-order":  {unused: "Berth takes the machine that fits best"},
}

func poolPath(i int) string { return fmt.Sprintf("nodepools[%d]", i) }

func isTopLevel(s stanza) bool { return s.lookup("parent").text() == "" }

func isRegexFile(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".regex") }

func (im *importer) addPools(stanzas []stanza, site siteSettings) {
	if len(stanzas) == 0 {
		im.fault(Position{File: im.Classes}, "there is no Nodepool stanza: give the path of ducc.classes")
		return
	}
	first := stanzas[0].name
	if domain := stanzas[0].lookup("domain").text(); domain != "" {
		im.Domain = domain
	}
	if im.Domain = strings.Trim(im.Domain, "."); im.Domain == "" {
		stanzas = regexPoolsFirst(stanzas)
	}
	nodefiles := make([]setting, len(stanzas))
	for i, s := range stanzas {
		pool := config.Nodepool{Name: s.name}
		for set := range im.usable(s, poolPath(i), poolKeys, "") {
			switch set.key {
			case "nodefile":
				if im.word(set) != "" {
					nodefiles[i] = set
				}
			case "parent":
				pool.Parent = im.word(set)
			case "share-quantum":
				pool.Quantum = im.gibibytes(set)
			case "domain":
				if im.word(set); s.name != first {
					im.fault(set.at, "only the first nodepool, %.80q, may state the domain", first)
				}
			}
		}
		if pool.Parent == "" && pool.Quantum == nil {
			pool.Quantum = cmp.Or(site.quantum, new(quantity.Size(quantity.GiB)))
			im.origins[poolPath(i)+".quantum"] = site.quantumAt
		}
		im.doc.Nodepools = append(im.doc.Nodepools, pool)
	}
	rest := slices.IndexFunc(stanzas, isTopLevel)
	im.checkFileless(stanzas, rest)
	im.addHosts(nodefiles, rest)
}

// regexPoolsFirst moves pools with a .regex file ahead of those with lists. With no domain a list
// brings a pattern too, and the first pattern to match wins. The first top-level pool stays first.
func regexPoolsFirst(stanzas []stanza) []stanza {
	hasRegex := func(s stanza) bool { return isRegexFile(s.lookup("nodefile").text()) }
	if !slices.ContainsFunc(stanzas, hasRegex) {
		return stanzas
	}
	var ahead, behind []stanza
	firstTop := slices.IndexFunc(stanzas, isTopLevel)
	for i, s := range stanzas {
		if i == firstTop || hasRegex(s) {
			ahead = append(ahead, s)
		} else {
			behind = append(behind, s)
		}
	}
	return append(ahead, behind...)
}

// checkFileless allows one pool without a nodefile. Unlisted hosts join the pool at index rest.
func (im *importer) checkFileless(stanzas []stanza, rest int) {
	fileless := ""
	for i, s := range stanzas {
		if s.lookup("nodefile").key != "" {
			continue
		}
		if fileless != "" {
			im.fault(s.at, "nodepools %.80q and %.80q both have no nodefile: only one may go without", fileless, s.name)
		} else if fileless = s.name; rest >= 0 && i != rest {
			im.note(s.at, "nodepool %s has no nodefile and so no hosts: unlisted hosts join %s", s.name, stanzas[rest].name)
		}
	}
}
