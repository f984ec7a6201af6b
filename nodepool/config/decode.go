package config

import (
	"encoding"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// decoder fills the document's structs from a YAML tree. Unlike the library's, it carries on after
// a fault and knows the path of each.
type decoder struct {
	problems Problems
	// budget is how many more bytes may be read. An alias is paid for each time it is followed.
	budget int
	// verbatim keeps the outer spaces of quoted strings.
	verbatim bool
}

// nodeCost is what a node is charged besides its text.
const nodeCost = 8

func (d *decoder) decode(root *yaml.Node, path string, into reflect.Value) {
	d.budget = MaxBytes + 2*maxItems*nodeCost
	d.value(root, path, into)
	if d.spent() {
		d.problems = Problems{{Message: "the document is too large once its aliases are expanded"}}
	}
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
	if into.Kind() == reflect.Pointer {
		before, fresh := len(d.problems), reflect.New(into.Type().Elem())
		if d.value(node, path, fresh.Elem()); len(d.problems) == before {
			into.Set(fresh)
		}
		return
	}
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		if node.Kind != yaml.ScalarNode {
			d.mistyped(node, path, "a single value")
		} else if err := target.UnmarshalText([]byte(strings.TrimSpace(node.Value))); err != nil {
			d.refuseQuantity(node.Line, path, err)
		}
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
	layout := layoutOf(into.Type())
	keys := layout.keys
	for _, m := range d.members(node, path, "keys and values, such as {"+keys[0]+": …}") {
		if i := slices.Index(keys, m.key); i >= 0 {
			d.value(m.value, keyPath(path, m.key), into.FieldByIndex(layout.indexes[i]))
			if noter, ok := into.Addr().Interface().(KeyNoter); ok {
				noter.NoteKey(m.key)
			}
		} else if !d.problems.full() {
			d.problems.addAt(m.line, memberPath(path, m.key), "unknown key %s%s", prose.Quote(m.key), suggest(m.key, keys))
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
		if item := node.Content[i]; isNull(item) {
			d.mistyped(item, itemPath(path, i), "an item")
		} else {
			d.value(item, itemPath(path, i), into.Index(i))
		}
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
	for _, m := range d.members(node, path, "names and values, such as {tier: big}") {
		if value := d.follow(m.value); value.Kind != yaml.ScalarNode || isNull(value) {
			d.mistyped(value, memberPath(path, m.key), "a single value")
		} else {
			labels[m.key] = d.text(value)
		}
	}
	return labels
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *decoder) text(node *yaml.Node) string {
	if d.verbatim {
		return node.Value
	}
	return strings.TrimSpace(node.Value)
}

// scalar takes a number or boolean as text where a string is wanted, but never the reverse.
func (d *decoder) scalar(node *yaml.Node, path string, into reflect.Value) {
	var want string
	var err error
	ok := node.Kind == yaml.ScalarNode
	value := reflect.New(into.Type()).Elem()
	whole := strings.TrimSuffix(node.Value, ".0") // as programs that only have floats write it
	switch {
	case into.Kind() == reflect.String:
		if ok {
			into.SetString(d.text(node))
		} else {
			d.mistyped(node, path, "a single value")
		}
		return
	case into.Kind() == reflect.Bool:
		truth, known := booleans[strings.ToLower(node.Value)]
		value.SetBool(truth)
		want, ok = "true or false", known
	case into.CanFloat():
		var number float64
		number, err = strconv.ParseFloat(node.Value, 64)
		value.SetFloat(number)
		want = "a number, such as 0.5"
	case into.CanUint():
		var number uint64
		number, err = strconv.ParseUint(whole, 10, into.Type().Bits())
		value.SetUint(number)
		want = "a whole number, 0 or more"
	default:
		var number int64
		number, err = strconv.ParseInt(whole, 10, into.Type().Bits())
		value.SetInt(number)
		want = "a whole number"
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		d.problems.addAt(node.Line, path, "%s is out of range: use a smaller number", prose.Quote(node.Value))
	case !ok || err != nil:
		d.mistyped(node, path, want)
	case node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		d.mistyped(node, path, want+" without quotes")
	default:
		into.Set(value)
	}
}

func (d *decoder) mistyped(node *yaml.Node, path, want string) {
	found := prose.Quote(node.Value)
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
