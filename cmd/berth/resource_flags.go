package main

import (
	"slices"

	"github.com/berth/berth/nodepool/quantity"
)

// resourceFlags state amounts of resources.
type resourceFlags struct {
	Memory   *string  `aliases:"mem" short:"m" placeholder:"SIZE" help:"Memory, such as 8GiB."`
	CPU      *string  `name:"cpu" aliases:"cpus" short:"c" placeholder:"N" help:"CPUs, such as 4 or 0.5."`
	GPU      *string  `name:"gpu" aliases:"gpus" placeholder:"N" help:"Whole GPUs, or part of one, such as 0.25."`
	Disk     *string  `placeholder:"SIZE" help:"Disk, such as 100GiB."`
	Resource []string `placeholder:"NAME=N" help:"Any other resource, such as licence=1."`
}

// over returns the stated amounts laid over others.
func (f *resourceFlags) over(base quantity.List) (quantity.List, error) {
	pairs := slices.Clone(f.Resource)
	for i, amount := range []*string{f.Memory, f.CPU, f.GPU, f.Disk} {
		if amount != nil {
			pairs = append(pairs, []string{quantity.Memory, quantity.CPU, quantity.GPU, quantity.Disk}[i]+"="+*amount)
		}
	}
	return withAmounts(base, pairs)
}

func withAmounts(base quantity.List, pairs []string) (quantity.List, error) {
	stated, err := quantity.ParseList(pairs)
	if err != nil {
		return nil, fail(exitUsage, "%w", err)
	}
	for _, amount := range stated {
		base = base.With(amount.Name, amount.Value)
	}
	return base, nil
}
