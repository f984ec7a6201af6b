package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/script"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// jobScript is a script that is ready to submit.
type jobScript struct {
	name  string // of its file, if it has one
	text  string
	flags requestFlags // its #BERTH lines'

	sbatch *option.Settings // its #SBATCH lines', until they are translated into base
	base   client.Request
}

// scriptShelf reads each file once, however many jobs name it.
type scriptShelf map[inputFile]*jobScript

func (shelf scriptShelf) read(ctx context.Context, file inputFile) (*jobScript, error) {
	if file == "" {
		return nil, fail(exitUsage, "--script is empty: give it a file, or - for standard input")
	} else if shelf[file] != nil {
		return shelf[file], nil
	}
	data, err := file.read(ctx)
	if err != nil {
		return nil, err
	}
	parsed, err := parseScript(file, data)
	if shelf[file] = parsed; err == nil && file != "-" {
		parsed.name = filepath.Base(string(file))
	}
	return parsed, err
}

// parseScript names the script as source in its errors.
func parseScript(source inputFile, data []byte) (_ *jobScript, err error) {
	if len(data) > config.MaxBytes {
		return nil, source.blame(errors.New("it is too large for a script: run a program after --"))
	}
	var parsed jobScript
	if parsed.text, err = script.Clean(data); err != nil {
		return nil, source.blame(err)
	}
	var sbatch option.Settings
	if found, err := sbatch.ReadDirectives(parsed.text); err != nil {
		return nil, source.blame(err)
	} else if found {
		parsed.sbatch = &sbatch
	}
	for _, text := range sbatch.Notes {
		note("%v", source.blame(errors.New(text)))
	}
	sbatch.Notes = nil
	var lines []flagLine
	for _, d := range script.Directives(parsed.text) {
		if d.Dialect == script.Slurm {
			continue
		} else if d.Quoted {
			note("%v", source.blame(fmt.Errorf("line %d: this %s line is not read, since it comes after the first command", d.Line, d.Dialect)))
			continue
		}
		words, err := flagsIn(d)
		if lines = append(lines, flagLine{d.Line, words}); err != nil {
			return nil, source.blame(fmt.Errorf("line %d: %w", d.Line, err))
		}
	}
	parsed.flags, err = parseFlagLines(lines)
	return &parsed, source.blame(err)
}

// flagsIn returns a directive as words of requestFlags.
func flagsIn(d script.Directive) ([]string, error) {
	if d.Late {
		return nil, errors.New("this #BERTH line comes after the first command: move it to the top, or write ##BERTH to turn it off")
	}
	return d.Words()
}

// flagLine is some words of requestFlags, from a line of a file.
type flagLine struct {
	number int
	words  []string
}

// mostDirectiveWords bounds the time that parsing takes, which grows as their square.
const mostDirectiveWords = 20_000

// parseFlagLines reads the lines as one command line, so that repeated flags add up. Each is first
// read alone, so that a fault has its line and no flag takes its value from the next.
func parseFlagLines(lines []flagLine) (flags requestFlags, _ error) {
	if len(lines) == 0 {
		return flags, nil
	}
	parser := kong.Must(&flags, kong.NoDefaultHelp())
	parse := func(words []string) error {
		if _, err := parser.Parse(words); err != nil {
			return err
		}
		return flags.layOver(new(client.Request))
	}
	var all []string
	for _, line := range lines {
		if slices.Contains(line.words, "--") {
			return flags, fmt.Errorf("line %d: a script's arguments go on the command line, after --", line.number)
		} else if len(all)+len(line.words) > mostDirectiveWords {
			return flags, fmt.Errorf("line %d: #BERTH lines may have at most %d words in all: put long lists in a file of jobs", line.number, mostDirectiveWords)
		} else if err := parse(line.words); err != nil {
			return flags, fmt.Errorf("line %d: %w", line.number, err)
		}
		all = append(all, line.words...)
	}
	if err := parse(all); err != nil {
		return flags, fmt.Errorf("lines %d to %d: %w", lines[0].number, lines[len(lines)-1].number, err)
	}
	return flags, nil
}

// refuseUnreadDirectives keeps a batch script from being run as a command, without what it asks for.
// One that is given to an interpreter is run, with a warning.
func refuseUnreadDirectives(drafts []draft) error {
	seen := map[string]bool{}
	for _, d := range drafts {
		for i, word := range d.Command[:min(2, len(d.Command))] {
			path := word
			if !filepath.IsAbs(path) {
				path = filepath.Join(d.Workdir, word)
			}
			if seen[path] {
				continue
			}
			seen[path] = true
			if dialect := dialectOf(path); dialect != "" && i == 0 {
				return fail(exitUsage, "%s has %s lines, which are not read from a command: use --script %[1]s, or script_file in a file of jobs", word, dialect)
			} else if dialect != "" {
				note("%s has %s lines, which are not read from a command: to have them read, use --script %[1]s", word, dialect)
			}
		}
	}
	return nil
}

// dialectOf returns that of a file's first directive, or "" if it has none at its top or cannot be read here.
func dialectOf(path string) script.Dialect {
	if !isFile(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	top, _ := io.ReadAll(io.LimitReader(file, 64*quantity.KiB))
	if found := script.Directives(string(top)); len(found) > 0 && !found[0].Late {
		return found[0].Dialect
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
