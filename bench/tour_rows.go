package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/bench/internal/load"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/bench/internal/service"
)

func tourRows() []row {
	return []row{
		{"tour/small", "every route, page and command with 10 jobs", func(r *run) error {
			s, err := r.newSite(load.Mixed, 1)
			if err != nil {
				return err
			}
			if _, err := s.submit(s.jobs.Take(10)); err != nil {
				return err
			}
			return s.tours()
		}},
		{"tour/large", "every route, page and command with 10,000 machines and 100,000 jobs", func(r *run) error {
			s, err := r.usualSite(load.Mixed, usualJobs)
			if err != nil {
				return err
			}
			return s.tours()
		}},
		{"tour/dashboards", "pages with 100,000 waiting, and what 50 open dashboards cost submissions", dashboards},
	}
}

// A guide takes one step, and returns its answer and how long it took.
type guide func(do, input string) ([]byte, time.Duration, error)

// dialLater connects at a tour's first step. The census before it may outlast the server's patience with a silent connection.
func (s *site) dialLater() func() (*service.Conn, error) {
	return sync.OnceValues(func() (*service.Conn, error) { return s.Dial(s.ctx) })
}

func (s *site) tours() error {
	dial := s.dialLater()
	err := s.tour("", routeTour, func(do, input string) ([]byte, time.Duration, error) {
		conn, err := dial()
		if err != nil {
			return nil, 0, err
		}
		method, path, _ := strings.Cut(do, " ")
		return conn.Do(s.api(method, path, []byte(input)))
	})
	if err != nil {
		return err
	}
	if err := s.tourPages(); err != nil {
		return err
	}
	err = s.tour("berth ", commandTour, func(do, input string) ([]byte, time.Duration, error) {
		var complaint bytes.Buffer
		command := s.Command(s.ctx, strings.Fields(do)...)
		command.Stdin, command.Stderr = strings.NewReader(input), &complaint
		start := time.Now()
		output, err := command.Output()
		if err != nil {
			return nil, 0, fmt.Errorf("%w: %s", err, &complaint)
		}
		return output, time.Since(start), nil
	})
	return cmp.Or(err, s.check())
}

func (s *site) tourPages() error {
	dial := s.dialLater()
	var largest []byte
	var largestPage string
	err := s.tour("page ", pageTour, func(page, _ string) ([]byte, time.Duration, error) {
		conn, err := dial()
		if err != nil {
			return nil, 0, err
		}
		body, took, err := conn.Do(s.Request(http.MethodGet, page, nil))
		if len(body) > len(largest) && strings.HasPrefix(conn.Header.Get("Content-Type"), "text/html") {
			largest, largestPage = body, page
		}
		return body, took, err
	})
	if err == nil {
		s.record(report.Amount("largest page, uncompressed: "+largestPage, float64(len(largest))/1000, report.Kilobytes).AtMost(200))
	}
	return err
}

// tour takes the steps in order, many times, and records the 99th percentile of each.
func (s *site) tour(prefix string, steps []step, take guide) error {
	found, err := s.census()
	if err != nil {
		return err
	}
	if len(found.waiting) == 0 || len(found.running) == 0 {
		return errors.New("a tour needs a running job and a waiting one: try another seed or scale")
	}
	words := map[string]string{
		"{waiting}": fmt.Sprint(found.waiting[len(found.waiting)/2]), "{running}": fmt.Sprint(found.running[0]), "{name}": s.machines[0].Name,
		"{document}": s.workload.Config, "{changed document}": "allotment: 1024TiB\n" + s.workload.Config,
	}
	fill := func(text string) string {
		for word, value := range words {
			text = strings.ReplaceAll(text, word, value)
		}
		return text
	}
	samples := make([]report.Samples, len(steps))
	_, err = s.sample(100, func() (time.Duration, error) {
		for i, step := range steps {
			answer, took, err := take(fill(step.do), fill(step.input))
			if err != nil {
				return 0, fmt.Errorf("%s%s: %w", prefix, step.do, err)
			}
			samples[i] = append(samples[i], took)
			if step.save != "" {
				words[step.save] = idOf(answer)
			}
		}
		return 0, nil
	})
	if err != nil {
		return err
	}
	for i, step := range steps {
		figure := report.Time(prefix+step.do+", p99", samples[i].Percentile(99)).AtMost(100)
		if step.heavy {
			figure = figure.AtMost(1000)
		}
		s.record(figure)
	}
	return nil
}

// idOf returns the id of a JSON object, or else the whole answer.
func idOf(answer []byte) string {
	var object struct {
		ID jsontext.Value `json:"id"`
	}
	if json.Unmarshal(answer, &object) == nil {
		answer = object.ID
	}
	return strings.Trim(string(answer), "\"\n")
}

func dashboards(r *run) error {
	s, err := r.newSite(load.Mixed, r.scaled(usualMachines))
	if err != nil {
		return err
	}
	if err := s.fillBacklog(r.scaled(usualJobs)); err != nil {
		return err
	}
	if err := s.tourPages(); err != nil {
		return err
	}
	took := map[bool]time.Duration{}
	var refreshes atomic.Int64
	var refreshed int64 // while submissions were timed
	each := r.scaled(20_000)
	// In this order the growing backlog weighs on both kinds of round alike.
	for _, watched := range []bool{false, true, true, false, true, false, false, true} {
		requests := s.singles(each)
		ctx, closeAll := context.WithCancel(r.ctx)
		var viewers errgroup.Group
		if watched {
			err = s.openDashboards(ctx, &viewers, &refreshes)
		}
		time.Sleep(time.Second) // no page refreshes sooner
		before := refreshes.Load()
		_, round, flooding := s.Flood(r.ctx, clients, requests, `"state"`)
		refreshed += refreshes.Load() - before
		closeAll()
		if err := cmp.Or(err, flooding, viewers.Wait()); err != nil {
			return err
		}
		took[watched] += round
	}
	if refreshed == 0 && r.Scale >= 1 {
		return errors.New("no dashboard refreshed while submissions were timed")
	}
	r.record(
		report.Rate("submissions, no dashboard open", 4*each, took[false]),
		report.Rate("submissions, 50 open", 4*each, took[true]),
		report.Rate("their refreshes meanwhile", int(refreshed), took[true]),
		report.Amount("cost to submissions", 100*(1-took[false].Seconds()/took[true].Seconds()), report.Percent).AtMost(10),
	)
	return s.check()
}

// openDashboards loads 50 live pages, which then refresh as the dashboard's script does until ctx ends.
func (s *site) openDashboards(ctx context.Context, viewers *errgroup.Group, refreshes *atomic.Int64) error {
	pages := []string{"/", "/", "/jobs", "/nodepools", jobPath(int64(s.live/2), "")}
	for i := range 50 {
		conn, err := s.Dial(ctx)
		if err != nil {
			return err
		}
		page := pages[i%len(pages)]
		refresh := s.Request(http.MethodGet, page, nil, "Berth-Refresh: 1")
		if _, _, err := conn.Do(refresh); err != nil {
			return err
		}
		viewers.Go(func() error { return keepRefreshing(ctx, conn, refresh, refreshes) })
	}
	return nil
}

func keepRefreshing(ctx context.Context, conn *service.Conn, refresh service.Request, refreshes *atomic.Int64) error {
	for {
		pause, err := strconv.Atoi(conn.Header.Get("Berth-Refresh-After"))
		if err != nil {
			return fmt.Errorf("a page did not say when to refresh: %w", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Duration(pause) * time.Millisecond):
		}
		if _, _, err := conn.Do(refresh); ctx.Err() == nil && err != nil {
			return err
		}
		refreshes.Add(1)
	}
}
