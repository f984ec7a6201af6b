package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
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

// apply is for a cluster whose finished jobs are never named.
func apply(c *nodepool.Cluster, line string) error { return archive(nil).apply(c, line) }

// apply gives a cluster one command. Jobs go by their names, and processes by their indices.
//
//	pool {YAML}; class {YAML}; remove-pool NAME; remove-class NAME; allotment SIZE|none [USER]
//	first pool|class|team NAME, which moves it to the head of its list
//	team {YAML}; remove-team NAME; user {YAML}; set {YAML}, for queue_order, usage_half_life, user_limit and fair_share_tolerance
//	machine NAMES RESOURCE=AMOUNT label.NAME=VALUE ports=RANGES volumes=SIZES agent[=USER]
//	drain NAME [in=DURATION] [for=DURATION]; resume, down, up or remove NAME
//	submit NAMES FIELD=VALUE… [+ NAMES FIELD=VALUE…]…; patch NAME FIELD=VALUE…; retry NAME NEW_NAME FIELD=VALUE…
//	release, cancel or requeue NAMES [tasks=INDICES]; signal NAME [tasks=INDICES] SIGNAL
//	health NAME [fault=TEXT] [no_account=USERS] [busy=PORTS]; shun NAME [USER]; restored
//	exit NAME[_TASK] INDEX CODE [KIND] [peak=SIZE], also of a lost process; initialized or give-back NAME[_TASK] INDEX; stopped
//	healthy NAME [INDEX], of one or all of a service's processes; unhealthy NAME INDEX. INDEX~ is the older of two
func (a archive) apply(c *nodepool.Cluster, line string) error {
	verb, rest, _ := strings.Cut(line, " ")
	words := strings.Fields(rest)
	switch verb {
	case "pool", "class", "first", "remove-pool", "remove-class", "allotment", "team", "remove-team", "user", "set":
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
		return a.submit(c, rest)
	case "healthy":
		return a.reportHealthy(c, words)
	case "exit", "initialized", "give-back", "unhealthy":
		return a.report(c, verb, words)
	case "stopped":
		killStopping(c, never)
		return nil
	}
	for _, name := range names(words[0]) {
		if err := a.applyToJob(c, verb, name, words[1:]); err != nil {
			return err
		}
	}
	return nil
}

func (a archive) submit(c *nodepool.Cluster, entries string) error {
	var requests []nodepool.Request
	for entry := range strings.SplitSeq(entries, " + ") {
		words := strings.Fields(entry)
		for _, name := range names(words[0]) {
			request, err := a.amended(c, nodepool.Request{Name: name, Shape: &nodepool.Shape{User: "ann"}}, words[1:], requests)
			if err != nil {
				return err
			}
			requests = append(requests, request)
		}
	}
	_, err := c.Submit(requests)
	return err
}

func (a archive) applyToJob(c *nodepool.Cluster, verb, name string, words []string) (err error) {
	j := a.named(c, name)
	if j == nil || j.Shape == nil {
		return fmt.Errorf("no job is named %s", name)
	}
	var tasks nodepool.Array
	if len(words) > 0 && strings.HasPrefix(words[0], "tasks=") {
		tasks, words = must(model.ParseArray(strings.TrimPrefix(words[0], "tasks="))), words[1:]
	}
	switch verb {
	case "release", "cancel":
		how := map[string]nodepool.End{"release": nodepool.EndReleased, "cancel": nodepool.EndCancelled}[verb]
		if tasks.Len() > 0 {
			return c.EndTasks(j.ID, tasks, how, j.User)
		}
		c.End(j.ID, how, j.User)
		return nil
	case "requeue":
		return c.Requeue(j.ID, tasks, j.User)
	case "signal":
		return c.Signal(j.ID, tasks, words[0], j.User)
	case "patch":
		request, err := a.amended(c, j.Request, words, nil)
		if err != nil {
			return err
		}
		return c.Patch(j.ID, request)
	case "retry":
		request, err := a.amended(c, j.Again(), words[1:], nil)
		if request.Name = words[0]; err == nil {
			_, err = c.Submit([]nodepool.Request{request})
		}
		return err
	}
	panic("unknown command " + verb)
}

// process returns a job, and the serial of its latest process with an index, held or else lost; 0 if there is none.
func (a archive) process(c *nodepool.Cluster, owner, index string) (j *nodepool.Job, serial int32) {
	name, task, _ := strings.Cut(owner, "_")
	index, oldest := strings.CutSuffix(index, "~")
	if j = a.named(c, name); j == nil || j.Shape == nil {
		return nil, 0
	}
	matches := func(position, i int32) bool {
		return int(i) == parseNumber(index) && (!j.IsArray() || strconv.Itoa(int(j.Batch.Array.Index(position))) == task)
	}
	for _, p := range j.Past().Lost {
		if matches(p.Task, p.Index) {
			serial = p.Serial
		}
	}
	for _, p := range j.List() {
		if matches(p.Task, p.Index) && (serial == 0 || !oldest) {
			serial = p.Serial
		}
	}
	return j, serial
}

// report gives what a process or its holder says.
func (a archive) report(c *nodepool.Cluster, verb string, words []string) error {
	j, serial := a.process(c, words[0], words[1])
	switch {
	case j == nil:
		return fmt.Errorf("no job is named %s", words[0])
	case verb == "initialized":
		return c.Initialized(j.ID, serial)
	case verb == "unhealthy":
		c.Unhealthy(j.ID, serial, "failed its checks")
		return nil
	case verb == "give-back":
		return c.GiveBack(j.ID, serial)
	case j.FindLost(serial) != nil:
		c.Reopen(copyJob(j))
	}
	exit := nodepool.Exit{Code: parseNumber(words[2])}
	if p := j.Process(serial); p != nil {
		exit.Used.Longest = c.Now().Sub(p.StartedAt)
	}
	for _, word := range words[3:] {
		if size, ok := strings.CutPrefix(word, "peak="); ok {
			exit.Used.PeakMemory = int64(parseSize(size))
		} else {
			exit.Kind = nodepool.ExitKind(word)
		}
	}
	c.Exited(j.ID, serial, exit)
	return nil
}

func (a archive) reportHealthy(c *nodepool.Cluster, words []string) error {
	j := c.Service(words[0])
	if j == nil {
		return fmt.Errorf("no service is named %s", words[0])
	}
	for _, p := range j.List(nodepool.Active) {
		if len(words) == 1 || int(p.Index) == parseNumber(words[1]) {
			sound("a running process can be healthy", c.Initialized(j.ID, p.Serial))
		}
	}
	return nil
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
	case "first":
		switch kind, name, _ := strings.Cut(text, " "); kind {
		case "pool":
			doc.Nodepools = first(doc.Nodepools, name)
		case "class":
			doc.Classes = first(doc.Classes, name)
		default:
			doc.Teams = first(doc.Teams, name)
		}
	case "remove-pool":
		doc.Nodepools, _ = config.Delete(doc.Nodepools, text)
	case "remove-class":
		doc.Classes, _ = config.Delete(doc.Classes, text)
	case "team":
		doc.Teams = config.Put(doc.Teams, must(config.Decode[config.Team]([]byte(text))))
	case "remove-team":
		doc.Teams, _ = config.Delete(doc.Teams, text)
	case "user":
		doc.Users = config.Put(doc.Users, must(config.Decode[config.User]([]byte(text))))
	case "set":
		keys := must(config.Parse([]byte(strings.Replace(text, "{", "{nodepools: [{name: default}], ", 1)))).Document
		doc.QueueOrder, doc.UsageHalfLife, doc.UserLimit, doc.Tolerance = keys.QueueOrder, keys.UsageHalfLife, keys.UserLimit, keys.Tolerance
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

func first[E config.Entry](entries []E, name string) []E {
	i := slices.Index(config.Names(entries), name)
	if i < 0 {
		return entries
	}
	return slices.Concat(entries[i:i+1], entries[:i], entries[i+1:])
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
