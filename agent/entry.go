package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

const devicesVariable = "CUDA_VISIBLE_DEVICES"

// checkEntry is the only check of what a client asks to run: the server passes it on unread.
func checkEntry(e *client.Entry, gpus []int) error {
	if len(e.Command) == 0 || e.Command[0] == "" {
		return errors.New("the command must begin with the program to run")
	}
	for name, value := range e.Env {
		switch {
		case name == "" || strings.Contains(name, "="):
			return fmt.Errorf("%s is not a variable's name: it must not be empty or contain =", prose.Quote(name))
		case name == devicesVariable:
			for device := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
				if !slices.Contains(prose.Each(gpus, strconv.Itoa), device) {
					return fmt.Errorf("%s names %s, which is not one of the process's GPUs", name, prose.Quote(device))
				}
			}
		case slices.Contains(model.OwnVariables, name):
			return fmt.Errorf("%s is set by Berth for each process, so it cannot be stated; leave it out", name)
		}
	}
	texts := slices.Concat(e.Command, slices.Collect(maps.Keys(e.Env)), slices.Collect(maps.Values(e.Env)), []string{e.Workdir})
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "\x00") }) {
		return errors.New("the command, its environment or its directory has a NUL, which cannot be passed to a process")
	}
	return nil
}

// basicVariables are kept, with Berth's own, when an entry leaves the rest of a process's environment behind.
var basicVariables = []string{"HOME", "USER", "LOGNAME", "PATH", "CUDA_DEVICE_ORDER", "BERTH_HOSTFILE"}

// environmentOf lays an entry's environment over that of its process.
func environmentOf(e *client.Entry, process []string) []string {
	env := make(map[string]string, len(process)+len(e.Env))
	for _, variable := range process {
		if name, value, _ := strings.Cut(variable, "="); !e.OnlyEnv || slices.Contains(model.OwnVariables, name) || slices.Contains(basicVariables, name) {
			env[name] = value
		}
	}
	maps.Copy(env, e.Env)
	return listed(env)
}

func listed(env map[string]string) (variables []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}
