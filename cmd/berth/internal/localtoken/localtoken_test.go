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
	const address = "127.0.0.1:9001"
	withdraw, err := Publish("[::]:9001", "secret")
	require.NoError(t, err)

	token, ok := Lookup(address)
	assert.True(t, ok)
	assert.Equal(t, "secret", token)
	for _, other := range []string{"127.0.0.1:9002", "127.0.0.2:9001", "localhost:9001"} {
		_, ok := Lookup(other)
		assert.False(t, ok, other)
	}
	name, err := path(address)
	require.NoError(t, err)
	info, err := os.Stat(name)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	withdraw()
	require.NoError(t, os.WriteFile(name, []byte("secret"), 0o600)) // as kill -9 leaves it
	_, ok = Lookup(address)
	assert.False(t, ok)
}
