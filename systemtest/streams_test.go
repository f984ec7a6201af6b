package systemtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/servertest"
)

// echoScript echoes its input, and notes how much of that it took to be all. Its $0 tells it from other tests'.
const echoScript = `set -e; tee part$$; wc -c <part$$ >>sizes; rm part$$`

const streamSize = 300 << 10

// streams is a user who keeps entering the fleet's commands. A stream may break, but one that seems whole must be.
type streams struct {
	*fleet
	owner         *client.Client
	data          []byte
	whole, broken atomic.Int64
}

func (f *fleet) newStreams() *streams {
	token, err := f.admin.CreateToken(f.t.Context(), client.TokenRequest{Name: f.user, Role: client.RoleUser})
	must(f.t, err)
	s := &streams{fleet: f, data: make([]byte, streamSize)}
	s.owner, err = client.New(client.Options{URLs: f.urls, Token: token.Secret, RetryFor: time.Second})
	must(f.t, err)
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.data)
	return s
}

func (s *streams) step(ctx context.Context) error {
	page, err := s.admin.Jobs(ctx, client.JobQuery{JobFilter: client.JobFilter{State: "running", Name: "command-"}, Descending: true})
	if err != nil || len(page.Jobs) == 0 || len(page.Jobs[0].Allocations) == 0 {
		return err
	}
	var echoed bytes.Buffer
	session, err := s.owner.Exec(ctx, client.Exec{
		Job: page.Jobs[0].ID, Process: page.Jobs[0].Allocations[0].Index, Stdin: bytes.NewReader(s.data), Stdout: &echoed,
		Entry: client.Entry{Command: []string{"sh", "-c", echoScript, s.records}},
	})
	if status := client.StatusOf(err); status != 0 && status != http.StatusConflict && status != http.StatusServiceUnavailable {
		return err
	} else if err != nil {
		return nil
	}
	switch exit, err := session.Wait(); {
	case errors.As(err, new(*client.BrokenStream)) || exit.Interrupted || exit.Unstarted:
		s.broken.Add(1)
	case err != nil || exit.Code != 0 || !bytes.Equal(echoed.Bytes(), s.data):
		return fmt.Errorf("a stream ended as %+v with %d bytes of %d: %w", exit, echoed.Len(), streamSize, err)
	default:
		s.whole.Add(1)
	}
	return nil
}

// awaitWhole shows that streams work again, whatever has happened.
func (s *streams) awaitWhole() {
	before := s.whole.Load()
	servertest.Eventually(s.t, "a stream to be whole", func() bool { return s.whole.Load() > before || s.t.Failed() })
}

func (s *streams) check() {
	servertest.Eventually(s.t, "what was entered to have gone", func() bool {
		processes, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
		must(s.t, err)
		return !bytes.Contains(processes, []byte(echoScript+" "+s.records))
	})
	for _, size := range s.noted("sizes") {
		if size != strconv.Itoa(streamSize) {
			s.t.Errorf("a command took %s bytes for all of its input", size)
		}
	}
	s.t.Logf("%d streams were whole, and %d were cut short", s.whole.Load(), s.broken.Load())
}
