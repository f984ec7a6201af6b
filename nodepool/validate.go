package nodepool

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Limits on requests and machines.
const (
	MaxProcesses = 100_000

	maxName        = 253 // bytes, of a job, user, machine, label or label value
	maxResources   = 64
	maxConstraints = 64
	maxValues      = 1_000
	maxPinned      = 10_000
	maxPorts       = 256 // asked for by one process; also a machine's ranges
	maxVolumes     = 256
	maxLabels      = 256
	maxGPUs        = 256     // that an agent lists
	maxExecBytes   = 1 << 20 // command, environment and directory together
	maxReason      = 1_000
	highestPort    = 65535
)

// checkText refuses what could not be stored, or shown on one line.
func checkText(field, text string, limit int) *Error {
	switch {
	case len(text) > limit:
		return refuse(Invalid, field, "is %d bytes long; shorten it to at most %d", len(text), limit)
	case !utf8.ValidString(text):
		return refuse(Invalid, field, "is not valid UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return refuse(Invalid, field, "has a control character, such as NUL or a line break; remove it")
	}
	return nil
}

func checkName(field, name string) *Error {
	if name == "" {
		return refuse(Invalid, field, "is empty; give a name")
	}
	return checkText(field, name, maxName)
}

func checkCount(field string, count, limit int) *Error {
	if count > limit {
		return refuse(Invalid, field, "has %d entries; at most %d are allowed", count, limit)
	}
	return nil
}

func firstError(errs ...*Error) *Error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// checkResources refuses amounts that, once for each process, would overflow.
func checkResources(field string, resources quantity.List, processes int) *Error {
	for _, a := range resources {
		if a.Value < 0 {
			return refuse(Invalid, field+"."+a.Name, "is negative; use 0 or more")
		}
		if limit := int64(quantity.Max / 4 / processes); a.Value > limit {
			return refuse(Invalid, field+"."+a.Name, "is too large to count for %s; use at most %s", prose.Count(processes, "process"), quantity.Format(a.Name, limit))
		}
	}
	return checkCount(field, len(resources), maxResources)
}

// accept checks a request and returns its shape with the class and defaults filled in.
func (c *Cluster) accept(r *Request) (Shape, *config.Rules, *Error) {
	var s Shape
	if r.Shape != nil {
		s = *r.Shape
	}
	rules, err := c.classFor(&s)
	if err = firstError(checkText("name", r.Name, maxName), checkName("user", s.User), err); err != nil {
		return s, nil, err
	}
	s.Class, s.Policy = rules.Name, rules.Policy
	if s.Processes == 0 {
		s.Processes = 1
	}
	if s.TimeLimit == 0 {
		s.TimeLimit = rules.MaxTime
	}
	if len(rules.Users) > 0 && !slices.Contains(rules.Users, s.User) {
		return s, nil, refuse(Forbidden, "class", "user %s may not use class %s; choose another class, or ask an admin to add them to its users", s.User, rules.Name)
	}
	if err := firstError(checkProcesses(s.Processes, rules), checkTimeLimit(s.TimeLimit, rules)); err != nil {
		return s, nil, err
	}
	return s, rules, firstError(checkMaxRunning(&s), checkNeeds(&s, rules), checkChoices(&s), checkExec(r, &s))
}

func (c *Cluster) classFor(s *Shape) (*config.Rules, *Error) {
	policy := s.Policy
	if policy != "" {
		var err error
		if policy, err = config.ParsePolicy(string(policy)); err != nil {
			return nil, refuse(Invalid, "policy", "%v", err)
		}
	}
	if s.Class == "" {
		if policy == "" {
			policy = config.FixedShare
		}
		if rules := c.cfg.DefaultClass(policy); rules != nil {
			return rules, nil
		}
		return nil, refuse(Invalid, "class", "no class is the default for %s; name one%s", policy, c.classHint(""))
	}
	rules := c.cfg.Class(s.Class)
	switch {
	case rules == nil:
		if _, abstract := config.Find(c.cfg.Document.Classes, s.Class); abstract {
			return nil, refuse(Invalid, "class", "class %q is abstract and takes no jobs; name one that extends it", s.Class)
		}
		return nil, firstError(checkName("class", s.Class), refuse(Invalid, "class", "there is no class %q%s", s.Class, c.classHint(s.Class)))
	case policy != "" && policy != rules.Policy:
		return nil, refuse(Invalid, "policy", "class %s is %s, not %s; leave out one of the two", rules.Name, rules.Policy, policy)
	}
	return rules, nil
}

func (c *Cluster) classHint(typed string) string {
	names := make([]string, len(c.cfg.Classes))
	for i, rules := range c.cfg.Classes {
		names[i] = rules.Name
	}
	if typed != "" && len(typed) <= maxName {
		if nearest := config.Nearest(typed, names); nearest != "" {
			return fmt.Sprintf("; did you mean %q?", nearest)
		}
	}
	if len(names) == 0 {
		return "; an admin must first add a class"
	}
	return "; the classes are " + prose.List(names, "and")
}

func checkProcesses(processes int, rules *config.Rules) *Error {
	switch {
	case processes < 1 || processes > MaxProcesses:
		return refuse(Invalid, "processes", "is %d; use 1 to %d", processes, MaxProcesses)
	case rules.MaxProcesses != nil && processes > *rules.MaxProcesses:
		return refuse(Invalid, "processes", "is %d, but class %s's max_processes is %d; ask for no more, or use another class", processes, rules.Name, *rules.MaxProcesses)
	}
	return nil
}

func checkMaxRunning(s *Shape) *Error {
	switch {
	case s.MaxRunning < 0:
		return refuse(Invalid, "max_running", "is %d; use 1 or more, or leave it out", s.MaxRunning)
	case s.MaxRunning > 0 && s.Policy != config.FairShare:
		return refuse(Invalid, "max_running", "is for FAIR_SHARE jobs: the processes of a %s job all run at once", s.Policy)
	}
	return nil
}

func checkTimeLimit(limit quantity.Duration, rules *config.Rules) *Error {
	switch {
	case limit < 0:
		return refuse(Invalid, "time_limit", "is negative; use a duration such as 2h")
	case rules.MaxTime != 0 && limit > rules.MaxTime:
		return refuse(Invalid, "time_limit", "is %s, but class %s's max_time is %s; ask for no more, or use another class", limit, rules.Name, rules.MaxTime)
	}
	return nil
}

func checkNeeds(s *Shape, rules *config.Rules) *Error {
	if err := firstError(checkResources("resources", s.Resources, s.Processes), checkResources("resources", rules.DefaultResources, s.Processes),
		checkCount("ports", len(s.Ports), maxPorts), checkCount("volumes", len(s.Volumes), maxVolumes)); err != nil {
		return err
	}
	for i, port := range s.Ports {
		if port < 0 || port > highestPort {
			return refuse(Invalid, fmt.Sprintf("ports[%d]", i), "is %d; use 1 to %d, or 0 for any free port", port, highestPort)
		}
		if port != 0 && slices.Contains(s.Ports[:i], port) {
			return refuse(Invalid, fmt.Sprintf("ports[%d]", i), "repeats port %d; list it once", port)
		}
	}
	for i, size := range s.Volumes {
		if size <= 0 {
			return refuse(Invalid, fmt.Sprintf("volumes[%d].size", i), "must be more than 0, such as 500GiB")
		}
	}
	switch {
	case s.Driver == nil:
		return nil
	case rules.Policy == config.Reserve:
		return refuse(Invalid, "driver", "a reservation takes whole machines and has no driver; leave it out, or use another policy")
	}
	return checkResources("driver.resources", s.Driver.Resources, 1)
}

func checkChoices(s *Shape) *Error {
	if err := firstError(checkCount("constraints", len(s.Constraints), maxConstraints), checkCount("machines", len(s.Machines), maxPinned)); err != nil {
		return err
	}
	for i, name := range s.Machines {
		if err := checkName("", name); err != nil {
			err.Field = fmt.Sprintf("machines[%d]", i)
			return err
		}
	}
	for i := range s.Constraints {
		if err := checkConstraint(&s.Constraints[i]); err != nil {
			err.Field = fmt.Sprintf("constraints[%d].%s", i, err.Field)
			return err
		}
	}
	return nil
}

func checkConstraint(k *Constraint) *Error {
	switch {
	case k.Op != In && k.Op != NotIn && k.Op != Exists:
		return refuse(Invalid, "op", "must be in, not_in or exists")
	case k.Op == Exists && len(k.Values) > 0:
		return refuse(Invalid, "values", "exists takes no values; leave them out, or use in")
	case k.Op != Exists && len(k.Values) == 0:
		return refuse(Invalid, "values", "%s needs at least one value", k.Op)
	}
	for _, value := range k.Values {
		if err := checkText("values", value, maxName); err != nil {
			return err
		}
	}
	return firstError(checkName("label", k.Label), checkCount("values", len(k.Values), maxValues))
}

// OwnVariables are those of a process's environment that its agent sets, whatever the job says.
var OwnVariables = []string{
	"BERTH_JOB_ID", "BERTH_JOB_NAME", "BERTH_JOB_USER", "BERTH_PROCESS_ID", "BERTH_PROCESS_INDEX", "BERTH_PROCESS_COUNT", "BERTH_MACHINE",
	"BERTH_MEMORY_BYTES", "BERTH_CPU", "BERTH_PORTS", "BERTH_VOLUMES", "BERTH_GPUS", "CUDA_VISIBLE_DEVICES", "BERTH_INITIALIZED",
	"BERTH_PEERS", "BERTH_PEER_PORTS", "BERTH_DRIVER", "BERTH_DRIVER_PORTS",
}

func checkExec(r *Request, s *Shape) *Error {
	e := r.StatedExec()
	switch {
	case e == nil:
		return nil
	case r.Exec != nil && (len(e.Command) == 0 || e.Command[0] == ""):
		return refuse(Invalid, "command", `must begin with the program to run, as in ["python3", "train.py"]`)
	case len(e.DriverCommand) > 0 && (s.Driver == nil || e.DriverCommand[0] == ""):
		return refuse(Invalid, "driver.command", "must begin with the program that the driver runs")
	}
	if mask, err := strconv.ParseUint(e.Umask, 8, 16); e.Umask != "" && (err != nil || mask > 0o777) {
		return refuse(Invalid, "umask", `must be up to three octal digits, such as "027"`)
	}
	size := 0
	check := func(field string, texts ...string) *Error {
		for _, text := range texts {
			if size += len(text) + 1; size > maxExecBytes {
				return refuse(Invalid, field, "the command, environment and directory together are over %s; pass large input in a file", quantity.Size(maxExecBytes))
			}
			if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
				return refuse(Invalid, field, "has a NUL or is not valid UTF-8, so it cannot be passed to a process")
			}
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if name == "" || strings.Contains(name, "=") {
			return refuse(Invalid, "env", "%q is not a variable's name: it must not be empty or contain =", name)
		}
		if slices.Contains(OwnVariables, name) {
			return refuse(Invalid, "env", "%s is set by Berth for each process, so a job cannot state it; leave it out", name)
		}
		if err := check("env", name, e.Env[name]); err != nil {
			return err
		}
	}
	return firstError(check("command", e.Command...), check("driver.command", e.DriverCommand...), check("workdir", e.Workdir))
}

func checkMachine(spec *MachineSpec) *Error {
	if err := firstError(checkName("name", spec.Name), checkResources("resources", spec.Resources, 1), checkLabels(spec.Labels),
		checkCount("ports", len(spec.Ports), maxPorts), checkCount("volumes", len(spec.Volumes), maxVolumes)); err != nil {
		return err
	}
	if strings.ContainsFunc(spec.Name, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }) || strings.Trim(spec.Name, ".") == "" {
		return refuse(Invalid, "name", "%q cannot name a machine: use a host name, with no spaces or slashes", spec.Name)
	}
	for _, name := range []string{quantity.Memory, quantity.CPU} {
		if _, stated := spec.Resources.Lookup(name); !stated {
			return refuse(Invalid, "resources."+name, `is required, as in {"memory": "64GiB", "cpu": 16}`)
		}
	}
	for i, r := range spec.Ports {
		if r.First < 1 || r.Last > highestPort || r.First > r.Last {
			return refuse(Invalid, fmt.Sprintf("ports[%d]", i), "must lie between 1 and %d, lowest first, as in 31000-32000", highestPort)
		}
		if slices.ContainsFunc(spec.Ports[:i], func(other PortRange) bool { return other.First <= r.Last && r.First <= other.Last }) {
			return refuse(Invalid, fmt.Sprintf("ports[%d]", i), "overlaps an earlier range; list each port once")
		}
	}
	for i, v := range spec.Volumes {
		field := fmt.Sprintf("volumes[%d]", i)
		if err := checkName(field+".name", v.Name); err != nil {
			return err
		}
		if limit := quantity.Size(quantity.Max / 4 / maxVolumes); v.Size <= 0 || v.Size > limit {
			return refuse(Invalid, field+".size", "must be more than 0 and at most %s", limit)
		}
		if slices.ContainsFunc(spec.Volumes[:i], func(other Volume) bool { return other.Name == v.Name }) {
			return refuse(Invalid, field+".name", "repeats %q; give each volume its own name", v.Name)
		}
	}
	if spec.Agent != nil {
		return checkAgent(spec.Agent)
	}
	return nil
}

func checkAgent(a *Agent) *Error {
	for _, gpu := range a.GPUs {
		if err := checkText("gpus", gpu.Model, maxName); err != nil {
			return err
		}
	}
	return firstError(checkLabels(a.Labels), checkText("user", a.OnlyUser, maxName), checkCount("gpus", len(a.GPUs), maxGPUs), checkText("gpu_error", a.GPUError, maxReason))
}

// CheckHealth refuses what SetHealth would.
func CheckHealth(h Health) error {
	if err := checkHealth(h); err != nil {
		return err
	}
	return nil
}

func checkHealth(h Health) *Error {
	for _, user := range h.NoAccount {
		if err := checkName("health.no_account", user); err != nil {
			return err
		}
	}
	for i, port := range h.BusyPorts {
		if port < 1 || port > highestPort || i > 0 && port <= h.BusyPorts[i-1] {
			return refuse(Invalid, "health.busy_ports", "must be ports from 1 to %d, ascending", highestPort)
		}
	}
	return firstError(checkText("health.fault", h.Fault, maxReason), checkCount("health.no_account", len(h.NoAccount), maxPinned))
}

func checkLabels(labels map[string]string) *Error {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if err := firstError(checkName("labels", name), checkText("labels."+name, labels[name], maxName)); err != nil {
			return err
		}
	}
	return checkCount("labels", len(labels), maxLabels)
}
