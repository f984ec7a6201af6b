package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/berth/berth/client"
)

// inherit makes a request's command mean what it would in the caller's shell: it starts in the same
// directory, with the same PATH, locale, time zone and umask, unless the request states its own.
func inherit(request *client.Request) (err error) {
	if !request.Runs() {
		return nil
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		carried := slices.Contains([]string{"PATH", "LANG", "LANGUAGE", "TZ"}, name) || strings.HasPrefix(name, "LC_")
		if _, stated := request.Env[name]; carried && !stated && value != "" {
			request.Env[name] = value
		}
	}
	if request.Umask == "" {
		umask := syscall.Umask(0o077) // it can be read only by setting it
		syscall.Umask(umask)
		request.Umask = fmt.Sprintf("%03o", umask)
	}
	if request.Workdir == "" {
		request.Workdir, err = os.Getwd()
	}
	return err
}
