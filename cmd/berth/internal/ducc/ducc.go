// Package ducc turns an Apache UIMA DUCC site's scheduling files into a configuration document.
//
// It checks what is particular to DUCC's format. What both systems require of a configuration, such
// as pools without cycles, is left to package config, whose problems are traced back to a file and line.
package ducc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
)

const maxFaults = 100

// Site says where a DUCC installation's files are.
type Site struct {
	// Classes is the path of ducc.classes. The other files are found from its folder.
	Classes string
	// Domain completes short host names if the first nodepool states none.
	Domain string
	// Open opens a file, with an error that is fs.ErrNotExist if there is none.
	Open func(path string) (io.ReadCloser, error)
}

// Position is a place in a file. Line is 0 for the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Remark is a fault, or a note on something that did not carry over as written.
type Remark struct {
	Position
	Message string
}

func (r Remark) String() string { return r.Position.String() + ": " + r.Message }

// Faults is the error that Import returns: every fault found, up to 100.
type Faults []Remark

// Error gives one fault a line.
func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

type importer struct {
	Site
	doc    config.Document
	faults Faults
	notes  []Remark
	// origins holds where each entry and key of doc came from, by its config.Problem path.
	origins map[string]Position
}

// Import reads a site and returns a valid document, with notes that list every key it has no use for.
func Import(site Site) (doc config.Document, notes []Remark, err error) {
	im := &importer{Site: site, origins: map[string]Position{}}
	stanzas := im.readStanzas()
	if len(im.faults) == 0 { // after a syntax error the rest would be guesswork
		settings := im.readProperties()
		im.doc.Allotment = settings.allotment
		im.addPools(stanzas[poolStanza], settings)
		im.addClasses(stanzas[classStanza], settings)
		im.addUsers(stanzas[userStanza])
		im.check()
	}
	if len(im.faults) > 0 {
		return doc, nil, Faults(inFileOrder(im.faults))
	}
	return im.doc, inFileOrder(im.notes), nil
}

// check resolves the document, and reports its problems at the lines that caused them.
func (im *importer) check() {
	resolved, err := config.Resolve(im.doc)
	if problems, invalid := errors.AsType[config.Problems](err); invalid {
		for _, problem := range problems {
			im.fault(im.originOf(problem.Path), "%s", problem.Message)
		}
		return
	}
	im.doc = resolved.Document
}

func (im *importer) originOf(path string) Position {
	for path != "" {
		if at, known := im.origins[path]; known {
			return at
		}
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	return Position{File: im.Classes}
}

// beside returns the path of a file that the site's files name.
func (im *importer) beside(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(im.Classes), name)
}

func (im *importer) fault(at Position, format string, args ...any) {
	if len(im.faults) < maxFaults {
		im.faults = append(im.faults, Remark{at, fmt.Sprintf(format, args...)})
	}
}

func (im *importer) note(at Position, format string, args ...any) {
	im.notes = append(im.notes, Remark{at, fmt.Sprintf(format, args...)})
}

func inFileOrder(remarks []Remark) []Remark {
	slices.SortStableFunc(remarks, func(a, b Remark) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return remarks
}
