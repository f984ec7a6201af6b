package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/script"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// scriptVariable has the path from which a job's script was read.
const scriptVariable = "BERTH_SLURM_SCRIPT"

func (c *command) sbatch(args []string) error {
	// The command line is read once to find the script, and again to override it.
	var line, s option.Settings
	words, err := c.readJobOptions(&line, option.Sbatch, args, "[SCRIPT [ARGUMENTS]]")
	if err != nil {
		return err
	}
	text, name, err := readScript(line.Wrap, words)
	if err != nil {
		return err
	}
	if s.Job.Name = filepath.Base(name); line.Wrap == nil {
		if _, err := s.ReadDirectives(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		} else if s.Wrap != nil {
			return errors.New("--wrap is not supported in a #SBATCH line: it takes the place of a script")
		}
	}
	if err := s.ReadVariables(option.Sbatch, os.Getenv); err != nil {
		return err
	} else if _, err := s.ReadLine(option.Sbatch, args); err != nil {
		return err
	}
	if line.Wrap == nil && !s.IgnorePBS {
		if err := refuseForeignDirectives(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if s.Output == "" {
		s.Output = map[bool]string{false: "slurm-%j.out", true: "slurm-%A_%a.out"}[s.Job.Array != ""]
	}
	site, err := c.site()
	if err != nil {
		return err
	}
	request, err := s.Batch(c.ctx, site, text)
	if err != nil {
		return err
	}
	if len(words) > 0 {
		request.Args = words[1:]
		request.Env[scriptVariable], _ = filepath.Abs(words[0])
	}
	if c.warn(s.Notes); s.TestOnly {
		return c.plan(request)
	}
	job, err := c.api.Submit(c.ctx, withUmask(request))
	if err != nil {
		return fmt.Errorf("Batch job submission failed: %w", err) //nolint:staticcheck // Slurm's words
	}
	// Warnings come first, since some tools take the last word of both streams for the id.
	c.warn(job.Warnings)
	c.warnIfStuck(job)
	if s.Parsable {
		c.line("%d", job.ID)
	} else if !s.Quiet {
		c.line("Submitted batch job %d", job.ID)
	}
	if err := c.out.Flush(); err != nil || !s.Wait {
		return err
	}
	if job, err = await(c.ctx, c.api, job, func(job client.Job) bool { return job.State.Ended() }); err != nil {
		return err
	}
	return c.verdictOf(job)
}

// readScript returns its text, and the name by which messages and the job know it.
func readScript(wrap *string, words []string) (text, name string, _ error) {
	input, name := io.Reader(os.Stdin), "sbatch"
	switch {
	case wrap != nil && len(words) > 0:
		return "", "", errors.New("--wrap takes no script and no arguments: put them all within its quotes")
	case wrap != nil && strings.TrimSpace(*wrap) == "":
		return "", "", errors.New("--wrap is empty: give it a command")
	case wrap != nil:
		return "#!/bin/sh\n" + *wrap + "\n", "wrap", nil
	case len(words) > 0:
		file, err := os.Open(words[0])
		if err != nil {
			return "", "", err
		}
		defer func() { _ = file.Close() }()
		input, name = file, words[0]
	}
	data, err := io.ReadAll(io.LimitReader(input, quantity.MiB+1))
	if err == nil && len(data) > quantity.MiB {
		err = errors.New("it is over 1MiB, which is too large for a script")
	} else if err == nil {
		text, err = script.Clean(data)
	}
	if err == nil && !strings.HasPrefix(text, "#!") {
		err = errors.New("this does not look like a batch script: the first line must start with #! and the path to an interpreter, as in #!/bin/sh")
	}
	for _, d := range script.Directives(text) {
		if err == nil && d.Dialect == script.Berth && !d.Late {
			err = fmt.Errorf("line %d: #BERTH lines are read by 'berth submit --script', which reads #SBATCH lines too", d.Line)
		}
	}
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", map[bool]string{true: name, false: "standard input"}[len(words) > 0], err)
	}
	return text, name, nil
}

// refuseForeignDirectives keeps a script from running without what it asks for in PBS's or LSF's lines, which Slurm reads.
// One that also has #SBATCH lines was written for each scheduler.
func refuseForeignDirectives(text string) error {
	if slices.ContainsFunc(script.Directives(text), func(d script.Directive) bool { return !d.Late }) {
		return nil
	}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && (words[0] == "#PBS" || words[0] == "#BSUB") {
			return fmt.Errorf("%s lines are not supported: write them as #SBATCH lines, or give --ignore-pbs", words[0])
		} else if len(words) > 0 && words[0][0] != '#' {
			break
		}
	}
	return nil
}

// verdictOf is a finished job's exit code: for an array the highest, and 1 for a failure that has none.
func (c *command) verdictOf(job client.Job) error {
	if job.State == model.Succeeded {
		return nil
	}
	code := max(1, *cmp.Or(job.ExitCode, new(int)))
	if job.Array != "" {
		l := &listing{refs: []option.Ref{{Job: job.ID}}, states: []state{failed, timeout, outOfMemory, nodeFail}}
		if err := c.entries(l, func(e *entry) { code = max(code, *cmp.Or(e.ExitCode, new(int))) }); err != nil {
			return err
		}
	}
	return exitCode(code)
}
