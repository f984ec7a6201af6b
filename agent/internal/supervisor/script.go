package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const defaultInterpreter = "/bin/sh"

// cleanScript undoes what editors on Windows do to a script.
func cleanScript(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// interpreterOf reads a #! line as Linux does: a program, and all the rest as one argument. The kernel is not
// left to do it, because /tmp may forbid running programs.
func interpreterOf(script string) []string {
	first, _, _ := strings.Cut(script, "\n")
	line, stated := strings.CutPrefix(first, "#!")
	if line = strings.Trim(line, " \t"); !stated || line == "" {
		return []string{defaultInterpreter}
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return []string{line[:end], strings.TrimLeft(line[end:], " \t")}
	}
	return []string{line}
}

// writeScript returns the command that runs it. The file has a directory to itself, since interpreters look beside it for modules.
func (s *Spec) writeScript() (command []string, err error) {
	script, path := cleanScript(s.Script), filepath.Join(s.ScriptDir, "script")
	if err = os.Mkdir(s.ScriptDir, 0o700); err == nil {
		err = os.WriteFile(path, []byte(script), 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("its script cannot be written under %s: %w", filepath.Dir(s.ScriptDir), errors.Unwrap(err))
	}
	return slices.Concat(interpreterOf(script), []string{path}, s.Command), nil
}
