package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/berth/berth/nodepool/quantity"
)

// Limits on a document's text.
const (
	MaxBytes = 16 << 20

	maxItems = 2_000_000 // lines and commas; each may cost a node of about 200 bytes
	maxDepth = 16
)

// Parse reads a document in YAML or JSON, and resolves it. Its error is Problems, in line order.
func Parse(data []byte) (*Resolved, error) {
	root, problems := load(data)
	if root == nil {
		return nil, problems
	}
	var doc Document
	var d decoder
	d.decode(root, "", reflect.ValueOf(&doc).Elem())
	if d.spent() || root.Kind != yaml.MappingNode {
		return nil, d.problems
	}
	resolved, faults := resolve(doc, false)
	problems = d.problems
	for _, fault := range faults {
		if !d.explains(fault.Path) {
			problems.addAt(lineOf(root, fault.Path), fault.Path, "%s", fault.Message)
		}
	}
	if len(problems) > 0 {
		slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		return nil, problems
	}
	return resolved, nil
}

// Decode reads one entry in YAML or JSON, checking its keys and their types. Its error is Problems.
// What the entry means is checked when a document that holds it is resolved.
func Decode[E Entry](data []byte) (entry E, err error) {
	err = (&decoder{}).unmarshal(data, &entry)
	return entry, err
}

// A KeyNoter is a struct that Unmarshal tells of each key that it has read, even one with no value.
type KeyNoter interface{ NoteKey(key string) }

// Unmarshal reads another kind of YAML or JSON file into a struct, by its json tags, under the
// document's rules and limits. Quoted strings keep their spaces, and a file that is one bare list goes
// to the struct's last field if that is a list. Its error is Problems.
func Unmarshal(data []byte, into any) error {
	return (&decoder{verbatim: true}).unmarshal(data, into)
}

func (d *decoder) unmarshal(data []byte, into any) error {
	root, problems := load(data)
	if root == nil {
		return problems
	}
	target, path := reflect.ValueOf(into).Elem(), ""
	if root.Kind == yaml.SequenceNode && target.Kind() == reflect.Struct {
		l := layoutOf(target.Type())
		if last := len(l.keys) - 1; target.FieldByIndex(l.indexes[last]).Kind() == reflect.Slice {
			target, path = target.FieldByIndex(l.indexes[last]), l.keys[last]
		}
	}
	if d.decode(root, path, target); len(d.problems) > 0 {
		return d.problems
	}
	return nil
}

// load parses the text into a tree, with aliases left unexpanded.
func load(data []byte) (root *yaml.Node, problems Problems) {
	if len(data) > MaxBytes {
		problems.add("", "the document is larger than %s", quantity.Size(MaxBytes))
		return nil, problems
	}
	if bytes.Count(data, []byte{'\n'})+bytes.Count(data, []byte{','}) > maxItems {
		problems.add("", "the document has more than %d lines and commas", maxItems)
		return nil, problems
	}
	if jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
		root, problems = loadJSON(data)
	} else {
		root, problems = loadYAML(data)
	}
	if len(problems) == 0 && (root == nil || isNull(root)) {
		return nil, Problems{{Message: "the document is empty"}}
	}
	return root, problems
}

func loadYAML(data []byte) (root *yaml.Node, problems Problems) {
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			problems.addAt(document.Line, "", "a second YAML document starts here: join the two")
			return nil, problems
		}
		root = document.Content[0]
	}
	if !errors.Is(err, io.EOF) {
		return nil, Problems{syntaxProblem(data, err)}
	}
	return root, nil
}

func syntaxProblem(data []byte, err error) Problem {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Problem{Message: "this is not valid YAML or JSON: " + err.Error()}
	}
	problem := Problem{Line: fault.Mark.Line, Message: "this is not valid YAML or JSON: " + fault.Message}
	if fault.ContextMsg != "" && fault.ContextMark.Line != fault.Mark.Line {
		problem.Message += ", " + fault.ContextMsg + " from line " + strconv.Itoa(fault.ContextMark.Line)
	}
	if fault.Stage == yaml.ReaderStage { // it counts bytes, not lines
		problem.Line = 1 + bytes.Count(data[:min(fault.Mark.Index, len(data))], []byte{'\n'})
		problem.Message += "; save it as UTF-8 text, with no NUL or other control characters"
		return problem
	}
	problem.Message += syntaxHint(data, problem.Line)
	return problem
}

// syntaxHints pairs what often spoils YAML, unseen or unsuspected, with its cure.
var syntaxHints = []struct {
	sign *regexp.Regexp
	cure string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^\s*//`), "a comment starts with #"},
	{regexp.MustCompile(`\x{A0}`), "replace the no-break space with an ordinary one"},
	{regexp.MustCompile(`([\[,:-] +|[\[,])@`), "put the @group in single quotes"},
	{regexp.MustCompile(`machines: *\[(.*, *)?[\w.-]+\[`), "put the name that has brackets in single quotes"},
	{regexp.MustCompile(`host_pattern: +([^' ].*)?[*\\\[]`), "put the pattern in single quotes"},
}

// syntaxHint looks at the given line, then at the one before, since a fault may show late.
func syntaxHint(data []byte, line int) string {
	lines := bytes.SplitN(data, []byte{'\n'}, line+1)
	for i := min(line, len(lines)) - 1; i >= max(line-2, 0); i-- {
		for _, hint := range syntaxHints {
			if hint.sign.Match(lines[i]) {
				return fmt.Sprintf("; on line %d, %s", i+1, hint.cure)
			}
		}
	}
	return ""
}

// lineOf returns the line of a path, or of as much of it as the text states.
func lineOf(node *yaml.Node, path string) int {
	line := node.Line
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' || c == '[' || c == ']' }) {
		parent := node
		node = nil
		if i, err := strconv.Atoi(step); err == nil && parent.Kind == yaml.SequenceNode && i < len(parent.Content) && i >= 0 {
			node, line = parent.Content[i], parent.Content[i].Line
		}
		for i := 0; parent.Kind == yaml.MappingNode && i < len(parent.Content); i += 2 {
			if key := parent.Content[i]; strings.EqualFold(key.Value, step) {
				node, line = parent.Content[i+1], key.Line
				break
			}
		}
		if node == nil {
			break
		}
	}
	return line
}
