package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"time"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
	"github.com/berth/berth/client"
	"github.com/berth/berth/store/embedded"
)

func distantDatabase(r *run) error {
	for _, kind := range []string{"plain", "with idempotency keys"} {
		near, err := r.submitFrom(0, kind != "plain")
		if err != nil {
			return err
		}
		far, err := r.submitFrom(5*time.Millisecond, kind != "plain")
		if err != nil {
			return err
		}
		near.Name, far.Name = kind+", near", kind+", 5 ms away"
		r.record(near, far.AtLeast(0.7*near.Value))
	}
	return nil
}

// submitFrom measures single submissions to a server whose database is some way off.
func (r *run) submitFrom(roundTrip time.Duration, keyed bool) (rate report.Figure, _ error) {
	ctx, hangUp := context.WithCancel(r.ctx)
	defer hangUp()
	database, _, err := embedded.StartTemporary(ctx, embedded.Options{Dir: cmp.Or(r.Dir, os.TempDir())})
	if err != nil {
		return rate, err
	}
	defer func() { _ = database.Close() }()
	url := database.URL()
	if roundTrip > 0 {
		if url, err = service.Distant(ctx, url, roundTrip); err != nil {
			return rate, err
		}
	}
	s, err := r.newSite(load.Uniform, r.scaled(slurmMachines), "--database-url", url)
	if err != nil {
		return rate, err
	}
	defer s.Remove()
	var requests []service.Request
	for _, request := range load.WireJobs(s.jobs.Take(30 * len(s.machines))) {
		var headers []string
		if keyed {
			headers = []string{"Idempotency-Key: " + rand.Text()}
		}
		requests = append(requests, s.Request(http.MethodPost, client.Prefix+"/jobs", request, headers...))
	}
	s.live = len(requests)
	_, took, err := s.Flood(ctx, 256, requests, isRunning)
	return report.Rate("", len(requests), took), cmp.Or(err, s.check())
}
