package main

import (
	"cmp"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// serviceFlags are the fields of a request's service. Any of them makes it one.
type serviceFlags struct {
	Service        bool               `help:"Keep its processes running until it is cancelled. It needs a --name."`
	HealthHTTP     string             `name:"health-http" xor:"health" placeholder:"PATH" help:"Check a service by a GET of this path on each process's first port."`
	HealthTCP      bool               `name:"health-tcp" xor:"health" help:"Check a service by connecting to each process's first port."`
	HealthCommand  string             `xor:"health" placeholder:"LINE" help:"Check a service by running this with /bin/sh beside each process."`
	HealthEvery    *quantity.Duration `placeholder:"DURATION" help:"The time between checks. Default: 5s."`
	HealthFailures *int               `placeholder:"N" help:"Replace a process that fails this many in a row. Default: 3."`
	StartWithin    *quantity.Duration `placeholder:"DURATION" help:"Replace a new process that has passed no check by then. Default: 10m."`
	Linger         *quantity.Duration `placeholder:"DURATION" help:"How long a service's process serves on after it has left the endpoints. Default: 3s."`
	StopFirst      *bool              `help:"In an update or a move, stop each process before its replacement starts."`
}

func (f *serviceFlags) layService(r *client.Request) error {
	if *f == (serviceFlags{}) {
		return nil
	} else if isZero(f.HealthEvery) || isZero(f.StartWithin) || isZero(f.Linger) {
		return fail(exitUsage, "--health-every, --start-within and --linger must be more than 0")
	}
	r.Service = new(*cmp.Or(r.Service, new(model.ServiceSpec)))
	override(&r.Service.Linger, f.Linger)
	override(&r.Service.StopFirst, f.StopFirst)
	kind := f.HealthHTTP != "" || f.HealthTCP || f.HealthCommand != ""
	if !kind && f.HealthEvery == nil && f.HealthFailures == nil && f.StartWithin == nil {
		return nil
	}
	check := new(*cmp.Or(r.Service.Health, new(model.HealthCheck)))
	if r.Service.Health = check; kind {
		check.HTTP, check.TCP, check.Command = f.HealthHTTP, f.HealthTCP, nil
	}
	if f.HealthCommand != "" {
		check.Command = []string{"/bin/sh", "-c", f.HealthCommand}
	}
	override(&check.Every, f.HealthEvery)
	override(&check.StartWithin, f.StartWithin)
	return overrideCount(&check.Failures, f.HealthFailures, "--health-failures must be at least 1")
}

// displacedBy lists the fields of a service that a patch must remove, for what it states to stand alone.
func displacedBy(stated *model.ServiceSpec) []string {
	if c := cmp.Or(stated, new(model.ServiceSpec)).Health; c != nil && (c.HTTP != "" || c.TCP || len(c.Command) > 0) {
		return trueKeys(map[string]bool{"service.health.http": c.HTTP == "", "service.health.tcp": !c.TCP, "service.health.command": len(c.Command) == 0})
	}
	return nil
}
