package web

import "github.com/berth/berth/nodepool/config"

// A syntax is how the text of a field becomes the value of a configuration key.
type syntax uint8

const (
	asText syntax = iota
	asNumber
	asBoolean
	asList
	asPairs
)

// keySyntax holds the keys that are not plain text.
var keySyntax = map[string]syntax{
	"priority": asNumber, "weight": asNumber, "max_processes": asNumber, "max_retries": asNumber,
	"max_driver_share": asNumber, "initialization_cap": asNumber,
	"abstract": asBoolean, "default": asBoolean, "paused": asBoolean, "expand_by_doubling": asBoolean,
	"users": asList, "hosts": asList,
	"limit": asPairs, "user_limit": asPairs, "guarantee": asPairs, "default_resources": asPairs, "selector": asPairs,
}

var (
	noOrYes      = []option{{"", "No"}, {"true", "Yes"}}
	unsetYesOrNo = []option{{"", "Unset"}, {"true", "Yes"}, {"false", "No"}}
)

func classFields(doc config.Document) []fieldset {
	return []fieldset{
		{Heading: "Identity", Fields: []field{
			{Name: "name", Label: "Name"},
			{Name: "extends", Label: "Extends", Options: choices("Nothing", config.Names(doc.Classes)), Hint: "Whatever is left empty comes from this class."},
			{Name: "policy", Label: "Policy", Options: choices("Unset", config.Policies)},
			{Name: "nodepool", Label: "Nodepool", Options: choices("Unset", config.Names(doc.Nodepools))},
			{Name: "default", Label: "Default for its policy", Options: noOrYes, Hint: "It takes jobs that name no class."},
			{Name: "abstract", Label: "Abstract", Options: noOrYes, Hint: "It takes no jobs, and only serves to be extended."},
		}},
		{Heading: "Access and order", Fields: []field{
			{Name: "priority", Label: "Priority", Hint: "Lower goes first."},
			{Name: "weight", Label: "Weight", Hint: "Its part of a fair share."},
			{Name: "paused", Label: "Paused", Options: unsetYesOrNo, Hint: "Nothing new starts."},
			{Name: "users", Label: "Users", Full: true, Placeholder: "Everyone", Hint: "Who may submit, with commas between names; @name is a Unix group. Write none to admit everyone despite the class it extends."},
		}},
		{Heading: "Caps and guarantees", Fields: []field{
			{Name: "limit", Label: "Limit", Placeholder: "No cap", Hint: "Such as memory=1TiB, gpu=8; or none."},
			{Name: "user_limit", Label: "Limit for each user", Placeholder: "No cap", Hint: "Such as gpu=4, jobs=100."},
			{Name: "guarantee", Label: "Guarantee", Placeholder: "None", Hint: "Kept from other classes' non-preemptable work."},
			{Name: "default_resources", Label: "Default resources", Hint: "For what a request leaves out."},
			{Name: "max_processes", Label: "Most processes a job", Placeholder: "No cap"},
			{Name: "max_time", Label: "Longest time limit", Placeholder: "No cap", Hint: "Such as 12h or 7d."},
			{Name: "reserve_overage", Label: "Reserve overage", Hint: "How much larger than asked a reserved machine may be."},
		}},
		{Heading: "Holds, preemption and ramping up", Folded: true, Fields: []field{
			{Name: "hold_after", Label: "Hold machines after", Placeholder: "Berth chooses", Hint: "How long a job waits before room is held for it."},
			{Name: "hold_patience", Label: "Hold patience", Placeholder: "Berth chooses", Hint: "How long a hold lasts with nothing ending."},
			{Name: "preempt_grace", Label: "Grace when preempted"},
			{Name: "max_retries", Label: "Retries", Hint: "For a fair-share process that fails."},
			{Name: "max_driver_share", Label: "Driver share", Hint: "A fraction, from 0 to 1."},
			{Name: "initialization_cap", Label: "Initialisation cap", Hint: "Processes until one has initialised; 0 is no cap."},
			{Name: "expand_by_doubling", Label: "Expand by doubling", Options: unsetYesOrNo},
		}},
	}
}

func nodepoolFields(doc config.Document) []fieldset {
	return []fieldset{
		{Heading: "Identity", Fields: []field{
			{Name: "name", Label: "Name"},
			{Name: "parent", Label: "Parent", Options: choices("None: a top-level pool", config.Names(doc.Nodepools))},
			{Name: "quantum", Label: "Quantum", Hint: "The size of a memory share. Only a top-level pool sets it."},
		}},
		{Heading: "Machines", Fields: []field{
			{Name: "hosts", Label: "Hosts", Full: true, Rows: 4, Hint: "Machine names, by commas or lines. A listed machine is in this pool whatever else it matches."},
			{Name: "host_pattern", Label: "Host pattern", Hint: "A regular expression for whole names, such as big-.*"},
			{Name: "selector", Label: "Selector", Hint: "Labels set by an admin, such as tier=big."},
		}},
	}
}

func userFields(config.Document) []fieldset {
	return []fieldset{{Heading: "Allotment", Fields: []field{
		{Name: "name", Label: "User"},
		{Name: "allotment", Label: "Allotment", Placeholder: "No cap", Hint: "The most memory that this user's non-preemptable work may hold, such as 512GiB."},
		{Name: "limit", Label: "Limit", Hint: "The most that this user may hold over all classes, such as gpu=16, jobs=500."},
	}}}
}

func teamFields(doc config.Document) []fieldset {
	return []fieldset{{Heading: "Team", Fields: []field{
		{Name: "name", Label: "Name"},
		{Name: "parent", Label: "Parent", Options: choices("None: a top-level team", config.Names(doc.Teams))},
		{Name: "weight", Label: "Weight", Hint: "Against the other teams and users under its parent. A user has 100."},
		{Name: "limit", Label: "Limit", Full: true, Placeholder: "No cap", Hint: "The most that it may hold, with the teams below it, such as gpu=64, jobs=500."},
		{Name: "users", Label: "Users", Full: true, Rows: 3, Hint: "By commas or lines; @name is a Unix group."},
	}}}
}
