package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/berth/berth/cmd/berth/internal/ducc"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type configImportCmd struct {
	Classes string `arg:"" name:"path" help:"The site's ducc.classes, or its folder. Node files, ducc.users and ducc.properties are read from beside it."`
	Domain  string `placeholder:"NAME" help:"The domain of short host names, if the first nodepool states none."`
}

func (c *configImportCmd) Run(g *Globals) error {
	if info, err := os.Stat(c.Classes); err == nil && info.IsDir() {
		c.Classes = filepath.Join(c.Classes, "ducc.classes")
	}
	doc, notes, err := ducc.Import(ducc.Site{
		Classes: c.Classes,
		Domain:  c.Domain,
		Open:    func(path string) (io.ReadCloser, error) { return os.Open(path) },
	})
	if faults, ok := errors.AsType[ducc.Faults](err); ok {
		for _, fault := range faults {
			render.Line(os.Stderr, "%s: error: %s", fault.Position, fault.Message)
		}
		return exitCode(exitFailure)
	}
	for _, note := range notes {
		render.Line(os.Stderr, "%s: note: %s", note.Position, note.Message)
	}
	if g.JSON {
		return render.JSON(os.Stdout, doc)
	}
	text, err := doc.YAML()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}
