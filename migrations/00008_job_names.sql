-- The names of each block of 64 jobs, live or finished, so that a search reads only the jobs of blocks that can match.
-- The latest jobs are in no block yet.
CREATE TABLE job_names (
    first_job bigint PRIMARY KEY,
    ascii     boolean NOT NULL,
    names     text COLLATE "C" NOT NULL -- each once, a line each, with ASCII letters in lower case
) WITH (toast_tuple_target = 8160);
ALTER TABLE job_names ALTER names SET STORAGE EXTERNAL; -- unpacking would take longer than searching

-- list_names writes the blocks from since up to until, which are multiples of 64.
CREATE FUNCTION list_names(since bigint, until bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO job_names
    SELECT first_job, names !~ '[^[:ascii:]]', names FROM (
        SELECT id / 64 * 64 AS first_job, lower(string_agg(DISTINCT name COLLATE "C", E'\n')) AS names FROM (
            SELECT id, name FROM live_jobs WHERE id >= since AND id < until
            UNION ALL SELECT id, name FROM finished_jobs WHERE id >= since AND id < until) AS jobs
        GROUP BY 1) AS blocks
    ON CONFLICT (first_job) DO UPDATE SET ascii = excluded.ascii, names = excluded.names;
END $$;

SELECT list_names(0, greatest((SELECT max(id) FROM live_jobs), (SELECT max(id) FROM finished_jobs), 0) / 64 * 64);
