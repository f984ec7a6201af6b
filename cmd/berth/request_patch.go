package main

import (
	"context"
	"slices"
	"strings"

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

// patch returns the merge patch that sets what a request states, and removes what the flags unset or displace.
func (f *patchFlags) patch(stated client.Request) (jsontext.Value, error) {
	removed := slices.Concat(f.cleared(), f.Unset)
	if stated.Script != "" {
		removed = append(removed, "command")
	} else if len(stated.Command) > 0 {
		removed = append(removed, "script", "args")
	}
	patch, err := json.Marshal(stated)
	for i := 0; err == nil && i < len(removed); i++ {
		patch, err = withNull(patch, removed[i])
	}
	return patch, err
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
		var members map[string]jsontext.Value
		if !ok || json.Unmarshal(stated, &members) != nil || members == nil {
			members = map[string]jsontext.Value{}
		}
		members[member] = value
		var err error
		if value, err = json.Marshal(members); err != nil {
			return nil, err
		}
	}
	fields[name] = value
	return json.Marshal(fields)
}
