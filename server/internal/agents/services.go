package agents

import (
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store"
)

// addServices gives a launch its check, if it is a service's, and the endpoints of the services that its job has waited for.
func (l *launches) addServices(launch *client.Launch, job *nodepool.Job, e *nodepool.Exec) {
	if e.Service != nil {
		launch.Check = new(e.Service.Health.WithDefaults())
	}
	told := map[string]string{}
	for _, d := range job.After() {
		if service := l.cluster.Job(d.Job); d.On == model.OnReady && service != nil {
			told[endpointsVariable(service.Name)] = endpointsOf(service)
		}
	}
	if len(told) > 0 {
		maps.Copy(told, launch.Env)
		launch.Env = told
	}
}

// endpointsVariable gives BERTH_SERVICE_MODEL_SERVER for model-server.
func endpointsVariable(name string) string {
	return "BERTH_SERVICE_" + strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(name))
}

// endpointsOf lists a service's healthy processes by index, each as its machine and first port.
func endpointsOf(service *nodepool.Job) string {
	healthy := slices.DeleteFunc(service.List(nodepool.Active), func(p *nodepool.Process) bool { return !p.Serves() || !p.Initialized })
	slices.SortStableFunc(healthy, func(a, b *nodepool.Process) int { return int(a.Index - b.Index) })
	addresses := make([]string, len(healthy))
	for i, p := range healthy {
		if addresses[i] = p.Machine; len(p.Ports) > 0 {
			addresses[i] = net.JoinHostPort(p.Machine, strconv.Itoa(p.Ports[0]))
		}
	}
	return strings.Join(addresses, ",")
}

// keptOutputs is how many of a service's latest processes keep their output, beside those that run and the last crash of each index.
const keptOutputs = 20

// trimOutput deletes the older output of the services whose processes have exited. After a failure the next exit does.
func (h *Hub) trimOutput(ctx context.Context, lease *store.Lease, changes []news) {
	var last nodepool.JobID
	for _, n := range changes {
		job := n.job
		if n.Exit == nil || !job.IsService() || job.State.Ended() || job.ID == last || int(job.Serials) <= keptOutputs+job.Processes {
			continue
		}
		var spared []int32
		for _, p := range job.List() {
			spared = append(spared, p.Serial)
		}
		for _, replica := range append(slices.Clip(job.Roster().Replicas), model.Replica{Last: job.Roster().Halted}) {
			if replica.Last != nil {
				spared = append(spared, replica.Last.Serial)
			}
		}
		if err := lease.TrimOutput(ctx, job.ID, job.Serials-keptOutputs-int32(job.Processes), spared); err != nil {
			h.outputLog.Warn().Err(err).Int64("job", int64(job.ID)).Msg("cannot delete a service's old output")
		}
		last = job.ID
	}
}
