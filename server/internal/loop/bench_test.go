package loop

import (
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/pgtest"
)

func withMachines(b *testing.B, url string) *instance {
	in := leader(b, url, Options{})
	in.do(Command{Apply: func(tx *Tx) error {
		specs := make([]nodepool.MachineSpec, 1000)
		for i := range specs {
			specs[i] = nodepool.MachineSpec{Name: fmt.Sprint("node", i), Resources: resources(512)}
		}
		return tx.PutMachines(specs)
	}})
	return in
}

func BenchmarkSubmit(b *testing.B) {
	for _, load := range []struct {
		clients, jobs int
		keyed         bool
	}{{1, 1, false}, {1, 1, true}, {32, 1, false}, {32, 1, true}, {1, 10_000, false}, {2, 1000, false}} {
		b.Run(fmt.Sprintf("clients=%d,jobs=%d,keyed=%t", load.clients, load.jobs, load.keyed), func(b *testing.B) {
			in := withMachines(b, pgtest.URL(b))
			var left atomic.Int64
			var clients sync.WaitGroup
			left.Store(int64(b.N))
			b.ResetTimer()
			for range load.clients {
				clients.Go(func() {
					for left.Add(-1) >= 0 {
						command := submit(load.jobs, 1)
						if load.keyed {
							command = once(command, "ann", rand.Text(), "")
						}
						if _, err := in.Do(b.Context(), command); err != nil {
							b.Error(err)
						}
					}
				})
			}
			clients.Wait()
			b.ReportMetric(float64(b.N*load.jobs)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}

func BenchmarkRestart(b *testing.B) {
	url := pgtest.URL(b)
	in := withMachines(b, url)
	for range 10 {
		in.do(submit(10_000, 8))
	}
	for b.Loop() {
		in.stop()
		in = leader(b, url, Options{})
	}
}
