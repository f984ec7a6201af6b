package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/client"
)

const (
	reportBytes     = 512 << 10 // of output in one report
	reportProcesses = 200

	// A running process's output is sent at most this often and this fast, so that none can flood the database.
	outputInterval       = 100 * time.Millisecond
	outputBytesPerSecond = 1 << 20
)

// progress is how much the server has heard of a process.
type progress struct {
	offset      int64
	initialized bool
	due         time.Time // of its next report, unless it exits first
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
	for ctx.Err() == nil {
		processes, later := a.takeUnsent()
		if len(processes) == 0 {
			select {
			case <-ctx.Done():
			case <-a.news:
			case <-later:
			}
			continue
		}
		err := a.send(ctx, processes)
		if trouble.note(ctx, err); err != nil {
			sleep(ctx, retryPause)
		}
	}
}

// takeUnsent returns the processes to report now, and when to look for more.
func (a *agent) takeUnsent() (processes []*process, later <-chan time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	for _, p := range a.processes {
		switch {
		case !p.unsent || len(processes) == reportProcesses:
		case p.exit != nil || !p.due.After(now):
			p.unsent, processes = false, append(processes, p)
		case later == nil:
			later = time.After(outputInterval)
		}
	}
	return processes, later
}

func (a *agent) send(ctx context.Context, processes []*process) (err error) {
	var report client.Report
	entries := make([]client.ProcessReport, len(processes))
	for i, p := range processes {
		entries[i] = a.entryOf(p, reportBytes/int64(len(processes)))
		if e := entries[i]; len(e.Output) > 0 || e.Initialized || e.Exit != nil {
			report.Processes = append(report.Processes, e)
		}
	}
	if len(report.Processes) > 0 {
		err = a.Client.Report(ctx, a.Name, report)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, p := range processes {
		entry := entries[i]
		p.unsent = entry.Exit == nil && (p.unsent || len(entry.Output) > 0) || err != nil
		if size := len(entry.Output); err == nil {
			p.offset, p.initialized = entry.Offset+int64(size), p.initialized || entry.Initialized
			if size > 0 {
				p.due = time.Now().Add(max(outputInterval, time.Duration(size)*time.Second/outputBytesPerSecond))
			}
		}
	}
	return err
}

// entryOf includes the exit only with the last of the output.
func (a *agent) entryOf(p *process, limit int64) client.ProcessReport {
	a.mu.Lock()
	handle, exit := p.handle, p.exit
	a.mu.Unlock()
	entry := client.ProcessReport{ID: p.id}
	if handle != nil {
		entry.Initialized = handle.Initialized != "" && !p.initialized && handle.Status().Initialized
		var err error
		if entry.Offset, entry.Output, err = handle.Output(p.offset, limit); err == nil && exit != nil && len(entry.Output) > 0 {
			if _, more, _ := handle.Output(entry.Offset+int64(len(entry.Output)), 1); len(more) > 0 {
				return entry
			}
		}
		if exit != nil && (err != nil || exit.OutputError != "") {
			why := exit.OutputError
			if err != nil {
				why = err.Error()
			}
			entry.Output = fmt.Appendf(entry.Output, "\n[berth: output truncated: %s]\n", why)
		}
	}
	if exit != nil {
		entry.Exit = &client.Exit{Code: exit.Code, Cause: p.cause()}
	}
	return entry
}
