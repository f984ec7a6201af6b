package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// With WEB_VERSION set, the test's own program is a web server. It is slow to start, and SIGTERM ends it at once,
// whatever it is doing. It is unhealthy while the file "sick" exists, or if its version is "broken".
func init() {
	version := os.Getenv("WEB_VERSION")
	if version == "" {
		return
	}
	fmt.Println("starting", version)
	time.Sleep(200 * time.Millisecond)
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("BERTH_PORTS"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat("sick" + os.Getenv("BERTH_PROCESS_ID")); r.URL.Path == "/healthz" && (err == nil || version == "broken") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = fmt.Fprint(w, version, " ", os.Getenv("BERTH_PROCESS_ID"))
	})))
}

// webServer is a copy of this program that jobs may run.
var webServer = sync.OnceValues(func() (string, error) {
	path := filepath.Join(filepath.Dir(binary), "web")
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, program, 0o755)
})

var portRanges atomic.Int64

// ownPorts gives an agent ports that no other has, below those that systems give to outgoing connections.
func ownPorts() string {
	first := 10000 + (int64(os.Getpid())*16+portRanges.Add(1))%1000*10
	return fmt.Sprintf("--ports=%d-%d", first, first+9)
}

const often = quantity.Duration(100 * time.Millisecond)

func (r *rig) submitWeb(processes int, check model.HealthCheck) int64 {
	program, err := webServer()
	require.NoError(r, err)
	check.Every = often
	return r.submit(client.Request{
		Name: "web", Processes: processes, Ports: []int{0}, Resources: resources("memory", "256MiB"), Command: []string{program}, Env: map[string]string{"WEB_VERSION": "1"},
		Service: &model.ServiceSpec{Health: &check, Linger: 3 * often},
	}, "")
}

func (r *rig) patch(id int64, patch string) {
	_, err := r.admin.Patch(r.Context(), id, []byte(patch))
	require.NoError(r, err)
}

func (r *rig) awaitService(name, what string, holds func(client.Service) bool) (service client.Service) {
	r.Helper()
	r.eventually(name+" to be "+what, func() bool {
		var err error
		service, err = r.admin.Service(r.Context(), name)
		return err == nil && holds(service)
	})
	return service
}

func (r *rig) awaitCondition(name string, condition client.Condition) client.Service {
	r.Helper()
	return r.awaitService(name, string(condition), func(s client.Service) bool { return s.Condition == condition })
}

// ask returns the version and the id of the process at an endpoint.
func ask(ctx context.Context, e client.Endpoint) (version, id string, err error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/", e.Ports[0]), nil)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	version, id, _ = strings.Cut(string(body), " ")
	return version, id, err
}

// traffic sends steady requests to every healthy endpoint of web, until the function that it returns is called. That
// gives the versions that have answered. No request may fail that is made within the linger of reading the endpoints.
func (r *rig) traffic(processes int, linger quantity.Duration) (stop func() []string) {
	ctx, cancel := context.WithCancel(r.Context())
	var sending sync.WaitGroup
	answers := map[string]int{}
	sending.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			readAt := time.Now()
			service, err := r.admin.Service(ctx, "web")
			if err == nil && service.Healthy < processes {
				r.Errorf("only %d processes are healthy: %+v", service.Healthy, service)
			}
			for _, e := range slices.DeleteFunc(service.Endpoints, func(e client.Endpoint) bool { return !e.Healthy }) {
				if version, _, err := ask(ctx, e); err == nil {
					answers[version]++
				} else if ctx.Err() == nil && time.Since(readAt) < time.Duration(linger) {
					r.Errorf("a request to %+v was lost: %v", e, err)
				}
			}
		}
	})
	r.Cleanup(sending.Wait)
	return func() []string {
		cancel()
		sending.Wait()
		r.Logf("answers by version: %v", answers)
		return slices.Sorted(maps.Keys(answers))
	}
}

func TestAnUpdateAndADrainLoseNoRequest(t *testing.T) {
	r := newRig(t)
	r.agent("one", ownPorts())
	id := r.submitWeb(2, model.HealthCheck{HTTP: "/healthz"})
	r.patch(id, `{"service": {"linger": "1s"}}`)
	r.awaitCondition("web", client.ServiceReady)
	stop := r.traffic(2, quantity.Duration(time.Second))

	r.patch(id, `{"env": {"WEB_VERSION": "2"}}`)
	r.awaitCondition("web", client.ServiceReady)

	// With nowhere to go, the processes serve on, and the service says why.
	_, err := r.admin.Drain(t.Context(), "one", client.DrainRequest{Reason: "repairs"})
	require.NoError(t, err)
	require.Equal(t, nodepool.HostsUnavailable, r.awaitCondition("web", client.ServiceWaiting).Deferral.Code)
	r.agent("two", ownPorts())
	service := r.awaitCondition("web", client.ServiceReady)
	require.Equal(t, []string{"1", "2"}, stop())
	require.Empty(t, r.machine("one").Jobs)
	require.Zero(t, service.Crashes)
	for i, e := range service.Endpoints {
		require.Equal(t, client.Endpoint{Machine: "two", Ports: e.Ports, Healthy: true, Index: int32(i), Serial: int32(5 + i), Version: 2, StartedAt: e.StartedAt}, e)
	}

	r.cancel(id)
	require.Equal(t, nodepool.Cancelled, r.finished(id).State)
}

func TestAnUpdateCarriesOnThroughRestartsOfTheServerAndTheAgent(t *testing.T) {
	r := newRig(t)
	m := r.agent("one", ownPorts())
	id := r.submitWeb(3, model.HealthCheck{Command: []string{"sh", "-c", `[ ! -e wait$WEB_VERSION$BERTH_PROCESS_INDEX ]`}})
	r.awaitCondition("web", client.ServiceReady)
	r.allow("wait21") // the second new process stays unhealthy
	r.patch(id, `{"env": {"WEB_VERSION": "2"}}`)
	midway := r.awaitService("web", "in mid-update", func(s client.Service) bool { return s.Update.Updated == 1 && len(s.Endpoints) == 4 })

	everywhere := r.berth("exec", fmt.Sprint(id), "--all", "--", "sh", "-c", "echo $WEB_VERSION")
	require.Zero(t, everywhere.wait())
	require.ElementsMatch(t, []string{"[0] 2", "[1] 1", "[1] 2", "[2] 1", ""}, strings.Split(everywhere.out.String(), "\n"), "each process is entered once")

	m.end(syscall.SIGKILL)
	r.server.Restart()
	m.join()
	require.Equal(t, midway, r.awaitCondition("web", client.ServiceUpdating))
	require.NoError(t, os.Remove(filepath.Join(r.dir, "wait21")))
	service := r.awaitCondition("web", client.ServiceReady)
	require.Zero(t, service.Crashes)
	require.Equal(t, int32(6), service.Endpoints[2].Serial, "each process is started once")

	// The agent knows that the process which it has adopted was healthy, and does not give it the time to start.
	r.allow("wait20")
	crash := r.awaitService("web", "short of one", func(s client.Service) bool { return s.Crashes > 0 }).LastCrashes[0]
	require.Equal(t, "process 0 on one failed its health check 3 times in a row: its check command: it exited with code 1", crash.Cause)
}

func TestAnUpdateThatNeverGetsHealthyHaltsAndIsRolledBack(t *testing.T) {
	r := newRig(t)
	r.agent("one", ownPorts())
	id := r.submitWeb(2, model.HealthCheck{HTTP: "/healthz"})
	before := r.awaitCondition("web", client.ServiceReady)
	r.patch(id, `{"env": {"WEB_VERSION": "broken"}, "service": {"health": {"start_within": "1s"}}}`)
	require.Equal(t, 7, r.berth("wait", fmt.Sprint(id)).wait())
	halted := r.awaitService("web", "halted", func(s client.Service) bool { return s.Condition == client.ServiceHalted && len(s.Leaving) == 0 })
	require.Equal(t, before.Endpoints, halted.Endpoints)
	require.Equal(t, nodepool.UpdateHalted, halted.Deferral.Code)
	require.Contains(t, halted.Update.Halted.Cause, "process 0 on one was not healthy within 1s of its start: GET /healthz on port")

	// A process that falls sick meanwhile is replaced by one of the old version, and the other is left alone.
	_, sick, err := ask(t.Context(), before.Endpoints[1])
	require.NoError(t, err)
	r.allow("sick" + sick)
	after := r.awaitService("web", "whole again", func(s client.Service) bool { return s.Crashes == 2 && s.Healthy == 2 })
	require.Contains(t, after.LastCrashes[0].Cause, "the answer was 503 Service Unavailable")
	require.Equal(t, "starting 1\n", after.LastCrashes[0].Output)
	require.Equal(t, before.Endpoints[0], after.Endpoints[0])
	version, _, err := ask(t.Context(), after.Endpoints[1])
	require.NoError(t, err)
	require.Equal(t, "1", version)

	shown := r.berth("services", "web")
	require.Zero(t, shown.wait())
	require.Contains(t, shown.out.String(), "The update halted at ")
	require.Zero(t, r.berth("change", fmt.Sprint(id), "--roll-back").wait(), "the command that it names")
	require.Equal(t, after.Endpoints, r.awaitCondition("web", client.ServiceReady).Endpoints)
	require.Equal(t, "1", r.job(id).Env["WEB_VERSION"])
}

func TestTheTimeToGetHealthyRunsOnWhileTheAgentIsAway(t *testing.T) {
	r := newRig(t)
	m := r.agent("one")
	const within, countAndFail = time.Second, `[ -e restarted ] || exec sleep 600; echo >>checks; grep -c '' checks; false`
	check := model.HealthCheck{Command: []string{"sh", "-c", countAndFail}, Every: quantity.Duration(time.Hour), StartWithin: quantity.Duration(within)}
	r.submit(client.Request{Name: "web", Service: &model.ServiceSpec{Health: &check}}, "echo $$ >pid; exec sleep 600")
	r.pid("pid")
	m.end(syscall.SIGKILL)
	time.Sleep(within)
	r.allow("restarted")
	m.join().awaitLog(`"unhealthy"`)
	require.Contains(t, m.log.String(), `exited with code 1: 1"`, "the first check must decide")
}

func TestADependantStartsOnceItsServiceIsReadyAndIsToldWhere(t *testing.T) {
	r := newRig(t)
	r.agent("one", ownPorts())
	program, err := webServer()
	require.NoError(t, err)
	submitted := r.berth("submit", "--name", "model-server", "-n", "2", "--port", "0", "--memory", "256MiB", "--health-tcp", "--health-every", "100ms",
		"--", "sh", "-c", `until [ -e go$BERTH_PROCESS_INDEX ]; do sleep 0.05; done; WEB_VERSION=1 exec "$0"`, program)
	require.Zero(t, submitted.wait(), submitted.log.String())
	service := r.awaitCondition("model-server", client.ServiceStarting)
	dependant := r.submit(client.Request{After: []client.Dependency{{Job: service.Job, On: model.OnReady}}}, "echo $BERTH_SERVICE_MODEL_SERVER")

	r.allow("go1")
	r.awaitService("model-server", "half healthy", func(s client.Service) bool { return s.Healthy == 1 })
	require.Contains(t, r.job(dependant).Deferral.Message, fmt.Sprintf("for job %d to be ready", service.Job))
	r.allow("go0")
	want := fmt.Sprintf("one:%d,one:%d\n", service.Endpoints[0].Ports[0], service.Endpoints[1].Ports[0])
	require.Equal(t, want, r.succeeds(dependant))
	listed := r.berth("services", "model-server", "--endpoints")
	require.Zero(t, listed.wait())
	require.Equal(t, strings.ReplaceAll(want, ",", "\n"), listed.out.String())
}

func TestAWaitThatHasSeenItsServiceReadySucceeds(t *testing.T) {
	r := newRig(t)
	r.agent("one")
	id := r.submit(client.Request{Name: "web", Service: &model.ServiceSpec{Health: &model.HealthCheck{Command: []string{"true"}}}}, "exec sleep 600")
	r.awaitCondition("web", client.ServiceReady)
	server, err := url.Parse(r.url)
	require.NoError(t, err)
	var asked atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/services/web") && asked.Swap(true) {
			http.NotFound(w, request) // as if it had just been renamed
			return
		}
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, request)
	}))
	defer proxy.Close()
	require.Zero(t, newProgram(t, append([]string{"BERTH_URL=" + proxy.URL, "BERTH_TOKEN=" + r.token}, r.env...), "wait", fmt.Sprint(id)).start().wait())
}

func TestAServiceThatKeepsExitingShowsThatWithItsLastOutput(t *testing.T) {
	r := newRig(t)
	r.agent("one")
	id := r.submit(client.Request{Name: "flaky", Service: new(model.ServiceSpec)}, `[ -e mended ] && exec sleep 600; echo attempt $BERTH_ATTEMPT has no database`)
	crash := r.awaitCondition("flaky", client.ServiceCrashing).LastCrashes[0]
	require.Equal(t, "process 0 on one exited with code 0", crash.Cause)
	require.Equal(t, fmt.Sprintf("attempt %d has no database\n", crash.InARow), crash.Output)

	r.allow("mended")
	r.patch(id, `{"env": {"NOW": "please"}}`) // a new version starts at once
	require.Zero(t, r.berth("wait", fmt.Sprint(id)).wait())
	service, err := r.admin.Service(t.Context(), "flaky")
	require.NoError(t, err)
	require.Equal(t, client.ServiceReady, service.Condition)
}
