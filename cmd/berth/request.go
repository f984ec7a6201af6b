package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
)

// requestSources are the flags that say what a job is to be. Weakest first, a request is made of its script's
// directives, its entry in a file, and the command line.
type requestSources struct {
	File   inputFile  `short:"f" placeholder:"FILE" help:"Read the request from a YAML or JSON file (- is standard input). Flags override it."`
	Script *inputFile `placeholder:"FILE" help:"Run this script as it is now, with any arguments after --. Its #BERTH lines take these flags, and its #SBATCH lines Slurm's."`
	requestFlags

	globals *Globals
	site    *option.Site // once a script has needed it
}

// commandArgs is the command that ends a command line.
type commandArgs struct {
	Command []string `arg:"" optional:"" passthrough:"partial" help:"The program and its arguments, or those of --script, after --. No shell is involved."`
}

// words returns a script's arguments, or else a command.
func (a commandArgs) words(forScript bool) ([]string, error) {
	if len(a.Command) > 0 && a.Command[0] == "--" {
		return a.Command[1:], nil
	}
	if !forScript && len(a.Command) > 0 && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(a.Command[0]))) {
		return nil, fail(exitUsage, "%s would be run as a program: to read a request from it, write --file %[1]s", a.Command[0])
	}
	return a.Command, nil
}

// draft is a request with what is known of where it came from.
type draft struct {
	client.Request
	script  *jobScript // nil if it has none
	cleared []string   // the fields that some source sets to their zero
}

// drafts returns the file's requests, or else one, with the flags and the command laid over each.
func (s *requestSources) drafts(ctx context.Context, args commandArgs) (drafts []draft, batch bool, err error) {
	words, err := args.words(s.Script != nil)
	if err != nil {
		return nil, false, err
	}
	entries, scripts := make([]fileEntry, 1), scriptShelf{}
	var flagged *jobScript
	if s.Script != nil && *s.Script == "-" && s.File == "-" {
		return nil, false, fail(exitUsage, "--script and --file cannot both be read from standard input")
	} else if s.Script != nil {
		if flagged, err = scripts.read(ctx, *s.Script); err != nil {
			return nil, false, err
		}
	}
	if s.File != "" {
		if entries, batch, err = readJobFile(ctx, s.File); err != nil {
			return nil, false, err
		}
	}
	for i, entry := range entries {
		d := draft{script: flagged, cleared: append(entry.cleared(), s.cleared()...)}
		if d.script == nil {
			d.script, err = entry.script(ctx, s.File, scripts)
		}
		if err == nil {
			if err := s.translate(ctx, d.script); err != nil {
				return nil, false, err
			}
			d.Request, err = entry.over(d.script)
		}
		if err != nil {
			return nil, false, s.File.blame(fmt.Errorf("job %d: %w", i+1, err))
		}
		if d.script != nil {
			d.Command, d.Script, d.cleared = nil, d.script.text, append(d.cleared, d.script.flags.cleared()...)
			replace(&d.Args, words)
		} else {
			replace(&d.Command, words)
		}
		if err := s.layOver(&d.Request); err != nil {
			return nil, false, err
		}
		if len(args.Command) > 0 && !runsSomething(d.Request) && !d.Idle { // as from an unset variable
			return nil, false, fail(exitUsage, "nothing follows --: give a command, or leave -- out for a plain allocation")
		} else if entry.runKey != "" && !runsSomething(d.Request) && !d.Idle { // as from a template whose variable is unset
			return nil, false, s.File.blame(fmt.Errorf("job %d: %s is empty: say what to run, or for a plain allocation leave the key out", i+1, entry.runKey))
		}
		drafts = append(drafts, d)
	}
	return drafts, batch, refuseUnreadDirectives(drafts)
}

// requests returns the jobs to submit.
func (s *requestSources) requests(ctx context.Context, args commandArgs) (requests []client.Request, batch bool, err error) {
	drafts, batch, err := s.drafts(ctx, args)
	if err != nil {
		return nil, false, err
	}
	for _, d := range drafts {
		if d.script != nil {
			d.Name = cmp.Or(d.Name, d.script.name)
		}
		if err := inherit(&d.Request); err != nil {
			return nil, false, err
		}
		requests = append(requests, d.Request)
	}
	return requests, batch, nil
}

// request is requests for a command that takes only one.
func (s *requestSources) request(ctx context.Context, args commandArgs) (client.Request, error) {
	requests, _, err := s.requests(ctx, args)
	return only(s.File, requests, err)
}

func only[T any](file inputFile, jobs []T, err error) (job T, _ error) {
	if err != nil {
		return job, err
	} else if len(jobs) > 1 {
		return job, file.blame(fmt.Errorf("it lists %d jobs, and only one can be run, changed or tried at a time: to submit them all, use berth submit without --dry-run", len(jobs)))
	}
	return jobs[0], nil
}

// runsSomething reports whether a request is for more than a plain allocation.
func runsSomething(r client.Request) bool { return len(r.Command) > 0 || r.Script != "" }
