package ducc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

var (
	fairOnly    = []config.Policy{config.FairShare}
	reserveOnly = []config.Policy{config.Reserve}
)

const noPrediction = "Berth does not predict when a job will finish"

var classKeys = map[string]key{
	"policy":             {becomes: "policy"},
	"nodepool":           {becomes: "nodepool"},
	"priority":           {becomes: "priority"},
	"users":              {becomes: "users"},
	"default":            {becomes: "default"},
	"abstract":           {becomes: "abstract"},
	"parent":             {becomes: "extends"},
	"weight":             {becomes: "weight", policies: fairOnly},
	"expand-by-doubling": {becomes: "expand_by_doubling", policies: fairOnly},
	"initialization-cap": {becomes: "initialization_cap", policies: fairOnly},
	"max-processes":      {becomes: "max_processes", policies: []config.Policy{config.FairShare, config.FixedShare}},
	"max-machines":       {becomes: "max_processes", policies: reserveOnly},
	"cap":                {unused: "to cap a class, give it a limit"},
	"debug":              {unused: "a job for debugging names its class like any other", policies: fairOnly},
	"use-prediction":     {unused: noPrediction, policies: fairOnly},
	"prediction-fudge":   {unused: noPrediction, policies: fairOnly},
	"enforce":            {unused: "a reservation that states memory always gets a machine of that size", policies: reserveOnly},
}

func (im *importer) addClasses(stanzas []stanza, site siteSettings) {
	policyOf := policies(stanzas)
	for i, s := range stanzas {
		class, policy := config.Class{Name: s.name}, policyOf(s.name)
		for set := range im.usable(s, fmt.Sprintf("classes[%d]", i), classKeys, policy) {
			im.setClassKey(&class, set)
		}
		switch {
		case class.Abstract:
		case policy == config.Reserve:
			class.ReserveOverage = site.reserveOverage
		case site.defaultMemory != nil:
			class.DefaultResources = quantity.List{{Name: quantity.Memory, Value: int64(*site.defaultMemory)}}
		}
		im.doc.Classes = append(im.doc.Classes, class)
	}
}

// policies returns a function that gives a class's policy, stated or inherited, or "" if it has no valid one.
func policies(stanzas []stanza) func(class string) config.Policy {
	byName := map[string]stanza{}
	for _, s := range stanzas {
		byName[s.name] = s
	}
	known := map[string]config.Policy{}
	var policyOf func(class string) config.Policy
	policyOf = func(class string) config.Policy {
		if _, seen := known[class]; !seen {
			known[class] = "" // ends a cycle
			if text := byName[class].lookup("policy").text(); text != "" {
				known[class], _ = config.ParsePolicy(text) // reported when the document is resolved
			} else {
				known[class] = policyOf(byName[class].lookup("parent").text())
			}
		}
		return known[class]
	}
	return policyOf
}

func (im *importer) setClassKey(class *config.Class, set setting) {
	switch set.key {
	case "policy":
		class.Policy = config.Policy(im.word(set))
	case "nodepool":
		class.Nodepool = im.word(set)
	case "parent":
		class.Extends = im.word(set)
	case "users":
		class.Users = append([]string{}, set.values...)
	case "priority":
		class.Priority = im.integer(set)
	case "weight":
		class.Weight = im.integer(set)
	case "initialization-cap":
		class.InitializationCap = im.integer(set)
	case "expand-by-doubling":
		class.ExpandByDoubling = new(im.boolean(set))
	case "abstract":
		class.Abstract = im.boolean(set)
	case "default":
		if class.Default = im.boolean(set); !class.Default {
			im.note(set.at, "class %s is not a default in Berth, though DUCC reads default = false as true", class.Name)
		}
	case "max-processes", "max-machines":
		class.MaxProcesses = im.integer(set)
		im.note(set.at, "%s in class %s becomes max_processes: Berth refuses a job that asks for more", set.key, class.Name)
	}
}

const allotmentKey = "max-allotment"

// addUsers must follow addClasses. A user may have several stanzas, in either file.
func (im *importer) addUsers(stanzas []stanza) {
	classes := map[string]bool{}
	for _, class := range im.doc.Classes {
		classes[class.Name] = true
	}
	for _, s := range joinByName(stanzas) {
		for set := range im.distinct(s) {
			prefix, class, dotted := strings.Cut(set.key, ".")
			switch {
			case set.key == allotmentKey:
				im.origins[fmt.Sprintf("users[%d]", len(im.doc.Users))] = s.at
				im.doc.Users = append(im.doc.Users, config.User{Name: s.name, Allotment: im.gibibytes(set)})
			case prefix == "":
				im.fault(set.at, "the key %.80q of user %.80q has no name before the dot: use max_allotment.CLASS", set.key, s.name)
			case !dotted || !slices.Contains([]string{"max_allotment", allotmentKey}, prefix):
				im.unknownKey(s, set, []string{allotmentKey})
			case !classes[class]:
				im.fault(set.at, "there is no class %.80q for the key %.80q of user %.80q", class, set.key, s.name)
			case im.integer(set) != nil:
				im.unused(s, set, "DUCC ignores it too, and an allotment covers all classes")
			}
		}
	}
}

func joinByName(stanzas []stanza) []stanza {
	var joined []stanza
	index := map[string]int{}
	for _, s := range stanzas {
		if i, seen := index[s.name]; seen {
			joined[i].settings = append(joined[i].settings, s.settings...)
		} else {
			index[s.name] = len(joined)
			joined = append(joined, s)
		}
	}
	return joined
}
