package hostlist

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzExpand checks that names are bounded and plain, and that a list of lists stands for the names of each.
func FuzzExpand(f *testing.F) {
	f.Add("gpu7, node-[01-03,10]", uint16(98), uint8(4), uint8(3))
	f.Add("r[1-2]n[9223372036854775806-9223372036854775807],", uint16(0), uint8(0), uint8(0))
	f.Add("[1-99]"+strings.Repeat("[1]", 300), uint16(0), uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, list string, first uint16, more, width uint8) {
		names, err := Expand(list)
		if err != nil {
			require.Less(t, len(err.Error()), 2000)
			return
		}
		require.True(t, len(names) > 0 && len(names) <= Most)
		require.False(t, slices.ContainsFunc(names, func(name string) bool {
			return name == "" || len(name) > 253 || strings.ContainsAny(name, "[],") || name != strings.TrimSpace(name)
		}))

		spell := func(n int) string { return fmt.Sprintf("%0*d", width%8, n) }
		for n := range int(more) + 1 {
			names = append(names, "n"+spell(int(first)+n)+".lan")
		}
		again, err := Expand(strings.Join(names[:len(names)-int(more)-1], ",") + ",n[" + spell(int(first)) + "-" + spell(int(first)+int(more)) + "].lan")
		if require.Equal(t, len(names) <= Most, err == nil, err); err == nil {
			require.True(t, slices.Equal(names, again))
		}
	})
}
