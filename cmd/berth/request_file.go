package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// fileEntry is a request as a file states it.
type fileEntry struct {
	client.Request
	// These tell a zero from no value, which the wire type does not.
	Processes     *int               `json:"processes"`
	MaxRunning    *int               `json:"max_running"`
	MaxFailures   *int               `json:"max_failures"`
	Nice          *int               `json:"nice"`
	TimeLimit     *quantity.Duration `json:"time_limit"`
	DistinctHosts *bool              `json:"distinct_hosts"`
	Together      *string            `json:"together"`
	Paused        *bool              `json:"paused"`
	Requeue       *bool              `json:"requeue"`
	Once          *bool              `json:"once"`
	Idle          *bool              `json:"idle"`

	Machines   []machineList `json:"machines"`
	Array      *arrayFlag    `json:"array"`
	NotBefore  *moment       `json:"not_before"`
	ScriptFile string        `json:"script_file"`
	Service    *fileService  `json:"service"`

	runKey string // the key that is to say what it runs, if it has one
}

type fileService struct {
	model.ServiceSpec
	StopFirst *bool `json:"stop_first"`
}

// NoteKey implements config.KeyNoter.
func (e *fileEntry) NoteKey(key string) {
	if key == "command" || key == "script" || key == "script_file" {
		e.runKey = key
	}
}

// jobFile is one request, or a list of them.
type jobFile struct {
	fileEntry
	Jobs []fileEntry `json:"jobs"`
}

func readJobFile(ctx context.Context, name inputFile) (entries []fileEntry, batch bool, _ error) {
	switch file, err := decodeFile[jobFile](ctx, name); {
	case err != nil:
		return nil, false, err
	case file.Jobs != nil && !reflect.ValueOf(file.fileEntry).IsZero():
		return nil, false, name.blame(errors.New("it has keys beside jobs: move them into each job"))
	case !reflect.ValueOf(file.fileEntry).IsZero():
		return []fileEntry{file.fileEntry}, false, nil
	case len(file.Jobs) == 0:
		return nil, false, name.blame(errors.New("it lists no jobs"))
	default:
		return file.Jobs, true, nil
	}
}

// script returns the one that the entry holds or names, or nil.
func (e *fileEntry) script(ctx context.Context, file inputFile, shelf scriptShelf) (*jobScript, error) {
	beside := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(filepath.Dir(string(file)), path)
	}
	switch {
	case e.Script == "" && e.ScriptFile == "":
		return nil, nil
	case len(e.Command) > 0 || e.Script != "" && e.ScriptFile != "":
		return nil, errors.New("give only one of command, script and script_file; a script's arguments are args")
	case e.ScriptFile != "":
		return shelf.read(ctx, inputFile(beside(e.ScriptFile)))
	case !strings.ContainsAny(e.Script, "/ \n") && isFile(beside(e.Script)):
		return nil, fmt.Errorf("script is the text to run: to read it from that file, write script_file: %s", e.Script)
	}
	return parseScript("script", []byte(e.Script))
}

// over returns the entry laid over the directives of a script, which may be nil.
func (e *fileEntry) over(script *jobScript) (client.Request, error) {
	stated, err := e.request()
	if err != nil || script == nil {
		return stated, err
	}
	directed, merged := script.base, client.Request{}
	if err := script.flags.layOver(&directed); err != nil {
		return merged, err
	}
	document, documentErr := json.Marshal(directed)
	patch, patchErr := patchOf(stated, e.cleared())
	if err := cmp.Or(documentErr, patchErr); err != nil {
		return merged, err
	}
	if document, err = jsonpatch.MergePatch(document, patch); err == nil {
		err = json.Unmarshal(document, &merged)
	}
	return merged, err
}

// zeroable returns the fields whose zero means something, as their flags.
func (e *fileEntry) zeroable() *requestFlags {
	return &requestFlags{
		Nice: (*signedFlag)(e.Nice), TimeLimit: e.TimeLimit, DistinctHosts: e.DistinctHosts, Together: e.Together,
		Paused: e.Paused, Requeue: e.Requeue, Once: e.Once, Idle: e.Idle,
		serviceFlags: serviceFlags{StopFirst: cmp.Or(e.Service, new(fileService)).StopFirst},
	}
}

// cleared lists the fields that the entry sets to their zero or to an empty list, which a request's JSON leaves out.
func (e *fileEntry) cleared() []string {
	return append(e.zeroable().cleared(), trueKeys(map[string]bool{
		"constraints": isEmpty(e.Constraints), "machines": isEmpty(e.Machines), "ports": isEmpty(e.Ports), "volumes": isEmpty(e.Volumes),
		"after": isEmpty(e.After), "args": isEmpty(e.Args), "notify": isEmpty(e.Notify),
	})...)
}

func isEmpty[T any](stated []T) bool { return stated != nil && len(stated) == 0 }

func (e *fileEntry) request() (client.Request, error) {
	r := e.Request
	if e.Service != nil {
		r.Service = &e.Service.ServiceSpec
	}
	if e.Array != nil {
		if r.Array, r.MaxRunning = e.Array.indices, e.Array.maxRunning; r.MaxRunning > 0 && e.MaxRunning != nil && *e.MaxRunning != r.MaxRunning {
			return r, fmt.Errorf("array says %d at a time, and max_running says %d: keep one", r.MaxRunning, *e.MaxRunning)
		}
	}
	r.Machines, r.NotBefore = namesIn(e.Machines), e.NotBefore.ahead()
	err := cmp.Or(e.zeroable().layOver(&r),
		overrideCount(&r.Processes, e.Processes, "processes must be at least 1"),
		overrideCount(&r.MaxRunning, e.MaxRunning, "max_running must be at least 1"),
		overrideCount(&r.MaxFailures, e.MaxFailures, "max_failures must be at least 1"))
	return r, err
}
