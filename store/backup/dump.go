package backup

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/berth/berth/store/embedded"
)

// dumpMagic begins a file in pg_dump's custom format, which backups of format 1 are.
const dumpMagic = "PGDMP"

// dumpTables are the tables of format 1.
var dumpTables = []string{
	"live_jobs", "process_pages", "finished_jobs", "job_events", "live_reasons", "past_reasons", "machines", "holds", "journal",
	"usage_totals", "config_versions", "tokens", "sessions", "idempotency_keys", "lease", "job_output",
}

const dumpSchema = 2

// openDump has pg_restore print each table's rows. It never reaches a database, so it may be of any version that reads the file.
func openDump(ctx context.Context, path string) (*saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	magic := make([]byte, len(dumpMagic))
	_, err = io.ReadFull(file, magic)
	if _ = file.Close(); err != nil || string(magic) != dumpMagic {
		return nil, fmt.Errorf("%s is not a backup of Berth, or is cut short", path)
	}
	program, err := embedded.Tool(ctx, "pg_restore")
	if err != nil {
		return nil, err
	}
	restore := func(ctx context.Context, w io.Writer, args ...string) error {
		var complaint bytes.Buffer
		cmd := exec.CommandContext(ctx, program, append(args, "--", path)...)
		if cmd.Stdout, cmd.Stderr = w, &complaint; cmd.Run() != nil {
			return fmt.Errorf("%s cannot be read by %s: %s", path, program, bytes.TrimSpace(complaint.Bytes()))
		}
		return nil
	}
	var contents strings.Builder
	if err := restore(ctx, &contents, "--list"); err != nil {
		return nil, err
	}
	schemas := regexp.MustCompile(`(?m) TABLE DATA (.+) berth_migrations `).FindAllStringSubmatch(contents.String(), -1)
	if len(schemas) != 1 {
		return nil, fmt.Errorf("%s is not a backup of one installation of Berth", path)
	}
	s := &saved{manifest: manifest{Schema: dumpSchema}, close: func() {}}
	for _, name := range dumpTables {
		s.Tables = append(s.Tables, table{Name: name})
	}
	s.copyOut = func(ctx context.Context, t table, w io.Writer) error {
		return pipe(func(script io.Writer) error {
			return restore(ctx, script, "--data-only", "--file=-", "--schema="+schemas[0][1], "--table="+t.Name)
		}, func(script io.Reader) error { return rowsOf(script, w, t.Name) })
	}
	return s, nil
}

// rowsOf copies what follows a script's COPY statement.
func rowsOf(script io.Reader, w io.Writer, name string) error {
	lines := bufio.NewReader(script)
	for copying := false; ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case err != nil:
			return fmt.Errorf("the backup lacks the table %s: %w", name, err)
		case !copying:
			copying = bytes.HasPrefix(line, []byte("COPY "))
		case string(line) == "\\.\n":
			_, err := io.Copy(io.Discard, lines)
			return err
		default:
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
	}
}
