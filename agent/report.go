package agent

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

const (
	reportBytes     = 512 << 10 // of output in one report
	reportProcesses = 200

	// A running process's output is sent at most this often and this fast, so that none can flood the database.
	outputInterval       = 100 * time.Millisecond
	outputBytesPerSecond = 1 << 20

	// A report costs as much as a few short commands do. So while most of the machine's processes are too
	// young to tell from short ones, news waits for their exits, until gatherTime after the last report.
	gatherTime = 10 * time.Millisecond
	youngFor   = 50 * time.Millisecond
)

// progress is how much the server has heard of a process.
type progress struct {
	offsets             [2]int64 // by client.Stream
	initialized, exited bool
	condemned           bool      // it has been told that the process is unhealthy
	due                 time.Time // of its next report, unless it exits first
}

func (a *agent) wakeReporter() {
	select {
	case a.news <- struct{}{}:
	default:
	}
}

// report sends news until ctx ends. What arrives during one call shares the next.
func (a *agent) report(ctx context.Context) {
	trouble := troubleLog{log: a.Log, failing: "cannot report; output and exits are kept", mended: "reporting again"}
	var sentAt time.Time
	for ctx.Err() == nil {
		a.gather(sentAt.Add(gatherTime))
		processes, health, later := a.takeUnsent()
		if len(processes) == 0 && health == nil {
			select {
			case <-ctx.Done():
			case <-a.news:
			case <-later:
			}
			continue
		}
		err := a.send(ctx, processes, health)
		sentAt = time.Now()
		if trouble.note(ctx, err); err != nil {
			sleep(ctx, retryPause)
		}
	}
}

// gather returns once there are as many exits to report as young processes that go on, or at the deadline.
func (a *agent) gather(deadline time.Time) {
	for timeout := time.After(time.Until(deadline)); a.moreExitsLikely(); {
		select {
		case <-a.news:
		case <-timeout:
			return
		}
	}
}

func (a *agent) moreExitsLikely() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	balance, now := 0, time.Now()
	for _, p := range a.processes {
		if p.exit != nil && !p.exited {
			balance--
		} else if p.exit == nil && now.Sub(p.addedAt) < youngFor {
			balance++
		}
	}
	return balance > 0
}

// unsent is a process as it was when the health was read, so that no exit is sent ahead of the fault behind it.
type unsent struct {
	*process
	handle  *supervisor.Process
	exit    *supervisor.Exit
	verdict string
}

// takeUnsent returns what to report now, and when to look for more.
func (a *agent) takeUnsent() (processes []unsent, health *nodepool.Health, later <-chan time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.health.unsent {
		health, a.health.unsent = new(a.health.Health), false
	}
	now := time.Now()
	for _, p := range a.processes {
		switch {
		case !p.unsent || len(processes) == reportProcesses:
		case p.exit != nil || !p.due.After(now):
			p.unsent, processes = false, append(processes, unsent{p, p.handle, p.exit, p.unhealthy})
		case later == nil:
			later = time.After(outputInterval)
		}
	}
	return processes, health, later
}

func (a *agent) send(ctx context.Context, processes []unsent, health *nodepool.Health) (err error) {
	report := client.Report{Health: health}
	entries := make([][]client.ProcessReport, len(processes))
	for i, p := range processes {
		entries[i] = a.entriesOf(p, reportBytes/int64(len(processes)))
		report.Processes = append(report.Processes, entries[i]...)
	}
	var receipt client.Receipt
	if len(report.Processes) > 0 || health != nil {
		receipt, err = a.Client.Report(ctx, a.Name, report)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		a.health.unsent = a.health.unsent || health != nil
		for _, p := range processes {
			p.unsent = true
		}
		return err
	}
	for i, p := range processes {
		p.keep = p.keep || slices.Contains(receipt.Keep, p.id)
		for _, entry := range entries[i] {
			p.heard(entry)
		}
	}
	return nil
}

// heard notes that the server has an entry. It needs agent.mu.
func (p *process) heard(entry client.ProcessReport) {
	p.initialized, p.condemned = p.initialized || entry.Initialized, p.condemned || entry.Unhealthy != ""
	if size := len(entry.Output); size > 0 || entry.Skipped {
		p.offsets[entry.Stream], p.unsent = entry.Offset+int64(size), true // there may be more
		p.due = time.Now().Add(max(outputInterval, time.Duration(size)*time.Second/outputBytesPerSecond))
	}
	if entry.Exit != nil && !p.exited {
		p.exited, p.unsent = true, false
		close(p.reported)
	}
}

// entriesOf includes the exit only after the last of the output.
func (a *agent) entriesOf(p unsent, limit int64) (entries []client.ProcessReport) {
	last, complete := client.ProcessReport{ID: p.id}, true
	if p.handle != nil {
		last.Initialized = (p.handle.Initialized != "" || p.handle.Check != nil) && !p.initialized && p.handle.Status().Initialized
		if !p.condemned && p.exit == nil {
			last.Unhealthy = p.verdict
		}
		for stream := client.Stdout; stream == client.Stdout || stream == client.Stderr && p.handle.Attached; stream++ {
			entry, more := a.nextOutput(p, stream, limit)
			if complete = complete && !more; len(entry.Output) > 0 || entry.Skipped {
				entries = append(entries, entry)
			}
		}
	}
	if p.exit != nil && complete && !p.exited {
		last.Exit = p.told()
	}
	if last.Initialized || last.Unhealthy != "" || last.Exit != nil {
		entries = append(entries, last)
	}
	return entries
}

// nextOutput reports whether, if the process has ended, there is more to send after the entry.
func (a *agent) nextOutput(p unsent, stream client.Stream, limit int64) (entry client.ProcessReport, more bool) {
	from := p.offsets[stream]
	entry = client.ProcessReport{ID: p.id, Stream: stream, File: a.data.OutputFile(p.id.String(), int(stream))}
	if p.exit != nil && p.exit.Written[stream] == from && !p.exit.Lost && p.handle.OutputBudget > 0 {
		return entry, false
	}
	var err error
	if entry.Offset, entry.Output, err = p.handle.NextOutput(int(stream), from, limit); err != nil {
		a.Log.Error().Err(err).Int64("job", p.id.Job).Msg("cannot read a process's output")
	}
	if p.exit != nil && len(entry.Output) == 0 {
		entry.Offset = max(from, p.exit.Written[stream]) // the server must learn of an end that is not in the file
	}
	entry.Skipped = entry.Offset > from
	return entry, p.exit != nil && len(entry.Output) > 0 && entry.Offset+int64(len(entry.Output)) != p.exit.Written[stream]
}

// sendExcerpt answers an order to read a file. After a failure the reader asks again.
func (a *agent) sendExcerpt(ctx context.Context, order client.ReadOrder) {
	name, stream := order.ID.String(), int(order.Stream&1)
	if order.Follow {
		_ = a.data.NoteFollower(name, stream, order.Offset) // the files may have gone
	}
	report := client.ExcerptReport{Ticket: order.Ticket}
	var err error
	if report.Offset, report.Data, err = a.data.ReadOutput(name, stream, order.Offset, min(max(order.Limit, 0), client.MaxExcerpt)); err != nil {
		a.Log.Error().Err(err).Int64("job", order.ID.Job).Msg("cannot read a process's output")
	}
	_ = a.Client.RetryingFor(-1).SendExcerpt(ctx, a.Name, report)
}
