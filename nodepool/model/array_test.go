package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func listed(a Array) (indices []int32) {
	for position := range int32(a.Len()) {
		indices = append(indices, a.Index(position))
	}
	return indices
}

func TestArraysAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"0-999": "0-999", " 5 , 1,10 - 95 : 10": "1,5,10-90:10", "3,4,5,2": "2-5", "7-7:3": "7", "0-8:2,1-9:2": "0-9", "1-10000000": "1-10000000",
	} {
		a, err := ParseArray(text)
		require.NoError(t, err, text)
		require.Equal(t, want, a.String())
	}
	for text, want := range map[string]string{
		"": "empty entry", "1,,2": "empty entry", "9-3": "holds no index", "0-9:0": "holds no index", "0-5,5-9": "index 5 twice", "-3": "not an index",
		"1-": "not an index", "3:2": "not an index", "0-99%5": "max_running", "0-10000000": "more than 10,000,000", "99999999999": "no index may be above",
		"0-999999,500000-500001": "overlap, from 500000",
	} {
		_, err := ParseArray(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestArraysAgreeWithLists(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() Array {
		var parts []string
		for first := rng.IntN(5); first < 80; first += 1 + rng.IntN(20) {
			last := first + rng.IntN(25)
			parts, first = append(parts, fmt.Sprintf("%d-%d:%d", first, last, 1+rng.IntN(4))), last
		}
		a, err := ParseArray(strings.Join(parts, ","))
		require.NoError(t, err)
		return a
	}
	for range 500 {
		a, b := random(), random()
		both := slices.DeleteFunc(listed(a), func(index int32) bool { return !slices.Contains(listed(b), index) })
		require.True(t, slices.Equal(both, listed(a.Subset(a.Positions(b)))), "%s and %s", a, b)
		require.Equal(t, len(both) == b.Len(), a.Covers(b))
		index := rng.Int32N(110)
		want, has := slices.BinarySearch(listed(a), index)
		position, found := a.Position(index)
		require.Equal(t, []any{int32(want), has}, []any{position, found})
	}
}

func TestANameStaysWithinItsPlaceInAPath(t *testing.T) {
	for name, want := range map[string]string{"../../etc/x": ".._.._etc_x/7_004%", "..": "__/7_004%", "": "_/7_004%", "a%jb": "a%jb/7_004%"} {
		path, _, err := OutputPath("%x/%j_%3a%%", OutputNames{Job: 7, Task: 4, Name: name})
		require.NoError(t, err)
		require.Equal(t, want, path)
	}
	_, _, err := OutputPath("out-%q", OutputNames{})
	require.ErrorContains(t, err, "%q")
}
