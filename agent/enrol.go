package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
)

// A machine's access is on disk before the server is asked to accept it, so that no crash can leave its name taken by a
// token that nobody has. It then moves from the first of these files to the second.
const (
	offeredFile = "access.offered"
	accessFile  = "access"
)

// Enrolled returns the access that Enrol has kept in a data directory. Its error is fs.ErrNotExist if there is none.
func Enrolled(dataDir string) (client.Access, error) {
	return client.ReadAccess(filepath.Join(dataDir, accessFile))
}

// Enrol exchanges a join token for the machine's own, unless it has one that works. It waits for a server that is away.
func Enrol(ctx context.Context, log zerolog.Logger, name, dataDir string, join client.Access) (client.Access, error) {
	data, err := openDataDir(dataDir, name)
	if err != nil {
		return client.Access{}, err
	}
	defer data.close()
	own := join // whose URLs may be newer than those kept
	var lapsed error
	if kept, err := Enrolled(dataDir); err == nil {
		own.Token = kept.Token
		if lapsed = refusalOf(ctx, own, name); lapsed == nil && slices.Equal(own.URLs, kept.URLs) && own.CACert == kept.CACert {
			return own, nil
		} else if lapsed == nil {
			return own, own.Save(filepath.Join(dataDir, accessFile))
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return own, err
	}

	file := filepath.Join(dataDir, offeredFile)
	if offered, err := client.ReadAccess(file); err == nil {
		own.Token = offered.Token
	} else {
		own.Token = "berth_" + rand.Text()
	}
	if err := own.Save(file); err != nil {
		return own, err
	}
	// An earlier try may have been accepted, with a join token that has expired since.
	if err := offer(ctx, log, join, name, own.Token); err != nil && (client.StatusOf(err) != http.StatusUnauthorized || refusalOf(ctx, own, name) != nil) {
		return own, errors.Join(fmt.Errorf("cannot join as %s: %w", name, err), lapsed)
	}
	log.Info().Str("machine", name).Msg("has a token of its own")
	return own, os.Rename(file, filepath.Join(dataDir, accessFile))
}

// refusalOf returns why a token is not the machine's. A server that is away has no objection.
func refusalOf(ctx context.Context, access client.Access, name string) error {
	options := access.Options()
	options.RetryFor = -1
	c, err := client.New(options)
	if err != nil {
		return err
	}
	if me, err := c.WhoAmI(ctx); client.StatusOf(err) == http.StatusUnauthorized {
		return fmt.Errorf("the token that it had is refused too: %w", err)
	} else if err == nil && me.Name != name {
		return fmt.Errorf("the token that it had is for %s", me.Name)
	}
	return nil
}

func offer(ctx context.Context, log zerolog.Logger, join client.Access, name, secret string) error {
	c, err := client.New(join.Options())
	if err != nil {
		return err
	}
	for trouble := (troubleLog{log: log, failing: "cannot reach the server; trying again", mended: "connected"}); ctx.Err() == nil; sleep(ctx, joinPause) {
		if _, err = c.Enrol(ctx, name, secret); !client.Transient(err) {
			return err
		}
		trouble.note(ctx, err)
	}
	return ctx.Err()
}
