package client

import (
	"strings"
	"testing"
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
		"one process is left as it is": {false, []Chunk{chunk(1, 0, 0, "a\x00\xff"), chunk(1, 0, 3, "b\r\nc")}, "a\x00\xffb\r\nc"},
		"a gap is marked":              {false, []Chunk{chunk(1, 0, 0, "ab"), chunk(1, 0, 12, "c\n")}, "ab\n[berth: output truncated, 10 bytes left out]\nc\n"},
		"a rerun begins a line":        {false, []Chunk{chunk(1, 0, 0, "a"), chunk(2, 0, 0, "b")}, "a\nb"},
		"lines say whose they are": {
			true, []Chunk{chunk(1, -1, 0, "a\nb"), chunk(1, -1, 3, "c"), chunk(2, 0, 0, "d\n"), chunk(1, -1, 4, "e\n")},
			"[driver] a\n[driver] bc\n[0] d\n[driver] e\n",
		},
	} {
		var got strings.Builder
		err := WriteLogs(&got, LogQuery{}, func(q OutputQuery) (Output, error) {
			return Output{Chunks: c.chunks[q.After : q.After+1], Several: c.several, Cursor: q.After + 1, Done: int(q.After+1) == len(c.chunks)}, nil
		})
		if err != nil || got.String() != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got.String(), err, c.want)
		}
	}
}
