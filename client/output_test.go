package client

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWriteLogs(t *testing.T) {
	chunk := func(serial, index int32, offset int64, data string) Chunk {
		return Chunk{Serial: serial, Index: index, Offset: offset, Data: []byte(data)}
	}
	for name, c := range map[string]struct {
		several bool
		chunks  []Chunk
		want    string
	}{
		"one process is left as it is":  {false, []Chunk{chunk(1, 0, 0, "a\x00\xff"), chunk(1, 0, 3, "b\r\nc")}, "a\x00\xffb\r\nc"},
		"a gap is filled from the file": {false, []Chunk{chunk(1, 0, 0, "01"), chunk(1, 0, 7, "78"), chunk(1, 0, 10, ""), chunk(1, 0, 9, "9")}, "0123456789"},
		"a rerun begins a line":         {false, []Chunk{chunk(1, 0, 0, "a"), chunk(2, 0, 0, "b")}, "a\nb"},
		"lines say whose they are": {
			true, []Chunk{chunk(1, -1, 0, "a\nb"), chunk(1, -1, 3, "c"), chunk(2, 0, 0, "d\n"), chunk(1, -1, 4, "e\n")},
			"[driver] a\n[driver] bc\n[0] d\n[driver] e\n",
		},
	} {
		var got strings.Builder
		err := WriteLogs(t.Context(), LogQuery{}, sourceOf(c.several, c.chunks...), &got, nil)
		if err != nil || got.String() != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got.String(), err, c.want)
		}
	}
}

// sourceOf gives a page for each chunk, and has a file of ten digits that it reads three at a time.
func sourceOf(several bool, chunks ...Chunk) LogSource {
	return LogSource{
		Page: func(q OutputQuery) (Output, error) {
			return Output{Chunks: chunks[q.After : q.After+1], Several: several, Cursor: q.After + 1, Done: int(q.After+1) == len(chunks)}, nil
		},
		File: func(_ int32, q FileQuery) (Excerpt, error) {
			return Excerpt{Offset: q.Offset, Data: []byte("0123456789")[q.Offset:min(10, q.Offset+min(3, q.Limit))], File: "n1:/stdout"}, nil
		},
	}
}

func TestOutputThatCannotBeHadIsAnError(t *testing.T) {
	var stdout, stderr strings.Builder
	err := WriteLogs(t.Context(), LogQuery{}, sourceOf(false, Chunk{Serial: 1, Offset: 15, Data: []byte("end")}), &stdout, &stderr)
	require.ErrorContains(t, err, "5 bytes of output are missing: n1:/stdout")
	require.Equal(t, "0123456789end", stdout.String())
	require.Contains(t, stderr.String(), "5 bytes left out")
}

func TestTailFetchesNoMoreThanItsSize(t *testing.T) {
	var got strings.Builder
	require.NoError(t, WriteLogs(t.Context(), LogQuery{Tail: 2}, sourceOf(false, Chunk{Serial: 1, Offset: 10}), &got, nil))
	require.Equal(t, "[berth: output truncated, 8 bytes left out]\n89", got.String())
}

func TestLinesOfSeveralProcessesStayWhole(t *testing.T) {
	lines := strings.Repeat("0123456789\n", 200)
	var out strings.Builder
	require.NoError(t, WriteLogs(t.Context(), LogQuery{}, LogSource{Page: func(OutputQuery) (Output, error) {
		return Output{Several: true, Done: true, Chunks: []Chunk{
			{Serial: 1, Index: 0, Data: []byte(lines + "01234")}, {Serial: 2, Index: 1, Data: []byte(lines + "unended")},
			{Serial: 1, Index: 0, Offset: int64(len(lines) + 5), Data: []byte("56789\n")},
		}}, nil
	}}, &out, nil))
	require.Equal(t, 201, strings.Count(out.String(), "[0] 0123456789\n"))
	require.True(t, strings.HasSuffix(out.String(), "\n[1] unended"))
}
