package web

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// batchFields are the submit form's for arrays, pipelines, scripts, services and notices.
func batchFields() []fieldset {
	return []fieldset{
		{Heading: "Script and output files", Folded: true, Fields: []field{
			{Name: "script", Label: "Script", Private: true, Full: true, Rows: 5, Hint: "In place of a command. It is run by its #! line, or else by /bin/sh."},
			{Name: "args", Label: "Its arguments", Private: true},
			{Name: "stdout", Label: "Output file", Private: true, Hint: "%j is the job, %a the index and %t the process."},
			{Name: "stderr", Label: "Error file", Private: true, Placeholder: "The output file"},
		}},
		{Heading: "Array, dependencies and retries", Folded: true, Fields: []field{
			{Name: "array", Label: "Array", Hint: "A task for each index, such as 0-999 or 1,5,10-90:10."},
			{Name: "max_failures", Label: "Most failures", Placeholder: "No cap", Hint: "After so many, the other tasks are cancelled."},
			{Name: "retries", Label: "Retries", Hint: "How often what fails runs again."},
			{Name: "after", Label: "After", Hint: "Jobs, such as 41, 42:end. Also :failure, :start, :ready and :each."},
			{Name: "not_before", Label: "Not before", Hint: "Such as 2030-05-01 18:00; or from now, such as 2h."},
			{Name: "paused", Label: "Paused", Options: noOrYes},
			{Name: "nice", Label: "Nice", Placeholder: "0", Hint: "Higher goes later, among your own jobs."},
			{Name: "warning", Label: "Warning", Private: true, Hint: "A signal before the time limit, such as USR2@90s."},
		}},
		{Heading: "Service", Folded: true, Fields: []field{
			{Name: "service", Label: "Keep it running", Options: noOrYes, Hint: "It needs a name and a command."},
			{Name: "health", Label: "Health check", Private: true, Placeholder: "None", Hint: "A path on its first port, such as http /healthz; tcp; or command, then a command."},
			{Name: "every", Label: "Check every", Private: true, Placeholder: "5s"},
			{Name: "failures", Label: "Failures in a row", Private: true, Placeholder: "3"},
			{Name: "start_within", Label: "Healthy within", Private: true, Placeholder: "10m"},
			{Name: "stop_first", Label: "Stop before replacing", Options: noOrYes},
		}},
		{Heading: "Notices", Folded: true, Fields: []field{
			{Name: "notify", Label: "Notify on", Hint: "Any of start, end, failure and action_needed."},
			{Name: "notify_to", Label: "Send to", Private: true, Hint: "If the site allows a choice."},
		}},
	}
}

// directive finds the lines of a script that only the command line reads.
var directive = regexp.MustCompile(`(?m)^[\s\x{feff}]*#(?:(BERTH|SBATCH)\b|(?i:(berth))[\s\x{a0}]+-)`)

// refuseDirectives keeps a pasted script from running without the options that it states.
func refuseDirectives(f *form) {
	if found := directive.FindStringSubmatch(f.Get("script")); found != nil {
		f.refuse("script", "its #"+found[1]+found[2]+" lines are not read here: put what they say in the fields and remove them, or use berth submit --script")
	}
}

// readBatch adds what batchFields say to a request. Whether their values go together is for the scheduler to say.
func readBatch(f *form, zone *time.Location, r *client.Request) {
	if f.text("script") != "" {
		r.Script = f.Get("script")
	}
	r.Args, r.Stdout, r.Stderr = parsed(f, "args", shellquote.Split), f.text("stdout"), f.text("stderr")
	r.Array, r.MaxFailures, r.Paused = f.text("array"), parsed(f, "max_failures", wholeNumber(1)), f.Get("paused") == "true"
	if f.text("retries") != "" {
		r.Retries = new(parsed(f, "retries", wholeNumber(0)))
	}
	r.After = parsedEach(f, "after", words, parseDependency)
	r.NotBefore = parsed(f, "not_before", timeAfter(time.Now(), zone))
	r.Nice = parsed(f, "nice", func(text string) (int, error) {
		if n, err := strconv.Atoi(text); err == nil {
			return n, nil
		}
		return 0, fmt.Errorf("%.20q is not a whole number, such as 10 or -10", text)
	})
	r.Warning = parsed(f, "warning", parseWarning)
	r.NotifyTo = f.text("notify_to")
	for _, word := range words(f.Get("notify")) {
		r.Notify = append(r.Notify, model.Occasion(word))
	}
	readService(f, r)
}

func parseDependency(text string) (client.Dependency, error) {
	id, on, _ := strings.Cut(strings.TrimPrefix(text, "#"), ":")
	job, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		err = fmt.Errorf("%.20q does not begin with a job's id: write it like 41 or 41:end", text)
	}
	return client.Dependency{Job: job, On: nodepool.Trigger(strings.ToLower(on))}, err
}

func parseWarning(text string) (*model.Warning, error) {
	signal, before, found := strings.Cut(text, "@")
	if !found {
		return nil, errors.New("write a signal and a length of time, such as USR2@90s")
	}
	length, err := quantity.ParseLength(before)
	return &model.Warning{Signal: signal, Before: length}, err
}

func readService(f *form, r *client.Request) {
	health := parsed(f, "health", func(text string) (*model.HealthCheck, error) {
		switch kind, rest, _ := strings.Cut(text, " "); {
		case strings.HasPrefix(text, "/"):
			return &model.HealthCheck{HTTP: text}, nil
		case strings.EqualFold(kind, "http") && rest != "":
			return &model.HealthCheck{HTTP: strings.TrimSpace(rest)}, nil
		case strings.EqualFold(text, "tcp"):
			return &model.HealthCheck{TCP: true}, nil
		case strings.EqualFold(kind, "command"):
			command, err := shellquote.Split(rest)
			return &model.HealthCheck{Command: command}, err
		}
		return nil, errors.New("write http and a path, tcp, or command and a command")
	})
	if health != nil {
		health.Every, health.StartWithin = parsed(f, "every", quantity.ParseLength), parsed(f, "start_within", quantity.ParseLength)
		health.Failures = parsed(f, "failures", wholeNumber(1))
	} else if f.text("health") == "" && f.text("every")+f.text("failures")+f.text("start_within") != "" {
		f.refuse("health", "give a check, or clear the fields that say how to run it")
	}
	if f.Get("service") == "true" {
		r.Service = &model.ServiceSpec{Health: health, StopFirst: f.Get("stop_first") == "true"}
	} else if health != nil || f.Get("stop_first") == "true" {
		f.refuse("service", "choose Yes, or clear the other fields of a service")
	}
}

// batchValues is the reverse of readBatch.
func batchValues(r client.Request, values url.Values) {
	set := func(name string, stated bool, value any) {
		if stated {
			values.Set(name, fmt.Sprint(value))
		}
	}
	for name, text := range map[string]string{
		"script": r.Script, "args": shellquote.Join(r.Args...), "stdout": r.Stdout, "stderr": r.Stderr, "array": r.Array, "notify_to": r.NotifyTo,
		"after":  prose.Join(r.After, ", ", func(d client.Dependency) string { return fmt.Sprint(d.Job, ":", d.On) }),
		"notify": prose.Join(r.Notify, ", ", func(o model.Occasion) string { return string(o) }),
	} {
		set(name, text != "", text)
	}
	set("max_failures", r.MaxFailures > 0, r.MaxFailures)
	set("not_before", !r.NotBefore.IsZero(), instant(r.NotBefore))
	set("paused", r.Paused, true)
	set("nice", r.Nice != 0, r.Nice)
	if r.Retries != nil {
		values.Set("retries", strconv.Itoa(*r.Retries))
	}
	if w := r.Warning; w != nil {
		values.Set("warning", w.Signal+"@"+w.Before.String())
	}
	if r.Service == nil {
		return
	}
	values.Set("service", "true")
	set("stop_first", r.Service.StopFirst, true)
	if h := r.Service.Health; h != nil {
		set("health", h.HTTP != "", "http "+h.HTTP)
		set("health", h.TCP, "tcp")
		set("health", len(h.Command) > 0, "command "+shellquote.Join(h.Command...))
		set("every", h.Every > 0, h.Every)
		set("failures", h.Failures > 0, h.Failures)
		set("start_within", h.StartWithin > 0, h.StartWithin)
	}
}
