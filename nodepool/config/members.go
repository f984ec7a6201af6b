package config

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/berth/berth/nodepool/prose"
)

// member is one key of a mapping.
type member struct {
	key   string
	line  int
	value *yaml.Node
}

// memberPath is keyPath for a key that the user chose, which is left out if it is unfit to print.
func memberPath(path, key string) string {
	if textFault(key) != "" {
		return path
	}
	return keyPath(path, key)
}

// members returns a mapping's keys, each once, followed by those that it merges in with <<.
func (d *decoder) members(node *yaml.Node, path, want string) []member {
	var members []member
	taken := map[string]bool{}
	var collect func(mapping *yaml.Node, depth int)
	collect = func(mapping *yaml.Node, depth int) {
		if depth > maxDepth { // a mapping may merge itself
			d.budget = -1
		}
		if d.spent() {
			return
		}
		if mapping.Kind != yaml.MappingNode {
			d.mistyped(mapping, path, want)
			return
		}
		var merged []*yaml.Node
		for i := 0; i < len(mapping.Content); i += 2 {
			key, value := d.follow(mapping.Content[i]), mapping.Content[i+1]
			switch name := strings.TrimSpace(key.Value); {
			case key.Kind != yaml.ScalarNode:
				d.mistyped(key, path, "a key")
			case isMerge(key) && value.Kind == yaml.SequenceNode:
				merged = append(merged, value.Content...)
			case isMerge(key):
				merged = append(merged, value)
			case !taken[name]:
				taken[name] = true
				members = append(members, member{name, key.Line, value})
			case depth == 0:
				d.problems.addAt(key.Line, memberPath(path, name), "key %s is given twice: keep one", prose.Quote(name))
			}
		}
		for _, source := range merged {
			collect(d.follow(source), depth+1)
		}
	}
	collect(node, 0)
	return members
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.Style == 0 }
