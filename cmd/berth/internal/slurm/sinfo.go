package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// nodeGroup is those of a partition's machines that agree in all that a line shows.
type nodeGroup struct {
	class    *config.Rules
	machines []*client.Machine // none only for a partition that has none
}

var (
	idle      = state{"idle", "idle"}
	mixed     = state{"mixed", "mix"}
	allocated = state{"allocated", "alloc"}
	draining  = state{"draining", "drng"}
	drained   = state{"drained", "drain"}
	down      = state{"down", "down"}
)

func nodeState(m *client.Machine) state {
	switch busy := len(m.Jobs) > 0; {
	case m.State == model.Down:
		return down
	case m.State == model.Drained && busy:
		return draining
	case m.State == model.Drained:
		return drained
	case !busy:
		return idle
	case m.Free.Get(quantity.CPU) == 0 || m.FreeShares == 0:
		return allocated
	}
	return mixed
}

// cpusOf returns how many are allocated, idle and neither.
func cpusOf(m *client.Machine) (counts [3]int) {
	all, free := int(m.Resources.Get(quantity.CPU)/1000), int(m.Free.Get(quantity.CPU)/1000)
	if m.State == model.Online {
		return [3]int{all - free, free, 0}
	} else if len(m.Jobs) == 0 {
		free = all
	}
	return [3]int{all - free, 0, free}
}

func nodesOf(m *client.Machine) (counts [3]int) {
	counts[map[state]int{idle: 1, drained: 2, down: 2}[nodeState(m)]] = 1
	return counts
}

func megabytes(resources quantity.List) string {
	return strconv.FormatInt(resources.Get(quantity.Memory)/quantity.MiB, 10)
}

func gresOf(m *client.Machine) string {
	var all []string
	for _, a := range m.Resources {
		if a.Value > 0 && !slices.Contains([]string{quantity.Memory, quantity.CPU, quantity.Disk}, a.Name) {
			name := a.Name
			if kind := m.Labels[option.ModelLabel]; name == quantity.GPU && kind != "" {
				name += ":" + strings.ReplaceAll(strings.ToLower(kind), " ", "_")
			}
			all = append(all, name+":"+quantity.Format(a.Name, a.Value))
		}
	}
	return orNull(strings.Join(all, ","))
}

func featuresOf(m *client.Machine) string {
	return orNull(prose.Join(slices.Sorted(maps.Keys(m.Labels)), ",", func(label string) string { return label + "=" + m.Labels[label] }))
}

// drainOf returns why a machine takes no work.
func drainOf(m *client.Machine) client.Drain {
	if m.State != model.Online && m.Drain != nil {
		return *m.Drain
	} else if m.State == model.Down {
		return client.Drain{Reason: "Not responding"}
	}
	return client.Drain{}
}

func ofMachine(of func(*client.Machine) string) func(*nodeGroup) string {
	return func(g *nodeGroup) string {
		if len(g.machines) == 0 {
			return "n/a"
		}
		return of(g.machines[0])
	}
}

// summed spells so many of allocated, idle, other and total.
func summed(of func(*client.Machine) [3]int, parts int) func(*nodeGroup) string {
	return func(g *nodeGroup) string {
		var sums [4]int
		for _, m := range g.machines {
			for i, count := range of(m) {
				sums[i], sums[3] = sums[i]+count, sums[3]+count
			}
		}
		return prose.Join(sums[:parts], "/", strconv.Itoa)
	}
}

func (g *nodeGroup) nodeList() string {
	return hostlist.Compress(prose.Each(g.machines, func(m *client.Machine) string { return m.Name }))
}

func isDefault(class *config.Rules) bool { return class.Default && class.Policy == config.FixedShare }

// aggregates are the letters of the fields that sum machines up, and so do not tell groups apart.
const aggregates = "NDCFA"

var nodeFields = []field[*nodeGroup]{
	{'P', "Partition", "PARTITION", func(g *nodeGroup) string { return g.class.Name + map[bool]string{true: "*"}[isDefault(g.class)] }},
	{'R', "PartitionName", "PARTITION", func(g *nodeGroup) string { return g.class.Name }},
	{'a', "Available", "AVAIL", func(g *nodeGroup) string { return map[bool]string{false: "up", true: "down"}[g.class.Paused] }},
	{'l', "Time", "TIMELIMIT", func(g *nodeGroup) string {
		return map[bool]string{false: shortClock(time.Duration(g.class.MaxTime)), true: "infinite"}[g.class.MaxTime == 0]
	}},
	{'s', "Size", "JOB_SIZE", func(g *nodeGroup) string {
		if most := g.class.MaxProcesses; most != nil {
			return fmt.Sprint("1-", *most)
		}
		return "1-infinite"
	}},
	{'g', "Groups", "GROUPS", func(g *nodeGroup) string { return cmp.Or(strings.Join(g.class.Users, ","), "all") }},
	{'h', "OverSubscribe", "OVERSUBS", func(g *nodeGroup) string {
		return map[bool]string{false: "NO", true: "EXCLUSIVE"}[g.class.Policy == config.Reserve]
	}},
	{'r', "Root", "ROOT", always[*nodeGroup]("no")},
	{'V', "Cluster", "CLUSTER", always[*nodeGroup](option.Cluster)},
	{'N', "NodeList", "NODELIST", (*nodeGroup).nodeList},
	{'D', "Nodes", "NODES", func(g *nodeGroup) string { return strconv.Itoa(len(g.machines)) }},
	{'C', "CPUsState", "CPUS(A/I/O/T)", summed(cpusOf, 4)},
	{'F', "NodeAIOT", "NODES(A/I/O/T)", summed(nodesOf, 4)},
	{'A', "NodeAI", "NODES(A/I)", summed(nodesOf, 2)},
	{'n', "NodeHost", "HOSTNAMES", ofMachine(func(m *client.Machine) string { return m.Name })},
	{'t', "StateCompact", "STATE", ofMachine(func(m *client.Machine) string { return nodeState(m).short })},
	{'T', "StateLong", "STATE", ofMachine(func(m *client.Machine) string { return nodeState(m).long })},
	{'c', "CPUs", "CPUS", ofMachine(func(m *client.Machine) string { return fmt.Sprint(m.Resources.Get(quantity.CPU) / 1000) })},
	{'z', "SocketCoreThread", "S:C:T", ofMachine(func(m *client.Machine) string { return fmt.Sprint("1:", m.Resources.Get(quantity.CPU)/1000, ":1") })},
	{'m', "Memory", "MEMORY", ofMachine(func(m *client.Machine) string { return megabytes(m.Resources) })},
	{'e', "FreeMem", "FREE_MEM", ofMachine(func(m *client.Machine) string { return megabytes(m.Free) })},
	{'d', "Disk", "TMP_DISK", ofMachine(func(m *client.Machine) string { return fmt.Sprint(m.Resources.Get(quantity.Disk) / quantity.MiB) })},
	{'w', "Weight", "WEIGHT", always[*nodeGroup]("1")},
	{'G', "Gres", "GRES", ofMachine(gresOf)},
	{'f', "Features", "AVAIL_FEATURES", ofMachine(featuresOf)},
	{'b', "features_act", "ACTIVE_FEATURES", ofMachine(featuresOf)},
	{'E', "Reason", "REASON", ofMachine(func(m *client.Machine) string { return cmp.Or(drainOf(m).Reason, "none") })},
	{'u', "User", "USER", ofMachine(func(m *client.Machine) string { return cmp.Or(drainOf(m).By, "Unknown") })},
	{'H', "TimeStamp", "TIMESTAMP", ofMachine(func(m *client.Machine) string { return moment(drainOf(m).At, "Unknown") })},
}

func (c *command) sinfo(args []string) error {
	options, _, err := c.read(args, "", "all/a exact/e Format/O= format/o= hide list-reasons/R long/l Node/N nodes/n= noheader/h partition/p= sort/S= states/t= summarize/s")
	if err != nil {
		return err
	}
	site, err := c.site()
	if err != nil {
		return err
	}
	machines, err := site.AllMachines(c.ctx)
	if err != nil {
		return err
	}
	partition, node, states := 9, 8, options.list("states")
	for _, class := range site.Config.Classes {
		partition = max(partition, len(class.Name)+1)
	}
	for i := range machines {
		node = max(node, len(machines[i].Name))
	}
	usual, order := "%#P %.5a %.10l %.6D %.6t %N", ""
	switch {
	case options.has("list-reasons"):
		usual, states = "%20E %9u %19H %N", []string{"down", "drain"}
	case options.has("summarize"):
		usual = "%#P %.5a %.10l %.16F %N"
	case options.has("Node") && options.has("long"):
		usual = "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
	case options.has("Node"):
		usual = "%#N %.6D %.#P %6t"
	case options.has("long"):
		usual = "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
	}
	if options.has("Node") {
		order = "N"
	}
	usual = strings.NewReplacer("#P", fmt.Sprint(partition, "P"), "#N", fmt.Sprint(node+1, "N")).Replace(usual)
	columns, columnsErr := columnsOf(nodeFields, options, environment(), "SINFO", usual)
	lines, sortErr := newSorter(nodeFields, cmp.Or(options.last("sort"), order))
	wanted, filterErr := nodeFilter(options.last("nodes"), states)
	if err := cmp.Or(columnsErr, sortErr, filterErr); err != nil {
		return err
	}
	var groups []*nodeGroup
	byKey := map[string]*nodeGroup{}
	for _, class := range site.Config.Classes {
		members, _ := site.MachinesOf(c.ctx, class) // they have been fetched
		if !among(options.list("partition"), class.Name) {
			continue
		} else if len(members) == 0 && len(states) == 0 && !options.has("Node") && !options.has("nodes") {
			groups = append(groups, &nodeGroup{class: class})
		}
		for _, m := range slices.DeleteFunc(members, func(m *client.Machine) bool { return !wanted(m) }) {
			one, key := &nodeGroup{class, []*client.Machine{m}}, map[bool]string{true: m.Name + "/" + class.Name}[options.has("Node")]
			for _, column := range columns {
				if !strings.ContainsRune(aggregates, rune(column.letter)) {
					key += "\x00" + column.of(one)
				}
			}
			if group := byKey[key]; group == nil {
				groups, byKey[key] = append(groups, one), one
			} else {
				group.machines = append(group.machines, m)
			}
		}
	}
	for _, group := range groups { // a line that names no partition may have had a machine from several
		group.machines = slices.Compact(slices.SortedFunc(slices.Values(group.machines), byName))
		lines.add(columns, group)
	}
	if options.has("long") && !options.has("noheader") {
		c.line("%s", time.Now().Format(dateLine))
	}
	c.print(options, header(columns), lines.sorted())
	return nil
}

// byName puts node2 before node10.
func byName(a, b *client.Machine) int { return compareNames(a.Name, b.Name) }

func compareNames(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func nodeFilter(list string, words []string) (_ func(*client.Machine) bool, err error) {
	var names []string
	if list != "" {
		names, err = hostlist.Expand(list)
	}
	var states []state
	for _, word := range words {
		named := map[string][]state{
			"idle": {idle}, "mix": {mixed}, "mixed": {mixed}, "alloc": {allocated, mixed}, "allocated": {allocated, mixed},
			"drain": {drained, draining}, "drained": {drained}, "draining": {draining}, "drng": {draining}, "down": {down},
		}[strings.ToLower(word)]
		if states = append(states, named...); named == nil {
			return nil, fmt.Errorf("the state %s is not supported: there are idle, mixed, allocated, draining, drained and down", prose.Quote(word))
		}
	}
	return func(m *client.Machine) bool { return among(names, m.Name) && among(states, nodeState(m)) }, err
}
