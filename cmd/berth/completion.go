package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Each script hands the words up to the cursor to "berth complete", and offers files when that prints nothing.
var completionScripts = map[string]string{
	"bash": `_berth() {
	local IFS=$'\n'
	COMPREPLY=($(berth complete -- "${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _berth berth
`,
	"zsh": `#compdef berth
_berth() {
	local -a found=(${(f)"$(berth complete -- "${(@)words[2,CURRENT]}")"})
	if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _berth ]]; then _berth "$@"; else compdef _berth berth; fi
`,
	"fish": `function __berth_complete
	set -l word (commandline -ct)
	berth complete -- (commandline -opc)[2..] "$word" | string match -r '.+'
end
complete -c berth -n '__berth_complete >/dev/null' -f -a '(__berth_complete)'
`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return "Add to ~/.bashrc or ~/.zshrc:\n\n\tsource <(berth completion bash)\n\nor to config.fish:\n\n\tberth completion fish | source"
}

func (c *completionCmd) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

type completeCmd struct {
	Words []string `arg:"" help:"The words after berth; the last is being typed."`
}

func (c *completeCmd) Run(parsed *kong.Context) error {
	typed, word := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, candidate := range candidates(parsed.Model.Node, typed, strings.HasPrefix(word, "-")) {
		if strings.HasPrefix(candidate, word) {
			fmt.Println(candidate)
		}
	}
	return nil
}

// candidates lists what may follow the typed words.
func candidates(node *kong.Node, typed []string, wantFlag bool) (found []string) {
	var awaitsValue *kong.Flag
	for _, word := range typed {
		switch {
		case word == "--":
			return nil
		case awaitsValue != nil:
			awaitsValue = nil
		case strings.HasPrefix(word, "-"):
			for _, flag := range flagsOf(node) {
				if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
					awaitsValue = flag
				}
			}
		default:
			if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
				node = node.Children[i]
			}
		}
	}
	switch {
	case awaitsValue != nil:
		return choices(awaitsValue.Value)
	case wantFlag:
		for _, flag := range flagsOf(node) {
			found = append(found, "--"+flag.Name)
		}
	case len(node.Positional) > 0:
		return choices(node.Positional[0])
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				found = append(found, child.Name)
			}
		}
	}
	return found
}

func flagsOf(node *kong.Node) []*kong.Flag {
	if node.DefaultCmd != nil {
		node = node.DefaultCmd
	}
	return slices.Concat(node.AllFlags(true)...)
}

// choices lists a value's enum, or its "suggest" tag where the server is the judge.
func choices(value *kong.Value) []string {
	return strings.FieldsFunc(value.Enum+","+value.Tag.Get("suggest"), func(r rune) bool { return r == ',' })
}
