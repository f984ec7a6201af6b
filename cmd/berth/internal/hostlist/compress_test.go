package hostlist

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompressUndoesExpand(t *testing.T) {
	for _, list := range []string{"n1", "n[1-3,7],gpu,gpu2", "n[08-11,9-10]", "n[2,1]", "a1,b2,a3", "n[1,1]", "[1-2]", "n1234567890123456789,n1234567890123456790"} {
		names, err := Expand(list)
		require.NoError(t, err)
		assert.Equal(t, list, Compress(names))
	}
}
