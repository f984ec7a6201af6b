//go:build slurmclients

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/server/servertest"
)

// asOwner runs a command in the account that jobs run in, since the tools share private files with their jobs.
const asOwner = `#!/bin/sh
[ "$(id -u)" = 0 ] && set -- setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
USER=$OWNER exec timeout 300 "$@"
`

// TestSlurmClients runs programs that were written for Slurm. scripts/test-slurm-clients installs them, and runs this.
func TestSlurmClients(t *testing.T) {
	clients, helpers := os.Getenv("BERTH_TEST_SLURM_CLIENTS"), openDir(t)
	require.NotEmpty(t, clients, "BERTH_TEST_SLURM_CLIENTS must name the directory in which they are installed")
	require.NoError(t, os.WriteFile(filepath.Join(helpers, "as-owner"), []byte(asOwner), 0o755))
	eachScript(t, "testdata/slurm-clients", func(t *testing.T, server *servertest.Server) testscript.Params {
		params := slurmSite(t, server)
		setup := params.Setup
		params.Setup = func(e *testscript.Env) error {
			e.Setenv("PATH", helpers+":"+filepath.Join(clients, "bin")+":"+e.Getenv("PATH"))
			e.Setenv("CLIENTS", clients)
			return setup(e)
		}
		return params
	})
}
