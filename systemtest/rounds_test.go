package systemtest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"
)

var (
	longRun = flag.Duration("faults.for", 0, "begin rounds of faults for this long")
	seed    = flag.Uint64("faults.seed", 0, "seeds the load and the order of faults; each round adds 1, and 0 starts the rounds at random")
)

func isLong() bool { return *longRun > 0 }

func runRounds(t *testing.T) {
	next := cmp.Or(*seed, rand.Uint64N(1e9))
	for end := time.Now().Add(*longRun); time.Now().Before(end); next++ {
		t.Run(fmt.Sprint("seed=", next), func(t *testing.T) { runRound(t, next) })
	}
}

// runRound puts each fault once to a new installation. With an odd seed no process is given cause to run again,
// and the checks allow none to.
func runRound(t *testing.T, seed uint64) {
	all := slices.Concat(serverFaults, sweepFaults, []fault{stepServerClocks, failWorkOnOneMachine})
	if seed%2 == 0 {
		all = slices.Concat(all, machineFaults, []fault{failHealthCheck})
	}
	roundTrip := []time.Duration{0, 3 * time.Millisecond, 5 * time.Millisecond, 0}[seed%4]
	t.Logf("the database is %s away", roundTrip)
	s := newDistantSite(t, roundTrip)
	l := startLoad(s, seed, easyPace)
	random := rand.New(rand.NewPCG(seed, 0))
	l.repeat(20*time.Second, func(ctx context.Context) error { return l.newSweep().run(ctx) })
	for _, i := range random.Perm(len(all)) {
		l.advance(random.Int64N(200))
		t.Log(time.Now().Format(time.TimeOnly), all[i].name)
		all[i].apply(s, l)
	}
	l.check(s)
}

// stepServerClocks needs the long run's build. A busy machine can cost a leader its lease too, but not every time.
var stepServerClocks = fault{"step the servers' clocks", func(s *site, l *load, _, _ *member) {
	for range 3 {
		leader, standby := s.roles()
		before := s.ask("SELECT epoch FROM lease")
		for _, step := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGUSR2} {
			leader.signal(step)
			standby.signal(syscall.SIGUSR1)
			l.advance(100)
		}
		if s.ask("SELECT epoch FROM lease") == before {
			return
		}
	}
	s.t.Error("the lease does not last through steps of the servers' clocks")
}}
