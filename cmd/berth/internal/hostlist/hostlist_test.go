package hostlist

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"\uFEFFa\r\n\r\nb c ,\n": "a b c",
		"n[1, 2] m":              "n1 n2 m",
		"a, b,":                  "a b",
		"node-[1-3]":             "node-1 node-2 node-3",
		"n[08-10,7],gpu":         "n08 n09 n10 n7 gpu",
		"n[9-10]":                "n9 n10",
		"r[1-2]n[0,5].local":     "r1n0.local r1n5.local r2n0.local r2n5.local",
	} {
		names, err := Expand(list)
		require.NoError(t, err, list)
		assert.Equal(t, strings.Fields(want), names)
	}
	names, err := Expand("r[1-100]n[1-100]")
	require.NoError(t, err)
	assert.Len(t, names, Most)
}

func TestRefusals(t *testing.T) {
	for list, message := range map[string]string{
		"": "empty name", "a,,b": "empty name", "a, ,b": "empty name", " \n": "empty name", "/etc/hosts": "not a file", "n[1-3": "bracket", "n1]": "bracket", "n[]": "not a number", "n[a-c]": "not a number",
		"n[[1]]": "not a number", "n[3-1]": "backwards", "n[1-03]": "write 1-3 or 01-03", "n[001-10]": "write 001-010 or 01-10",
		"n[0-9223372036854775807]": "more than 10000", "r[1-100]n[0-100]": "more than 10000", "n[1-10000],x": "more than 10000",
	} {
		_, err := Expand(list)
		assert.ErrorContains(t, err, message, list)
	}
}
