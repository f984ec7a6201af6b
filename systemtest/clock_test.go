package systemtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
)

// A test may not set the machine's clock, and Go reads it without a library that could be
// interposed. So the long run builds berth with these additions, which leave monotonic time alone.
const (
	nowReading = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"

	timeAddition = `package time

import "sync/atomic"

var WallStep atomic.Int64 // seconds
`
	mainAddition = `package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func init() {
	steps := make(chan os.Signal, 1)
	signal.Notify(steps, syscall.SIGUSR1, syscall.SIGUSR2)
	go func() {
		for step := range steps {
			time.WallStep.Add(map[os.Signal]int64{syscall.SIGUSR1: 30 * 86400, syscall.SIGUSR2: -30 * 86400}[step])
		}
	}()
}
`
)

// steppableClock returns a build overlay with which SIGUSR1 steps the wall clock 30 days forward, and SIGUSR2 back.
func steppableClock(dir string) (string, error) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	timeDir := filepath.Join(strings.TrimSpace(string(goroot)), "src", "time")
	source, err := os.ReadFile(filepath.Join(timeDir, "time.go"))
	if err != nil {
		return "", err
	}
	if !strings.Contains(string(source), nowReading) {
		return "", errors.New("this Go's time.Now no longer begins as the test expects")
	}
	mainFile, err := filepath.Abs("../cmd/berth/wallstep_main.go")
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for path, content := range map[string]string{
		filepath.Join(timeDir, "time.go"):     strings.Replace(string(source), nowReading, nowReading+"\tsec += WallStep.Load()\n", 1),
		filepath.Join(timeDir, "wallstep.go"): timeAddition,
		mainFile:                              mainAddition,
	} {
		replace[path] = filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(replace[path], []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, os.WriteFile(path, overlay, 0o600))
}
