package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/berth/berth/nodepool"
)

// nameBlock is how many ids a row of job_names covers.
const nameBlock = 64

// putNames lists the names of the blocks that have filled, and again of those in which a job has a new name. It follows
// the jobs' own rows, and stops short of a batch that is still arriving. Since live jobs are listed too, finishing one costs nothing here.
func (tx *transaction) putNames(changes *nodepool.Changes) {
	filled := len(changes.Arrived) > 0
	var renamed []nodepool.JobID
	for _, change := range changes.Jobs {
		if job := change.After; change.Before == nil && job.ID%nameBlock == 0 {
			filled = true
		} else if change.Before != nil && change.Before.Name != job.Name {
			renamed = append(renamed, job.ID/nameBlock*nameBlock)
		}
	}
	if renamed != nil {
		tx.Queue(`SELECT list_names(first_job, first_job + $2) FROM job_names WHERE first_job = ANY($1)`, renamed, nameBlock)
	}
	if filled {
		tx.Queue(`SELECT list_names(coalesce(max(first_job) + $2, 0), least($1, (SELECT min(first_job) FROM arrivals)) / $2 * $2) FROM job_names`,
			changes.Counters.Job, nameBlock)
	}
}

// queueNameDeletions removes the blocks in which deleting some jobs has left none.
func queueNameDeletions(b *pgx.Batch, deleted []nodepool.JobID) {
	b.Queue(`
		DELETE FROM job_names WHERE first_job = ANY(ARRAY(SELECT unnest($1::bigint[]) / $2 * $2))
		AND NOT EXISTS (SELECT FROM live_jobs WHERE id >= first_job AND id < first_job + $2)
		AND NOT EXISTS (SELECT FROM finished_jobs WHERE id >= first_job AND id < first_job + $2)`, deleted, nameBlock)
}

// idRange is the ids from First to Last.
type idRange struct{ First, Last nodepool.JobID }

// finishedNamed is FinishedJobs for a part of a name. It takes the blocks that have it, twice as many each
// time, so that a common name fills its page before much has been searched.
func (s *Store) finishedNamed(ctx context.Context, f JobFilter) (jobs []*nodepool.Job, _ error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	for most := 128; ; most *= 2 {
		blocks, err := s.blocksNamed(ctx, f, most)
		if err != nil || len(blocks) == 0 {
			return jobs, unavailable(err)
		}
		found, err := s.finishedWithin(ctx, f, blocks)
		if jobs, f.Limit = append(jobs, found...), f.Limit-len(found); err != nil || f.Limit == 0 || len(blocks) < most {
			return jobs, err
		}
		if last := blocks[len(blocks)-1]; !f.Descending {
			f.Cursor = last.Last
		} else if f.Cursor = last.First; f.Cursor == 0 {
			return jobs, nil
		}
	}
}

// noLaterJob is beyond every id, and leaves room to add to it.
const noLaterJob = math.MaxInt64 / 2

// blocksNamed returns, in the filter's order and after its cursor, the ranges in which its name may be. Each is a block,
// but for that of the jobs which are in none yet.
func (s *Store) blocksNamed(ctx context.Context, f JobFilter, most int) ([]idRange, error) {
	above, below, direction := f.Cursor, f.Until, "ASC"
	if f.Descending {
		above, below, direction = f.Until, f.Cursor, "DESC"
	}
	part := f.part()
	rows, _ := s.pool.Query(ctx, fmt.Sprintf(`
		SELECT * FROM (
			(SELECT first_job, first_job + $5 - 1 AS last_job FROM job_names WHERE first_job > $2::bigint - $5 + 1 AND first_job < $3
				AND strpos(CASE WHEN ascii THEN names ELSE %s END, $1) > 0 ORDER BY first_job %s LIMIT $4)
			UNION ALL SELECT coalesce(max(first_job) + $5, 0), $6 FROM job_names) AS ranges
		WHERE last_job > $2 AND first_job < $3 ORDER BY first_job %[2]s LIMIT $4`, loweredBeyondASCII("names", part), direction),
		pgx.QueryExecModeCacheDescribe, part, above, cmp.Or(below, noLaterJob), most, int64(nameBlock), noLaterJob)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[idRange])
}

// finishedWithin is FinishedJobs among the ranges that blocksNamed has given.
func (s *Store) finishedWithin(ctx context.Context, f JobFilter, ranges []idRange) ([]*nodepool.Job, error) {
	q := f.query()
	first, last := ranges[0], ranges[len(ranges)-1]
	if f.Descending {
		first, last = last, first
	}
	// Where most blocks have the name, the other filters are better left to choose an index.
	if last.First-first.First < nodepool.JobID(2*nameBlock*len(ranges)) {
		q.where(true, q.key+" >= $%d", first.First)
		q.where(true, q.key+" <= $%d", last.Last)
		return s.finishedJobs(ctx, q.sql(), q.args...)
	}
	firsts, lasts := make([]nodepool.JobID, len(ranges)), make([]nodepool.JobID, len(ranges))
	for i, r := range ranges {
		firsts[i], lasts[i] = r.First, r.Last
	}
	q.conditions = append(q.conditions, q.key+" BETWEEN first_job AND last_job")
	return s.finishedJobs(ctx, fmt.Sprintf(`
		SELECT id, request, status FROM unnest($%d::bigint[], $%d::bigint[]) WITH ORDINALITY AS ranges(first_job, last_job, place), LATERAL (%s) AS found
		ORDER BY place, id %s LIMIT $2`, len(q.args), len(q.args)+1, q.sql(), q.direction), slices.Concat(q.args, []any{firsts, lasts})...)
}

// loweredBeyondASCII is SQL that lowers the other letters of a text as Go does, as far as bears on finding a part in it.
// The database's own lower() depends on its locale, and under C knows only ASCII.
func loweredBeyondASCII(sql, part string) string {
	for _, upper := range upperCaseLetters() {
		if lower := unicode.ToLower(upper); strings.ContainsRune(part, lower) {
			sql = fmt.Sprintf("replace(%s, '%c', '%c')", sql, upper, lower)
		}
	}
	return sql
}

// upperCaseLetters are those beyond ASCII that have a lower case.
var upperCaseLetters = sync.OnceValue(func() (letters []rune) {
	for _, cases := range unicode.CaseRanges {
		for r := rune(cases.Lo); r <= rune(cases.Hi); r++ {
			if r > unicode.MaxASCII && unicode.ToLower(r) != r {
				letters = append(letters, r)
			}
		}
	}
	return letters
})
