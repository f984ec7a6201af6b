package loop

import (
	"cmp"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

// holdCommits keeps the writer in an observer, once it has stored the next turn that has commands.
func (in *instance) holdCommits() (resume func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	enter := sync.OnceFunc(func() { close(entered); <-gate })
	in.Observe(func(commit *Commit) {
		if commit.Commands > 0 {
			enter()
		}
	})
	go func() {
		_, _ = in.Do(in.t.Context(), Command{Weight: overlapWeight, Apply: func(*Tx) error { return nil }})
	}()
	<-entered
	resume = sync.OnceFunc(func() { close(gate) })
	in.t.Cleanup(resume)
	return resume
}

// ahead has a command applied while commits are held.
func (in *instance) ahead(command Command) <-chan answer {
	applied, answered, apply := make(chan struct{}), make(chan answer, 1), command.Apply
	command.Weight, command.Apply = overlapWeight, func(tx *Tx) error { close(applied); return apply(tx) }
	go func() {
		result, err := in.Do(in.t.Context(), command)
		answered <- answer{result, err}
	}()
	<-applied
	return answered
}

func TestTurnsAreDecidedDuringACommitAndShownOnlyOnceStored(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	in.do(addMachine("node", 8))
	resume := in.holdCommits()
	submitted, released := in.ahead(submit(2, 8)), in.ahead(release(1))
	var fetched *nodepool.Job
	named := in.ahead(Command{Apply: func(tx *Tx) error {
		err := tx.Fetch([]nodepool.JobID{1})
		jobs, _ := in.store.FinishedJobsByID(t.Context(), []nodepool.JobID{1})
		fetched = cmp.Or(jobs...)
		return err
	}})
	require.Zero(t, in.await().Cluster.Counters().Job)
	require.Empty(t, submitted)
	resume()

	first, second := <-submitted, <-released
	require.Equal(t, nodepool.Deferred, first.Job(2).State)
	require.Equal(t, nodepool.Running, second.Job(2).State)
	require.Less(t, first.LastEvent, second.LastEvent)
	require.NoError(t, (<-named).err)
	require.NotNil(t, fetched, "Fetch waits for the turns before its own")
}

func TestTurnsThatFollowAFailedCommitAreForgotten(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	resume := in.holdCommits()
	unstorable := in.ahead(Command{Apply: func(tx *Tx) error {
		tx.update.Receipts = make([]store.Receipt, 2) // one key twice
		return submit(largeTurn/4, 1).Apply(tx)
	}})
	later := in.ahead(submit(largeTurn, 1)) // too large to share its transaction
	resume()
	require.ErrorIs(t, (<-unstorable).err, ErrUnavailable)
	require.ErrorIs(t, (<-later).err, ErrUnavailable)
	require.Zero(t, in.await().Cluster.Counters().Job)
}
