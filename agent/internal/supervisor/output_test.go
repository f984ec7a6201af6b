package supervisor

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func sequence(count int) string {
	var text []byte
	for i := range count {
		text = append(strconv.AppendInt(text, int64(i+1), 10), '\n')
	}
	return string(text)
}

// kept returns all of a stream that is in files, checking each byte against what was written.
func kept(t *testing.T, p *Process, written string) (size int) {
	for from := int64(0); ; {
		offset, data, err := p.spool.ReadOutput(p.Name, 0, from, 50_000)
		require.NoError(t, err)
		if len(data) == 0 {
			return size
		}
		from, size = offset+int64(len(data)), size+len(data)
		require.True(t, written[offset:from] == string(data), "wrong bytes at %d", offset)
	}
}

func TestAllOutputIsKeptAndTheDatabaseGetsItsEnds(t *testing.T) {
	spec, want := script(t, `seq 500000`), sequence(500_000)
	spec.OutputHead, spec.OutputTail, spec.OutputBudget = 1000, 100_000, 8<<20
	p := start(t, spec)
	require.Equal(t, int64(len(want)), p.Watch(func() {}).Written[0])
	require.Equal(t, len(want), kept(t, p, want))
	require.True(t, want[:1000]+want[len(want)-100_000:] == output(t, p))
}

func TestFloodStaysWithinTheBudgetAtItsOwnCost(t *testing.T) {
	pool, modest, flood, want := &Pool{Spool: newSpool(t)}, script(t, `seq 1000`), script(t, `seq 2000000`), sequence(2_000_000)
	flood.OutputHead, flood.OutputTail, flood.OutputBudget = 1000, 100_000, 2<<20
	earlier := startNamed(t, pool, "modest", modest)
	finish(earlier)
	require.NoError(t, earlier.Remove(true))

	p := startNamed(t, pool, "flood", flood)
	finish(p)
	require.Less(t, kept(t, p, want), 2<<20+2*int(flood.segmentSize()))
	require.True(t, want[:1000]+want[len(want)-100_000:] == output(t, p))
	require.Equal(t, len(sequence(1000)), kept(t, earlier, want))

	require.NoError(t, p.Remove(true))
	require.True(t, pool.Spool.Trim(0))
	require.NoDirExists(t, pool.Spool.outputDir("modest"))
}

func TestAttachedCommandWaitsForItsFollower(t *testing.T) {
	spec, want := script(t, `seq 2000000; echo aside >&2`), sequence(2_000_000)
	spec.OutputTail, spec.OutputBudget, spec.Attached = 100_000, 1<<20, true
	p := start(t, spec)
	eventually(t, "it has filled the budget", func() bool { return p.spool.holdingOf(p.Name, true).cost > spec.OutputBudget })
	for from := int64(0); from < int64(len(want)); {
		offset, data, err := p.spool.ReadOutput(p.Name, 0, from, 1<<20)
		require.NoError(t, err)
		require.Equal(t, from, offset, "unread output was deleted")
		from += int64(len(data))
		require.True(t, want[offset:from] == string(data))
		require.NoError(t, p.spool.NoteFollower(p.Name, 0, from))
	}
	finish(p)
	_, aside, err := p.spool.ReadOutput(p.Name, 1, 0, 100)
	require.NoError(t, err)
	require.Equal(t, "aside\n", string(aside))
}

func TestOutputOfAFormat1SupervisorIsRead(t *testing.T) {
	spool := newSpool(t)
	dir := spool.supervisorDir("old")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, recordFile), []byte(`{"output_head":4,"output_tail":3}`+"\n{}\n"+`{"exit":{"code":2}}`+"\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ringFile), append(binary.BigEndian.AppendUint64(nil, 10), "0123456789"...), 0o600))
	p, err := spool.Attach("old")
	require.NoError(t, err)
	require.Equal(t, Exit{Code: 2}, finish(p))
	require.Equal(t, "0123789", output(t, p))
}
