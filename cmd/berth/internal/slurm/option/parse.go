package option

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/berth/berth/cmd/berth/internal/script"
	"github.com/berth/berth/nodepool/prose"
)

// Misuse is the error of a command line that cannot be read.
type Misuse struct{ error }

// Asked is the error of a command line that asks for --help or --version, and holds that option's name.
type Asked string

func (a Asked) Error() string { return "--" + string(a) + " is for a command line" }

// NewFlags returns an empty set that reads as getopt_long does: a name may be cut short while it is unambiguous.
func NewFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Bool("help", false, "Print this")
	flags.BoolP("version", "V", false, "Print the version")
	return flags
}

// ParseFlags gives each option to take, in order, and returns the other words.
func ParseFlags(flags *pflag.FlagSet, words []string, take func(name, value string) error) ([]string, error) {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(unabridged(name, names))
	})
	var refusal error
	err := flags.ParseAll(words, func(f *pflag.Flag, value string) error {
		if f.Name == "help" || f.Name == "version" {
			refusal = Asked(f.Name)
		} else {
			refusal = take(f.Name, value)
		}
		return refusal
	})
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		return nil, Misuse{fmt.Errorf("unrecognized option '--%s'", prose.Clip(unknown.GetSpecifiedName(), 80))}
	} else if errors.Is(err, pflag.ErrHelp) {
		return nil, Asked("help")
	} else if _, asked := refusal.(Asked); asked { //nolint:errorlint // set just above
		return nil, refusal
	} else if err != nil {
		return nil, Misuse{err}
	}
	return flags.Args(), nil
}

// unabridged returns the one name that a word begins, or the word.
func unabridged(word string, names []string) string {
	found := ""
	for _, name := range names {
		if name == word {
			return word
		} else if strings.HasPrefix(name, word) && found != "" {
			found = "-" // no name, and the search goes on for an exact one
		} else if strings.HasPrefix(name, word) {
			found = name
		}
	}
	if found == "" || found == "-" {
		return word
	}
	return found
}

// source is one of a command line, the environment and a script. A later one overrides an earlier.
type source struct {
	*Settings
	groups map[string]string // the option that it has stated of each
}

// present is the value of an option that takes none.
const present = "\x00"

func (s source) apply(o *Option, spelt, value string) error {
	if o.Refusal != "" {
		return fmt.Errorf("%s is not supported: %s", spelt, o.Refusal)
	} else if o.Value == "" && value != present {
		return fmt.Errorf("%s=%s is not supported: it takes no value", spelt, prose.Clip(value, 80))
	} else if other := s.groups[o.group]; o.group != "" && other != "" && other != o.Name {
		return fmt.Errorf("--%s and --%s exclude each other: keep one", other, o.Name)
	}
	s.groups[o.group] = o.Name
	if err := o.set(s.Settings, value); err != nil {
		return fmt.Errorf("%s=%s %w", spelt, prose.Clip(value, 80), err)
	}
	return nil
}

func (s source) read(command Commands, words []string) (rest []string, stated []*Option, err error) {
	flags, options := NewFlags(), map[string]*Option{}
	flags.SetInterspersed(false)
	for i := range Table {
		if o := &Table[i]; o.For&command != 0 {
			options[o.Name] = o
			flags.StringP(o.Name, o.Short, "", "")
			if unstated, optional := strings.CutPrefix(o.Value, "["); o.Value == "" {
				flags.Lookup(o.Name).NoOptDefVal = present
			} else if optional && strings.Index(unstated, "]") == len(unstated)-1 {
				flags.Lookup(o.Name).NoOptDefVal = strings.TrimSuffix(unstated, "]")
			}
		}
	}
	// pflag would read -K1 as two letters. The words after the options are returned as they came.
	spelt := prose.Each(words, func(word string) string { return cmp.Or(map[string]string{"-K0": "-K=0", "-K1": "-K=1"}[word], word) })
	rest, err = ParseFlags(flags, spelt, func(name, value string) error {
		stated = append(stated, options[name])
		return s.apply(options[name], "--"+name, value)
	})
	return words[len(words)-len(rest):], stated, err
}

// ReadLine takes the options of a command line, and returns the words that follow them.
func (s *Settings) ReadLine(command Commands, words []string) (rest []string, err error) {
	rest, s.Stated, err = source{s, map[string]string{}}.read(command, words)
	return rest, err
}

// srunVariables has, by option, the names that srun looks for before the table's.
var srunVariables = map[string][]string{
	"cpus-per-task": {"SRUN_CPUS_PER_TASK"}, "export": {"SRUN_EXPORT_ENV", "SLURM_EXPORT_ENV"}, "dependency": {"SLURM_DEPENDENCY"}, "chdir": {"SLURM_REMOTE_CWD"},
	"output": {"SRUN_OUTPUT", "SLURM_STDOUTMODE"}, "error": {"SRUN_ERROR", "SLURM_STDERRMODE"}, "input": {"SRUN_INPUT", "SLURM_STDINMODE"}, "container": {"SRUN_CONTAINER"},
}

// ReadVariables takes the options that the environment states for a command.
func (s *Settings) ReadVariables(command Commands, getenv func(string) string) error {
	prefix, from := map[Commands]string{Sbatch: "SBATCH_", Salloc: "SALLOC_", Srun: "SLURM_", Step: "SLURM_"}[command], source{s, map[string]string{}}
	for i := range Table {
		o := &Table[i]
		name, value := prefix+o.Variable, ""
		if j := slices.IndexFunc(srunVariables[o.Name], func(name string) bool { return command&steps != 0 && getenv(name) != "" }); j >= 0 {
			name = srunVariables[o.Name][j]
		}
		if name != prefix {
			value = getenv(name)
		}
		if o.For&command == 0 || value == "" || o.Value == "" && (value == "0" || strings.EqualFold(value, "no")) {
			continue
		} else if o.Value == "" {
			value = present
		}
		if err := from.apply(o, name, value); err != nil {
			return err
		}
	}
	return nil
}

// ReadDirectives takes a script's #SBATCH lines, and reports whether it has any. As in Slurm they end at the first command.
func (s *Settings) ReadDirectives(text string) (found bool, _ error) {
	for _, line := range script.Miscased(text) {
		s.Notes = append(s.Notes, fmt.Sprintf("line %d: this line is not read, as in Slurm: write #SBATCH in capitals", line))
	}
	from := source{s, map[string]string{}}
	for _, d := range script.Directives(text) {
		if d.Dialect != script.Slurm {
			continue
		} else if d.Late {
			s.Notes = append(s.Notes, fmt.Sprintf("line %d: this #SBATCH line is not read, since it comes after the first command", d.Line))
			continue
		}
		words, err := d.Words()
		if found = true; err == nil {
			words, _, err = from.read(Sbatch, words)
		}
		if err == nil && len(words) > 0 {
			err = fmt.Errorf("%s is not an option: quote a value that has spaces, and begin a comment with #", prose.Quote(words[0]))
		}
		if err != nil {
			return found, Misuse{fmt.Errorf("line %d: %v", d.Line, err)} //nolint:errorlint // a script cannot ask for help
		}
	}
	return found, nil
}
