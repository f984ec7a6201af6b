package store

import (
	"cmp"
	"context"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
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
	value, _ := new(big.Rat).SetFrac(a, big.NewInt(b)).Float64()
	return value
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
	for _, g := range slices.SortedFunc(maps.Keys(end.meters), compareGauges) {
		first, last := start.meter(g), end.meter(g)
		amount := new(big.Int).Sub(last.integral(to), first.integral(from))
		if g.name == gaugeSubmitted {
			amount.Sub(&last.level, &first.level)
		}
		if amount.Sign() == 0 {
			continue
		}
		if n := len(usage.Accounts); n == 0 || usage.Accounts[n-1].User != g.user || usage.Accounts[n-1].Class != g.class {
			usage.Accounts = append(usage.Accounts, AccountUsage{User: g.user, Class: g.class})
		}
		switch account := &usage.Accounts[len(usage.Accounts)-1]; g.name {
		case gaugeSubmitted:
			account.Submitted = amount.Int64()
		case gaugeWaiting:
			account.WaitingSeconds = ratio(amount, time.Second.Microseconds())
		default:
			account.Resources = append(account.Resources, ResourceUsage{g.name, amount})
		}
	}
	return usage, nil
}

func compareGauges(a, b gauge) int {
	return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(a.class, b.class), quantity.CompareNames(a.name, b.name))
}
