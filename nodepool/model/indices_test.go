package model

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIndicesAgreeWithASet(t *testing.T) {
	rng, want := rand.New(rand.NewPCG(1, 1)), map[int32]bool{}
	var s Indices
	for range 5000 {
		index := rng.Int32N(60) - 1
		if rng.IntN(3) > 0 {
			s.Add(nil, index, index)
			want[index] = true
		} else {
			s.Remove(nil, index)
			delete(want, index)
		}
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
