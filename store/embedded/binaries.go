package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/rs/zerolog"
)

const (
	// BinVariable names a directory of PostgreSQL programs to use in place of all others.
	BinVariable = "BERTH_POSTGRES_BIN"

	oldestMajor = 14
	anyMajor    = 0

	installAdvice = "install PostgreSQL (apt install postgresql, dnf install postgresql-server or brew install postgresql@18), set " +
		BinVariable + " to its bin directory, or give --database-url"
)

// usualPlaces are where packages put the server programs, mostly off PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// downloads has the newest release last.
var downloads = []embeddedpostgres.PostgresVersion{embeddedpostgres.V15, embeddedpostgres.V16, embeddedpostgres.V17, embeddedpostgres.V18}

var majorPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a directory of PostgreSQL programs.
type installation struct {
	bin   string
	major int
}

// Installed reports whether Start can run without a download.
func Installed(ctx context.Context) bool { return len(installations(ctx, "postgres")) > 0 }

// Tool finds the newest installed version of a client program, such as pg_restore.
func Tool(ctx context.Context, program string) (string, error) {
	if found := installations(ctx, program); len(found) > 0 {
		return filepath.Join(found[0].bin, program), nil
	}
	bin, err := download(ctx, anyMajor, true)
	if err != nil {
		return "", fmt.Errorf("%s was not found: install PostgreSQL's client programs, or set %s to their directory", program, BinVariable)
	}
	return filepath.Join(bin, program), nil
}

// obtainBinaries gives the server programs of one major version, or of the newest for anyMajor.
func obtainBinaries(ctx context.Context, major int, log zerolog.Logger) (string, error) {
	installed := installations(ctx, "postgres")
	for _, found := range installed {
		if major == anyMajor || found.major == major {
			return found.bin, nil
		}
	}
	if bin := os.Getenv(BinVariable); bin != "" {
		return "", fmt.Errorf("%s is %s, which has no postgres program of a suitable version", BinVariable, bin)
	}
	if bin, err := download(ctx, major, true); err == nil {
		return bin, nil
	}
	if len(installed) > 0 {
		return "", fmt.Errorf("only PostgreSQL %d is installed: install version %d beside it, or set %s to its bin directory", installed[0].major, major, BinVariable)
	}
	log.Info().Msg("PostgreSQL is not installed; downloading it")
	bin, err := download(ctx, major, false)
	if err != nil {
		return "", fmt.Errorf("PostgreSQL is not installed and could not be downloaded (%w): %s", err, installAdvice)
	}
	return bin, nil
}

// installations lists the supported versions of a program, newest first.
func installations(ctx context.Context, program string) []installation {
	var found []installation
	for _, bin := range candidates(ctx, program) {
		output, _ := exec.CommandContext(ctx, filepath.Join(bin, program), "--version").Output()
		if match := majorPattern.FindSubmatch(output); match != nil {
			if major, _ := strconv.Atoi(string(match[1])); major >= oldestMajor {
				found = append(found, installation{bin, major})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b installation) int { return cmp.Compare(b.major, a.major) })
	return found
}

func candidates(ctx context.Context, program string) []string {
	if bin := os.Getenv(BinVariable); bin != "" {
		bin, _ = filepath.Abs(bin)
		return []string{bin}
	}
	var bins []string
	if path, err := exec.LookPath(program); err == nil {
		bins = append(bins, filepath.Dir(path))
	}
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern)
		bins = append(bins, matches...)
	}
	if len(bins) == 0 {
		if output, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
			bins = append(bins, strings.TrimSpace(string(output)))
		}
	}
	return bins
}

// download fetches a release with a pinned checksum into the cache, or with cachedOnly just looks there.
func download(ctx context.Context, major int, cachedOnly bool) (string, error) {
	var version embeddedpostgres.PostgresVersion
	for _, v := range downloads {
		if major == anyMajor || strings.HasPrefix(string(v), strconv.Itoa(major)+".") {
			version = v
		}
	}
	if version == "" {
		return "", fmt.Errorf("there is no download of PostgreSQL %d", major)
	}
	// Root's own cache is out of reach of the account that runs the database.
	root := os.Geteuid() == 0
	cache := "/var/cache"
	if !root {
		var err error
		if cache, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	cache = filepath.Join(cache, "berth-postgres")
	if _, err := os.Stat(cache); err != nil && cachedOnly {
		return "", err
	}
	provider := embeddedpostgres.DownloadProvider{CacheDir: cache, Offline: cachedOnly}
	release, err := provider.Acquire(ctx, embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	if root {
		err = exec.CommandContext(ctx, "chmod", "-R", "a+rX", cache).Run()
	}
	return filepath.Join(release.Dir, "bin"), errors.Join(err, release.Release())
}
