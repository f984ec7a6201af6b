package cow

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestDifferencesAreExactlyWhatWasWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var table Table[int64]
	for round := range 60 {
		before, owner, want := table, new(Owner), map[int64][2]*int64{}
		for range r.IntN(20) {
			id := r.Int64N(2 << (round / 3)) // so that the tree grows taller
			item := &id
			if r.IntN(3) == 0 {
				item = nil
			}
			table.Set(owner, id, item)
			if want[id] = [2]*int64{before.Get(id), item}; before.Get(id) == item {
				delete(want, id)
			}
		}
		got := map[int64][2]*int64{}
		for was, is := range Differences(&before, &table) {
			if was != nil {
				got[*was] = [2]*int64{was, is}
			} else {
				got[*is] = [2]*int64{was, is}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("round %d: got %v, want %v", round, got, want)
		}
	}
}
