package load

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// OnePool returns a configuration with one pool and a class of each policy. It ends inside the
// list of classes, so that more can be appended.
func OnePool(quantum string) string {
	return `nodepools:
  - {name: default, quantum: ` + quantum + `}
classes:
  - {name: reserve, policy: RESERVE, nodepool: default, default: true}
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}
  - {name: normal, policy: FAIR_SHARE, nodepool: default, default: true}
`
}

var usual = OnePool("1GiB")

func mixedMachine(i int) nodepool.MachineSpec {
	return nodepool.MachineSpec{Resources: resources(64*gib<<(i%4), 16*cpu<<(i%4))}
}

func mixedJob(random *rand.Rand, _ int) *nodepool.Shape {
	return &nodepool.Shape{User: user(random, 200), Resources: resources(between(random, 1, 64)*gib, cpu/10)}
}

// Mixed is machines of 64, 128, 256 and 512GiB in equal numbers, jobs of 1 to 64GiB, and 200 users.
var Mixed = Workload{"mixed", usual, mixedMachine, mixedJob}

// Uniform is the load that Slurm is measured with: 32 jobs of 1 CPU and 1GiB fill a machine.
var Uniform = Workload{"uniform", usual,
	func(int) nodepool.MachineSpec { return nodepool.MachineSpec{Resources: resources(128*gib, 32*cpu)} },
	func(random *rand.Rand, _ int) *nodepool.Shape {
		return &nodepool.Shape{User: user(random, 200), Resources: resources(gib, cpu)}
	},
}

// Distinct is Mixed with no two requests alike, even after memory is rounded to shares.
var Distinct = Workload{"distinct", usual, mixedMachine, func(random *rand.Rand, i int) *nodepool.Shape {
	return &nodepool.Shape{
		User:      user(random, 200),
		Resources: resources(between(random, 1, 64)*gib-between(random, 0, 1000)*kib, between(random, 100, 2*cpu)),
		TimeLimit: quantity.Duration(24*time.Hour + time.Duration(i)*time.Second),
	}
}}

// FairShare is Mixed with 80% fair-share jobs of 1 to 20 processes.
var FairShare = Workload{"fair-share", usual, mixedMachine, func(random *rand.Rand, i int) *nodepool.Shape {
	shape := mixedJob(random, i)
	if random.IntN(5) > 0 {
		shape.Class, shape.Processes = "normal", 1+random.IntN(20)
	}
	return shape
}}

// Constrained is Mixed with tens of thousands of different constraints on racks, zones and models.
var Constrained = Workload{"constraints", usual,
	func(i int) nodepool.MachineSpec {
		spec := mixedMachine(i)
		spec.Labels = map[string]string{"rack": strconv.Itoa(i / 4 % 250), "zone": strconv.Itoa(i % 7), "model": strconv.Itoa(i % 11)}
		return spec
	},
	func(random *rand.Rand, i int) *nodepool.Shape {
		pick := func(among, n int) (values []string) {
			for _, value := range random.Perm(among)[:n] {
				values = append(values, strconv.Itoa(value))
			}
			return values
		}
		shape := mixedJob(random, i)
		shape.Constraints = []nodepool.Constraint{{Label: "zone", Op: nodepool.NotIn, Values: pick(7, 1)}}
		if random.IntN(2) == 0 {
			shape.Constraints = append(shape.Constraints, nodepool.Constraint{Label: "rack", Op: nodepool.In, Values: pick(250, 3)})
		} else {
			shape.Constraints = append(shape.Constraints, nodepool.Constraint{Label: "model", Op: nodepool.In, Values: pick(11, 2)})
		}
		return shape
	},
}

// CPUScarce runs out of CPUs while most memory is free.
var CPUScarce = Workload{"cpu-scarce", usual, mixedMachine, func(random *rand.Rand, _ int) *nodepool.Shape {
	return &nodepool.Shape{User: user(random, 200), Resources: resources(between(random, 1, 8)*gib, between(random, 1, 32)*cpu/2)}
}}

// DiskScarce runs out of disk while most memory is free.
var DiskScarce = Workload{"disk-scarce", usual,
	func(i int) nodepool.MachineSpec {
		spec := mixedMachine(i)
		spec.Resources = spec.Resources.With(quantity.Disk, kib*gib<<(i%4))
		return spec
	},
	func(random *rand.Rand, _ int) *nodepool.Shape {
		size := resources(between(random, 1, 8)*gib, cpu)
		return &nodepool.Shape{User: user(random, 200), Resources: size.With(quantity.Disk, between(random, 1, 10)*100*gib)}
	},
}

// GPUScarce has GPUs on a fifth of its machines, and half of its jobs want some.
var GPUScarce = Workload{"gpu-scarce", usual,
	func(i int) nodepool.MachineSpec {
		spec := mixedMachine(i)
		if i%5 == 0 {
			spec.Resources = spec.Resources.With(quantity.GPU, 8*quantity.WholeGPU)
		}
		return spec
	},
	func(random *rand.Rand, _ int) *nodepool.Shape {
		shape := &nodepool.Shape{User: user(random, 200), Resources: resources(between(random, 1, 16)*gib, cpu)}
		if random.IntN(2) == 0 {
			shape.Resources = shape.Resources.With(quantity.GPU, quantity.WholeGPU<<random.IntN(4))
		}
		return shape
	},
}

const (
	manyClasses = 1000
	poolDepth   = 12
	treePools   = 2*poolDepth - 1
)

// ManyClasses has 1,000 classes, half of them fair share, 10,000 users with allotments, and a pool tree 12 deep.
var ManyClasses = Workload{"many-classes", manyClassesConfig(),
	func(i int) nodepool.MachineSpec {
		spec := mixedMachine(i)
		spec.Labels = map[string]string{"pool": strconv.Itoa(i % treePools)}
		return spec
	},
	func(random *rand.Rand, i int) *nodepool.Shape {
		shape := mixedJob(random, i)
		shape.User, shape.Class = user(random, 10_000), "class"+strconv.Itoa(random.IntN(manyClasses))
		return shape
	},
}

func manyClassesConfig() string {
	var b strings.Builder
	b.WriteString("allotment: 256GiB\nnodepools:\n  - {name: pool0, quantum: 1GiB}\n")
	for i := 1; i < treePools; i++ { // each even pool has the next two as children
		fmt.Fprintf(&b, "  - {name: pool%d, parent: pool%d, selector: {pool: \"%d\"}}\n", i, (i-1)/2*2, i)
	}
	b.WriteString("classes:\n")
	for i := range manyClasses {
		policy := "FIXED_SHARE"
		if i%2 == 1 {
			policy = fmt.Sprintf("FAIR_SHARE, weight: %d", 10+i%90)
		}
		fmt.Fprintf(&b, "  - {name: class%d, nodepool: pool%d, policy: %s}\n", i, i%treePools, policy)
	}
	return b.String()
}

// Teams is Distinct with 10,000 users in 1,000 teams three deep. Each user, and each of the lowest teams, has a limit.
var Teams = Workload{"teams", teamsConfig(), mixedMachine, func(random *rand.Rand, i int) *nodepool.Shape {
	shape := Distinct.job(random, i)
	shape.User = user(random, 10_000)
	return shape
}}

func teamsConfig() string {
	var b strings.Builder
	b.WriteString(usual + "user_limit: {jobs: 12}\nteams:\n")
	for i := range 1000 {
		fmt.Fprintf(&b, "  - {name: team%d, weight: %d, users: [", i, 50+i%7*50)
		for member := range 10 {
			fmt.Fprintf(&b, "user%d, ", 10*i+member)
		}
		if b.WriteString("]"); i >= 100 {
			b.WriteString(", limit: {memory: 3TiB}")
		}
		if i >= 10 {
			fmt.Fprintf(&b, ", parent: team%d", i/10)
		}
		b.WriteString("}\n")
	}
	return b.String()
}

// Held is Distinct in which every waiting job may have a hold at once.
var Held = Workload{"held", strings.Replace(usual, "FIXED_SHARE,", "FIXED_SHARE, hold_after: 0s,", 1), mixedMachine, Distinct.job}

// LargeJobs is Mixed in which every thousandth job needs 5,000 processes at once.
var LargeJobs = Workload{"large-jobs", usual, mixedMachine, func(random *rand.Rand, i int) *nodepool.Shape {
	shape := mixedJob(random, i)
	if i%1000 == 0 {
		shape.Processes, shape.Resources = 5000, resources(between(random, 1, 4)*gib, cpu/10)
	}
	return shape
}}

// FineQuantum has machines of 3 to 24TiB at a quantum of 1MiB, so that orders run into the millions.
var FineQuantum = Workload{"fine-quantum", OnePool("1MiB"),
	func(i int) nodepool.MachineSpec {
		return nodepool.MachineSpec{Resources: resources(3*kib*gib<<(i%4), 448*cpu)}
	},
	func(random *rand.Rand, _ int) *nodepool.Shape {
		return &nodepool.Shape{User: user(random, 200), Resources: resources(between(random, 1, 3*kib*kib)*kib*kib, cpu)}
	},
}

// Policies has a site's rules all at once: three priorities, a guarantee, reservations, and limits on a class, on each
// of 20 teams and on each of 2,000 users. Two jobs in five are fair share.
var Policies = Workload{"policies", policiesConfig(), mixedMachine, func(random *rand.Rand, i int) *nodepool.Shape {
	shape := mixedJob(random, i)
	shape.User, shape.TimeLimit = user(random, 1+random.IntN(2000)), quantity.Duration(time.Hour<<random.IntN(6))
	switch kind := random.IntN(100); {
	case kind < 1:
		shape.Class, shape.Resources = "reserve", resources(64*gib<<random.IntN(4), cpu)
	case kind < 5:
		shape.Class = "urgent"
	case kind < 45:
		shape.Class, shape.Processes = []string{"normal", "normal", "capped"}[random.IntN(3)], 1+random.IntN(4)
	}
	return shape
}}

func policiesConfig() string {
	var b strings.Builder
	b.WriteString(usual + `  - {name: urgent, policy: FIXED_SHARE, nodepool: default, priority: 1, guarantee: {memory: 100TiB}}
  - {name: capped, policy: FAIR_SHARE, nodepool: default, priority: 20, limit: {memory: 100TiB}}
allotment: 4TiB
user_limit: {jobs: 100}
teams:
`)
	for i := range 20 {
		fmt.Fprintf(&b, "  - {name: team%d, weight: 100, limit: {memory: %dTiB}, users: [", i, 80+5*i)
		for member := range 100 {
			fmt.Fprintf(&b, "user%d, ", i+20*member)
		}
		b.WriteString("]}\n")
	}
	return b.String()
}

// Awkward lists the workloads that defeat one or another of the scheduler's short cuts.
var Awkward = []Workload{Constrained, CPUScarce, DiskScarce, GPUScarce, ManyClasses, Teams, Held, LargeJobs, FineQuantum, Policies}

// GPUParts has GPUs on every machine, and most of its jobs want part of one.
var GPUParts = Workload{"gpu-parts", usual,
	func(i int) nodepool.MachineSpec {
		spec := mixedMachine(i)
		spec.Resources = spec.Resources.With(quantity.GPU, quantity.WholeGPU<<(i%4))
		return spec
	},
	func(random *rand.Rand, _ int) *nodepool.Shape {
		size := resources(between(random, 1, 16)*gib, between(random, 1, 8)*cpu)
		return &nodepool.Shape{User: user(random, 200), Resources: size.With(quantity.GPU, min(between(random, 1, 24)*50, quantity.WholeGPU))}
	},
}

// Racks has 40 machines to a rack, and one job in a hundred wants 8 to 32 processes in one.
var Racks = Workload{"racks", usual,
	func(i int) nodepool.MachineSpec {
		spec := mixedMachine(i)
		spec.Labels = map[string]string{"rack": strconv.Itoa(i / 40)}
		return spec
	},
	func(random *rand.Rand, i int) *nodepool.Shape {
		shape := mixedJob(random, i)
		if i%100 == 0 {
			shape.Processes, shape.Together = int(between(random, 8, 32)), "rack"
		}
		return shape
	},
}
