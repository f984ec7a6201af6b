package main

import (
	"context"

	"github.com/berth/berth/cmd/berth/internal/slurm/option"
)

// AfterApply is called by kong. #SBATCH lines name partitions and features, so reading them takes the server.
func (s *requestSources) AfterApply(g *Globals) error {
	s.globals = g
	return nil
}

// translate turns a script's #SBATCH lines, if it has any, into the request that everything else is laid over.
func (s *requestSources) translate(ctx context.Context, script *jobScript) error {
	if script == nil || script.sbatch == nil {
		return nil
	} else if s.site == nil {
		c, err := s.globals.connect()
		if err != nil {
			return err
		} else if s.site, err = option.SiteOf(ctx, c); err != nil {
			return err
		}
	}
	settings := script.sbatch
	request, err := settings.Directed(ctx, s.site, script.text, script.name)
	for _, text := range settings.Notes {
		note("%s", text)
	}
	script.base, script.text, script.sbatch = request, request.Script, nil
	return err
}
