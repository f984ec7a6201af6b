package store

import (
	"context"
	"math/big"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/meter"
)

// Usage is what users held and how long they waited during a period.
type Usage struct {
	From, To nodepool.Time  // From is later than was asked if retention has removed the start
	Accounts []AccountUsage // by user, then class
}

// AccountUsage is one user's usage of one class.
type AccountUsage struct {
	User, Class    string
	Submitted      int64   // jobs
	WaitingSeconds float64 // summed over jobs in the state deferred
	Resources      []ResourceUsage
}

// ResourceUsage is the charge for one resource, summed over time.
type ResourceUsage struct {
	Name             string
	UnitMicroseconds *big.Int // exact, in the resource's own unit
}

// Hours returns GiB-hours of memory and disk, CPU-hours, and plain hours of anything counted.
func (r ResourceUsage) Hours() float64 {
	unit := int64(1)
	switch r.Name {
	case quantity.Memory, quantity.Disk:
		unit = 1 << 30
	case quantity.CPU:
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
func (s *Store) Usage(ctx context.Context, from, to nodepool.Time) (*Usage, error) {
	var start, end *ledger
	err := s.consistently(ctx, func(ctx context.Context, db querier) (err error) {
		var earliest time.Time
		if err := db.QueryRow(ctx, `SELECT min(at) FROM usage_totals`).Scan(&earliest); err != nil {
			return err
		}
		if kept := nodepool.TimeOf(earliest); kept > 0 {
			from = max(from, kept+1)
		}
		from = max(from, 0)
		to = max(to, from)
		if start, err = ledgerBefore(ctx, db, from); err != nil {
			return err
		}
		end, err = ledgerBefore(ctx, db, to)
		return err
	})
	if err != nil {
		return nil, err
	}

	usage := &Usage{From: from, To: to}
	earlier := start.accounts // those of end that existed then, in the same order
	for _, last := range end.accounts {
		first := new(meter.Account)
		if len(earlier) > 0 && meter.Compare(earlier[0], last) == 0 {
			first, earlier = earlier[0], earlier[1:]
		}
		if used := usageBetween(first, last, from, to); used.Submitted > 0 || used.WaitingSeconds > 0 || len(used.Resources) > 0 {
			usage.Accounts = append(usage.Accounts, used)
		}
	}
	return usage, nil
}

func usageBetween(first, last *meter.Account, from, to nodepool.Time) AccountUsage {
	used := AccountUsage{User: last.User, Class: last.Class}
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
