package ops

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/berth/berth/nodepool"
)

// saveUsesEvery is how much of the tokens' last uses a crash can lose.
const saveUsesEvery = time.Minute

// tokenUses has the last uses of tokens that the database lacks, by id.
type tokenUses struct {
	mu      sync.Mutex
	unsaved map[string]nodepool.Time
}

func (u *tokenUses) clone() map[string]nodepool.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	return maps.Clone(u.unsaved)
}

// used notes a caller that has been let in, and passes its arguments on.
func (s *Service) used(caller Caller, err error) (Caller, error) {
	if err == nil && caller.VouchedBy == "" {
		now := s.loop.Now()
		s.uses.mu.Lock()
		defer s.uses.mu.Unlock()
		s.uses.unsaved[caller.TokenID] = now
	}
	return caller, err
}

// SaveTokenUses writes the last uses of tokens now and then, all in one statement, and once more when ctx ends.
func (s *Service) SaveTokenUses(ctx context.Context) {
	for ticks := time.Tick(saveUsesEvery); ctx.Err() == nil; s.saveUses(ctx) {
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

func (s *Service) saveUses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second) // so as not to hold a stop up
	defer cancel()
	uses := s.uses.clone()
	if len(uses) == 0 || s.store.NoteTokenUses(ctx, uses) != nil {
		return
	}
	s.uses.mu.Lock()
	defer s.uses.mu.Unlock()
	maps.DeleteFunc(s.uses.unsaved, func(id string, at nodepool.Time) bool { return uses[id] == at })
}
