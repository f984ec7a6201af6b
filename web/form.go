package web

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/server/ops"
)

// A form is what someone typed and what is wrong with it, so that it can be shown again as it was.
type form struct {
	url.Values
	// General holds the problems that belong to no one field.
	General []string
	Lines   []int // of a typed document, that those cite

	problems map[string]string
	refusal  int  // the status of an operation that refused it
	unlined  bool // faults are in a document that the typist never saw, so its lines mean nothing to them
}

func newForm(values url.Values) *form { return &form{Values: values, problems: map[string]string{}} }

func (f *form) text(name string) string { return strings.TrimSpace(f.Get(name)) }

// previewing reports whether the form was sent only to see what it would do.
func (f *form) previewing() bool { return f.Get("step") == "preview" }

// refuse puts a problem beside the named field, or above the form if name is empty.
func (f *form) refuse(name, message string) {
	switch {
	case name == "":
		f.General = append(f.General, message)
	case f.problems[name] == "":
		f.problems[name] = message
	default:
		f.problems[name] += "; " + message
	}
}

// Refused reports whether anything is wrong with the form.
func (f *form) Refused() bool { return len(f.General)+len(f.problems) > 0 }

// status is that of the page that shows the form.
func (f *form) status() int {
	if f.Refused() {
		return cmp.Or(f.refusal, http.StatusUnprocessableEntity)
	}
	return 0
}

// absorb puts an operation's refusal in the form; fieldOf names the field for a fault's path, or none.
// It returns an error that is not the typist's to mend.
func (f *form) absorb(err error, fieldOf func(path string) string) error {
	if err == nil {
		return nil
	}
	problem := ops.ProblemOf(err)
	if problem.Status >= http.StatusInternalServerError || problem.Status == http.StatusNotFound {
		return err
	}
	f.refusal = problem.Status
	if len(problem.Errors) == 0 {
		f.refuse("", problem.Detail)
	}
	for _, fault := range problem.Errors {
		if name := fieldOf(fault.Field); name != "" {
			f.refuse(name, fault.Message)
		} else if f.unlined {
			f.refuse("", fault.Message)
		} else {
			f.refuse("", fault.String())
			f.Lines = append(f.Lines, fault.Line)
		}
	}
	return nil
}

// among is the fieldOf for a form whose fields are named as the first step of a path is.
func among(fields ...field) func(path string) string {
	return func(path string) string {
		if end := strings.IndexAny(path, ".["); end >= 0 {
			path = path[:end]
		}
		if slices.ContainsFunc(fields, func(f field) bool { return f.Name == path }) {
			return path
		}
		return ""
	}
}

// parsed reads a field with parse. An empty field gives the zero value.
func parsed[T any](f *form, name string, parse func(string) (T, error)) (value T) {
	if f.text(name) == "" {
		return value
	}
	value, err := parse(f.text(name))
	if err != nil {
		f.refuse(name, err.Error())
	}
	return value
}

// parsedEach reads a field that holds a list, up to its first fault.
func parsedEach[T any](f *form, name string, split func(string) []string, parse func(string) (T, error)) (values []T) {
	for _, text := range split(f.Get(name)) {
		value, err := parse(text)
		if err != nil {
			f.refuse(name, err.Error())
			return nil
		}
		values = append(values, value)
	}
	return values
}

// A field is one labelled control.
type field struct {
	Name, Label, Hint, Placeholder string
	Type                           string   // of an <input>; text if empty
	Options                        []option // makes it a <select>
	Rows                           int      // makes it a <textarea>
	Full, ReadOnly                 bool
	Private                        bool // kept out of the address, which may be shared

	Value, Problem string
	Inherited      string // says what applies if it is left empty
}

type option struct {
	Value, Label string
}

// A fieldset is fields under one heading. A folded one opens by itself when it has something to show.
type fieldset struct {
	Heading string
	Folded  bool
	Fields  []field
}

func (s fieldset) InUse() bool {
	return slices.ContainsFunc(s.Fields, func(f field) bool { return f.Value != "" || f.Problem != "" })
}

func fieldsOf(sets []fieldset) (fields []field) {
	for _, set := range sets {
		fields = append(fields, set.Fields...)
	}
	return fields
}

func (f *form) fillSets(sets []fieldset) []fieldset {
	for i := range sets {
		sets[i].Fields = f.fill(sets[i].Fields...)
	}
	return sets
}

// fill returns the fields with what was typed in them and their problems.
func (f *form) fill(fields ...field) []field {
	filled := make([]field, len(fields))
	for i, one := range fields {
		one.Value, one.Problem = f.Get(one.Name), f.problems[one.Name]
		filled[i] = one
	}
	return filled
}

// Unlisted reports whether the value is none of the options, as one from an old link may be.
func (f field) Unlisted() bool {
	return f.Value != "" && !slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == f.Value })
}

// choices lists names after a first option that stands for none. Too many to scroll through give no
// options, so that the field is typed in.
func choices[S ~string](none string, names []S) []option {
	const most = 200
	if len(names) > most {
		return nil
	}
	options := []option{{"", none}}
	for _, name := range names {
		options = append(options, option{string(name), string(name)})
	}
	return options
}

// words splits a list as people type one: by commas, spaces or lines.
func words(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

// items splits a list whose items may hold spaces: by commas or lines.
func items(text string) []string { return split(text, ",\n") }

func lines(text string) []string { return split(text, "\n") }

func split(text, separators string) []string {
	var parts []string
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// pairs reads a field such as "memory=8GiB, gpu=1", in the order typed.
func (f *form) pairs(name string, split func(string) []string) [][2]string {
	return parsedEach(f, name, split, func(item string) ([2]string, error) {
		key, value, found := strings.Cut(item, "=")
		if !found {
			return [2]string{}, fmt.Errorf("%.40q has no value: write it as name=value", item)
		}
		return [2]string{strings.TrimSpace(key), strings.TrimSpace(value)}, nil
	})
}

// digest stands for some content in a form, so that what is done is what was shown.
func digest(content []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(content)) }
