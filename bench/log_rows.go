package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/berth/berth/bench/internal/replay"
	"github.com/berth/berth/bench/internal/report"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/swf"
)

func logRows() []row {
	return []row{
		{"log/peers", "a job log under EASY backfilling and first-come-first-served", withLog(logPeers)},
		{"log/machines", "the log on one-processor machines, beside EASY", withLog(logOn(replay.Berth{}))},
		{"log/one-machine", "the log on one machine, beside EASY", withLog(logOn(replay.Berth{OneMachine: true}))},
		{"log/machines-untimed", "on one-processor machines with no time limits, beside first-come-first-served", withLog(logOn(replay.Berth{NoLimits: true}))},
		{"log/one-untimed", "on one machine with no time limits, beside first-come-first-served", withLog(logOn(replay.Berth{OneMachine: true, NoLimits: true}))},
		{"log/forecast", "the error of forecasts made on arrival, on one machine with no time limits", withLog(logForecast)},
	}
}

func withLog(play func(*run, *swf.Log) error) func(*run) error {
	return func(r *run) error {
		if r.SWF == "" {
			r.say("  not run: give a log with --swf")
			return nil
		}
		file, err := os.Open(r.SWF)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		log, err := swf.Read(file)
		if err != nil {
			return fmt.Errorf("%s: %w", r.SWF, err)
		}
		log.Jobs = slices.DeleteFunc(log.Jobs, func(job swf.Job) bool { return job.Processors > log.Processors })
		if len(log.Jobs) == 0 {
			return fmt.Errorf("%s: no job fits its %d processors", r.SWF, log.Processors)
		}
		slices.SortStableFunc(log.Jobs, func(a, b swf.Job) int { return cmp.Compare(a.Submitted, b.Submitted) })
		log.Jobs = log.Jobs[:min(len(log.Jobs), r.scaled(len(log.Jobs)))]
		return play(r, log)
	}
}

func scoreFigures(prefix string, s replay.Score) []report.Figure {
	return []report.Figure{
		report.Amount(prefix+"mean wait", s.MeanWait, report.Seconds),
		report.Amount(prefix+"longest wait", s.LongestWait, report.Seconds),
		report.Amount(prefix+"wide jobs' mean wait", s.WideWait, report.Seconds),
		report.Amount(prefix+"mean bounded slowdown", s.Slowdown, report.Times),
	}
}

func logPeers(r *run, log *swf.Log) error {
	r.record(report.Amount(fmt.Sprintf("played on %d processors", log.Processors), float64(len(log.Jobs)), report.Jobs))
	r.record(scoreFigures("EASY: ", replay.EASY(log).Score(log))...)
	r.record(scoreFigures("first-come-first-served: ", replay.FCFS(log).Score(log))...)
	return nil
}

func logOn(berth replay.Berth) func(*run, *swf.Log) error {
	return func(r *run, log *swf.Log) (err error) {
		if berth.Config, err = config.Resolve(config.Default()); err != nil {
			return err
		}
		// The targets are multiples of the peer's figures; 0 is none.
		name, peer, targets := "EASY", replay.EASY, replay.Score{LongestWait: 1.25, WideWait: 1.25, Slowdown: 0.5}
		if berth.NoLimits {
			name, peer, targets = "FCFS", replay.FCFS, replay.Score{LongestWait: 1}
		}
		var waits replay.Waits
		took := r.timed("replay", func() { waits, err = berth.Play(r.ctx, log) })
		if err != nil {
			return err
		}
		theirs, factors := scoreFigures("", peer(log).Score(log)), scoreFigures("", targets)
		for i, figure := range scoreFigures("", waits.Score(log)) {
			r.record(figure.AtMost(factors[i].Value * theirs[i].Value).Beside(report.Peer{Name: name, Value: theirs[i].Value, SameRun: true}))
		}
		r.record(report.Time("the replay took", took))
		return nil
	}
}

func logForecast(r *run, log *swf.Log) error {
	cfg, err := config.Resolve(config.Default())
	if err != nil {
		return err
	}
	var took report.Samples
	forecasts, bounded := map[int]time.Duration{}, 0
	waits, err := replay.Berth{Config: cfg, OneMachine: true, NoLimits: true, Deferred: func(place int, explain func() *nodepool.Explanation) {
		var e *nodepool.Explanation
		if took = append(took, r.timed("explain", func() { e = explain() })); e.Estimate.Forecast != nil {
			forecasts[place] = e.Estimate.Forecast.LikelyStart.Sub(e.At)
		} else if e.Estimate.StartBy != nil { // as when only a hold that will lapse is in its way
			bounded++
		}
	}}.Play(r.ctx, log)
	if err != nil || len(forecasts) == 0 {
		r.say("  no forecast was made")
		return err
	}
	var actual report.Samples
	for place := range forecasts {
		actual = append(actual, time.Duration(waits[place]))
	}
	usual := actual.Percentile(50)
	r.record(report.Amount("waited", float64(len(took)), report.Jobs),
		report.Amount("of those, had a start_by", 100*float64(bounded)/float64(len(took)), report.Percent),
		report.Amount("of those, had a forecast", 100*float64(len(forecasts))/float64(len(took)), report.Percent),
		report.Amount("their median wait", usual.Seconds(), report.Seconds))
	// The best constant needs hindsight, and is what a forecast has to beat to be worth showing.
	for _, guess := range []struct {
		name string
		of   func(place int) time.Duration
	}{{"forecast", func(place int) time.Duration { return forecasts[place] }}, {"always the median", func(int) time.Duration { return usual }}} {
		var misses report.Samples
		var sum, near, late float64
		for place := range forecasts {
			said, was := guess.of(place), time.Duration(waits[place])
			misses, sum = append(misses, (said-was).Abs()), sum+(said-was).Abs().Seconds()
			if max(said, was) <= 2*min(said, was) {
				near++
			}
			if was > said {
				late++
			}
		}
		n := float64(len(forecasts))
		r.record(report.Amount(guess.name+": median error", misses.Percentile(50).Seconds(), report.Seconds),
			report.Amount(guess.name+": mean error", sum/n, report.Seconds),
			report.Amount(guess.name+": within a factor of two", 100*near/n, report.Percent),
			report.Amount(guess.name+": the job started later", 100*late/n, report.Percent))
	}
	r.recordTail("explanation", took, 100)
	return nil
}
