package model

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIndicesAgreeWithASet(t *testing.T) {
	rng, want := rand.New(rand.NewPCG(1, 1)), map[int32]bool{}
	var s Indices
	for range 5000 {
		index, adds := rng.Int32N(60)-1, rng.IntN(2) > 0
		last := index + rng.Int32N(2)*rng.Int32N(9)
		if adds {
			s.Add(nil, index, last)
		} else {
			s.Remove(nil, index, last)
		}
		for i := index; i <= last; i++ {
			if want[i] = true; !adds {
				delete(want, i)
			}
		}
		absent := 0
		for first, last := range s.Gaps(50) {
			for ; first <= last; first++ {
				require.False(t, want[first])
				absent++
			}
		}
		require.Equal(t, 50-absent, len(slices.DeleteFunc(slices.Collect(s.All), func(i int32) bool { return i < 0 || i >= 50 })))
		got, previous := map[int32]bool{}, int32(-3)
		for first, last := range s.Ranges() {
			require.Greater(t, first, previous+1, "ranges that touch are joined")
			for previous = last; first <= last; first++ {
				got[first] = true
			}
		}
		gap := index
		for want[gap] {
			gap++
		}
		require.Equal(t, want, got)
		require.Equal(t, [2]int{len(want), int(gap)}, [2]int{s.Len(), int(s.Gap(index))})
	}
}
