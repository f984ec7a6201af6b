package api

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/server/ops"
)

// watchedReader notes how many cores are taken whenever it is written to.
type watchedReader struct {
	http.ResponseWriter
	cores ops.Cores
	taken []int
}

func (r *watchedReader) Write(p []byte) (int, error) {
	r.taken = append(r.taken, len(r.cores))
	return len(p), nil
}

func TestALongAnswerHasNoCoreWhileItWaitsForItsReader(t *testing.T) {
	cores := make(ops.Cores, 1)
	reader := &watchedReader{cores: cores}
	w := &pacedWriter{ResponseWriter: reader, cores: cores}
	var between []int
	for range 3 {
		_, err := w.Write(make([]byte, longBody))
		assert.NoError(t, err)
		between = append(between, len(cores))
	}
	w.pause()
	assert.Equal(t, []int{0, 1, 1}, between)
	assert.Equal(t, []int{0, 0, 0}, reader.taken)
	assert.Empty(t, cores)
}
