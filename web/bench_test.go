package web_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

func memory(gib int) quantity.List {
	return quantity.List{{Name: quantity.Memory, Value: int64(gib) * quantity.GiB}}
}

// cpuTime is what this process has used. Unlike the clock, it hardly depends on what else the machine does.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// largeCluster has 10,000 machines, a job of 5,000 processes (job 1), an array of a million (job 2) with 1,000
// dependants, and at least 100,000 jobs waiting, the last of which it returns.
func largeCluster(b *testing.B, classes, users int) (c cluster, last int64) {
	c = cluster{servertest.Start(b), b}
	var document strings.Builder
	document.WriteString("nodepools: [{name: default}]\nclasses:\n  - {name: c0, policy: FIXED_SHARE, nodepool: default, default: true}\n")
	for i := 1; i < classes; i++ {
		fmt.Fprintf(&document, "  - {name: c%d, extends: c0}\n", i)
	}
	document.WriteString("teams:\n")
	for i := range users / 20 {
		fmt.Fprintf(&document, "  - {name: team%d, users: [%s]}\n", i, prose.Join(rand.Perm(20), ", ", func(n int) string { return fmt.Sprint("user", 20*i+n) }))
	}
	document.WriteString("users:\n")
	for i := range users {
		fmt.Fprintf(&document, "  - {name: user%d, allotment: 1024TiB}\n", i)
	}
	c.configure(document.String())

	machines := make([]client.MachineSpec, 10_000)
	for i := range machines {
		machines[i] = client.MachineSpec{Name: fmt.Sprint("node", i), Resources: memory(64<<(i%4)).With(quantity.CPU, 64_000)}
	}
	_, err := c.Admin.PutMachines(b.Context(), machines)
	must(b, err)
	c.submit(`{"processes": 5000, "resources": {"memory": "60GiB"}}`)
	c.submit(`{"array": "0-999999", "max_running": 500}`)
	for first := 0; first < 1_000_000; first += 100_000 {
		_, err = c.Admin.CancelTasks(b.Context(), 2, fmt.Sprintf("%d-%d:20", first, first+99_999))
		must(b, err)
	}
	_, err = c.Admin.SubmitBatch(b.Context(), slices.Repeat([]client.Request{{After: []client.Dependency{{Job: 2}}}}, 1000))
	must(b, err)

	random := rand.New(rand.NewPCG(1, 1))
	for waiting := 0; waiting < 100_000; {
		requests := make([]client.Request, 10_000)
		for i := range requests {
			requests[i] = client.Request{
				Name: fmt.Sprint("Sweep-", random.Int32()), User: fmt.Sprint("user", random.IntN(users)),
				Class: fmt.Sprint("c", random.IntN(classes)), Resources: memory(1 + random.IntN(64)),
			}
		}
		jobs, err := c.Admin.SubmitBatch(b.Context(), requests)
		must(b, err)
		for _, job := range jobs {
			if job.Deferral != nil {
				waiting, last = waiting+1, job.ID
			}
		}
	}
	return c, last
}

// BenchmarkPages times each page, and fails if one is over 200 KB. A job is submitted before each
// request, so that the state is always new. Only /usage and /teams reuse an answer: the first shows in worst-ms.
func BenchmarkPages(b *testing.B) {
	for _, size := range []struct{ classes, users int }{{3, 200}, {1000, 10_000}} {
		b.Run(fmt.Sprintf("%d classes, %d users", size.classes, size.users), func(b *testing.B) {
			c, last := largeCluster(b, size.classes, size.users)
			for _, path := range strings.Fields(fmt.Sprintf(`/ /?sort=name&page=1000 /?sort=-reason /?name=p-12&needs=time /reasons /jobs /jobs?name=none
				/jobs/1 /jobs/%d /submit?memory=64GiB /nodepools /nodepools/default /machines /machines?name=none /machines/node3 /machines/node3/drain
				/map /map?block=80 /map?holder=user7 /timeline /timeline?memory=60GiB&time_limit=4h /teams /teams/team1 /services
				/jobs/2 /jobs/2/tasks?state=cancelled /jobs/2/tasks/7 /jobs/3
				/jobs/many?do=cancel&all=on&list=/ /jobs/many?do=resume&all=on&list=/jobs /jobs/many?do=retry&all=on&list=/jobs
				/shares /shares?class=c1 /usage /admin /admin/users /admin/classes/edit?name=c1 /admin/document /admin/versions/2 /reference`, last)) {
				b.Run(path, func(b *testing.B) {
					var bytes int
					var worst, cpu time.Duration
					for b.Loop() {
						b.StopTimer()
						c.submit(`{"resources": {"memory": "64GiB"}}`)
						b.StartTimer()
						began, spent := time.Now(), cpuTime(b)
						r := c.ask(c.AdminToken, path, nil)
						worst, cpu = max(worst, time.Since(began)), cpu+cpuTime(b)-spent
						if bytes = len(r.body); r.status != http.StatusOK || bytes > 200_000 {
							b.Fatalf("status %d, %d bytes", r.status, bytes)
						}
					}
					b.ReportMetric(float64(bytes)/1000, "KB/page")
					b.ReportMetric(worst.Seconds()*1000, "worst-ms")
					b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
				})
			}
		})
	}
}

// BenchmarkOpenDashboards compares the rate of submissions while 50 dashboards refresh, as the script
// does, with the rate before they open and after they close. Run it with -benchtime 1x.
func BenchmarkOpenDashboards(b *testing.B) {
	const period = 10 * time.Second
	c, last := largeCluster(b, 3, 200)
	paths := []string{"/", "/?sort=name", "/jobs", "/nodepools", "/machines", "/shares", "/", fmt.Sprint("/jobs/", last)}
	rate := func() (perSecond, cpuEach float64) {
		var clients sync.WaitGroup
		var submitted atomic.Int64
		end, spent := time.Now().Add(period), cpuTime(b)
		for range 32 {
			clients.Go(func() {
				for time.Now().Before(end) {
					c.submit(`{"class": "c1", "resources": {"memory": "64GiB"}}`)
					submitted.Add(1)
				}
			})
		}
		clients.Wait()
		spent = cpuTime(b) - spent
		_, err := c.Admin.CancelJobs(b.Context(), client.Selection{JobFilter: client.JobFilter{Class: "c1", User: servertest.AdminName}})
		must(b, err)
		return float64(submitted.Load()) / period.Seconds(), spent.Seconds() / float64(submitted.Load())
	}
	for b.Loop() {
		before, cpuBefore := rate()
		open, closeAll := context.WithCancel(b.Context())
		var dashboards sync.WaitGroup
		var refreshes atomic.Int64
		refresh := func(path string) time.Duration {
			r := c.ask(c.AdminToken, path, nil, "Berth-Refresh", "1")
			wait, err := strconv.Atoi(r.header.Get("Berth-Refresh-After"))
			if err != nil || r.status != http.StatusOK {
				b.Errorf("%s: status %d, %v", path, r.status, err)
			}
			return time.Duration(wait) * time.Millisecond
		}
		for i := range 50 {
			path := paths[i%len(paths)]
			wait := time.After(refresh(path))
			dashboards.Go(func() {
				for {
					select {
					case <-open.Done():
						return
					case <-wait:
						wait = time.After(refresh(path))
						refreshes.Add(1)
					}
				}
			})
		}
		time.Sleep(period) // the first to open were paced as if they were alone
		began, earlier := time.Now(), refreshes.Load()
		during, cpuDuring := rate()
		b.ReportMetric(float64(refreshes.Load()-earlier)/time.Since(began).Seconds(), "refreshes/s")
		closeAll()
		dashboards.Wait()
		after, cpuAfter := rate()
		alone := (before + after) / 2
		b.ReportMetric(100*math.Abs(before-after)/alone, "%drift") // %lost means little unless this is small
		b.ReportMetric(100*(2*cpuDuring/(cpuBefore+cpuAfter)-1), "%more-cpu")
		b.ReportMetric(alone, "alone/s")
		b.ReportMetric(during, "watched/s")
		b.ReportMetric(100*(1-during/alone), "%lost")
	}
}
