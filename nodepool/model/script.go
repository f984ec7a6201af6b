package model

import "strings"

// InterpreterOf reads a script's #! line as Linux does: a program, and all the rest as one argument. Without one it is
// /bin/sh. The kernel is not left to do it, because /tmp may forbid running programs.
func InterpreterOf(script string) []string {
	first, _, _ := strings.Cut(script, "\n")
	line, stated := strings.CutPrefix(first, "#!")
	if line = strings.Trim(line, " \t"); !stated || line == "" {
		return []string{"/bin/sh"}
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return []string{line[:end], strings.TrimLeft(line[end:], " \t")}
	}
	return []string{line}
}
