package agent

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/nodepool"
)

const (
	// recheckEvery is how often a fault is tested again, and retryAccounts a missing account or a busy port.
	recheckEvery  = time.Second
	retryAccounts = 5 * time.Second
	// A fault that comes back within relapseTime was not mended, so it is left for twice as long, up to longestRest.
	relapseTime = 10 * time.Second
	longestRest = 5 * time.Minute
	trimEvery   = 10 * time.Second

	maxLine   = 900
	trialName = "trial"
)

// health is what keeps the agent from starting processes. agent.mu guards it.
type health struct {
	nodepool.Health
	unsent bool

	cannotStart, complaint string // the agent's own fault, and its Check's; Fault is the first that is set
	rest                   time.Duration
	faultAt, mendedAt      time.Time
}

// oneLine makes text fit to be a reason or a cause.
func oneLine(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxLine)], "?")
}

// changeHealth has the reporter send the result, no later than any exit that follows. The change must not write to the lists.
func (a *agent) changeHealth(change func(*health)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	was := a.health.Health
	change(&a.health)
	if a.health.Fault = cmp.Or(a.health.cannotStart, a.health.complaint); !was.Equal(a.health.Health) {
		a.health.unsent = true
		a.wakeReporter()
	}
}

func (a *agent) noteFault(fault string) {
	a.changeHealth(func(h *health) {
		if h.cannotStart != "" {
			return
		}
		if h.rest = min(max(2*h.rest, recheckEvery), longestRest); time.Since(h.mendedAt) > relapseTime {
			h.rest = 0
		}
		h.cannotStart, h.faultAt = oneLine("it cannot start processes: "+fault), time.Now()
		a.Log.Error().Str("fault", fault).Msg("cannot start processes; the machine is drained until it can")
	})
}

func (a *agent) noteNoAccount(user string) {
	a.changeHealth(func(h *health) { h.NoAccount = union(h.NoAccount, user) })
}

func union[T cmp.Ordered](set []T, more ...T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, more))))
}

// nurse tests each part of the agent's ill health again until ctx ends, and keeps output within its budget.
func (a *agent) nurse(ctx context.Context) {
	faults, others, trims := time.Tick(recheckEvery), time.Tick(retryAccounts), time.Tick(trimEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-faults:
			a.recheckFault(ctx)
		case <-others:
			a.recheckAccountsAndPorts()
		case <-trims:
			if a.outputKept.Swap(false) {
				a.data.Trim(a.OutputBudget)
			}
		}
	}
}

func (a *agent) recheckFault(ctx context.Context) {
	a.mu.Lock()
	h := a.health
	a.mu.Unlock()
	if h.cannotStart == "" || time.Since(h.faultAt) < h.rest {
		return
	}
	if a.data.Trim(a.OutputBudget); a.tryStarting(ctx) != nil {
		return
	}
	a.Log.Info().Msg("can start processes again")
	a.changeHealth(func(h *health) { h.cannotStart, h.mendedAt = "", time.Now() })
}

// tryStarting mends what it can, and then starts a command in the way that jobs are started.
func (a *agent) tryStarting(ctx context.Context) error {
	if err := a.data.mend(); err != nil {
		return err
	}
	if err := a.watermark.mend(); err != nil {
		return err
	}
	spec := supervisor.Spec{Name: trialName, Command: []string{"true"}, Env: []string{"PATH=" + defaultPath}, Home: "/", Memory: 64 * mebibyte, Weight: 1, OutputBudget: a.OutputBudget}
	if a.cgroups.Commands != "" {
		if _, err := prepareCgroups(ctx); err != nil {
			return err
		}
		spec.Cgroup, spec.ShutdownMark = filepath.Join(a.cgroups.Commands, trialName+"-"+a.join.Instance), a.cgroups.ShutdownMark
	}
	trial := supervisor.Pool{Spool: a.pool.Spool, Cgroup: a.pool.Cgroup} // so that a new supervisor is tried too
	p, err := trial.Start(spec)
	if err != nil {
		return err
	}
	if exit := p.Watch(func() {}); exit.Fault {
		err = errors.New(exit.StartError)
	}
	return errors.Join(err, p.Remove(false), trial.Close())
}

func (a *agent) recheckAccountsAndPorts() {
	a.mu.Lock()
	h := a.health.Health
	a.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(h.NoAccount), func(user string) bool {
		_, err := a.accounts.of(user)
		return err != nil
	})
	freed := slices.DeleteFunc(slices.Clone(h.BusyPorts), portIsBusy)
	a.changeHealth(func(h *health) {
		h.NoAccount = slices.DeleteFunc(slices.Clone(h.NoAccount), func(user string) bool { return slices.Contains(found, user) })
		h.BusyPorts = slices.DeleteFunc(slices.Clone(h.BusyPorts), func(port int) bool {
			_, free := slices.BinarySearch(freed, port)
			return free
		})
	})
}

// scanPorts finds those of the machine's ports that are in use already. One taken later is found when it is granted.
func (a *agent) scanPorts(ranges []string) {
	var busy []int
	for _, text := range ranges {
		ports, _ := nodepool.ParsePortRange(text) // the server wrote it
		for port := ports.First; port <= ports.Last; port++ {
			if portIsBusy(port) {
				busy = append(busy, port)
			}
		}
	}
	a.changeHealth(func(h *health) { h.BusyPorts = union(h.BusyPorts, busy...) })
}

// portIsBusy reports whether something listens on a TCP port. Binding without listening takes no connection from it.
func portIsBusy(port int) bool {
	for family, address := range map[int]syscall.Sockaddr{syscall.AF_INET: &syscall.SockaddrInet4{Port: port}, syscall.AF_INET6: &syscall.SockaddrInet6{Port: port}} {
		syscall.ForkLock.RLock()
		socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
		if err == nil {
			_ = syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) // so that closed connections do not count
			err = syscall.Bind(socket, address)
			_ = syscall.Close(socket)
		}
		if syscall.ForkLock.RUnlock(); errors.Is(err, syscall.EADDRINUSE) {
			return true
		}
	}
	return false
}
