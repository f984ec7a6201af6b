package agent

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWatermarkDoubtsOnlyWhatAnEarlierBootMayHaveStarted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "watermark")
	open := func(boot string) *watermark {
		w, err := openWatermark(path, boot)
		require.NoError(t, err)
		return w
	}
	const first, second = 5 * watermarkLead, 9 * watermarkLead
	require.NoError(t, open("one").cover(first))
	require.False(t, open("one").mayHaveRun(first), "within a boot the records tell")

	w := open("two")
	require.True(t, w.mayHaveRun(first+watermarkLead))
	require.False(t, w.mayHaveRun(first+watermarkLead+1))
	require.NoError(t, w.cover(second))
	require.True(t, open("two").mayHaveRun(first), "the agent's restart forgets no doubt")
	require.False(t, open("two").mayHaveRun(second))

	w.close()
	require.Error(t, w.cover(second+1))
	w = open("three")
	require.True(t, w.mayHaveRun(second))
	require.False(t, w.mayHaveRun(second+1), "an orderly stop takes back the lead")
	w.reset()
	require.False(t, w.mayHaveRun(first))
}
