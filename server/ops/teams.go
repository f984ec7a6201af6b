package ops

import (
	"context"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/report"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/store"
)

// Parties is the teams of Shares, without the cost of the rest.
func (s *Service) Parties(_ context.Context, caller Caller) ([]report.Party, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	return surveyed(s, snapshot.Cluster, (*nodepool.Survey).Parties), nil
}

// TeamStep is what each team used in one stretch of time, without the teams below it.
type TeamStep struct {
	From  time.Time
	Teams []client.Account
}

// TeamHistory returns the last so many steps, of which the last is under way. They begin at multiples of their length.
func (s *Service) TeamHistory(ctx context.Context, caller Caller, step time.Duration, steps int) ([]TeamStep, error) {
	if err := require(caller, auth.Read, "see usage"); err != nil {
		return nil, err
	}
	now, length := s.loop.Now(), nodepool.Time(step.Microseconds())
	from, by := now-now%length-nodepool.Time(steps-1)*length, store.Grouping{Team: true, Day: true, Step: length}
	stored, err := s.store.Usage(ctx, from, now, by)
	if err != nil {
		return nil, err
	}
	history := make([]TeamStep, steps)
	for i := range history {
		history[i].From = (from + nodepool.Time(i)*length).UTC()
	}
	for i := range stored.Accounts {
		one := &history[(stored.Accounts[i].Day-from)/length]
		one.Teams = append(one.Teams, viewAccount(&stored.Accounts[i], by))
	}
	return history, nil
}
