package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

const patience, glance = time.Minute, 5 * time.Millisecond

type instance struct {
	*Loop
	t     testing.TB
	store *store.Store
	stop  func()
}

func start(t testing.TB, url string, options Options) *instance {
	t.Helper()
	db, err := store.Open(t.Context(), url)
	require.NoError(t, err)
	options.Store, options.applyTime = db, cmp.Or(options.applyTime, patience) // which commands share a turn must not depend on the machine
	in := &instance{Loop: New(options), t: t, store: db}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = in.Run(ctx) }) // only a second stall is an error
	in.stop = func() {
		cancel()
		running.Wait()
		db.Close()
	}
	t.Cleanup(in.stop)
	return in
}

func leader(t testing.TB, url string, options Options) *instance {
	t.Helper()
	in := start(t, url, options)
	in.await()
	return in
}

func (in *instance) await() *Snapshot {
	in.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		if s, err := in.Snapshot(); err == nil || time.Now().After(deadline) {
			require.NoError(in.t, err)
			return s
		}
	}
}

func (in *instance) do(command Command) Result {
	in.t.Helper()
	result, err := in.Do(in.t.Context(), command)
	require.NoError(in.t, err)
	return result
}

type answer struct {
	Result
	err error
}

// stall keeps the loop inside a command until the returned function is called.
func (in *instance) stall() (resume func()) {
	entered, gate := make(chan struct{}), make(chan struct{})
	go func() {
		_, _ = in.Do(in.t.Context(), Command{Apply: func(*Tx) error { close(entered); <-gate; return nil }})
	}()
	<-entered
	resume = sync.OnceFunc(func() { close(gate) })
	in.t.Cleanup(resume)
	return resume
}

// enqueue adds a command to the queue of a stalled loop.
func (in *instance) enqueue(command Command) <-chan answer {
	queued, answered := in.Queued(), make(chan answer, 1)
	go func() {
		result, err := in.Do(in.t.Context(), command)
		answered <- answer{result, err}
	}()
	require.Eventually(in.t, func() bool { return in.Queued() > queued }, patience, glance)
	return answered
}

// together has the loop find all of the commands in its queue.
func (in *instance) together(commands ...Command) (answers []answer) {
	resume := in.stall()
	var pending []<-chan answer
	for _, command := range commands {
		pending = append(pending, in.enqueue(command))
	}
	resume()
	for _, answered := range pending {
		answers = append(answers, <-answered)
	}
	return answers
}

func resources(gib int64) quantity.List {
	return quantity.List{{Name: quantity.Memory, Value: gib << 30}, {Name: quantity.CPU, Value: gib * 100}}
}

func addMachine(name string, gib int64) Command {
	return Command{Apply: func(tx *Tx) error {
		return tx.PutMachines([]nodepool.MachineSpec{{Name: name, Resources: resources(gib)}})
	}}
}

func submit(jobs int, gib int64) Command {
	return Command{Weight: jobs, Apply: func(tx *Tx) error {
		request := nodepool.Request{Shape: &nodepool.Shape{User: "ann", Resources: resources(gib)}}
		ids, err := tx.Submit(slices.Repeat([]nodepool.Request{request}, jobs))
		if err == nil {
			tx.Remember(fmt.Append(nil, ids[0]))
		}
		return err
	}}
}

func release(id nodepool.JobID) Command {
	return Command{Urgent: true, Apply: func(tx *Tx) error {
		tx.End(id, nodepool.EndReleased, "ann")
		return nil
	}}
}

func pauseFixed(paused bool) Command {
	return Command{Cause: "configuring", Apply: func(tx *Tx) error {
		document := tx.Configuration().Document
		class, _ := config.Find(document.Classes, "fixed")
		class.Paused = &paused
		document.Classes = config.Put(document.Classes, class)
		resolved, err := config.Resolve(document)
		if err == nil {
			err = tx.Configure(resolved, "root")
		}
		return err
	}}
}

func once(command Command, user, key, body string) Command {
	command.Idempotency = &Idempotency{User: user, Key: key, Body: store.HashOf(body)}
	return command
}

func TestAnAnswerIsDecidedAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	in.do(addMachine("node", 8))
	before := in.await()
	result := in.do(submit(3, 8))
	require.Equal(t, nodepool.Running, result.Job(1).State)
	require.Greater(t, in.await().LastEvent, before.LastEvent)
	require.Nil(t, before.Cluster.Job(1))
	result = in.do(release(1))
	require.Equal(t, nodepool.Succeeded, result.Job(1).State)
	waiting := result.Cluster.Deferral(result.Job(3))
	require.Equal(t, nodepool.HostsBusy, waiting.Code)
	in.stop()
	_, err := in.Do(t.Context(), submit(1, 1))
	require.ErrorIs(t, err, ErrUnavailable)

	after := leader(t, url, Options{}).await()
	require.Equal(t, nodepool.Running, after.Cluster.Job(2).State)
	require.Equal(t, waiting, after.Cluster.Deferral(after.Cluster.Job(3)))
	require.Equal(t, result.LastEvent, after.LastEvent)
	require.Greater(t, after.Cluster.Now(), result.Cluster.Now())
	require.EqualValues(t, 1, after.Config.Version)
}

func TestABadCommandFailsAlone(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	refusal := errors.New("no")
	answers := in.together(submit(1, 1), Command{Apply: func(*Tx) error { return refusal }}, submit(1, 1))
	require.ErrorIs(t, answers[1].err, refusal)
	require.NoError(t, errors.Join(answers[0].err, answers[2].err))
	require.Same(t, answers[0].Commit, answers[2].Commit)
}

func TestAPanicUndoesOnlyItsOwnCommand(t *testing.T) {
	t.Parallel()
	for name, sabotage := range map[string]func(*Tx){
		"in the command": func(*Tx) { panic("bug") },
		"in the pass":    func(tx *Tx) { tx.Job(tx.Counters().Job).Shape = nil },
	} {
		t.Run(name, func(t *testing.T) {
			in := leader(t, pgtest.URL(t), Options{})
			in.Observe(func(*Commit) { panic("bug") })
			bad := Command{Apply: func(tx *Tx) error {
				tx.AddToken(store.Token{ID: "ghost"})
				err := submit(1, 2).Apply(tx)
				sabotage(tx)
				return err
			}}
			answers := in.together(once(submit(1, 1), "ann", "a", ""), submit(1, 1), bad, submit(1, 1))
			require.ErrorIs(t, answers[2].err, ErrPanic)
			require.NoError(t, errors.Join(answers[0].err, answers[1].err, answers[3].err))
			s := in.await()
			require.EqualValues(t, 3, s.Cluster.Counters().Job)
			require.Empty(t, s.Tokens.All())
			require.EqualValues(t, 1, s.Lease.Epoch)
			require.NoError(t, s.Cluster.Check())
		})
	}
}

func TestAnIdempotentCommandTakesEffectOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	first, other := once(submit(1, 1), "ann", "key", "body"), once(submit(1, 1), "ann", "key", "other")
	refused := once(Command{Apply: func(*Tx) error { return errors.New("no") }}, "ann", "key", "refused")
	_, err := in.Do(t.Context(), refused)
	require.EqualError(t, err, "no")

	// The first caller gives up while its command is being applied, and the repeats come before that is stored.
	ctx, giveUp := context.WithCancel(t.Context())
	slow, gate := first, make(chan struct{})
	slow.Apply = func(tx *Tx) error { giveUp(); <-gate; return first.Apply(tx) }
	_, err = in.Do(ctx, slow)
	require.ErrorIs(t, err, context.Canceled)
	repeats := make(chan answer)
	for range 8 {
		go func() {
			result, err := in.Do(t.Context(), first)
			repeats <- answer{result, err}
		}()
	}
	bobs := in.enqueue(once(submit(1, 1), "bob", "key", "body"))
	close(gate)
	outcome := func(r Result) string { return fmt.Sprint(string(r.Memo), " ", r.Replayed) }
	for range 8 {
		require.Equal(t, "1 true", outcome((<-repeats).Result))
	}
	require.Equal(t, "2 false", outcome((<-bobs).Result))

	in.stop()
	in = leader(t, url, Options{})
	require.Equal(t, "1 true", outcome(in.do(first)))
	_, err = in.Do(t.Context(), other)
	require.ErrorIs(t, err, ErrKeyReused)
	require.EqualValues(t, 2, in.await().Cluster.Counters().Job)
}

func TestAnAdminChangeIsBlamedOnlyForWhatItDid(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	in.do(addMachine("node", 8))
	in.do(submit(2, 8))
	answers := in.together(pauseFixed(true), submit(1, 64), pauseFixed(true))
	require.EqualValues(t, 2, answers[2].Config.Version, "an equal document is no new version")

	cause := func(id nodepool.JobID) string {
		history, err := in.store.History(t.Context(), id)
		require.NoError(t, err)
		return history.Spans[len(history.Spans)-1].Cause
	}
	require.Equal(t, "configuration version 2 by root", cause(2))
	require.Empty(t, cause(3))

	versions, err := in.store.ConfigVersions(t.Context(), 0, 10)
	require.NoError(t, err)
	require.Equal(t, store.ConfigVersion{Version: 2, At: answers[0].Config.At, Author: "root"}, versions[0])
	require.Len(t, versions, 2)
	version, err := in.store.ConfigVersion(t.Context(), 2)
	require.NoError(t, err)
	require.Contains(t, string(version.Document), `"paused":true`)
}

func TestAFullQueueKeepsRoomForUrgentAndSmallCommands(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{QueueSize: queueWeight/heaviest + 1})
	resume := in.stall()
	heavy := Command{Weight: heaviest, Apply: func(*Tx) error { return nil }}
	var batches []<-chan answer
	for range queueWeight / heaviest {
		batches = append(batches, in.enqueue(heavy))
	}
	_, err := in.Do(t.Context(), heavy)
	require.ErrorIs(t, err, ErrBusy)
	single := in.enqueue(submit(1, 1))
	_, err = in.Do(t.Context(), submit(1, 1))
	require.ErrorIs(t, err, ErrBusy)
	urgent := in.enqueue(release(1))
	resume()

	first := <-batches[0]
	require.Equal(t, 3, first.Commands)
	require.Same(t, first.Commit, (<-single).Commit)
	require.Same(t, first.Commit, (<-urgent).Commit)
	require.Equal(t, 1, (<-batches[len(batches)-1]).Commands)
}

func TestManyAdminChangesDoNotHoldUpOthers(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	var order []string
	step := func(name, cause string) Command {
		return Command{Cause: cause, Apply: func(*Tx) error { order = append(order, name); return nil }}
	}
	in.together(step("drain a", "a"), step("drain b", "b"), step("drain c", "c"), step("submit", ""))
	require.Equal(t, []string{"drain a", "submit", "drain b", "drain c"}, order)
}

func TestOneOwnersFloodDoesNotHoldUpAnother(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]struct {
		weight int
		time   time.Duration
	}{"by weight": {weight: heaviest}, "by time": {time: time.Nanosecond}} {
		in := leader(t, pgtest.URL(t), Options{applyTime: limit.time})
		var order []string
		by := func(owner string) Command {
			return Command{Owner: owner, Weight: limit.weight, Apply: func(*Tx) error { order = append(order, owner); return nil }}
		}
		in.together(by("ann"), by("ann"), by("ann"), by("ann"), by("bob"))
		require.Equal(t, []string{"ann", "ann", "bob", "ann", "ann"}, order, name)
	}
}

func TestAFloodDoesNotHoldUpAnAdminsChange(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{applyTime: time.Nanosecond})
	var order []string
	by := func(owner, cause string) Command {
		return Command{Owner: owner, Cause: cause, Apply: func(*Tx) error { order = append(order, owner); return nil }}
	}
	in.together(by("ann", ""), by("root", "configuration"), by("ann", ""), by("ann", ""), by("ann", ""))
	require.Equal(t, []string{"ann", "root", "ann", "ann", "ann"}, order)
}

func TestALongPassDoesNotBlameAnAdminForWhatFallsDueMeanwhile(t *testing.T) {
	t.Parallel()
	const jobs = 2 * smallPass
	in := leader(t, pgtest.URL(t), Options{})
	in.do(addMachine("small", 1))
	in.do(submit(jobs, 2))
	limit := quantity.Duration(300 * time.Millisecond)
	due := in.do(Command{Apply: func(tx *Tx) error {
		_, err := tx.Submit([]nodepool.Request{{Shape: &nodepool.Shape{User: "bob", Resources: resources(1), TimeLimit: limit}}})
		return err
	}}).Cluster.Now().Add(limit)
	added := in.do(Command{Cause: "large added by root", Apply: func(tx *Tx) error {
		time.Sleep(time.Duration(due.Sub(in.Now())))
		return addMachine("large", 2*jobs).Apply(tx)
	}})
	_, err := in.Await(t.Context(), added.Commit, func(s *Snapshot) bool { return s.Cluster.Job(jobs+1) == nil })
	require.NoError(t, err)
	history, err := in.store.History(t.Context(), jobs+1)
	require.NoError(t, err)
	require.Empty(t, history.Spans[len(history.Spans)-1].Cause)
}

func TestACommandWhoseCallerHasGoneIsNotRun(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	resume := in.stall()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := in.Do(ctx, submit(5, 1))
	require.ErrorIs(t, err, context.Canceled)
	resume()
	require.Equal(t, "1", string(in.do(submit(1, 1)).Memo))
}

func TestThePeriodicPassEndsJobsAndOtherwiseWritesNothing(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{Interval: glance})
	in.do(addMachine("node", 8))
	in.do(Command{Apply: func(tx *Tx) error {
		shape := &nodepool.Shape{User: "ann", TimeLimit: quantity.Duration(time.Second)}
		_, err := tx.Submit([]nodepool.Request{{Shape: shape}})
		return err
	}})
	in.do(submit(10, 100))
	require.Eventually(t, func() bool { return in.await().Cluster.Job(1) == nil }, patience, glance)

	before, idle := in.do(release(1)), make(chan *Commit)
	in.Observe(func(c *Commit) {
		select {
		case idle <- c:
		default:
		}
	})
	for range 5 {
		commit := <-idle
		require.Zero(t, commit.CommitTime)
		require.Greater(t, commit.Cluster.Now(), before.Cluster.Now())
	}
	require.Equal(t, before.LastEvent, in.await().LastEvent)
}

func TestATimerDoesNotWaitForThePeriodicPass(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{Interval: 2 * patience})
	in.do(addMachine("node", 8))
	in.do(Command{Apply: func(tx *Tx) error {
		_, err := tx.Submit([]nodepool.Request{{Shape: &nodepool.Shape{User: "ann", TimeLimit: quantity.Duration(time.Second)}}})
		return err
	}})
	require.Eventually(t, func() bool { return in.await().Cluster.Job(1) == nil }, patience, glance)
}

func TestTokens(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	in := leader(t, url, Options{})
	token := func(id string) store.Token {
		return store.Token{ID: id, Name: "ann", Role: "user", Hash: store.HashOf(id), CreatedBy: "root"}
	}
	before := in.do(Command{Apply: func(tx *Tx) error {
		for _, id := range []string{"kept", "revoked", "brief"} {
			tx.AddToken(token(id))
		}
		tx.DeleteToken("brief")
		return nil
	}})
	after := in.do(Command{Apply: func(tx *Tx) error { tx.DeleteToken("revoked"); return nil }})
	require.Len(t, before.Tokens.All(), 2)
	_, ok := after.Tokens.ByHash(store.HashOf("revoked"))
	require.False(t, ok)

	require.NoError(t, in.store.InsertToken(t.Context(), token("recovered")))
	require.Eventually(t, func() bool { return len(in.await().Tokens.All()) == 2 }, patience, glance)
	tokens := in.await().Tokens.All()
	in.stop()
	require.Equal(t, tokens, leader(t, url, Options{}).await().Tokens.All())
}

type logBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func (b *logBuffer) count(text string) int {
	b.Lock()
	defer b.Unlock()
	return strings.Count(b.String(), text)
}

func TestDecisionsAreLoggedAndThousandsSummarised(t *testing.T) {
	t.Parallel()
	for level, want := range map[zerolog.Level]map[string]int{
		zerolog.InfoLevel:  {`"code":"pool_empty"`: 1, "further decisions": 1, "process placed": 0},
		zerolog.DebugLevel: {"job started": 3000, "further decisions": 0, "process placed": 3000},
	} {
		var log logBuffer
		in := leader(t, pgtest.URL(t), Options{Log: zerolog.New(&log).Level(level)})
		in.do(submit(3000, 1))
		in.do(addMachine("node", 3000))
		in.stop()
		for text, n := range want {
			require.Eventually(t, func() bool { return log.count(text) == n }, patience, glance, "%s at %s", text, level)
		}
		require.Greater(t, log.count("job started"), linesPerSecond/2)
	}
}
