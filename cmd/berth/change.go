package main

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type changeCmd struct {
	ID int64 `arg:"" help:"The job."`
	requestFlags
	Unset []string `placeholder:"FIELD" help:"Remove a field of the request, such as constraints, time_limit or resources.gpu."`
	commandArgs
}

func (*changeCmd) Help() string {
	return "A waiting job may change anything. A running job may change its name, its time limit and, in a fair-share class, its processes and --max-running."
}

func (cmd *changeCmd) Run(ctx context.Context, g *Globals) error {
	request, err := cmd.request(ctx, cmd.commandArgs)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(request)
	if err != nil {
		return err
	}
	for _, field := range cmd.Unset {
		if patch, err = withNull(patch, field); err != nil {
			return err
		}
	}
	if string(patch) == "{}" {
		return fail(exitUsage, "say what to change, such as --memory 8GiB, --processes 4 or --unset time_limit")
	}
	return callAndShow(g, func(c *client.Client) (client.Job, error) { return c.Patch(ctx, cmd.ID, patch) }, render.StatusLine)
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
