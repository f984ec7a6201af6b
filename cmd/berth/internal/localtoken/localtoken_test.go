package localtoken

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTokenIsOfferedOnlyWhileItsServerLives(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	withdraw, err := Publish(Offer{"[::]:9001", "https://head:9001#pin", "secret"})
	require.NoError(t, err)
	assert.Equal(t, []Offer{{"127.0.0.1:9001", "https://head:9001#pin", "secret"}}, Live())

	dir, err := dir()
	require.NoError(t, err)
	name := dir + "/127.0.0.1_9001"
	info, err := os.Stat(name)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	withdraw()
	require.NoError(t, os.WriteFile(name, []byte("secret"), 0o600)) // as kill -9 leaves it
	assert.Empty(t, Live())
}
