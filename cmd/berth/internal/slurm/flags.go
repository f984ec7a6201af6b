package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/prose"
)

// stated is the options of a command that submits nothing: the values of each, by its first name.
type stated map[string][]string

func (s stated) has(name string) bool { return len(s[name]) > 0 }

func (s stated) last(name string) string {
	if !s.has(name) {
		return ""
	}
	return s[name][len(s[name])-1]
}

// list returns the entries of an option that takes them with commas between, and may be repeated.
func (s stated) list(name string) []string { return entriesOf(s[name]) }

func entriesOf(lists []string) []string {
	return strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// read parses a command line. Each word of the grammar is NAME[|ALIAS][/LETTER][=], where = says that it takes a value.
// Every command may name the cluster, as long as it is this one.
func (c *command) read(args []string, operands, grammar string) (options stated, rest []string, err error) {
	flags, names, options := option.NewFlags(), map[string]string{}, stated{}
	var usage []string
	for word := range strings.FieldsSeq(grammar + " clusters/M=") {
		word, valued := strings.CutSuffix(word, "=")
		long, short, _ := strings.Cut(word, "/")
		aliases := strings.Split(long, "|")
		usage = append(usage, spell(aliases[0], short, map[bool]string{true: "VALUE"}[valued]))
		for _, name := range aliases {
			if flags.StringP(name, short, "", ""); !valued {
				flags.Lookup(name).NoOptDefVal = "true"
			}
			names[name], short = aliases[0], ""
		}
	}
	c.help = func() {
		c.line("Usage: %s [OPTIONS] %s", c.name, operands)
		render.Document(c.out, "  "+strings.Join(usage, "\n  "))
	}
	rest, err = option.ParseFlags(flags, args, func(name, value string) error {
		// An empty filter, as from an unset shell variable, would match everything.
		if options[names[name]] = append(options[names[name]], value); strings.Trim(value, ", ") == "" && name != "delimiter" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
		return nil
	})
	if err == nil && operands == "" && len(rest) > 0 {
		err = fmt.Errorf("%s is not an option", prose.Quote(rest[0]))
	}
	if err == nil && slices.ContainsFunc(options.list("clusters"), func(name string) bool { return name != option.Cluster && name != "all" }) {
		err = fmt.Errorf("--clusters=%s is not supported: BERTH_URL chooses the cluster", options.last("clusters"))
	}
	return options, rest, err
}

// readJobOptions parses the command line of sbatch, salloc or srun over what the settings hold.
func (c *command) readJobOptions(s *option.Settings, command option.Commands, args []string, operands string) ([]string, error) {
	c.help = func() {
		c.line("Usage: %s [OPTIONS] %s", c.name, operands)
		var refused []string
		for _, o := range option.Table {
			if o.For&command != 0 && o.Refusal == "" {
				c.line("  %s", spell(o.Name, o.Short, o.Value))
			} else if o.For&command != 0 {
				refused = append(refused, "--"+o.Name)
			}
		}
		c.line("Not supported: %s", strings.Join(refused, " "))
	}
	return s.ReadLine(command, args)
}

func spell(name, short, value string) string {
	if short != "" {
		short = "-" + short + ","
	}
	return strings.TrimSuffix(fmt.Sprintf("%-3s --%s=%s", short, name, value), "=")
}
