package main

import (
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/berth/berth/"

// mayImport holds the layout of docs/architecture.md. A package follows its nearest entry, and may
// import the listed packages, those below them, and those below the entry itself.
var mayImport = map[string][]string{
	"nodepool":                {},
	"migrations":              {},
	"internal/hook":           {},
	"store":                   {"nodepool", "migrations"},
	"client":                  {"nodepool/model", "nodepool/config", "nodepool/quantity", "nodepool/report"},
	"agent":                   {"nodepool", "client", "internal/hook"},
	"server/internal/loop":    {"nodepool", "store"},
	"server/auth":             {"client", "store"},
	"server/internal/agents":  {"nodepool", "client", "store", "server/internal/loop"},
	"server/internal/metrics": {"nodepool", "client", "server/internal/loop"},
	"server/internal/notices": {"nodepool", "client", "store", "server/internal/loop", "internal/hook"},
	"server/ops":              {"nodepool", "client", "store", "server/internal/loop", "server/auth", "server/internal/agents"},
	"server/internal/api":     {"nodepool", "client", "server/ops", "server/internal/metrics"},
	"server/demo":             {"nodepool", "client", "server/ops"},
	"web":                     {"nodepool", "client", "server/ops", "server/auth"},
	"server":                  {"client", "store", "web"},
	"cmd":                     {"nodepool", "client", "store", "server", "agent"},
	"bench":                   {"nodepool", "client", "store", "server", "agent"},
	"systemtest":              {},
}

// impure is what would let the scheduler's decisions depend on more than its commands.
var impure = []string{"os", "net/http", "database", "log", "math/rand", "crypto/rand", "github.com/jackc", "github.com/rs/zerolog"}

func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

func TestImportsPointOneWay(t *testing.T) {
	tree := os.DirFS("../..")
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		entry := path.Dir(name)
		for mayImport[entry] == nil {
			require.NotEqual(t, ".", entry, "%s has no place in the layout", name)
			entry = path.Dir(entry)
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			if own, ok := strings.CutPrefix(imported, module); ok {
				assert.True(t, within(own, entry) || within(own, mayImport[entry]...), "%s may not import %s", name, own)
			} else if entry == "nodepool" {
				assert.False(t, within(imported, impure...), "%s may not import %s", name, imported)
			}
		}
		return nil
	}))
}

// scheduler lists the packages under nodepool/internal. Each may import only those after it.
var scheduler = []string{"explain", "tree", "queue", "hold", "preempt", "rules", "accept", "place", "share", "fleet", "amount", "cow"}

func TestTheSchedulerHasLayers(t *testing.T) {
	packages, err := os.ReadDir("../../nodepool/internal")
	require.NoError(t, err)
	for _, dir := range packages {
		layer := slices.Index(scheduler, dir.Name())
		require.GreaterOrEqual(t, layer, 0, "%s has no place among the layers", dir.Name())
		pkg, err := build.ImportDir("../../nodepool/internal/"+dir.Name(), 0)
		require.NoError(t, err)
		for _, imported := range pkg.Imports {
			if name, ok := strings.CutPrefix(imported, module+"nodepool/internal/"); ok {
				assert.Greater(t, slices.Index(scheduler, name), layer, "%s may not import %s", dir.Name(), name)
			}
		}
	}
}
