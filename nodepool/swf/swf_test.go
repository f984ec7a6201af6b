package swf

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool/quantity"
)

const (
	second = quantity.Duration(time.Second)
	sample = "\ufeff; Note: a: b\r\n; MaxNodes: 4\r\n;MaxProcs: 16\r\n\r\n" +
		"1 0 5 100 4 -1 -1 3 60 -1 1 7 2 31 -1 -1 -1 -1\r\n" +
		"2 10 5 -1 -1 -1 -1 3 60 -1 5 7 2 -1 -1 -1 -1 -1 ; cancelled while it waited\r\n" +
		"3 20 5 9 2 -1 -1 2 60 -1 2 7 2 -1 -1 -1 -1 -1\r\n" +
		"\t3 20 5 1.5 2 0.25 -1 -1 -1 -1 0 -1 -1 -1 -1 -1 -1 -1"
)

func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func TestRead(t *testing.T) {
	for _, text := range []string{sample, zipped(t, sample)} {
		assert.True(t, Detect([]byte(text)))
		log, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, &Log{Processors: 16, NeverRan: 1, Jobs: []Job{
			{Line: 5, Run: 60 * second, Estimate: 60 * second, Processors: 3, User: "user7", Group: "group2", Program: "program31"},
			{Line: 8, Submitted: 20 * second, Run: 3 * second / 2, Processors: 2},
		}}, log)
	}
	for _, text := range []string{"", "- {memory: 1GiB}", "# 1 2 3", `[{"at": "1s"}]`} {
		assert.False(t, Detect([]byte(text)), text)
	}
}

func TestTheMachineFitsTheWidestJobUnlessItsSizeIsStated(t *testing.T) {
	log, err := Read(strings.NewReader("; MaxNodes: 4\n; MaxProcs: -1\n1 0 5 100 8 -1 -1 8 60 -1 1 7 2 31 -1 -1 -1 -1\n"))
	require.NoError(t, err)
	assert.Equal(t, 8, log.Processors)
}

func TestErrorsNameTheLine(t *testing.T) {
	const rest = " -1 1 7 2 31 -1 -1 -1 -1\n"
	whole := zipped(t, sample)
	for text, want := range map[string]string{
		"; only a header\n":                      "it has no job that ran",
		";\n1 2 3\n":                             "line 2: a record has 18 fields, and this has 3",
		"1 0 5 soon 4 -1 -1 4 60" + rest:         `line 1: the run time, "soon", is not a number`,
		"1 0 5 NaN 4 -1 -1 4 60" + rest:          `line 1: the run time, "NaN", is not a number`,
		"1 1e18 5 9 4 -1 -1 4 60" + rest:         "line 1: the submit time, 1e18 seconds, is more than",
		"1 -1 5 9 4 -1 -1 4 60" + rest:           "line 1: the submit time is missing",
		"1 0 5 9 4 -1 -1 2.5 60" + rest:          "line 1: the requested processors, 2.5, is not a count",
		"\n" + strings.Repeat("1", 5000):         "line 2 is longer than",
		whole[:len(whole)-4]:                     "unexpected EOF",
		whole[:2] + strings.Repeat("rubbish", 3): "cannot unzip it",
	} {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestBoundedSlowdown(t *testing.T) {
	assert.Equal(t, []float64{1, 3, 10}, []float64{BoundedSlowdown(0, second), BoundedSlowdown(40*second, 20*second), BoundedSlowdown(99*second, second)})
}
