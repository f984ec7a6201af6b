package store

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/meter"
	"github.com/berth/berth/store/internal/record"
)

// Usage is what users held and how long they waited during a period.
type Usage struct {
	From, To nodepool.Time  // From is later than was asked if retention has removed the start
	Accounts []AccountUsage // by day, user, class and team
}

// Grouping says what a report keeps apart. It sums over the rest.
type Grouping struct {
	User, Class, Team, Day bool
	Step                   nodepool.Time // with Day, the length of time that takes a day's place, if set
}

// MaxDailyRows bounds a report by day, which unlike the others grows with its period.
const MaxDailyRows = 250_000

// ErrTooManyRows says that a report would pass MaxDailyRows.
var ErrTooManyRows = errors.New("the report has too many rows")

// AccountUsage is one row of a report. What that is not grouped by is zero.
type AccountUsage struct {
	meter.Key
	Day            nodepool.Time // its start, in UTC
	Submitted      int64         // jobs
	WaitingSeconds float64       // summed over jobs in the state deferred
	Resources      []ResourceUsage
}

// ResourceUsage is the charge for one resource, summed over time.
type ResourceUsage struct {
	Name             string
	UnitMicroseconds *big.Int // exact, in the resource's own unit
}

// Hours returns GiB-hours of memory and disk, CPU-hours, GPU-hours, and plain hours of anything counted.
func (r ResourceUsage) Hours() float64 {
	unit := int64(1)
	switch r.Name {
	case quantity.Memory, quantity.Disk:
		unit = 1 << 30
	case quantity.CPU, quantity.GPU:
		unit = 1000
	}
	return ratio(r.UnitMicroseconds, unit*time.Hour.Microseconds())
}

func ratio(a *big.Int, b int64) float64 {
	value, _ := a.Float64()
	return value / float64(b)
}

// Usage sums the period from one time up to another, counting work that is still live. Work is
// taken to go on unchanged after the last commit, so to should not be later than Now.
func (s *Store) Usage(ctx context.Context, from, to nodepool.Time, by Grouping) (*Usage, error) {
	usage := new(Usage)
	err := s.consistently(ctx, func(ctx context.Context, db querier) error {
		var earliest, firstCommit time.Time
		err := db.QueryRow(ctx, `
			SELECT min(at), coalesce((SELECT at FROM journal WHERE at > 'epoch' ORDER BY last_event, at LIMIT 1), $1) FROM usage_totals`,
			timestamp(to)).Scan(&earliest, &firstCommit)
		if err != nil {
			return err
		}
		kept := nodepool.TimeOf(earliest)
		if kept > 0 {
			from = max(from, kept+1)
		}
		usage.From, usage.To = max(from, 0), max(to, from, 0)
		if kept == 0 { // nothing comes before the first commit, so those days need not be visited
			from = max(usage.From, nodepool.TimeOf(firstCommit))
		}
		usage.Accounts, err = usageRows(ctx, db, from, usage.To, by)
		return err
	})
	if err == nil && by.Day && len(usage.Accounts) > MaxDailyRows {
		err = ErrTooManyRows
	}
	return usage, err
}

// usageRows stops early once it has more than MaxDailyRows.
func usageRows(ctx context.Context, db querier, from, to nodepool.Time, by Grouping) (rows []AccountUsage, _ error) {
	l := ledger{in: record.NewReader()}
	if err := l.advance(ctx, db, from); err != nil {
		return nil, err
	}
	for earlier := by.sum(l.accounts); from < to && len(rows) <= MaxDailyRows; {
		until, date := to, nodepool.Time(0)
		if by.Day {
			step := cmp.Or(by.Step, day)
			date = from - from%step
			until = min(to, date+step)
		}
		if err := l.advance(ctx, db, until); err != nil {
			return nil, err
		}
		later := by.sum(l.accounts) // it has all of earlier's accounts, in the same order
		for _, last := range later {
			first := new(meter.Account)
			if len(earlier) > 0 && earlier[0].Key == last.Key {
				first, earlier = earlier[0], earlier[1:]
			}
			if used := usageBetween(first, last, from, until); used.Submitted > 0 || used.WaitingSeconds > 0 || len(used.Resources) > 0 {
				used.Day = date
				rows = append(rows, used)
			}
		}
		earlier, from = later, until
	}
	return rows, nil
}

// sum merges accounts into new ones. Meters are integers, so every grouping has the same total.
func (by Grouping) sum(accounts []*meter.Account) []*meter.Account {
	kept := func(wanted bool, name string) string {
		if wanted {
			return name
		}
		return ""
	}
	var sums meter.Accounts
	for _, a := range accounts {
		sums.Open(meter.Key{User: kept(by.User, a.User), Class: kept(by.Class, a.Class), Team: kept(by.Team, a.Team)}).Add(a)
	}
	return sums.All()
}

func usageBetween(first, last *meter.Account, from, to nodepool.Time) AccountUsage {
	used := AccountUsage{Key: last.Key}
	for _, after := range last.Meters {
		var before meter.Meter
		if len(first.Meters) > 0 {
			before = *first.Meter(after.Name)
		}
		switch amount := after.Integral(to).Minus(before.Integral(from)); {
		case after.Name == meter.Submitted:
			used.Submitted = after.Level.Minus(before.Level).Low
		case amount == meter.Wide{}:
		case after.Name == meter.Waiting:
			used.WaitingSeconds = ratio(amount.Big(), time.Second.Microseconds())
		default:
			used.Resources = append(used.Resources, ResourceUsage{after.Name, amount.Big()})
		}
	}
	slices.SortFunc(used.Resources, func(a, b ResourceUsage) int { return quantity.CompareNames(a.Name, b.Name) })
	return used
}
