package systemtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

const (
	serviceName = "keeper"
	replicas    = 2

	// serviceScript notes in the file $0 what really started. It cannot outlive the test.
	serviceScript = signIn + `echo start$VERSION.$BERTH_PROCESS_INDEX. >>$0; exec cat lifeline`
)

// updates keeps a service in the middle of a rolling update, so that every fault falls in one.
type updates struct {
	*fleet
	job     int64
	version int
	fewest  int // healthy processes, since it was first ready
}

func (u *updates) step(ctx context.Context) error {
	if u.job == 0 {
		const often = quantity.Duration(100 * time.Millisecond)
		job, err := u.admin.Submit(ctx, client.Request{
			Name: serviceName, User: u.user, Workdir: u.records, Class: "gang", Processes: replicas, Resources: resources(1, 1),
			Command: []string{"sh", "-c", serviceScript, serviceName}, Env: map[string]string{"VERSION": "0"},
			Service: &model.ServiceSpec{Linger: often, Health: &model.HealthCheck{
				Command: []string{"sh", "-c", "grep -qF start$VERSION.$BERTH_PROCESS_INDEX. " + serviceName}, Every: 10 * often, Failures: 30,
			}},
		})
		u.job, u.fewest = job.ID, replicas
		return err
	}
	service, err := u.admin.Service(ctx, serviceName)
	if err == nil && u.version > 0 {
		u.fewest = min(u.fewest, service.Healthy)
	}
	if service.Condition == client.ServiceReady || service.Condition == client.ServiceHalted {
		u.version++
		_, err = u.admin.Patch(ctx, u.job, fmt.Appendf(nil, `{"env": {"VERSION": "%d"}}`, u.version))
	}
	return err
}

// end lets the last update finish, compares what the processes noted with what was asked, and cancels the service.
func (u *updates) end() {
	t := u.t
	var service client.Service
	servertest.Eventually(t, "the service to finish an update", func() bool {
		var err error
		service, err = u.admin.Service(t.Context(), serviceName)
		if must(t, err); service.Condition == client.ServiceHalted || u.version == 0 {
			must(t, u.step(t.Context()))
			return false
		}
		return service.Condition == client.ServiceReady
	})
	record, err := os.ReadFile(filepath.Join(u.records, serviceName))
	must(t, err)
	harmed := u.wasHarmed()
	for version := range u.version + 1 {
		for index := range replicas {
			if starts := strings.Count(string(record), fmt.Sprintf("start%d.%d.", version, index)); starts == 0 && version == u.version || starts != 1 && !harmed {
				t.Errorf("process %d of the service's version %d started %d times", index, version, starts)
			}
		}
	}
	if int(service.Version) != u.version+1 || !harmed && (service.Crashes > 0 || u.fewest < replicas) {
		t.Errorf("after %d updates, with at times only %d processes healthy, the service is %+v", u.version, u.fewest, service)
	}
	job, err := u.admin.Cancel(t.Context(), u.job)
	if must(t, err); job.State != nodepool.Cancelled {
		t.Errorf("the service had ended by itself: %s", job.Cause)
	}
	t.Logf("checked %d updates of a service", u.version)
}
