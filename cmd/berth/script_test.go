package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/cmd/berth/internal/slurm"
	"github.com/berth/berth/server/servertest"
)

// TestMain puts berth and Slurm's commands on the PATH of every test in the package.
func TestMain(m *testing.M) {
	programs := map[string]func(){"berth": main}
	for _, name := range slurm.Names() {
		programs[name] = main
	}
	testscript.Main(m, programs)
}

// TestClientScripts gives each script a server of its own. BERTH_TOKEN is an admin's, and $ANN and
// $BOB are two users' tokens.
func TestClientScripts(t *testing.T) {
	eachScript(t, "testdata/client", func(t *testing.T, server *servertest.Server) testscript.Params {
		return scriptParams("BERTH_URL="+server.URL, "BERTH_TOKEN="+server.AdminToken,
			"CLOSED_URL="+closedURL(t), "ANN="+server.Token("ann", "user"), "BOB="+server.Token("bob", "user"))
	})
}

func eachScript(t *testing.T, dir string, prepare func(*testing.T, *servertest.Server) testscript.Params) {
	scripts, err := filepath.Glob(dir + "/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			params := prepare(t, servertest.Start(t))
			params.Files = []string{script}
			testscript.Run(t, params)
		})
	}
}

func TestOfflineScripts(t *testing.T) {
	params := scriptParams("BERTH_URL=" + closedURL(t))
	params.Dir = "testdata/offline"
	testscript.Run(t, params)
}

func scriptParams(env ...string) testscript.Params {
	return testscript.Params{
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, append(env, "TZ=UTC", "HOME="+e.WorkDir, "BERTH_RUNTIME_DIR="+e.WorkDir, "GORACE=atexit_sleep_ms=0")...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// until PATTERN PROGRAM ARGS... runs a program again and again until it prints a match.
			"until": func(ts *testscript.TestScript, _ bool, args []string) {
				pattern := regexp.MustCompile("(?m)" + args[0])
				for deadline := time.Now().Add(2 * time.Minute); ts.Exec(args[1], args[2:]...) != nil || !pattern.MatchString(ts.ReadFile("stdout")); {
					if time.Sleep(50 * time.Millisecond); time.Now().After(deadline) {
						ts.Fatalf("it never printed %s", pattern)
					}
				}
			},
			// exits CODE PROGRAM ARGS... runs a program that must fail with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	}
}
