package servertest

import (
	"sync"
	"sync/atomic"

	"github.com/berth/berth/server/internal/loop"
)

// HoldAt stops the server's writer once it has published the first commit that matches, until resume.
func (s *Server) HoldAt(matches func(*loop.Commit) bool) (reached <-chan struct{}, resume func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(entered); <-gate })
	s.Loop.Observe(func(commit *loop.Commit) {
		if matches(commit) {
			hold()
		}
	})
	resume = sync.OnceFunc(func() { close(gate) })
	s.t.Cleanup(resume)
	return entered, resume
}

// Hold stops the writer now. The turns that are decided until resume are then stored in one transaction.
func (s *Server) Hold() (resume func()) {
	reached, resume := s.HoldAt(func(commit *loop.Commit) bool { return commit.Commands > 0 })
	s.Ahead(func(*loop.Tx) {})
	<-reached
	return resume
}

// Ahead returns once a change has been made in a turn of its own, though the writer is held. The loop decides
// no more than three such turns behind a commit.
func (s *Server) Ahead(change func(*loop.Tx)) {
	s.t.Helper()
	const worthATurn = 100
	var applied atomic.Bool
	go func() {
		_, _ = s.Loop.Do(s.t.Context(), loop.Command{Weight: worthATurn, Apply: func(tx *loop.Tx) error {
			defer applied.Store(true)
			change(tx)
			return nil
		}})
	}()
	Eventually(s.t, "a turn ahead of the writer", applied.Load)
}
