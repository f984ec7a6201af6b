package ops

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/store"
)

// Usage returns resource-hours and waiting time, by user and class unless other keys are given.
func (s *Service) Usage(ctx context.Context, caller Caller, period client.Period, by ...client.UsageKey) (client.Usage, error) {
	if err := require(caller, auth.Read, "see usage"); err != nil {
		return client.Usage{}, err
	}
	if !period.To.IsZero() && period.To.Before(period.From) {
		return client.Usage{}, Invalid("from", "must not be after to")
	}
	if len(by) == 0 {
		by = []client.UsageKey{client.ByUser, client.ByClass}
	}
	for i, key := range by {
		if !slices.Contains(client.UsageKeys, key) {
			return client.Usage{}, Invalid("by", "%s is not known: use any of %s, with commas between", prose.Quote(string(key)), either(client.UsageKeys))
		} else if slices.Contains(by[:i], key) {
			return client.Usage{}, Invalid("by", "has %s twice: keep one", key)
		}
	}
	has := func(key client.UsageKey) bool { return slices.Contains(by, key) }
	grouping := store.Grouping{User: has(client.ByUser), Class: has(client.ByClass), Team: has(client.ByTeam), Day: has(client.ByDay)}
	if grouping.Day {
		select {
		case s.dailyReport <- struct{}{}:
			defer func() { <-s.dailyReport }()
		case <-ctx.Done():
			return client.Usage{}, ctx.Err()
		case <-time.After(longestWait):
			return client.Usage{}, Later(http.StatusTooManyRequests, "the server is still working out other reports by day: try again in a moment")
		}
	}

	const month = 30 * 24 * time.Hour
	now := s.loop.Now()
	// A time before 1970 is as good as any other before the first job, and 0 would mean unset.
	bounded := func(t, unset time.Time) nodepool.Time { return min(max(nodepool.TimeOf(cmp.Or(t, unset)), 1), now) }
	to := bounded(period.To, now.UTC())
	stored, err := s.store.Usage(ctx, bounded(period.From, to.UTC().Add(-month)), to, grouping)
	if errors.Is(err, store.ErrTooManyRows) {
		return client.Usage{}, Invalid("by", "a report by day may have %s: shorten the period, or group by less", prose.Count(store.MaxDailyRows, "row"))
	} else if err != nil {
		return client.Usage{}, err
	}
	usage := client.Usage{From: stored.From.UTC(), To: stored.To.UTC(), By: by, Accounts: make([]client.Account, len(stored.Accounts))}
	for i := range stored.Accounts {
		usage.Accounts[i] = viewAccount(&stored.Accounts[i], grouping)
	}
	slices.SortFunc(usage.Accounts, func(a, b client.Account) (order int) {
		for i := 0; order == 0 && i < len(by); i++ {
			order = strings.Compare(a.Key(by[i]), b.Key(by[i]))
		}
		return order
	})
	return usage, nil
}

func viewAccount(account *store.AccountUsage, by store.Grouping) client.Account {
	view := client.Account{
		User: account.User, Class: account.Class, Jobs: account.Submitted, WaitingSeconds: account.WaitingSeconds,
		ResourceHours: make(map[string]float64, len(account.Resources)),
	}
	for _, resource := range account.Resources {
		view.ResourceHours[resource.Name] = resource.Hours()
	}
	if by.Team {
		view.Team = new(account.Team)
	}
	if by.Day {
		view.Day = account.Day.UTC().Format(time.DateOnly)
	}
	return view
}
