package swf

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool/quantity"
)

// FuzzRead checks that every job is one that can be simulated, and that no way of saving a log changes it.
func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Add("1 0 0 9 1 0 0 1 9 0 1 1e300 1 1 0 0 0 0")
	f.Add("1 0 0 3153600000 1 0 0 2147483647 0.001 0 1 1e300 -0 0 0 0 0 0\r2 0 0 9 1 0 0 1 9 0 1 1 1 1 0 0 0 0\r")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text))
		if err != nil {
			require.Less(t, len(err.Error()), 1000)
			return
		}
		require.Positive(t, log.Processors)
		for i, job := range log.Jobs {
			require.True(t, job.Processors > 0 && job.Run > 0 && job.Submitted >= 0 && (job.Estimate == 0 || job.Run <= job.Estimate), "%+v", job)
			require.LessOrEqual(t, max(job.Submitted, job.Run, job.Estimate), quantity.MaxDuration)
			require.LessOrEqual(t, max(len(job.User), len(job.Group), len(job.Program)), 253)
			require.True(t, i == 0 || log.Jobs[i-1].Line < job.Line)
		}
		if strings.HasPrefix(text, string(gzipMagic)) || len(text) > 4000 {
			return
		}
		unix := regexp.MustCompile(`\r*\n|\r`).ReplaceAllString(text, "\n")
		for _, saved := range []string{unix, zipped(t, unix), strings.ReplaceAll(unix, "\n", "\r\n"), "\ufeff" + strings.TrimPrefix(unix, "\ufeff")} {
			require.True(t, Detect([]byte(saved)) || !Detect([]byte(text)))
			again, err := Read(strings.NewReader(saved))
			require.NoError(t, err)
			require.Equal(t, log, again)
		}
	})
}
