package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// commonResources have fields of their own.
var commonResources = []string{quantity.Memory, quantity.CPU, quantity.GPU}

// readRequest reads the submit form. What cannot be read is refused in the form.
func readRequest(f *form, zone *time.Location) client.Request {
	r := client.Request{
		Name: f.text("name"), Class: f.text("class"), User: f.text("user"), Team: f.text("team"), Workdir: f.text("workdir"),
		Machines: words(f.Get("machines")), DistinctHosts: f.Get("distinct_hosts") == "true", Requeue: f.Get("requeue") == "true",
		Together:   f.text("together"),
		Processes:  parsed(f, "processes", wholeNumber(1)),
		MaxRunning: parsed(f, "max_running", wholeNumber(1)),
		TimeLimit:  parsed(f, "time_limit", quantity.ParseLength),
		Command:    parsed(f, "command", shellquote.Split),
	}
	var amounts []quantity.Amount
	for _, name := range commonResources {
		if f.text(name) != "" {
			amounts = append(amounts, quantity.Amount{Name: name, Value: parsed(f, name, func(text string) (int64, error) { return quantity.Parse(name, text) })})
		}
	}
	r.Resources = readResources(f, "resources", amounts)
	if f.text("driver") != "" {
		r.Driver = &client.Driver{Resources: readResources(f, "driver", nil)}
	}
	for _, rule := range lines(f.Get("constraints")) {
		r.Constraints = append(r.Constraints, nodepool.ParseRule(rule))
	}
	r.Ports = parsedEach(f, "ports", words, wholeNumber(0))
	for _, size := range parsedEach(f, "volumes", items, quantity.ParseSize) {
		r.Volumes = append(r.Volumes, client.VolumeRequest{Size: size})
	}
	r.Env = map[string]string{}
	for _, pair := range f.pairs("env", lines) {
		r.Env[pair[0]] = pair[1]
	}
	readBatch(f, zone, &r)
	return r
}

// requestField is the fieldOf for a form that readRequest reads.
func requestField(sets []fieldset) func(path string) string {
	listed := among(fieldsOf(sets)...)
	return func(path string) string {
		resource, _ := strings.CutPrefix(path, "resources.")
		if slices.Contains(commonResources, resource) {
			return resource
		}
		return listed(path)
	}
}

func readResources(f *form, name string, others []quantity.Amount) quantity.List {
	list, err := quantity.ParseList(items(f.Get(name)))
	if err == nil {
		list, err = quantity.NewList(append(others, list...))
	}
	if err != nil {
		f.refuse(name, err.Error())
	}
	return list
}

func wholeNumber(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return 0, fmt.Errorf("%.20q is not a whole number from %d up", text, least)
		}
		return n, nil
	}
}

// requestValues is the reverse of readRequest, but for the user, and the environment, which may hold secrets.
func requestValues(r client.Request) url.Values {
	query := url.Values{"name": {r.Name}, "class": {r.Class}, "team": {r.Team}, "processes": {strconv.Itoa(r.Processes)}, "machines": {strings.Join(r.Machines, ", ")}}
	assignment := func(a quantity.Amount) string { return a.Name + "=" + quantity.Format(a.Name, a.Value) }
	var others []quantity.Amount
	for _, amount := range r.Resources {
		if slices.Contains(commonResources, amount.Name) {
			query.Set(amount.Name, quantity.Format(amount.Name, amount.Value))
		} else {
			others = append(others, amount)
		}
	}
	query.Set("resources", prose.Join(others, ", ", assignment))
	query.Set("constraints", prose.Join(r.Constraints, "\n", nodepool.Constraint.Rule))
	query.Set("ports", prose.Join(r.Ports, ", ", strconv.Itoa))
	query.Set("volumes", prose.Join(r.Volumes, ", ", func(v client.VolumeRequest) string { return v.Size.String() }))
	if r.TimeLimit > 0 {
		query.Set("time_limit", r.TimeLimit.String())
	}
	if r.MaxRunning > 0 {
		query.Set("max_running", strconv.Itoa(r.MaxRunning))
	}
	query.Set("together", r.Together)
	if r.DistinctHosts {
		query.Set("distinct_hosts", "true")
	}
	if r.Driver != nil {
		// The field must not be empty, even for a driver that asks for the defaults.
		query.Set("driver", cmp.Or(prose.Join(r.Driver.Resources, ", ", assignment), "gpu=0"))
	}
	if r.Requeue {
		query.Set("requeue", "true")
	}
	query.Set("command", shellquote.Join(r.Command...))
	query.Set("workdir", r.Workdir)
	batchValues(r, query)
	return query
}

// submitURL is the address of the form, filled in with a request that has no command.
func submitURL(r client.Request) string {
	const longest = 4000
	r.Paused, r.NotBefore, r.NotifyTo, r.Workdir = false, time.Time{}, "", ""
	if link := address("/submit", requestValues(r)); len(link) <= longest {
		return link
	}
	return ""
}
