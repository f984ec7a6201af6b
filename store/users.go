package store

import (
	"context"
	"strings"

	"github.com/berth/berth/store/internal/record"
)

// UserLike returns the name itself if that user has a finished job, else the first such user whose name differs only in
// letter case, else nothing. It steps through the index from one user to the next, so the number of jobs does not matter.
func (s *Store) UserLike(ctx context.Context, name string) (user string, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	lower := strings.ToLower(record.Text(name))
	err = s.pool.QueryRow(ctx, `
		WITH RECURSIVE users (name) AS (
			SELECT min(user_name) FROM finished_jobs
			UNION ALL SELECT (SELECT min(user_name) FROM finished_jobs WHERE user_name > users.name) FROM users WHERE name IS NOT NULL)
		SELECT coalesce(
			(SELECT min(user_name) FROM finished_jobs WHERE user_name = $1),
			(SELECT name FROM users WHERE `+loweredBeyondASCII(`lower(name COLLATE "C")`, lower)+` = $2 LIMIT 1), '')`, record.Text(name), lower).Scan(&user)
	return user, unavailable(err)
}
