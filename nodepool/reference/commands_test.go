package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// must is for parts of a script that cannot be wrong unless the script is.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func duration(text string) quantity.Duration { return must(quantity.ParseDuration(text)) }

// names expands n[1-3] to n1, n2 and n3.
func names(pattern string) (all []string) {
	stem, span, ranged := strings.Cut(strings.TrimSuffix(pattern, "]"), "[")
	if !ranged {
		return []string{pattern}
	}
	first, last, _ := strings.Cut(span, "-")
	for i := must(strconv.Atoi(first)); i <= must(strconv.Atoi(last)); i++ {
		all = append(all, stem+strconv.Itoa(i))
	}
	return all
}

func each[T any](list string, parse func(string) T) (items []T) {
	for item := range strings.SplitSeq(list, ",") {
		if item != "" {
			items = append(items, parse(item))
		}
	}
	return items
}

// apply gives a cluster one command. Jobs go by their names, and processes by their indices.
//
//	pool {YAML}; class {YAML}; remove-class NAME; allotment SIZE|none [USER]
//	machine NAMES RESOURCE=AMOUNT label.NAME=VALUE ports=RANGES volumes=SIZES agent[=USER]
//	drain NAME [in=DURATION] [for=DURATION]; resume, down, up or remove NAME
//	submit NAMES FIELD=VALUE…; patch NAME FIELD=VALUE…; release or cancel NAMES
//	health NAME [fault=TEXT] [no_account=USERS] [busy=PORTS]; shun NAME [USER]; restored
//	exit NAME INDEX CODE [KIND], also of a lost process; initialized or give-back NAME INDEX; stopped
func apply(c *nodepool.Cluster, line string) error {
	verb, rest, _ := strings.Cut(line, " ")
	words := strings.Fields(rest)
	switch verb {
	case "pool", "class", "remove-class", "allotment":
		return configure(c, verb, rest)
	case "machine":
		var specs []nodepool.MachineSpec
		for _, name := range names(words[0]) {
			specs = append(specs, machineSpec(name, words[1:]))
		}
		return c.PutMachines(specs)
	case "drain":
		drain := nodepool.Drain{At: c.Now()}
		for _, word := range words[1:] {
			if key, value, _ := strings.Cut(word, "="); key == "in" {
				drain.At = drain.At.Add(duration(value))
			} else {
				drain.Until = drain.At.Add(duration(value))
			}
		}
		return c.Drain(words[0], drain)
	case "resume":
		return c.Resume(words[0], 0)
	case "health":
		var health nodepool.Health
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "fault":
				health.Fault = value
			case "no_account":
				health.NoAccount = each(value, strings.Clone)
			default:
				health.BusyPorts = each(value, parseNumber)
			}
		}
		return c.SetHealth(words[0], health)
	case "shun":
		var shuns []nodepool.Shun
		for _, user := range words[1:] {
			shuns = append(shuns, nodepool.Shun{Work: nodepool.Work{User: user, Program: "work"}})
		}
		return c.SetShuns(words[0], shuns)
	case "restored":
		c.Restored(c.Now())
		return nil
	case "down", "up":
		return c.SetDown(words[0], verb == "down")
	case "remove":
		return c.RemoveMachine(words[0])
	case "submit":
		var requests []nodepool.Request
		for _, name := range names(words[0]) {
			requests = append(requests, amended(nodepool.Request{Name: name, Shape: &nodepool.Shape{User: "ann"}}, words[1:]))
		}
		_, err := c.Submit(requests)
		return err
	case "stopped":
		killStopping(c, never)
		return nil
	}
	for _, name := range names(words[0]) {
		if err := applyToJob(c, verb, name, words[1:]); err != nil {
			return err
		}
	}
	return nil
}

func applyToJob(c *nodepool.Cluster, verb, name string, words []string) error {
	var j *nodepool.Job
	for candidate := range c.Jobs(0) {
		if candidate.Name == name {
			j = candidate
		}
	}
	if j == nil {
		return fmt.Errorf("no live job is named %s", name)
	}
	switch verb {
	case "release":
		c.End(j.ID, nodepool.EndReleased, j.User)
		return nil
	case "cancel":
		c.End(j.ID, nodepool.EndCancelled, j.User)
		return nil
	case "patch":
		return c.Patch(j.ID, amended(j.Request, words))
	}
	var serial int32
	if j.Progress != nil {
		for _, p := range j.Progress.Lost {
			if int(p.Index) == parseNumber(words[0]) {
				serial = p.Serial
			}
		}
	}
	for _, p := range j.List() {
		if int(p.Index) == must(strconv.Atoi(words[0])) {
			serial = p.Serial
		}
	}
	switch verb {
	case "exit":
		c.Exited(j.ID, serial, nodepool.Exit{Code: parseNumber(words[1]), Kind: nodepool.ExitKind(strings.Join(words[2:], ""))})
		return nil
	case "initialized":
		return c.Initialized(j.ID, serial)
	case "give-back":
		return c.GiveBack(j.ID, serial)
	}
	panic("unknown command " + verb)
}

// killStopping does what agents do to the commands whose grace ends by the given time.
func killStopping(c *nodepool.Cluster, by nodepool.Time) {
	var due []*nodepool.Process
	for j := range c.Jobs(0) {
		for _, p := range j.List() {
			if j.Exec != nil && p.Phase == nodepool.Stopping && p.StopBy <= by {
				due = append(due, p)
			}
		}
	}
	for _, p := range due {
		c.Exited(p.Job, p.Serial, nodepool.Exit{Code: 137})
	}
}

func configure(c *nodepool.Cluster, verb, text string) error {
	doc := c.Config().Document
	switch verb {
	case "pool":
		doc.Nodepools = config.Put(doc.Nodepools, must(config.Decode[config.Nodepool]([]byte(text))))
	case "class":
		class := must(config.Decode[config.Class]([]byte(text)))
		class.Nodepool = cmp.Or(class.Nodepool, "default")
		doc.Classes = config.Put(doc.Classes, class)
	case "remove-class":
		doc.Classes, _ = config.Delete(doc.Classes, text)
	default:
		var allotment *quantity.Size
		size, user, _ := strings.Cut(text, " ")
		if size != "none" {
			allotment = new(must(quantity.ParseSize(size)))
		}
		if user == "" {
			doc.Allotment = allotment
		} else {
			doc.Users = config.Put(doc.Users, config.User{Name: user, Allotment: allotment})
		}
	}
	cfg, err := config.Resolve(doc)
	if err != nil {
		return err
	}
	return c.SetConfig(cfg)
}

func machineSpec(name string, words []string) nodepool.MachineSpec {
	spec := nodepool.MachineSpec{Name: name, Labels: map[string]string{}}
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); {
		case key == "agent":
			spec.Agent = &nodepool.Agent{OnlyUser: value}
		case key == "ports":
			spec.Ports = each(value, func(text string) nodepool.PortRange {
				ends := strings.Split(text, "-")
				return nodepool.PortRange{First: must(strconv.Atoi(ends[0])), Last: must(strconv.Atoi(ends[len(ends)-1]))}
			})
		case key == "volumes":
			for i, size := range each(value, parseSize) {
				spec.Volumes = append(spec.Volumes, nodepool.Volume{Name: "v" + strconv.Itoa(i), Size: size})
			}
		case strings.HasPrefix(key, "label."):
			spec.Labels[strings.TrimPrefix(key, "label.")] = value
		default:
			spec.Resources = spec.Resources.With(key, must(quantity.Parse(key, value)))
		}
	}
	return spec
}

func parseNumber(text string) int { return must(strconv.Atoi(text)) }

func parseSize(text string) quantity.Size { return must(quantity.ParseSize(text)) }

// amended returns a copy of a request with some fields set. A key that is no field is a resource.
func amended(r nodepool.Request, words []string) nodepool.Request {
	r.Shape = new(*r.Shape)
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		switch key {
		case "user":
			r.User = value
		case "class":
			r.Class = value
		case "processes":
			r.Processes = must(strconv.Atoi(value))
		case "max_running":
			r.MaxRunning = parseNumber(value)
		case "paused":
			r.Paused = nodepool.Pause(parseNumber(value))
		case "time_limit":
			r.TimeLimit = duration(value)
		case "distinct_hosts":
			r.DistinctHosts = true
		case "machines":
			r.Machines = each(value, strings.Clone)
		case "ports":
			r.Ports = each(value, parseNumber)
		case "volumes":
			r.Volumes = each(value, parseSize)
		case "driver":
			r.Driver = &nodepool.Driver{Resources: quantity.List{}.With(quantity.Memory, int64(parseSize(value)))}
		case "command", "requeue":
			r.Exec = &nodepool.Exec{Command: []string{"work"}, Requeue: key == "requeue"}
		default:
			if op, label, ok := strings.Cut(key, "."); ok { // in.model=A,B
				r.Constraints = append(slices.Clip(r.Constraints), nodepool.Constraint{Label: label, Op: nodepool.Operator(op), Values: each(value, strings.Clone)})
			} else {
				r.Resources = r.Resources.With(key, must(quantity.Parse(key, value)))
			}
		}
	}
	return r
}
