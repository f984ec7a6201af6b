package format1

import (
	"encoding/hex"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// Format 1 wrote each file in testdata from a value whose every field was set, to a count that rose from field to field.
// The stored dump has few of those fields, so these check that the last of each record is still found in its place.
func TestPinnedRecordsAreReadToTheirEnds(t *testing.T) {
	for name, c := range map[string]struct {
		last func(*reader) any
		want any
	}{
		"request":   {func(r *reader) any { return r.request().Exec.Workdir }, "é60"},
		"status":    {func(r *reader) any { job := new(nodepool.Job); r.status(job); return job.Process(2).PreemptedBy }, 129},
		"machine":   {func(r *reader) any { return r.machine().Drains[0].Until }, 42},
		"holds":     {func(r *reader) any { return r.holds()[1].ProgressAt }, 19},
		"reason":    {func(r *reader) any { return r.reason().Cause }, "é10"},
		"job-event": {func(r *reader) any { return r.jobEvent().Cause }, "é12"},
		"journal":   {func(r *reader) any { return r.journal()[1].ConfigVersion }, 51},
		"usage":     {func(r *reader) any { return r.usage()[0].By }, -1 << 40},
		"totals":    {func(r *reader) any { return r.totals()[0].Meters[0].Moment.Low }, 4},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + name + ".hex")
			require.NoError(t, err)
			data, err := hex.DecodeString(strings.TrimSpace(string(text)))
			require.NoError(t, err)
			require.NoError(t, decode(data, func(r *reader) { require.EqualValues(t, c.want, c.last(r)) }))
		})
	}
	require.ErrorIs(t, decode([]byte{2, 6}, func(r *reader) { r.holds() }), record.ErrUnreadable)
}
