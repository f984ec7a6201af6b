package cow

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// version pairs the containers with a plain map that says what they should hold.
type version struct {
	table Table[int64]
	index Index
	names Map[int64]
	hash  Hash[int64]
	model map[int64]int64
}

func entryFor(id, value int64) Entry {
	return Entry{Key{id / 7, id % 7, 0}, Trait{X: value, Y: -value, Z: id, Tags: 1 << (value % 3)}, id}
}

func TestOldVersionsKeepTheirContents(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	now, owner := version{model: map[int64]int64{}}, new(Owner)
	var kept []version
	for step := range 60_000 {
		id := random.Int64N(3000)
		if id%500 == 0 {
			id <<= 20
		}
		now.table.Set(owner, id, nil)
		now.index.Delete(owner, entryFor(id, 0).Key)
		now.names.Delete(owner, strconv.FormatInt(id, 10))
		now.hash.Delete(owner, strconv.FormatInt(id, 10))
		delete(now.model, id)
		if growing := step/15_000%2 == 0; growing {
			value := random.Int64N(100)
			now.table.Set(owner, id, &value)
			now.index.Insert(owner, entryFor(id, 0))
			now.index.Move(owner, entryFor(id, 0).Key, entryFor(id, value))
			now.names.Set(owner, strconv.FormatInt(id, 10), value)
			now.hash.Set(owner, strconv.FormatInt(id, 10), value)
			now.model[id] = value
		}
		if step%997 == 0 {
			kept = append(kept, now)
			now.model, owner = maps.Clone(now.model), new(Owner)
		}
	}
	for _, v := range kept {
		v.verify(t, random.Int64N(3000), Trait{X: random.Int64N(60), Y: -60 - random.Int64N(40), Z: 0, Tags: 3})
	}
}

func (v *version) verify(t *testing.T, pivot int64, want Trait) {
	var above, below, found []int64
	for _, id := range slices.Sorted(maps.Keys(v.model)) {
		value := v.model[id]
		hashed, _ := v.hash.Get(strconv.FormatInt(id, 10))
		if named, _ := v.names.Get(strconv.FormatInt(id, 10)); *v.table.Get(id) != value || named != value || hashed != value {
			t.Fatalf("id %d does not give %d", id, value)
		}
		switch cmp.Compare(id, pivot) {
		case 1:
			above = append(above, value)
		case -1:
			below = slices.Insert(below, 0, value)
		}
		if e := entryFor(id, value); id >= pivot && e.Meets(&want) {
			found = append(found, id)
		}
	}
	same := func(p *int64, value int64) bool { return *p == value }
	if v.table.Len() != len(v.model) || !slices.EqualFunc(slices.Collect(v.table.Above(pivot)), above, same) ||
		!slices.EqualFunc(slices.Collect(v.table.Below(pivot)), below, same) {
		t.Fatalf("the table differs from the model around %d", pivot)
	}
	got := slices.Collect(v.index.Search(entryFor(pivot, 0).Key, want))
	if !slices.EqualFunc(got, found, func(e *Entry, id int64) bool { return e.ID == id }) {
		t.Fatalf("search from %d found %d entries, want %d", pivot, len(got), len(found))
	}
}

func TestSortedAgreesWithAMapAndLeavesOldCopiesAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s, frozen Sorted[int]
	want, wantFrozen, owner := map[int64]int{}, map[int64]int{}, new(Owner)
	for step := 1; step <= 20_000; step++ {
		if key := rng.Int64N(3000) - 100; rng.IntN(5) < 2+step/10_000*2 {
			s.Delete(owner, key)
			delete(want, key)
		} else {
			s.Set(owner, key, step)
			want[key] = step
		}
		if step%500 != 0 {
			continue
		}
		require.Equal(t, wantFrozen, maps.Collect(frozen.All()))
		require.Equal(t, want, maps.Collect(s.All()))
		require.Equal(t, len(want), s.Len())
		var falling []int64
		for key := range s.DownFrom(1500) {
			falling = append(falling, key)
		}
		slices.Reverse(falling)
		require.Equal(t, slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key int64) bool { return key > 1500 }), falling)
		var differences, found [][2]int
		for key := int64(-100); key < 2900; key++ {
			if wantFrozen[key] != want[key] {
				differences = append(differences, [2]int{wantFrozen[key], want[key]})
			}
		}
		for before, after := range s.Since(frozen) {
			found = append(found, [2]int{before, after})
		}
		require.Equal(t, differences, found)
		frozen, wantFrozen, owner = s, maps.Clone(want), new(Owner)
	}
}
