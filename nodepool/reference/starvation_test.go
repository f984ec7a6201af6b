package reference

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// stream is a cluster under default settings in which jobs end by themselves, and others keep coming.
type stream struct {
	*nodepool.Cluster
	t      *testing.T
	runs   map[string]quantity.Duration // by name
	ends   map[nodepool.JobID]nodepool.Time
	waits  map[string]quantity.Duration
	serial int
}

func newStream(t *testing.T, lines ...string) *stream {
	s := &stream{
		Cluster: nodepool.New(must(config.Resolve(config.Default())), epoch), t: t,
		runs: map[string]quantity.Duration{}, ends: map[nodepool.JobID]nodepool.Time{}, waits: map[string]quantity.Duration{},
	}
	for _, line := range lines {
		require.NoError(t, apply(s.Cluster, line))
	}
	return s
}

// submit adds jobs that run for so long once they have started.
func (s *stream) submit(name, run, fields string) {
	for _, each := range names(name) {
		s.runs[each] = duration(run)
	}
	require.NoError(s.t, apply(s.Cluster, "submit "+name+" "+fields))
}

func (s *stream) add(run, fields string) {
	s.serial++
	s.submit(fmt.Sprint("stream", s.serial), run, fields)
}

// play calls feed at each tick, until a job has started or the time is up. It returns that job's wait, or the longest there is.
func (s *stream) play(name, length, tick string, feed func()) quantity.Duration {
	for end, next := s.Now().Add(duration(length)), s.Now(); s.Now() < end; {
		if s.Now() == next {
			feed()
			next = next.Add(duration(tick))
		}
		_, changes := s.Commit()
		for _, change := range changes.Jobs {
			if j := change.After; j.State == nodepool.Running && s.ends[j.ID] == 0 {
				s.ends[j.ID], s.waits[j.Name] = s.Now().Add(s.runs[j.Name]), s.Now().Sub(j.SubmittedAt)
			} else if j.State != nodepool.Running {
				delete(s.ends, j.ID)
			}
		}
		if wait, started := s.waits[name]; started {
			return wait
		}
		s.Advance(slices.Min(slices.AppendSeq([]nodepool.Time{next, cmp.Or(s.NextDue(), never)}, maps.Values(s.ends))))
		for _, id := range slices.Sorted(maps.Keys(s.ends)) {
			if s.ends[id] <= s.Now() {
				s.End(id, nodepool.EndReleased, "")
			}
		}
		s.Pass()
	}
	return quantity.MaxDuration
}

// backlog keeps so many of the stream's jobs waiting, adding one at a tick so that their ends do not coincide.
func (s *stream) backlog(size int, add func()) func() {
	return func() {
		if s.serial-len(s.waits) < size {
			add()
		}
	}
}

func within(t *testing.T, wait quantity.Duration, most string) {
	t.Helper()
	require.LessOrEqual(t, time.Duration(wait), time.Duration(duration(most)))
}

func TestAFloodLeavesTheNextRoomToOthers(t *testing.T) {
	for _, c := range []struct{ slots, flood, job string }{
		{"16", "time_limit=1h", "time_limit=5m"}, {"1", "time_limit=1h", "time_limit=5m"}, {"16", "time_limit=1h", "time_limit=9h"}, {"16", "", ""},
	} {
		for _, after := range []string{"10m", "3d10m"} {
			s := newStream(t, "machine n1 memory=64G cpu="+c.slots)
			s.submit("first", "20m", "cpu=1 "+c.flood)
			s.submit("flood[1-3000]", "1h", "cpu=1 "+c.flood)
			s.play("", after, "5m", func() {})
			s.submit("other", "5m", "user=bob cpu=1 "+c.job)
			within(t, s.play("other", "1d", "1h", func() {}), "10m")
		}
	}
}

func TestACapIsHeldLikeAMachine(t *testing.T) {
	for _, limit := range []string{"", " time_limit=1h"} {
		waitUnder := func(lines ...string) quantity.Duration {
			s := newStream(t, lines...)
			feed := s.backlog(4, func() { s.add("1h", "gpu=1"+limit) })
			s.play("", "3h", "13m", feed)
			s.submit("large", "1h", "gpu=4"+limit)
			return s.play("large", "10d", "13m", feed)
		}
		alone := waitUnder("machine n1 memory=64G cpu=64 gpu=4")
		within(t, alone, "6h")
		for _, limited := range []string{
			"class {name: fixed, policy: FIXED_SHARE, default: true, limit: {gpu: 4}}", "set {user_limit: {gpu: 4}}", "team {name: lab, users: [ann], limit: {gpu: 4}}",
		} {
			within(t, waitUnder("machine n1 memory=64G cpu=64 gpu=16", limited)-alone, "15m")
		}
	}
}

func TestJobsThatWantDifferentMachinesHaveHoldsAtOnce(t *testing.T) {
	waitBeside := func(other bool) quantity.Duration {
		s := newStream(t, "machine a memory=64G cpu=8 label.model=A", "machine b[1-2] memory=64G cpu=4 label.model=B")
		if other {
			s.submit("long", "9d", "user=cy cpu=8 in.model=A time_limit=9d")
			s.submit("next", "1h", "user=cy cpu=8 in.model=A time_limit=1h")
		}
		feed := func() { s.add("1h", "cpu=1 in.model=B time_limit=1h") }
		s.play("", "1d", "8m", feed)
		s.submit("wide", "1h", "user=bob cpu=4 processes=2 in.model=B time_limit=1h")
		return s.play("wide", "10d", "8m", feed)
	}
	within(t, waitBeside(false), "6h")
	require.Equal(t, waitBeside(false), waitBeside(true))
}

func TestALargeFairShareProcessGetsItsRoom(t *testing.T) {
	s := newStream(t, "machine n[1-4] memory=64G cpu=8")
	feed := s.backlog(12, func() { s.add("50m", fmt.Sprintf("user=u%d class=normal cpu=1", s.serial%12)) })
	s.play("", "3h", "1m", feed)
	s.submit("large", "1h", "user=bob class=normal cpu=8")
	within(t, s.play("large", "10d", "1m", feed), "3h")
}

func TestAHoldLastsAmongSlowJobs(t *testing.T) {
	s := newStream(t, "machine n[1-8] memory=64G cpu=4")
	feed := s.backlog(8, func() { s.add("1d", "cpu=1") })
	s.play("", "3d", "40m", feed)
	s.submit("wide", "1h", "user=bob cpu=4 processes=3")
	within(t, s.play("wide", "30d", "40m", feed), "30h")
}

func TestAStuckHoldLetsOthersWork(t *testing.T) {
	s := newStream(t, "machine n[1-4] memory=64G cpu=4")
	s.submit("week", "7d", "user=cy cpu=1")
	feed := func() { s.add("30m", "cpu=1") }
	s.play("", "1h", "10m", feed)
	s.submit("all", "1h", "user=bob cpu=4 processes=4")
	within(t, s.play("all", "30d", "10m", feed), "7d1h")
	delayed := slices.DeleteFunc(slices.Collect(maps.Values(s.waits)), func(wait quantity.Duration) bool { return wait == 0 })
	require.Less(t, len(delayed), len(s.waits)/50)
}

// Whatever keeps coming, and under whatever caps, a job that could run starts within a few of the stream's longest runs.
func TestEveryJobStartsUnderAnEndlessStream(t *testing.T) {
	t.Parallel()
	for seed := range uint64(cmp.Or(*histories, 60)) {
		g := &generator{Rand: rand.New(rand.NewPCG(*firstSeed+seed, 3))}
		limit := pick(g, []string{"", "{cpu: 8}", "{cpu: 10}", "{cpu: 8, jobs: 5}"})
		s := newStream(t, "machine n[1-3] memory=16G cpu=4", pick(g, []string{
			"set {user_limit: " + limit + "}", "set {queue_order: fifo}", "team {name: lab, users: [ann, bob, cy], limit: " + cmp.Or(limit, "{}") + "}",
			"class {name: fixed, policy: FIXED_SHARE, default: true, limit: " + cmp.Or(limit, "{}") + "}",
		}))
		class, timed := g.one("fixed fixed normal"), g.IntN(3)
		fields := func(run string) string {
			limit := " time_limit=" + run
			if timed == 0 || timed == 1 && g.IntN(2) == 0 {
				limit = ""
			}
			return " class=" + class + " user=" + g.one("ann bob cy") + limit
		}
		feed := s.backlog(6, func() {
			run := g.one("10m 25m 1h 3h")
			s.add(run, "cpu="+g.one("1 1 2")+fields(run))
		})
		s.play("", "10h", "3m", feed)
		s.submit("large", "1h", "cpu=4 processes="+g.one("1 2")+fields("1h"))
		if wait := s.play("large", "3d", "3m", feed); wait > duration("2d") {
			t.Errorf("seed %d: the job still waits, with %+v", *firstSeed+seed, s.Deferral(archive(nil).named(s.Cluster, "large")))
		}
	}
}
