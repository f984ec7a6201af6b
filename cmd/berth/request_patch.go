package main

import (
	"context"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
)

// patchFlags say how a request that exists is to differ.
type patchFlags struct {
	requestSources
	Unset []string `placeholder:"FIELD" help:"Remove a field of the request, such as constraints, after, time_limit or resources.gpu."`
	commandArgs
}

func (f *patchFlags) draft(ctx context.Context) (draft, error) {
	if len(f.Command) > 0 && new(jobRef).UnmarshalText([]byte(f.Command[0])) == nil {
		return draft{}, fail(exitUsage, "%s could be a second job or a new command: this takes one job at a time, and a command after --", f.Command[0])
	}
	drafts, _, err := f.drafts(ctx, f.commandArgs)
	return only(f.File, drafts, err)
}

// patch returns the merge patch that sets what a draft states, and removes what it clears, unsets or displaces.
func (f *patchFlags) patch(d draft) (jsontext.Value, error) {
	removed := slices.Concat(displacedBy(d.Service), f.Unset)
	if d.Script != "" {
		removed = append(removed, "command")
	} else if len(d.Command) > 0 {
		removed = append(removed, "script", "args")
	}
	patch, err := patchOf(d.Request, d.cleared)
	for i := 0; err == nil && i < len(removed); i++ {
		patch, err = withNull(patch, removed[i])
	}
	return patch, err
}

// patchOf returns a request as a merge patch, which removes each cleared field that the request does not state after all.
func patchOf(stated client.Request, cleared []string) (jsontext.Value, error) {
	text, err := json.Marshal(stated)
	nulls := jsontext.Value("{}")
	for i := 0; err == nil && i < len(cleared); i++ {
		nulls, err = withNull(nulls, cleared[i])
	}
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergeMergePatches(nulls, text)
}

// withNull adds to a merge patch the null that removes a field, or one member of it.
func withNull(patch jsontext.Value, field string) (jsontext.Value, error) {
	name, member, nested := strings.Cut(field, ".")
	name = strings.ReplaceAll(name, "-", "_")
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(patch, &fields); err != nil {
		return nil, err
	}
	value := jsontext.Value("null")
	if stated, ok := fields[name]; nested {
		if !ok || stated.Kind() != '{' {
			stated = jsontext.Value("{}")
		}
		var err error
		if name == "service" || name == "health" { // only these have fields of their own: a dot in a variable's or a resource's name is part of that
			value, err = withNull(stated, member)
		} else {
			value, err = withMember(stated, member, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return withMember(patch, name, value)
}

func withMember(object jsontext.Value, name string, value jsontext.Value) (jsontext.Value, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	members[name] = value
	return json.Marshal(members)
}
