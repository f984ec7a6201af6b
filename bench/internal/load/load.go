// Package load makes clusters and jobs for benchmarks. The same seed always gives the same jobs.
package load

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	kib = 1 << 10
	gib = 1 << 30
	cpu = 1000
)

// Workload describes a cluster of any size and an endless supply of jobs for it.
// Ten jobs a machine fill the cluster and leave a backlog, unless its comment says otherwise.
type Workload struct {
	Name    string
	Config  string // a configuration document
	machine func(i int) nodepool.MachineSpec
	job     func(random *rand.Rand, i int) *nodepool.Shape
}

// Machines returns the cluster's first n machines.
func (w Workload) Machines(n int) []nodepool.MachineSpec {
	specs := make([]nodepool.MachineSpec, n)
	for i := range specs {
		specs[i] = w.machine(i)
		specs[i].Name = fmt.Sprintf("node%06d", i)
	}
	return specs
}

// Jobs is a workload's supply of requests.
type Jobs struct {
	workload Workload
	random   *rand.Rand
	made     int
}

// Jobs starts the supply of requests.
func (w Workload) Jobs(seed uint64) *Jobs { return &Jobs{workload: w, random: Random(seed)} }

// Take returns the next n requests.
func (j *Jobs) Take(n int) []nodepool.Request {
	requests := make([]nodepool.Request, n)
	for i := range requests {
		requests[i] = nodepool.Request{Name: "job-" + strconv.Itoa(j.made), Shape: j.workload.job(j.random, j.made)}
		j.made++
	}
	return requests
}

// Random returns the source of choices for a seed.
func Random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func between(random *rand.Rand, least, most int64) int64 { return least + random.Int64N(most-least+1) }

func resources(memory, cpus int64) quantity.List {
	return quantity.List{{Name: quantity.Memory, Value: memory}, {Name: quantity.CPU, Value: cpus}}
}

func user(random *rand.Rand, users int) string { return "user" + strconv.Itoa(random.IntN(users)) }
