-- Notices that are yet to be sent. One of action_needed stays afterwards, so that its jobs are not told again.
CREATE TABLE notices (
    job       bigint,
    event     text COLLATE "C",
    at        timestamptz,
    user_name text COLLATE "C" NOT NULL,
    due       timestamptz, -- null once it has been sent
    failures  integer NOT NULL DEFAULT 0,
    others    bigint[],    -- with action_needed: more jobs that it is about,
    deferral  bytea,       -- and why the first waits
    PRIMARY KEY (job, event, at)
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX notices_due ON notices (user_name, due, job) WHERE due IS NOT NULL;
