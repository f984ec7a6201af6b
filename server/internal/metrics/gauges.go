package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/internal/loop"
)

// State is what the gauges are made from: the same summaries as the API gives.
type State struct {
	Snapshot  *loop.Snapshot
	Deferrals client.Deferrals
	Shares    client.Shares
	Classes   client.ClassList
	Nodepools client.NodepoolList
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	queued        = gauge("berth_queued_commands", "Commands that wait for the loop.")
	epoch         = gauge("berth_leader_epoch", "Rises each time an instance takes the lead.")
	configVersion = gauge("berth_config_version", "The present version of the configuration.")
	missedWakeUps = prometheus.NewDesc("berth_missed_wakeups_total", "Waiting jobs that the sweep found with a stale reason, and mended.", nil, nil)

	waitingJobs = gauge("berth_waiting_jobs", "Jobs that want more than they hold.", "class", "code", "action_by")
	wanted      = gauge("berth_wanted_resources", "What waiting jobs want, in bytes, CPUs or counts.", "class", "code", "action_by", "resource")
	longestWait = gauge("berth_longest_wait_seconds", "How long the oldest waiting job has waited.", "class", "code", "action_by")

	runningJobs = gauge("berth_running_jobs", "Jobs that hold something.", "class")
	overLimit   = gauge("berth_class_over_limit", "How far a class's use is over its limit.", "class", "resource")
	demand      = gauge("berth_class_demand", "What a class holds and waits for.", "class", "resource")
	entitlement = gauge("berth_class_entitlement", "A fair-share class's fair part.", "class", "resource")
	use         = gauge("berth_class_use", "What a class holds.", "class", "resource")
	uncovered   = gauge("berth_uncovered_guarantees", "Resources of which a nodepool's classes are guaranteed more than it has.")

	machines     = gauge("berth_machines", "Machines, by state.", "nodepool", "state")
	sickMachines = gauge("berth_sick_machines", "Machines that their agent has drained (fault), or that shun some work (shun).", "nodepool", "why")
	shares       = gauge("berth_shares", "Memory shares of all machines.", "nodepool")
	freeShares   = gauge("berth_free_shares", "Free memory shares of online machines.", "nodepool")
	capacity     = gauge("berth_nodepool_capacity", "Resources of all machines, in bytes, CPUs or counts.", "nodepool", "resource")
	free         = gauge("berth_nodepool_free", "Free resources of online machines.", "nodepool", "resource")
	holds        = gauge("berth_holds", "1 if a nodepool has machines held for a job.", "nodepool")
	heldMachines = gauge("berth_held_machines", "Machines held for a job.", "nodepool")
)

// scrape is an unchecked collector, used once.
type scrape struct {
	State
	queued int
}

func (scrape) Describe(chan<- *prometheus.Desc) {}

func (s scrape) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	out.set(queued, float64(s.queued))
	out.set(epoch, float64(s.Snapshot.Lease.Epoch))
	out.set(configVersion, float64(s.Snapshot.Config.Version))
	metrics <- prometheus.MustNewConstMetric(missedWakeUps, prometheus.CounterValue, float64(s.Snapshot.Cluster.MissedWakeUps()))
	s.collectWaiting(out)
	s.collectClasses(out)
	s.collectNodepools(out)
}

func (s scrape) collectWaiting(out sink) {
	for _, group := range s.Deferrals.Groups {
		actor := "nobody"
		if needs := group.Needs(); needs != nil {
			actor = *needs
		}
		out.set(waitingJobs, float64(group.Jobs), group.Class, group.Code, actor)
		out.setEach(wanted, group.Resources, group.Class, group.Code, actor)
		out.set(longestWait, time.Duration(group.LongestWait).Seconds(), group.Class, group.Code, actor)
	}
}

func (s scrape) collectClasses(out sink) {
	for _, class := range s.Classes.Classes {
		if !class.Abstract {
			out.set(runningJobs, float64(class.Running), class.Name)
			out.setEach(overLimit, class.Over, class.Name)
		}
	}
	for _, class := range s.Shares.Classes {
		out.setEach(demand, class.Demand, class.Name)
		out.setEach(entitlement, class.Entitlement, class.Name)
		out.setEach(use, class.Use, class.Name)
	}
	out.set(uncovered, float64(len(s.Shares.Uncovered)))
}

func (s scrape) collectNodepools(out sink) {
	held := map[string]int{}
	for _, hold := range s.Snapshot.Cluster.Holds() {
		held[hold.Nodepool] += len(hold.Machines)
	}
	faulty, shunning := map[string]int{}, map[string]int{}
	for m := range s.Snapshot.Cluster.Machines("") {
		if m.Agent != nil && m.Health().Fault != "" {
			faulty[m.Nodepool]++
		}
		shunning[m.Nodepool] += min(1, len(m.Shuns))
	}
	for _, pool := range s.Nodepools.Nodepools {
		out.set(sickMachines, float64(faulty[pool.Name]), pool.Name, "fault")
		out.set(sickMachines, float64(shunning[pool.Name]), pool.Name, "shun")
		out.set(machines, float64(pool.Online), pool.Name, string(nodepool.Online))
		out.set(machines, float64(pool.Drained), pool.Name, string(nodepool.Drained))
		out.set(machines, float64(pool.Down), pool.Name, string(nodepool.Down))
		out.set(shares, float64(pool.Shares), pool.Name)
		out.set(freeShares, float64(pool.FreeShares), pool.Name)
		out.setEach(capacity, pool.Capacity, pool.Name)
		out.setEach(free, pool.Free, pool.Name)
		out.set(holds, float64(min(held[pool.Name], 1)), pool.Name)
		out.set(heldMachines, float64(held[pool.Name]), pool.Name)
	}
}

type sink chan<- prometheus.Metric

func (out sink) set(gauge *prometheus.Desc, value float64, labels ...string) {
	out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
}

// setEach sets a gauge whose last label is the resource.
func (out sink) setEach(gauge *prometheus.Desc, resources quantity.List, labels ...string) {
	for _, amount := range resources {
		value := float64(amount.Value)
		if quantity.InThousandths(amount.Name) {
			value /= 1000
		}
		out.set(gauge, value, slices.Concat(labels, []string{amount.Name})...)
	}
}
