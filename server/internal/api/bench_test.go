package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

const benchJob = `{"name": "train", "resources": {"memory": "4GiB", "cpu": 0.5}}`

// benchServer returns a function that calls a server of 1,000 machines and discards the answer.
func benchServer(b *testing.B) func(method, path, body string) {
	s := servertest.Start(b)
	call := func(method, path, body string) {
		request, _ := http.NewRequestWithContext(b.Context(), method, s.URL+client.Prefix+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+s.AdminToken)
		response, err := s.HTTPClient.Do(request)
		if err != nil {
			b.Error(err)
			return
		}
		defer func() { _ = response.Body.Close() }()
		if _, _ = io.Copy(io.Discard, response.Body); response.StatusCode >= 300 {
			b.Error(path, response.Status)
		}
	}
	machines := make([]string, 1000)
	for i := range machines {
		machines[i] = fmt.Sprintf(`{"name": "node%d", "resources": {"memory": "256GiB", "cpu": 64}}`, i)
	}
	call("POST", "/machines/batch", `{"machines": [`+strings.Join(machines, ",")+`]}`)
	b.ReportAllocs()
	return call
}

func BenchmarkSubmit(b *testing.B) {
	call := benchServer(b)
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			call("POST", "/jobs", benchJob)
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
}

func BenchmarkSubmitBatch(b *testing.B) {
	call := benchServer(b)
	batch := `{"jobs": [` + repeated(benchJob, client.MaxBatch) + `]}`
	for b.Loop() {
		call("POST", "/jobs/batch", batch)
	}
	b.ReportMetric(float64(b.N*client.MaxBatch)/b.Elapsed().Seconds(), "jobs/s")
}

func BenchmarkList(b *testing.B) {
	call := benchServer(b)
	for range 10 {
		call("POST", "/jobs/batch", `{"jobs": [`+repeated(benchJob, client.MaxBatch)+`]}`)
	}
	for _, query := range []string{"limit=1000", "state=deferred", "name=none", "code=class_paused"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				call("GET", "/jobs?"+query, "")
			}
		})
	}
}
