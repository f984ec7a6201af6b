package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
)

type configCmd struct {
	Get        configGetCmd      `cmd:"" help:"Print the configuration as YAML."`
	Check      configCheckCmd    `cmd:"" help:"Check a document. Needs no server."`
	Plan       configPlanCmd     `cmd:"" help:"Show what applying a document would change, and for which jobs."`
	Apply      configApplyCmd    `cmd:"" help:"Replace the configuration. On a terminal it shows the plan and asks."`
	Versions   configVersionsCmd `cmd:"" help:"List the versions, newest first."`
	Diff       configDiffCmd     `cmd:"" help:"Compare two versions."`
	Rollback   configRollbackCmd `cmd:"" help:"Apply an earlier version again, as a new one."`
	ImportDucc configImportCmd   `cmd:"" name:"import-ducc" help:"Print a DUCC site's configuration as a Berth document. Needs no server."`
}

type configGetCmd struct {
	Number int64 `arg:"" name:"version" optional:"" help:"An earlier version. Default: the present one."`
}

func (cmd *configGetCmd) Run(ctx context.Context, g *Globals) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	found, text, err := fetchConfig(ctx, c, cmd.Number)
	if err != nil {
		return err
	}
	return show(g, found, func(w io.Writer, _ client.Config) {
		render.Document(w, fmt.Sprintf("# version %d\n%s", found.Version, text))
	})
}

// fetchConfig returns a version, the present one for 0, and its YAML.
func fetchConfig(ctx context.Context, c *client.Client, version int64) (found client.Config, text []byte, err error) {
	if version == 0 {
		found, err = c.Config(ctx)
	} else {
		var stored client.ConfigVersion
		if stored, err = c.ConfigVersion(ctx, version); err == nil {
			found.Document, found.Version = *stored.Document, stored.Version
		}
	}
	if err != nil {
		return found, nil, err
	}
	text, err = found.YAML()
	return found, text, err
}

type documentArg struct {
	File inputFile `arg:"" help:"The document, in YAML or JSON; - is standard input."`
}

// load reads the document and checks it here, so that each fault is given with the file's name.
func (a documentArg) load(ctx context.Context) ([]byte, *config.Resolved, error) {
	data, err := a.File.read(ctx)
	if err != nil {
		return nil, nil, err
	}
	resolved, err := config.Parse(data)
	return data, resolved, a.File.blame(err)
}

type configCheckCmd struct{ documentArg }

func (cmd *configCheckCmd) Run(ctx context.Context, g *Globals) error {
	_, resolved, err := cmd.load(ctx)
	if err != nil {
		return err
	}
	type answer struct {
		Nodepools int `json:"nodepools"`
		Classes   int `json:"classes"`
	}
	return show(g, answer{len(resolved.Pools), len(resolved.Classes)}, func(w io.Writer, a answer) {
		render.Line(w, "valid: %s, %s", prose.Count(a.Nodepools, "nodepool"), prose.Count(a.Classes, "class"))
	})
}

type configPlanCmd struct{ documentArg }

func (cmd *configPlanCmd) Run(ctx context.Context, g *Globals) error {
	document, _, err := cmd.load(ctx)
	if err != nil {
		return err
	}
	return callAndShow(g, func(c *client.Client) (client.ConfigPlan, error) { return c.PlanConfig(ctx, document) }, render.ConfigPlan)
}

// replaceFlags are shared by the commands that replace the configuration.
type replaceFlags struct {
	IfVersion int64 `placeholder:"N" help:"Refuse unless the present version is this one."`
	consent
}

// replace shows the plan and asks, or else only finds the changes, and then writes on condition that
// the configuration is still the version that they were worked out from.
func (f replaceFlags) replace(ctx context.Context, g *Globals, c *client.Client, document []byte, write func(ifVersion int64) (client.Config, error)) error {
	var plan client.ConfigPlan
	var err error
	if f.asks() {
		plan, err = c.PlanConfig(ctx, document)
	} else {
		var check client.ConfigCheck
		check, err = c.CheckConfig(ctx, document)
		plan.Version, plan.Changes = check.Version, check.Changes
	}
	if err != nil {
		return err
	}
	if cmp.Or(f.IfVersion, plan.Version) != plan.Version {
		return fail(exitConflict, "the configuration is at version %d, not %d: 'berth config diff %[2]d %[1]d' shows what has changed", plan.Version, f.IfVersion)
	}
	if f.asks() && len(plan.Changes) > 0 {
		render.ConfigPlan(os.Stderr, plan)
		if err := f.confirm(ctx, "Apply this?"); err != nil {
			return err
		}
	}
	applied, err := write(plan.Version)
	if client.StatusOf(err) == http.StatusPreconditionFailed {
		return fail(exitConflict, "someone else changed the configuration meanwhile, so nothing was applied: 'berth config diff' shows their change")
	} else if err != nil {
		return err
	}
	type answer struct {
		Version int64                 `json:"version"`
		Changes []client.ConfigChange `json:"changes"`
	}
	return show(g, answer{applied.Version, plan.Changes}, func(w io.Writer, a answer) {
		if !f.asks() || len(a.Changes) == 0 {
			render.ConfigChanges(w, a.Changes)
		}
		render.Line(w, "The configuration is at version %d.", a.Version)
	})
}

type configApplyCmd struct {
	documentArg
	replaceFlags
}

func (cmd *configApplyCmd) Run(ctx context.Context, g *Globals) error {
	document, _, err := cmd.load(ctx)
	if err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	return cmd.replace(ctx, g, c, document, func(ifVersion int64) (client.Config, error) { return c.PutConfig(ctx, document, ifVersion) })
}

type configRollbackCmd struct {
	Number int64 `arg:"" name:"version" help:"The version to go back to."`
	replaceFlags
}

func (cmd *configRollbackCmd) Run(ctx context.Context, g *Globals) error {
	c, err := g.connect()
	if err != nil {
		return err
	}
	_, document, err := fetchConfig(ctx, c, cmd.Number)
	if err != nil {
		return err
	}
	return cmd.replace(ctx, g, c, document, func(ifVersion int64) (client.Config, error) { return c.RollBackConfig(ctx, cmd.Number, ifVersion) })
}

type configVersionsCmd struct{ limitFlag }

func (cmd *configVersionsCmd) Run(ctx context.Context, g *Globals) error {
	var list client.ConfigVersionList
	defer func() { noteMore(list.NextCursor) }()
	return callAndShow(g, func(c *client.Client) (_ client.ConfigVersionList, err error) {
		list.Versions, list.NextCursor, err = collect(cmd.limitFlag, true, func(page client.Page) ([]client.ConfigVersion, string, error) {
			part, err := c.ConfigVersions(ctx, page)
			return part.Versions, part.NextCursor, err
		})
		return list, err
	}, render.ConfigVersions)
}

type configDiffCmd struct {
	From int64 `arg:"" optional:"" help:"The older version. Default: the one before the present."`
	To   int64 `arg:"" optional:"" help:"The newer version. Default: the present one."`
}

func (cmd *configDiffCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.ConfigDiff, error) {
		return c.CompareConfig(ctx, client.VersionPair{From: cmd.From, To: cmd.To})
	}, render.ConfigDiff)
}
