package store

import (
	"cmp"
	"maps"
	"math/big"
	"math/bits"
	"slices"

	"github.com/berth/berth/nodepool"
)

// wide is an integer modulo 2^128, so a sum may wrap on the way to a result that fits. A petabyte
// held for a million years does.
type wide struct{ high, low int64 }

func widen(n int64) wide { return wide{n >> 63, n} }

func (a wide) plus(b wide) wide {
	low, carry := bits.Add64(uint64(a.low), uint64(b.low), 0)
	return wide{a.high + b.high + int64(carry), int64(low)}
}

func (a wide) minus(b wide) wide { return a.plus(b.times(-1)) }

func (a wide) times(n int64) wide {
	high, low := bits.Mul64(uint64(a.low), uint64(n))
	return wide{int64(high) + a.high*n + a.low*(n>>63), int64(low)}
}

func (a wide) big() *big.Int {
	n := big.NewInt(a.high)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(uint64(a.low)))
}

// meter sums the steps of a gauge. A step of d at time s adds d×(t−s) to the integral at any
// later t, so two sums give it for every t. With +4 at 10 and −4 at 15, level is 0, moment is
// 40−60, and the integral is 0×t+20.
type meter struct {
	name   string
	level  wide // Σ d
	moment wide // Σ d×s
}

func (m *meter) step(by int64, at nodepool.Time) {
	m.level, m.moment = m.level.plus(widen(by)), m.moment.plus(widen(by).times(int64(at)))
}

func (m *meter) integral(t nodepool.Time) wide { return m.level.times(int64(t)).minus(m.moment) }

// account is one user's meters in one class.
type account struct {
	user, class string
	meters      []meter
}

func compareAccounts(a, b *account) int {
	return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(a.class, b.class))
}

func (a *account) meter(name string) *meter {
	i := slices.IndexFunc(a.meters, func(m meter) bool { return m.name == name })
	if i < 0 {
		i, a.meters = len(a.meters), append(a.meters, meter{name: name})
	}
	return &a.meters[i]
}

// accounts finds accounts among a sorted list and those opened since.
type accounts struct {
	sorted []*account
	opened map[[2]string]*account
}

func (s *accounts) open(user, class string) *account {
	if a := s.opened[[2]string{user, class}]; a != nil {
		return a
	}
	a := &account{user: user, class: class}
	if i, found := slices.BinarySearchFunc(s.sorted, a, compareAccounts); found {
		return s.sorted[i]
	}
	if s.opened == nil {
		s.opened = map[[2]string]*account{}
	}
	s.opened[[2]string{user, class}] = a
	return a
}

// all returns every account, by user and class.
func (s *accounts) all() []*account {
	all := make([]*account, 0, len(s.sorted)+len(s.opened))
	rest := s.sorted
	for _, a := range slices.SortedFunc(maps.Values(s.opened), compareAccounts) {
		n, _ := slices.BinarySearchFunc(rest, a, compareAccounts)
		all, rest = append(append(all, rest[:n]...), a), rest[n:]
	}
	return append(all, rest...)
}
