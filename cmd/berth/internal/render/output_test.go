package render

import (
	"strings"
	"testing"
)

func TestOutputIsHarmlessHoweverItIsSplit(t *testing.T) {
	const written = "é\x1b[1;31mred\r\x1b[K\t€\n\x1b]0;title\a\x1b[2J\u009b\x1b["
	const want = "é\x1b[1;31mred\r\x1b[K\t€\n" + `\x1b]0;title\a\x1b[2J\u009b\x1b[` + "\x1b[m"
	for cut := range len(written) {
		var got strings.Builder
		output := NewOutput(&got)
		_, _ = output.Write([]byte(written[:cut]))
		_, _ = output.Write([]byte(written[cut:]))
		if output.Close(); got.String() != want {
			t.Errorf("split at %d: got %q, want %q", cut, got.String(), want)
		}
	}
}
