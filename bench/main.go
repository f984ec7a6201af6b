// Command bench measures Berth against its speed targets, and checks every result that it times.
//
//	go run ./bench                      every row, at full size
//	go run ./bench --list               the rows
//	go run ./bench --scale 0.1 'core/*' some rows, at a tenth of the size
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"runtime"
	"slices"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/alecthomas/kong"
)

type options struct {
	Rows       []string `arg:"" optional:"" help:"Rows to run, by name or pattern, such as 'core/*'. Default: all."`
	List       bool     `help:"List the rows."`
	Seed       uint64   `default:"1" help:"Seed of every load."`
	Scale      float64  `default:"1" help:"Multiplies every count of machines, jobs and samples. Targets are meant for 1, and peers are compared only then."`
	OpenB      string   `name:"openb" type:"existingdir" placeholder:"DIR" help:"Directory with the openb trace's CSV files."`
	SWF        string   `name:"swf" type:"existingfile" placeholder:"FILE" help:"A job log in Standard Workload Format, plain or gzipped."`
	CPUProfile string   `name:"cpu-profile" type:"path" placeholder:"DIR" help:"Write a CPU profile of each row and each server here. In core rows, 'go tool pprof -tagfocus timed=NAME' picks one timed step."`
	Dir        string   `type:"existingdir" placeholder:"DIR" help:"Keep the databases here. Default: the temporary directory, which must be on a real disk for commits to cost what they should."`
	JSON       string   `name:"json" type:"path" placeholder:"FILE" help:"Also write the figures to this file."`
}

// row is one benchmark. It records figures on the run, and returns an error if a result is wrong.
type row struct {
	name, about string
	run         func(*run) error
}

func allRows() []row {
	return slices.Concat(
		coreRows(),
		packingRows(),
		serviceRows(),
		agentRows(), commandRows(),
		batchRows(),
		tourRows(),
		wideRows(),
		logRows(),
	)
}

func main() {
	var opts options
	parsed := kong.Parse(&opts, kong.Name("bench"), kong.Description("Measures Berth against its speed targets."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := bench(ctx, opts, os.Stdout)
	stop()
	parsed.FatalIfErrorf(err)
}

func bench(ctx context.Context, opts options, out io.Writer) error {
	rows, err := choose(opts.Rows)
	if err != nil {
		return err
	}
	s := &suite{options: opts, ctx: ctx, out: out, slurm: recordedSlurm}
	if opts.List {
		for _, row := range rows {
			s.say("%-22s %s", row.name, row.about)
		}
		return nil
	}
	if opts.Scale <= 0 {
		return errors.New("--scale must be above 0")
	}
	if s.dir, err = os.MkdirTemp("", "berth-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.dir) }()

	s.say("seed %d, scale %g, %d cores, %s/%s, %s", opts.Seed, opts.Scale, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	var failures []error
	for _, row := range rows {
		s.say("\n%s: %s", row.name, row.about)
		if err := s.runRow(row); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.say("  FAILED: %v", err)
			failures = append(failures, fmt.Errorf("%s: %w", row.name, err))
		}
	}
	s.summarize()
	if opts.JSON != "" {
		text, err := json.Marshal(s.figures, jsontext.WithIndent(" "), json.Deterministic(true))
		failures = append(failures, cmp.Or(err, os.WriteFile(opts.JSON, text, 0o644)))
	}
	return errors.Join(failures...)
}

func choose(patterns []string) ([]row, error) {
	rows := allRows()
	if len(patterns) == 0 {
		return rows, nil
	}
	chosen := map[string]bool{}
	for _, pattern := range patterns {
		found := false
		for _, row := range rows {
			if match, _ := path.Match(pattern, row.name); match {
				chosen[row.name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no row matches %q; --list names them", pattern)
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return !chosen[r.name] }), nil
}
