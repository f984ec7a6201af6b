package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

func (c *command) show(words []string, oneLine bool) error {
	entity, name, _ := strings.Cut(words[0], "=")
	name = cmp.Or(name, strings.Join(words[1:], ","))
	record := func(lines ...string) {
		if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); oneLine {
			c.line("%s", strings.Join(lines, " "))
			return
		}
		for i, line := range lines {
			c.line("%s%s", strings.Repeat(" ", min(i, 1)*3), line)
		}
		c.line("")
	}
	switch {
	case begins(entity, "hostnames", 5) || begins(entity, "hostlistsorted", 5):
		return c.showHosts(entity, cmp.Or(name, os.Getenv("SLURM_JOB_NODELIST")))
	case begins(entity, "jobs", 1) || begins(entity, "jobid", 1):
		return c.showJobs(name, record)
	case !begins(entity, "nodes", 1) && !begins(entity, "nodename", 1) && !begins(entity, "partitions", 1) && !begins(entity, "partitionname", 1) && !begins(entity, "config", 1):
		return fmt.Errorf("showing %s is not supported: there are job, node, partition, config, hostnames and hostlist", entity)
	}
	site, err := c.site()
	if err != nil {
		return err
	} else if begins(entity, "config", 1) {
		c.line("%-23s = %s", "ClusterName", option.Cluster)
		c.line("%-23s = %d", "MaxArraySize", model.MaxTasks)
		c.line("%-23s = %s", "SlurmctldHost[0]", site.URL())
		return nil
	} else if begins(entity[:1], "partition", 1) {
		return c.showPartitions(site, name, record)
	}
	return c.showNodes(site, name, record)
}

func (c *command) showHosts(entity, list string) error {
	if list == "" {
		return errors.New("host list is empty")
	}
	names, err := hostlist.Expand(list)
	if err != nil {
		return err
	} else if strings.EqualFold(entity, "hostlistsorted") {
		slices.SortFunc(names, compareNames)
	}
	if begins(entity, "hostlistsorted", 5) {
		names = []string{hostlist.Compress(names)}
	}
	for _, name := range names {
		c.line("%s", name)
	}
	return nil
}

func (c *command) showJobs(ids string, record func(...string)) error {
	l, err := c.listingOf(stated{}, []string{ids})
	if err != nil {
		return err
	} else if len(l.refs) == 0 {
		l.filter.Since = time.Now().Add(-recently)
	}
	shown := 0
	if err := c.entries(l, func(e *entry) {
		shown++
		record(c.describe(e)...)
	}); err != nil || shown > 0 {
		return err
	} else if len(l.refs) > 0 {
		return errors.New("slurm_load_jobs error: " + errNoSuchJob.Error())
	}
	c.line("No jobs in the system")
	return nil
}

func (c *command) describe(e *entry) []string {
	job, array := e.whole(), ""
	if e.tasks != "" {
		if array = fmt.Sprintf(" ArrayJobId=%d ArrayTaskId=%s", e.ID, e.indices()); e.MaxRunning > 0 {
			array += fmt.Sprint(" ArrayTaskThrottle=", e.MaxRunning)
		}
	}
	digit := map[bool]int{true: 1}
	stated := func(key, value string) string { return map[bool]string{true: key + "=" + value}[value != ""] }
	return []string{
		fmt.Sprintf("JobId=%s%s JobName=%s", e.rawID(), array, e.Name),
		fmt.Sprintf("UserId=%s(%s)", e.User, uidOf(e.User)),
		fmt.Sprintf("Nice=%d Account=%s QOS=(null)", e.Nice, orNull(e.Team)),
		fmt.Sprintf("JobState=%s Reason=%s Dependency=%s", e.state().long, e.reason(), orNull(e.dependency())),
		fmt.Sprintf("Requeue=%d BatchFlag=%d ExitCode=%s", digit[job.Requeue], digit[job.Script != ""], e.exitCode()),
		fmt.Sprintf("RunTime=%s TimeLimit=%s", clock(e.elapsed()), e.limit(0, clock)),
		fmt.Sprintf("SubmitTime=%s EligibleTime=%s", moment(e.SubmittedAt, ""), moment(cmp.Or(job.NotBefore, e.SubmittedAt), "")),
		fmt.Sprintf("StartTime=%s EndTime=%s", moment(e.start(), "Unknown"), moment(e.end(), "Unknown")),
		"Partition=" + e.Class,
		"ReqNodeList=" + orNull(hostlist.Compress(job.Machines)),
		"NodeList=" + e.nodeList(),
		stated("BatchHost", cmp.Or(e.Machines...)),
		fmt.Sprintf("NumNodes=%d NumCPUs=%d NumTasks=%s CPUs/Task=%s", e.nodes(), e.cpus(), cmp.Or(job.Env["SLURM_NTASKS"], fmt.Sprint(e.Processes)), cmp.Or(job.Env["SLURM_CPUS_PER_TASK"], "1")),
		"TRES=" + e.tres(),
		fmt.Sprintf("MinCPUsNode=%d MinMemoryNode=%s", wholeCPUs(e.Each), size(e.Each.Get(quantity.Memory))),
		"Features=" + orNull(e.features()),
		"Command=" + orNull(e.command()),
		"WorkDir=" + orNull(job.Workdir),
		stated("Comment", e.comment()),
		"StdErr=" + e.file(true),
		"StdOut=" + e.file(false),
		stated("SystemComment", e.sentence()), // last, since it has spaces
	}
}

func (c *command) showPartitions(site *option.Site, name string, record func(...string)) error {
	if name != "" && site.Config.Class(name) == nil {
		return fmt.Errorf("Partition %s not found", name) //nolint:staticcheck // Slurm's words
	}
	for _, class := range site.Config.Classes {
		if name != "" && class.Name != name {
			continue
		}
		machines, err := site.MachinesOf(c.ctx, class)
		if err != nil {
			return err
		}
		group, cpus := nodeGroup{class, slices.SortedFunc(slices.Values(machines), byName)}, int64(0)
		for _, m := range machines {
			cpus += m.Resources.Get(quantity.CPU)
		}
		nodes, longest := "UNLIMITED", "UNLIMITED"
		if class.MaxProcesses != nil {
			nodes = fmt.Sprint(*class.MaxProcesses)
		}
		if class.MaxTime > 0 {
			longest = clock(time.Duration(class.MaxTime))
		}
		record("PartitionName="+class.Name,
			"Default="+map[bool]string{false: "NO", true: "YES"}[isDefault(class)],
			fmt.Sprintf("MaxNodes=%s MaxTime=%s GraceTime=%s", nodes, longest, seconds(time.Duration(class.PreemptGrace))),
			"Nodes="+orNull(group.nodeList()),
			"PreemptMode="+map[bool]string{false: "OFF", true: "REQUEUE"}[class.Policy == config.FairShare],
			fmt.Sprintf("State=%s TotalCPUs=%d TotalNodes=%d", map[bool]string{false: "UP", true: "DOWN"}[class.Paused], cpus/1000, len(machines)),
			"DefMemPerNode="+megabytes(class.DefaultResources))
	}
	return nil
}

func (c *command) showNodes(site *option.Site, list string, record func(...string)) error {
	machines, err := site.AllMachines(c.ctx)
	var names []string
	if err == nil && list != "" {
		names, err = hostlist.Expand(list)
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, found := slices.BinarySearchFunc(machines, name, func(m client.Machine, name string) int { return cmp.Compare(m.Name, name) }); !found {
			return fmt.Errorf("Node %s not found", name) //nolint:staticcheck // Slurm's words
		}
	}
	for i := range machines {
		m := &machines[i]
		if !among(names, m.Name) {
			continue
		}
		var partitions []string
		for _, class := range site.Config.Classes {
			if site.Serves(m, class) {
				partitions = append(partitions, class.Name)
			}
		}
		state, reason := nodeState(m), ""
		if state == drained || state == draining || state == down {
			reason = "Reason=" + cmp.Or(drainOf(m).Reason, "none")
		}
		record("NodeName="+m.Name,
			fmt.Sprintf("CPUAlloc=%d CPUTot=%d", cpusOf(m)[0], m.Resources.Get(quantity.CPU)/1000),
			"AvailableFeatures="+featuresOf(m),
			"Gres="+gresOf(m),
			fmt.Sprintf("NodeAddr=%s NodeHostName=%[1]s", m.Name),
			fmt.Sprintf("RealMemory=%s AllocMem=%d", megabytes(m.Resources), (m.Resources.Get(quantity.Memory)-m.Free.Get(quantity.Memory))/quantity.MiB),
			"State="+cmp.Or(map[string]string{drained.long: "IDLE+DRAIN", draining.long: "MIXED+DRAIN"}[state.long], strings.ToUpper(state.long)),
			"Partitions="+strings.Join(partitions, ","),
			reason)
	}
	return nil
}
