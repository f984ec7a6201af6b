package accept

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

func checkExec(r *model.Request, s *model.Shape) *model.Error {
	e := r.StatedExec()
	switch {
	case e == nil:
		return nil
	case r.Exec != nil && e.Script == "" && !e.Idle && (len(e.Command) == 0 || e.Command[0] == ""):
		return model.Refuse(model.Invalid, "command", `must begin with the program to run, as in ["python3", "train.py"]`)
	case len(e.DriverCommand) > 0 && (s.Driver == nil || e.DriverCommand[0] == ""):
		return model.Refuse(model.Invalid, "driver.command", "must begin with the program that the driver runs")
	}
	if mask, err := strconv.ParseUint(e.Umask, 8, 16); e.Umask != "" && (err != nil || mask > 0o777) {
		return model.Refuse(model.Invalid, "umask", `must be up to three octal digits, such as "027"`)
	}
	size := 0
	check := func(field string, texts ...string) *model.Error {
		for _, text := range texts {
			if size += len(text) + 1; size > maxExecBytes {
				return model.Refuse(model.Invalid, field, "the command or script, environment and directory together are over %s; pass large input in a file", quantity.Size(maxExecBytes))
			}
			if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
				return model.Refuse(model.Invalid, field, "has a NUL or is not valid UTF-8, so it cannot be passed to a process")
			}
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if name == "" || strings.Contains(name, "=") {
			return model.Refuse(model.Invalid, "env", "%q is not a variable's name: it must not be empty or contain =", name)
		}
		if slices.Contains(model.OwnVariables, name) {
			return model.Refuse(model.Invalid, "env", "%s is set by Berth for each process, so a job cannot state it; leave it out", name)
		}
		if err := check("env", name, e.Env[name]); err != nil {
			return err
		}
	}
	return cmp.Or(check("command", e.Command...), check("driver.command", e.DriverCommand...), check("workdir", e.Workdir),
		check("script", e.Script), check("args", e.Args...), checkScript(e), checkOutputs(e), checkRetries(e), checkWarning(e.Warning), checkEntering(r, s))
}

func checkScript(e *model.Exec) *model.Error {
	switch {
	case e.Script != "" && len(e.Command) > 0:
		return model.Refuse(model.Invalid, "script", "is given with a command; give one of the two, and a script's arguments as args")
	case e.Script == "" && len(e.Args) > 0:
		return model.Refuse(model.Invalid, "args", "are for a script; a command's arguments go in command")
	case e.Script != "" && strings.TrimSpace(e.Script) == "":
		return model.Refuse(model.Invalid, "script", "is blank")
	}
	return nil
}

func checkOutputs(e *model.Exec) *model.Error {
	for _, file := range [...]struct{ field, pattern string }{{"stdout", e.Stdout}, {"stderr", e.Stderr}} {
		if _, _, err := model.OutputPath(file.pattern, model.OutputNames{}); err != nil {
			return model.Refuse(model.Invalid, file.field, "%v", err)
		} else if err := checkText(file.field, file.pattern, maxPath); err != nil {
			return err
		}
	}
	return nil
}

func checkRetries(e *model.Exec) *model.Error {
	if e.Retries != nil && (*e.Retries < 0 || *e.Retries > maxRetries) {
		return model.Refuse(model.Invalid, "retries", "is %d; use 0 to %d", *e.Retries, maxRetries)
	}
	return nil
}

func checkWarning(w *model.Warning) *model.Error {
	if w == nil {
		return nil
	} else if w.Before <= 0 {
		return model.Refuse(model.Invalid, "warning.before", "must be a duration such as 90s")
	}
	_, err := Signal("warning.signal", w.Signal)
	return err
}

// Signal returns a signal's name as it is stored.
func Signal(field, text string) (string, *model.Error) {
	if name := model.SignalName(text); name != "" {
		return name, nil
	}
	return "", model.Refuse(model.Invalid, field, "%s is not a signal that can be sent; use %s", prose.Quote(text), prose.ListUpTo(model.SignalNames, "or", len(model.SignalNames)))
}
