package config

import (
	"encoding"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/berth/berth/nodepool/quantity"
)

// decoder fills the document's structs from a YAML tree. Unlike the library's, it carries on after
// a fault and knows the path of each.
type decoder struct {
	problems Problems
	// budget is how many more bytes may be read. An alias is paid for each time it is followed.
	budget int
}

// nodeCost is what a node is charged besides its text.
const nodeCost = 8

func decode(root *yaml.Node, into reflect.Value) *decoder {
	d := &decoder{budget: MaxBytes + 2*maxItems*nodeCost}
	d.value(root, "", into)
	if d.spent() {
		d.problems = Problems{{Message: "the document is too large once its aliases are expanded"}}
	}
	return d
}

func (d *decoder) spent() bool { return d.budget < 0 }

// follow pays for a node, and returns what it stands for.
func (d *decoder) follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.budget -= nodeCost + len(node.Value)
	return node
}

// explains reports whether a fault at path may only follow from a value that could not be read.
func (d *decoder) explains(path string) bool {
	return slices.ContainsFunc(d.problems, func(p Problem) bool {
		rest, under := strings.CutPrefix(path, p.Path)
		return under && p.Path != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// value reads node into a field. Null leaves it unset.
func (d *decoder) value(node *yaml.Node, path string, into reflect.Value) {
	if node = d.follow(node); d.spent() || isNull(node) {
		return
	}
	switch target := into.Addr().Interface().(type) {
	case *quantity.List:
		*target = d.resources(node, path)
	case *map[string]string:
		*target = d.labels(node, path)
	default:
		switch into.Kind() {
		case reflect.Struct:
			d.entry(node, path, into)
		case reflect.Slice:
			d.list(node, path, into)
		default:
			d.scalar(node, path, into)
		}
	}
}

func (d *decoder) entry(node *yaml.Node, path string, into reflect.Value) {
	keys := keysOf[into.Type()]
	for _, m := range d.members(node, path, "keys and values, such as {"+keys[0]+": …}") {
		if i := slices.Index(keys, m.key); i >= 0 {
			d.value(m.value, keyPath(path, m.key), into.Field(i))
		} else if !d.problems.full() {
			d.problems.addAt(m.line, memberPath(path, m.key), "unknown key %s%s", quote(m.key), suggest(m.key, keys))
		}
	}
}

func (d *decoder) list(node *yaml.Node, path string, into reflect.Value) {
	if node.Kind != yaml.SequenceNode {
		d.mistyped(node, path, "a list, such as [a, b]")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i := 0; i < len(node.Content) && !d.spent(); i++ {
		d.value(node.Content[i], itemPath(path, i), into.Index(i))
	}
}

func (d *decoder) resources(node *yaml.Node, path string) quantity.List {
	amounts := []quantity.Amount{}
	for _, m := range d.members(node, path, "resources and amounts, such as {memory: 64GiB, gpu: 2}") {
		value := d.follow(m.value)
		if value.Kind != yaml.ScalarNode || isNull(value) {
			d.mistyped(value, memberPath(path, m.key), "an amount")
		} else if amount, err := quantity.ParseAmount(m.key, value.Value); err != nil {
			d.refuseQuantity(m.line, path, err)
		} else {
			amounts = append(amounts, amount)
		}
	}
	list, err := quantity.NewList(amounts)
	if err != nil {
		d.refuseQuantity(node.Line, path, err)
	}
	return list
}

func (d *decoder) refuseQuantity(line int, path string, err error) {
	message := err.Error()
	if fault, ok := errors.AsType[*quantity.Error](err); ok && fault.Resource != "" {
		path, message = keyPath(path, fault.Resource), fault.Message
	}
	d.problems.addAt(line, path, "%s", message)
}

func (d *decoder) labels(node *yaml.Node, path string) map[string]string {
	labels := map[string]string{}
	for _, m := range d.members(node, path, "labels and values, such as {tier: big}") {
		if value := d.follow(m.value); value.Kind != yaml.ScalarNode || isNull(value) {
			d.mistyped(value, memberPath(path, m.key), "the label's value")
		} else {
			labels[m.key] = strings.TrimSpace(value.Value)
		}
	}
	return labels
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *decoder) scalar(node *yaml.Node, path string, into reflect.Value) {
	fresh := reflect.New(into.Type())
	if into.Kind() == reflect.Pointer {
		fresh = reflect.New(into.Type().Elem())
	}
	text := strings.TrimSpace(node.Value)
	single := node.Kind == yaml.ScalarNode
	bare := single && node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) == 0
	var err error
	want, ok := "a single value", single
	switch target := fresh.Interface().(type) {
	case encoding.TextUnmarshaler:
		if err = target.UnmarshalText([]byte(text)); single && err != nil {
			d.refuseQuantity(node.Line, path, err)
			return
		}
	case *bool:
		*target, ok = booleans[strings.ToLower(text)]
		want, ok = "true or false", ok && bare
	case *int:
		*target, err = strconv.Atoi(text)
		want, ok = "a whole number", err == nil && bare
		if errors.Is(err, strconv.ErrRange) {
			want = "a whole number up to " + strconv.Itoa(maxCount)
		}
	case *float64:
		*target, err = strconv.ParseFloat(text, 64)
		want, ok = "a number, such as 0.5", err == nil && bare
	default:
		fresh.Elem().SetString(text)
	}
	switch {
	case !ok && single && !bare:
		d.mistyped(node, path, want+" without quotes")
	case !ok:
		d.mistyped(node, path, want)
	case into.Kind() == reflect.Pointer:
		into.Set(fresh)
	default:
		into.Set(fresh.Elem())
	}
}

func (d *decoder) mistyped(node *yaml.Node, path, want string) {
	found := quote(node.Value)
	switch {
	case node.Kind == yaml.MappingNode:
		found = "keys and values"
	case node.Kind == yaml.SequenceNode:
		found = "a list"
	case isNull(node):
		found = "nothing"
	}
	d.problems.addAt(node.Line, path, "expected %s, but found %s", want, found)
}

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
			case name == "<<" && value.Kind == yaml.SequenceNode:
				merged = append(merged, value.Content...)
			case name == "<<":
				merged = append(merged, value)
			case !taken[name]:
				taken[name] = true
				members = append(members, member{name, key.Line, value})
			case depth == 0:
				d.problems.addAt(key.Line, memberPath(path, name), "key %s is given twice: keep one", quote(name))
			}
		}
		for _, source := range merged {
			collect(d.follow(source), depth+1)
		}
	}
	collect(node, 0)
	return members
}
