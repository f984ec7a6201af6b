package systemtest

import (
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

// tap is input that flows until it is turned off.
type tap struct {
	source io.Reader
	off    atomic.Bool
	flowed atomic.Int64
}

func (t *tap) Read(p []byte) (int, error) {
	if t.off.Load() {
		return 0, io.EOF
	}
	n, err := t.source.Read(p)
	t.flowed.Add(int64(n))
	return n, err
}

func TestAStreamInFullFlowOutlastsKilledLeaders(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	l := &load{t: t, urls: []string{s.members[0].url, s.members[1].url}}
	f := l.newFleet()
	job, err := f.admin.Submit(t.Context(), client.Request{User: f.user, Idle: true, Resources: resources(1, 1)})
	must(t, err)
	servertest.Eventually(t, "the job to run", func() bool {
		job, err = f.admin.Job(t.Context(), job.ID)
		return err == nil && len(job.Allocations) > 0
	})
	sent, echoed := sha256.New(), sha256.New()
	input := &tap{source: io.TeeReader(rand.NewChaCha8([32]byte{}), sent)}
	session, err := f.newStreams().owner.Exec(t.Context(), client.Exec{Job: job.ID, Entry: client.Entry{Command: []string{"cat"}}, Stdin: input, Stdout: echoed})
	must(t, err)
	flow := func() {
		enough := input.flowed.Load() + 6<<20 // more than there is room for on the way
		servertest.Eventually(t, "the stream to flow", func() bool { return input.flowed.Load() > enough })
	}
	for range 2 {
		flow()
		leader, standby := s.roles()
		leader.kill()
		s.awaitTakeover(standby)
		leader.start()
	}
	flow()
	input.off.Store(true)
	exit, err := session.Wait()
	if err != nil || exit != (client.EntryExit{}) || !slices.Equal(sent.Sum(nil), echoed.Sum(nil)) {
		t.Errorf("the stream ended with %+v and %v, and its checksum is %x for %x", exit, err, echoed.Sum(nil), sent.Sum(nil))
	}
	_, err = f.admin.Release(t.Context(), job.ID)
	must(t, err)
	f.finish()
}
