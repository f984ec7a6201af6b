package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool/config"
)

func TestImportDuccPrintsADocumentOrExits1(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	importSite := func(flags ...string) (code int, printed []byte) {
		out, err := os.Create(filepath.Join(dir, "out"))
		require.NoError(t, err)
		stdout := os.Stdout
		os.Stdout = out
		code = run(append([]string{"config", "import-ducc", dir}, flags...))
		os.Stdout = stdout
		require.NoError(t, out.Close())
		printed, err = os.ReadFile(out.Name())
		require.NoError(t, err)
		return code, printed
	}

	write("ducc.classes", "Nodepool all { }\nNodepool big { parent all; nodefile big.nodes }\n")
	code, printed := importSite()
	assert.Equal(t, exitFailure, code, "the node file is missing")
	assert.Empty(t, printed)

	write("big.nodes", "n1\n")
	for _, flags := range [][]string{{"--domain=lab.test"}, {"--json"}} {
		code, printed = importSite(flags...)
		require.Zero(t, code)
		resolved, err := config.Parse(printed)
		require.NoError(t, err)
		assert.Equal(t, "big", resolved.PoolOf("n1.lab.test", nil).Name)
	}
}
