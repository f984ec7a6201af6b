package backup

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/store"
	"github.com/berth/berth/store/embedded"
	"github.com/berth/berth/store/pgtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func takeLease(t *testing.T, databaseURL string) int64 {
	t.Helper()
	db, err := store.Open(t.Context(), databaseURL)
	must(t, err)
	defer db.Close()
	contender := db.Contend("")
	defer contender.Close()
	for {
		lease, _, err := contender.Try(t.Context())
		must(t, err)
		if lease != nil {
			lease.Release()
			return lease.Epoch
		}
	}
}

func TestRestoredEpochIsLaterThanAnyBefore(t *testing.T) {
	t.Parallel()
	original, restored, file := pgtest.URL(t), pgtest.URL(t), filepath.Join(t.TempDir(), "-odd name.dump")
	takeLease(t, original)
	must(t, Save(t.Context(), original, file))
	takeLease(t, original)
	latest := takeLease(t, original)
	must(t, Restore(t.Context(), restored, file))
	if epoch := takeLease(t, restored); epoch <= latest {
		t.Errorf("the epoch went from %d to %d", latest, epoch)
	}
}

func TestProgramsGetNoPasswordOrUnknownParameter(t *testing.T) {
	t.Parallel()
	pg, err := embedded.Start(t.Context(), embedded.Options{Dir: t.TempDir()})
	must(t, err)
	defer func() { must(t, pg.Close()) }()
	u, err := url.Parse(pg.URL() + "&pool_max_conns=4&work_mem=8MB&password=hunter2")
	must(t, err)
	u.User = url.UserPassword(u.User.Username(), "hunter2")
	takeLease(t, u.String())
	must(t, Save(t.Context(), u.String(), filepath.Join(t.TempDir(), "berth.dump")))

	db, err := connect(t.Context(), u.String())
	must(t, err)
	defer db.close(t.Context())
	if strings.Contains(db.url, "hunter2") || db.password != "hunter2" {
		t.Errorf("programs get %q, and the password %q", db.url, db.password)
	}
}
