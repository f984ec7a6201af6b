package prose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpelling(t *testing.T) {
	letters := strings.Split("abcde", "")
	for _, c := range []struct{ got, want string }{
		{Count(0, "job"), "0 jobs"},
		{Count(1, "class"), "1 class"},
		{Count(2, "process"), "2 processes"},
		{List(nil, "and"), ""},
		{List(letters[:1], "and"), "a"},
		{List(letters[:3], "or"), "a, b or c"},
		{ListUpTo(letters, "and", 4), "a, b, c, d and e"},
		{ListUpTo(letters, "and", 3), "a, b, c and 2 more"},
		{Jobs([]int64{4}), "job 4"},
		{Jobs([]int64{4, 7}), "jobs 4 and 7"},
		{Clip("äöü", 3), "äöü"},
		{Clip("äöü", 2), "ä…"},
		{Quote("a\x1b\n"), `"a\x1b\n"`},
		{Quote(strings.Repeat("x", 81)), `"` + strings.Repeat("x", 79) + `…"`},
	} {
		assert.Equal(t, c.want, c.got)
	}
}
