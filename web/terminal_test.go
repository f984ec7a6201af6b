package web

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputIsPlayedAsATerminalWould(t *testing.T) {
	played := func(output string, shared bool) (text string) {
		for _, run := range terminalRuns(output, shared) {
			if run.Class != "" {
				run.Text = "{" + run.Class + ":" + run.Text + "}"
			}
			text += run.Text
		}
		return text
	}
	for output, want := range map[string]string{
		"a\r\nb\r\n":                        "a\nb\n",
		"  1%\r 50%\r100%\ndone":            "100%\ndone",
		"a long line\r\x1b[Kshort":          "short",
		"long\x1b[2K\x1b[1Gx":               "x",
		"|\b/\b-\tend\a\x00":                "-\tend",
		"one 1\ntwo 1\n\x1b[2Aone 2\ntwo 2": "one 2\ntwo 2\n",
		"\x1b[1;31mred\x1b[22m.\x1b[m.":     "{i2 b:red}{i2:.}.",
		"\x1b[92;44mx\x1b[39;49my":          "{i3 p5:x}y",
		"\x1b[38;5;196;4mx":                 "{i2 u:x}",
		"\x1b[38;2;10;200;30mx":             "{i3:x}",
		"\x1b[38:2::10:20:230mx":            "{i5:x}",
		"\x1b[38mx\x1b[48;5m":               "x",
		"\x1b[?25l\x1b(B\x1b[2Jx\x1b[3":     "x",
		"\x1b]0;title\ax\x1b]8;;/y\x1b\\z":  "xz",
		"\x1b[99999A\x1b[99999Gé\xff":       "é\ufffd",
	} {
		assert.Equal(t, want, played(output, false), "%q", output)
	}
	assert.Equal(t, "[0] 90%\n[1] 20%", played("[0] 10%\r90%\n[1] \x1b[A\x1b[2K\r20%", true))
	assert.Equal(t, "[0] start\n[1] 5%\n[0] 20%\n[1] end\n", played("[0] start\n[1] \r1%\n[0] \r10%\n[1] \r5%\n[0] \r20%\n[1] end\n[0] \n", true))

	rainbow := terminalRuns(strings.Repeat("\x1b[31mx\x1b[32my", 5000), false)
	assert.Len(t, rainbow, mostRuns+1)
	assert.Len(t, rainbow[0].Text, 10_000-mostRuns)
}
