package option

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/berth/berth/client"
)

// A job runs this program's own binary first, under one of these words, to be given Slurm's variables and signals.
const (
	BatchWord = "--slurm-batch" // in the #! line that is put before a script
	StepWord  = "--slurm-step"  // before the arguments of an srun that is a job of its own
)

// The variables in which a job's request tells that program what a request has no field for.
const (
	ShellSignalVariable = "BERTH_SLURM_SHELL_SIGNAL" // the signal that goes to the script, and not to its steps
	InputVariable       = "BERTH_SLURM_INPUT"        // Slurm's patterns, for files that the agent does not open
	OutputVariable      = "BERTH_SLURM_OUTPUT"
	ErrorVariable       = "BERTH_SLURM_ERROR"
	KeptVariable        = "BERTH_SLURM_KEPT" // those of GangVariables that are the user's own
)

// GangVariables are those that agents give each process of a gang. They count nodes, so for tasks they would be false.
var GangVariables = []string{"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"}

// Launched is Request for a job that runs this program on its first node. It returns the program's path.
func (s *Settings) Launched(ctx context.Context, site *Site) (r client.Request, program string, err error) {
	if r, err = s.Request(ctx, site); err != nil {
		return r, "", err
	}
	r.Once, r.Retries = true, new(0)
	for _, name := range GangVariables {
		if _, own := r.Env[name]; own {
			r.Env[KeptVariable] += name + " "
		}
	}
	program, err = os.Executable()
	return r, program, err
}

// Batch returns the job that runs a script.
func (s *Settings) Batch(ctx context.Context, site *Site, script string) (client.Request, error) {
	r, program, err := s.Launched(ctx, site)
	if err != nil {
		return r, err
	} else if strings.ContainsAny(program, " \t\n") {
		return r, errors.New("a #! line cannot name " + program + ": install berth where its path has no space")
	}
	r.Script, r.Requeue = "#!"+program+" "+BatchWord+"\n"+script, !s.NoRequeue
	if s.SignalShell {
		r.Env[ShellSignalVariable] = r.Warning.Signal
	}
	if s.Input != "" {
		r.Env[InputVariable] = s.Input
	}
	r.Stdout, r.Stderr = s.berthPattern(s.Output), s.berthPattern(s.Error)
	// An agent empties a file on a first attempt, which loses nothing only if the name is new.
	stale := func(pattern string) bool {
		return pattern != "" && !strings.Contains(strings.ReplaceAll(pattern, "%%", ""), "%j")
	}
	if s.OpenMode == Append && (stale(r.Stdout) || stale(r.Stderr)) {
		r.Stdout, r.Stderr, r.Env[OutputVariable], r.Env[ErrorVariable] = "", "", s.Output, s.Error
	}
	return r, nil
}

// Directed is Batch for berth submit, whose own defaults hold where the #SBATCH lines are silent.
func (s *Settings) Directed(ctx context.Context, site *Site, script, name string) (client.Request, error) {
	if s.Wrap != nil || s.Wait || s.TestOnly {
		return client.Request{}, errors.New("--wrap, --wait and --test-only are not supported in the #SBATCH lines of --script: berth submit has --wait and --dry-run")
	} else if s.Singleton {
		s.Job.Name = cmp.Or(s.Job.Name, name)
	}
	s.Export = cmp.Or(s.Export, new(Export))
	r, err := s.Batch(ctx, site, script)
	if r.Requeue = s.Job.Requeue; s.Job.Workdir == "" {
		r.Workdir = ""
	}
	if usual, _ := site.Partition(""); s.Job.Class == "" && usual != nil && usual.Name == r.Class {
		r.Class = ""
		delete(r.Env, "SLURM_JOB_PARTITION") // a flag may yet choose another
	}
	return r, err
}

// berthPattern respells the name of a script's output file.
func (s *Settings) berthPattern(pattern string) string {
	if strings.EqualFold(pattern, "none") {
		return os.DevNull
	}
	return FillPattern(pattern, strings.NewReplacer("%", "%%").Replace, func(field byte, width int) (string, bool) {
		padded := "%" + strings.TrimPrefix(fmt.Sprint(width), "0")
		if (field == 'j' || field == 'J') && s.Job.Array != "" {
			return fmt.Sprintf("%%j%%%da", rawDigits), true
		}
		value := map[byte]string{'j': padded + "j", 'J': padded + "j", 'A': padded + "j", 'a': padded + "a", 'x': "%x", 'u': "%u", 'N': "%N", 's': "batch"}[field]
		if field == 't' || field == 'n' {
			value = strings.Repeat("0", cmp.Or(width, 1))
		}
		return value, value != ""
	})
}
