-- Stream 0 is standard output, with standard error unless that is kept apart as stream 1.
-- user_name is null in output that counts against nobody's budget, having been stored before there was one.
-- task is the index in an array, and null in any other job.
ALTER TABLE job_output ADD stream smallint NOT NULL DEFAULT 0, ADD user_name text, ADD task integer;
CREATE INDEX job_output_by_task ON job_output (job, task, through) WHERE task IS NOT NULL;
DROP INDEX job_output_by_process;
CREATE UNIQUE INDEX job_output_by_process ON job_output (job, serial, stream, start);

-- The streams of which job_output lacks a part, and the files that have it.
CREATE TABLE output_files (
    job           bigint,
    serial        integer,
    stream        smallint,
    process_index integer NOT NULL,
    through       bigint NOT NULL, -- its place among the job's rows of job_output; renewed when size grows
    size          bigint NOT NULL,
    machine       text NOT NULL,
    granted       bigint NOT NULL, -- with job and serial, the agent's name for the process
    path          text NOT NULL,
    task          integer,
    PRIMARY KEY (job, serial, stream)
);
CREATE INDEX output_files_in_order ON output_files (job, through);
CREATE INDEX output_files_by_task ON output_files (job, task, through) WHERE task IS NOT NULL;

-- What each user has in job_output. A row belongs to one output lock, so writers never wait for each other here.
CREATE TABLE output_use (
    user_name text,
    lock_key  integer,
    bytes     bigint NOT NULL,
    PRIMARY KEY (user_name, lock_key)
) WITH (fillfactor = 50);

DROP FUNCTION append_output;

-- lock_output makes a job's rows commit in the order of through, so a reader's cursor misses none.
-- It gives the job's last through. Callers take their locks in order of key.
CREATE FUNCTION lock_output(its_key integer, its_job bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('job_output'::regclass::integer, its_key);
    RETURN greatest(0,
        (SELECT through FROM job_output WHERE job = its_job ORDER BY through DESC LIMIT 1),
        (SELECT through FROM output_files WHERE job = its_job ORDER BY through DESC LIMIT 1));
END $$;

-- append_output leaves out what is already stored, and deletes what has fallen between the head and the tail.
-- It gives false, and stores nothing, if the user's budget is spent. A row costs its bytes and 128 more.
CREATE FUNCTION append_output(its_key integer, its_job bigint, its_user text, its_serial integer, its_index integer,
    its_stream smallint, at bigint, bytes bytea, head bigint, tail bigint, budget bigint, its_task integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    ends CONSTANT bigint := at + length(bytes);
    latest CONSTANT bigint := lock_output(its_key, its_job);
    stored bigint;
    freed bigint := 0;
BEGIN
    SELECT start + length(data) INTO stored FROM job_output
    WHERE job = its_job AND serial = its_serial AND stream = its_stream ORDER BY start DESC LIMIT 1;
    IF stored >= ends THEN
        RETURN true;
    ELSIF stored > at THEN
        bytes := substring(bytes FROM (stored - at + 1)::integer);
        at := stored;
    END IF;
    IF length(bytes) + (SELECT coalesce(sum(u.bytes), 0) FROM output_use u WHERE user_name = its_user) > budget THEN
        RETURN false;
    END IF;
    INSERT INTO job_output VALUES (its_job, latest + length(bytes), its_serial, its_index, at, bytes, its_stream, its_user, its_task);
    IF ends > head + tail THEN
        WITH gone AS (
            DELETE FROM job_output WHERE job = its_job AND serial = its_serial AND stream = its_stream
                AND start >= head AND start < ends - tail AND start + length(data) <= ends - tail
            RETURNING user_name, length(data) + 128 AS cost)
        SELECT coalesce(sum(cost), 0) INTO freed FROM gone WHERE user_name IS NOT NULL;
    END IF;
    INSERT INTO output_use AS u VALUES (its_user, its_key, length(bytes) + 128 - freed)
    ON CONFLICT (user_name, lock_key) DO UPDATE SET bytes = u.bytes + excluded.bytes;
    RETURN true;
END $$;

CREATE FUNCTION delete_output(its_key integer, its_job bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF lock_output(its_key, its_job) > 0 THEN
        DELETE FROM output_files WHERE job = its_job;
        WITH gone AS (DELETE FROM job_output WHERE job = its_job RETURNING user_name, length(data) + 128 AS cost),
        freed AS (SELECT user_name, sum(cost) AS cost FROM gone GROUP BY user_name)
        UPDATE output_use u SET bytes = u.bytes - cost FROM freed WHERE u.user_name = freed.user_name AND lock_key = its_key;
    END IF;
END $$;

-- A restore suspends every token, since any of them may have been revoked after the backup.
ALTER TABLE tokens ADD suspended boolean NOT NULL DEFAULT false;

-- restored_from is the time of the backup, from a restore until a leader has marked the live jobs.
-- moved_to describes where the data has gone; such a database serves no more.
ALTER TABLE lease ADD restored_from timestamptz, ADD moved_to text;
