// Package meter sums what users hold over time, exactly. It owns no state.
package meter

import (
	"cmp"
	"maps"
	"math/big"
	"math/bits"
	"slices"

	"github.com/berth/berth/nodepool"
)

// Key names an account. Team is empty for work that is in none.
type Key struct{ User, Class, Team string }

// KeyOf returns the account that a job is charged to.
func KeyOf(job *nodepool.Job) Key { return Key{job.User, job.Class, job.Team} }

// Gauge names an amount in an account: a resource, or one of the counts below.
type Gauge struct {
	Key
	Name string
}

// No resource can have these names.
const (
	Waiting   = "#waiting"
	Submitted = "#submitted"
)

// Change is a step of a gauge at the time of a commit.
type Change struct {
	Gauge
	By int64
}

// Wide is an integer modulo 2^128, so a sum may wrap on the way to a result that fits. A petabyte
// held for a million years does.
type Wide struct{ High, Low int64 }

func widen(n int64) Wide { return Wide{n >> 63, n} }

func (a Wide) plus(b Wide) Wide {
	low, carry := bits.Add64(uint64(a.Low), uint64(b.Low), 0)
	return Wide{a.High + b.High + int64(carry), int64(low)}
}

// Minus returns the difference.
func (a Wide) Minus(b Wide) Wide { return a.plus(b.times(-1)) }

func (a Wide) times(n int64) Wide {
	high, low := bits.Mul64(uint64(a.Low), uint64(n))
	return Wide{int64(high) + a.High*n + a.Low*(n>>63), int64(low)}
}

// Big converts.
func (a Wide) Big() *big.Int {
	n := big.NewInt(a.High)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(uint64(a.Low)))
}

// Meter sums the steps of a gauge. A step of d at time s adds d×(t−s) to the integral at any
// later t, so two sums give it for every t. With +4 at 10 and −4 at 15, Level is 0, Moment is
// 40−60, and the integral is 0×t+20.
type Meter struct {
	Name   string
	Level  Wide // Σ d
	Moment Wide // Σ d×s
}

// Step adds one.
func (m *Meter) Step(by int64, at nodepool.Time) {
	m.Level, m.Moment = m.Level.plus(widen(by)), m.Moment.plus(widen(by).times(int64(at)))
}

// Scale changes the meter's unit, as if every step had been so many times as large.
func (m *Meter) Scale(times int64) { m.Level, m.Moment = m.Level.times(times), m.Moment.times(times) }

// Integral returns the sum over time, up to t.
func (m *Meter) Integral(t nodepool.Time) Wide { return m.Level.times(int64(t)).Minus(m.Moment) }

// Account is one user's meters in one class and team.
type Account struct {
	Key
	Meters []Meter
}

// Compare orders accounts by user, class and team.
func Compare(a, b *Account) int {
	return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Team, b.Team))
}

// Meter returns one, which it adds if need be.
func (a *Account) Meter(name string) *Meter {
	i := slices.IndexFunc(a.Meters, func(m Meter) bool { return m.Name == name })
	if i < 0 {
		i, a.Meters = len(a.Meters), append(a.Meters, Meter{Name: name})
	}
	return &a.Meters[i]
}

// Add adds another account's meters to this one's.
func (a *Account) Add(other *Account) {
	for _, m := range other.Meters {
		sum := a.Meter(m.Name)
		sum.Level, sum.Moment = sum.Level.plus(m.Level), sum.Moment.plus(m.Moment)
	}
}

// Accounts finds accounts among a sorted list and those opened since.
type Accounts struct {
	Sorted []*Account
	opened map[Key]*Account
}

// Open returns one, which it adds if need be.
func (s *Accounts) Open(key Key) *Account {
	if a := s.opened[key]; a != nil {
		return a
	}
	a := &Account{Key: key}
	if i, found := slices.BinarySearchFunc(s.Sorted, a, Compare); found {
		return s.Sorted[i]
	}
	if s.opened == nil {
		s.opened = map[Key]*Account{}
	}
	s.opened[key] = a
	return a
}

// All returns every account, by user, class and team.
func (s *Accounts) All() []*Account {
	all := make([]*Account, 0, len(s.Sorted)+len(s.opened))
	rest := s.Sorted
	for _, a := range slices.SortedFunc(maps.Values(s.opened), Compare) {
		n, _ := slices.BinarySearchFunc(rest, a, Compare)
		all, rest = append(append(all, rest[:n]...), a), rest[n:]
	}
	return append(all, rest...)
}
