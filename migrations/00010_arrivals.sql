-- The parts of large batches whose jobs have yet to be made. They are written before the batch is accepted, which fills in
-- first_job and at. A new leader deletes those that were not.
CREATE TABLE arrivals (
    batch     text,
    part      integer,
    first_job bigint,
    at        timestamptz,
    joined    boolean NOT NULL,
    entries   integer[] NOT NULL,
    requests  bytea[] NOT NULL,
    PRIMARY KEY (batch, part)
);
-- They are deleted within a second, so compressing would be wasted.
ALTER TABLE arrivals ALTER entries SET STORAGE EXTERNAL, ALTER requests SET STORAGE EXTERNAL;
