-- What jobs' processes wrote: the first and the latest bytes of each.
CREATE TABLE job_output (
    job           bigint,
    through       bigint, -- the bytes ever stored for the job, up to and including this row
    serial        integer NOT NULL,
    process_index integer NOT NULL,
    start         bigint NOT NULL, -- in all that the process wrote
    data          bytea NOT NULL,
    PRIMARY KEY (job, through)
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE UNIQUE INDEX job_output_by_process ON job_output (job, serial, start);

-- append_output leaves out what is already stored, and deletes what has fallen between the head and the tail.
-- The lock makes a job's rows commit in the order of through, so a reader's cursor misses none.
CREATE FUNCTION append_output(lock_key integer, its_job bigint, its_serial integer, its_index integer,
    at bigint, bytes bytea, head bigint, tail bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ends CONSTANT bigint := at + length(bytes);
    stored bigint;
BEGIN
    PERFORM pg_advisory_xact_lock('job_output'::regclass::integer, lock_key);
    SELECT start + length(data) INTO stored FROM job_output
    WHERE job = its_job AND serial = its_serial ORDER BY start DESC LIMIT 1;
    IF stored >= ends THEN
        RETURN;
    ELSIF stored > at THEN
        bytes := substring(bytes FROM (stored - at + 1)::integer);
        at := stored;
    END IF;
    INSERT INTO job_output VALUES (its_job,
        length(bytes) + coalesce((SELECT through FROM job_output WHERE job = its_job ORDER BY through DESC LIMIT 1), 0),
        its_serial, its_index, at, bytes);
    IF ends > head + tail THEN
        DELETE FROM job_output WHERE job = its_job AND serial = its_serial
            AND start >= head AND start < ends - tail AND start + length(data) <= ends - tail;
    END IF;
END $$;
