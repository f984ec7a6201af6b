package backup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/embedded"
	"github.com/berth/berth/store/pgtest"
	"github.com/stretchr/testify/require"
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
	must(t, Restore(t.Context(), restored, file, RestoreOptions{}))
	if epoch := takeLease(t, restored); epoch <= latest {
		t.Errorf("the epoch went from %d to %d", latest, epoch)
	}
}

// keyValue spells a URL as a key/value connection string.
func keyValue(t *testing.T, databaseURL string) string {
	cfg, err := pgx.ParseConfig(databaseURL)
	must(t, err)
	return fmt.Sprintf("host='%s' port=%d user='%s' password='%s' dbname='%s' pool_max_conns=4", cfg.Host, cfg.Port, cfg.User, cfg.Password, cfg.Database)
}

func tokenNames(t *testing.T, databaseURL string) (names []string) {
	db, err := store.Open(t.Context(), databaseURL)
	must(t, err)
	defer db.Close()
	tokens, err := db.Tokens(t.Context())
	must(t, err)
	for _, token := range tokens {
		names = append(names, token.Name)
	}
	return names
}

// awkward returns a database whose tables are in a schema named after the role, beside an extension and a stranger's table.
func awkward(t *testing.T) string {
	url := pgtest.URL(t)
	pgtest.Exec(t, url, `CREATE EXTENSION pg_trgm; CREATE SCHEMA AUTHORIZATION CURRENT_USER; CREATE TABLE public.notes (text text)`)
	return url
}

const oddName = "ann\t\\.\n\\N"

func TestWhateverIsSavedRestoresWhole(t *testing.T) {
	t.Parallel()
	original, file := keyValue(t, awkward(t)), filepath.Join(t.TempDir(), "berth.backup")
	db, err := store.Open(t.Context(), original)
	must(t, err)
	must(t, db.InsertToken(t.Context(), store.Token{ID: "1", Name: oddName, Role: "user"}))
	db.Close()
	must(t, Save(t.Context(), original, file))
	for _, restored := range []string{pgtest.URL(t), keyValue(t, awkward(t))} {
		must(t, Restore(t.Context(), restored, file, RestoreOptions{}))
		require.Equal(t, []string{oddName}, tokenNames(t, restored))
	}
}

func TestEveryTableIsSaved(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	takeLease(t, url)
	from, err := openSource(t.Context(), url)
	must(t, err)
	defer from.close(t.Context())
	var tables int
	must(t, from.QueryRow(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'berth_migrations'`).Scan(&tables))
	require.Len(t, from.Tables, tables)
}

func TestBackupOfFormat1Restores(t *testing.T) {
	t.Parallel()
	sql, err := os.ReadFile("../../server/testdata/dumps/format1.sql")
	must(t, err)
	original, restored, file := pgtest.URL(t), pgtest.URL(t), filepath.Join(t.TempDir(), "berth.dump")
	pgtest.Exec(t, original, string(sql)+`; CREATE EXTENSION pg_trgm WITH SCHEMA public; ALTER SCHEMA public RENAME TO "the role"`)
	program, err := embedded.Tool(t.Context(), "pg_dump")
	must(t, err)
	must(t, exec.CommandContext(t.Context(), program, "--format=custom", "--file", file, "--dbname", original).Run())
	must(t, Restore(t.Context(), restored, file, RestoreOptions{}))

	pgtest.Exec(t, original, `ALTER SCHEMA "the role" RENAME TO public`)
	require.NotEmpty(t, tokenNames(t, original))
	require.Equal(t, tokenNames(t, original), tokenNames(t, restored))
}
