package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// maxProblems bounds a refusal, and with it the time spent on suggestions.
const maxProblems = 100

// Problem is one fault in a document.
type Problem struct {
	Path    string `json:"path"`          // such as classes[2].limit.memory; empty for the whole document
	Line    int    `json:"line,omitzero"` // from 1; 0 if the document was not read from text
	Message string `json:"message"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Place splits a path such as classes[2].limit.memory into "classes", 2 and "limit". Outside the
// lists of entries the section is empty and the index is -1.
func (p Problem) Place() (section string, index int, key string) {
	key, index = p.Path, -1
	if before, after, found := strings.Cut(p.Path, "["); found {
		number, rest, _ := strings.Cut(after, "]")
		if n, err := strconv.Atoi(number); err == nil {
			section, index, key = before, n, strings.TrimPrefix(rest, ".")
		}
	}
	if end := strings.IndexAny(key, ".["); end >= 0 {
		key = key[:end]
	}
	return section, index, key
}

// Problems is the error that Parse, Decode and Resolve return: every fault found, up to 100.
type Problems []Problem

// Error gives one problem a line.
func (ps Problems) Error() string {
	return prose.Join(ps, "\n", Problem.String)
}

func (ps Problems) full() bool { return len(ps) >= maxProblems }

func (ps *Problems) add(path, format string, args ...any) { ps.addAt(0, path, format, args...) }

func (ps *Problems) addAt(line int, path, format string, args ...any) {
	if !ps.full() {
		*ps = append(*ps, Problem{path, line, fmt.Sprintf(format, args...)})
	}
}

// addUnknown reports a reference to a nodepool or class that is not among names.
func (ps *Problems) addUnknown(path, kind, name string, names []string) {
	if !ps.full() {
		ps.add(path, "there is no %s %s%s", kind, prose.Quote(name), suggest(name, slices.DeleteFunc(slices.Clone(names), isBadName)))
	}
}

func itemPath(list string, index int) string { return list + "[" + strconv.Itoa(index) + "]" }

func keyPath(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}
