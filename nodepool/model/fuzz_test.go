package model

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// indicesIn reads a list that ParseArray has accepted, one index at a time.
func indicesIn(text string) (indices []int32) {
	for part := range strings.SplitSeq(text, ",") {
		var numbers []int
		for _, word := range strings.FieldsFunc(part, func(c rune) bool { return c < '0' || c > '9' }) {
			n, _ := strconv.Atoi(word)
			numbers = append(numbers, n)
		}
		numbers = append(numbers, []int{numbers[0], 1}[len(numbers)-1:]...)
		for index := numbers[0]; index <= numbers[1]; index += numbers[2] {
			indices = append(indices, int32(index))
		}
	}
	slices.Sort(indices)
	return indices
}

// FuzzParseArray checks that two lists are spelt back as they were read, and hold and share the indices that they say.
func FuzzParseArray(f *testing.F) {
	f.Add("1,5,10-90:10", "0-8:2, 1-9:4")
	f.Add("0-2147483646:2147483646", "2147483640-2147483646:3,7")
	f.Fuzz(func(t *testing.T, one, other string) {
		var arrays [2]Array
		var indices [2][]int32
		for i, text := range []string{one, other} {
			a, err := ParseArray(text)
			if err != nil {
				require.Less(t, len(err.Error()), 1000)
				return
			}
			again, err := ParseArray(a.String())
			require.NoError(t, err)
			require.True(t, a.Equal(again) && a.Len() > 0 && a.Len() <= MaxTasks && a.Covers(again), "%s and %s", a, again)
			if a.Len() > 5000 {
				return
			}
			arrays[i], indices[i] = a, indicesIn(text)
			require.Len(t, indices[i], a.Len())
			for position, index := range indices[i] {
				if at, found := a.Position(index); a.Index(int32(position)) != index || !found || int(at) != position {
					t.Fatalf("index %d is not at position %d of %s", index, position, a)
				}
			}
		}
		shared := slices.DeleteFunc(indices[0], func(index int32) bool { _, found := slices.BinarySearch(indices[1], index); return !found })
		subset := arrays[0].Subset(arrays[0].Positions(arrays[1]))
		if require.Len(t, shared, subset.Len()); len(shared) > 0 {
			require.Equal(t, shared, indicesIn(subset.String()))
		}
		require.Equal(t, len(shared) == len(indices[1]), arrays[0].Covers(arrays[1]))
	})
}

// FuzzOutputPath checks that no name leads a path anywhere that a harmless one would not.
func FuzzOutputPath(f *testing.F) {
	f.Add("logs/%x-%j_%4a.%t%%", "../../etc")
	f.Add("%x%u/.%N/%99999999999999999999j", ".")
	f.Add("%é", "")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		harmless, fields, refusal := OutputPath(pattern, OutputNames{Name: "x", User: "x", Machine: "x"})
		filled, _, err := OutputPath(pattern, OutputNames{Job: 7, Task: MaxTaskIndex, Process: DriverIndex, Name: name, User: name, Machine: name})
		if require.Equal(t, refusal, err); err != nil {
			require.True(t, utf8.ValidString(err.Error()) && !strings.ContainsAny(err.Error(), "\n\x1b"), "%q", err)
			return
		}
		require.LessOrEqual(t, len(fields), len("jatxuN%"))
		require.LessOrEqual(t, len(filled), len(pattern)*max(5, len(name)))
		require.Equal(t, strings.Count(path.Clean(harmless), "/"), strings.Count(path.Clean(filled), "/"))
		require.Equal(t, path.IsAbs(harmless), path.IsAbs(filled))

		literal, _, err := OutputPath(strings.ReplaceAll(name, "%", "%%"), OutputNames{})
		require.NoError(t, err)
		require.Equal(t, name, literal)
	})
}
