-- Columns of type bytea, hashes aside, hold the records that store/internal/format1 describes.
-- There are no foreign keys: one writer keeps the tables consistent, and each check would slow it.

-- Jobs that the leader holds in memory. It lists them from there, so they need no other index.
CREATE TABLE live_jobs (
    id      bigint PRIMARY KEY,
    request bytea NOT NULL,
    status  bytea NOT NULL, -- with the first page of processes
    events  bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05);

-- Further processes of large live jobs, so that one exit rewrites one page.
CREATE TABLE process_pages (
    job       bigint,
    page      integer,
    processes bytea NOT NULL,
    PRIMARY KEY (job, page)
);

CREATE TABLE finished_jobs (
    id        bigint PRIMARY KEY,
    ended_at  timestamptz NOT NULL,
    state     text COLLATE "C" NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    class     text COLLATE "C" NOT NULL,
    name      text NOT NULL,
    request   bytea NOT NULL,
    status    bytea NOT NULL,
    events    bytea NOT NULL
);

-- Lists sort by these expressions rather than by id. That keeps the planner from walking the
-- primary key and filtering, which reads the whole table when the matches are few or old.
CREATE INDEX finished_jobs_by_state ON finished_jobs (state, (id * 1));
CREATE INDEX finished_jobs_by_user ON finished_jobs (user_name, state, (id + 0));
CREATE INDEX finished_jobs_by_class ON finished_jobs (class, state, (id + 0));

-- The events that do not ride in their job's row: one row for each job and commit.
CREATE TABLE job_events (
    job         bigint,
    first_event bigint,
    events      bytea NOT NULL,
    PRIMARY KEY (job, first_event)
);

-- The present reason of each cohort of waiting jobs, and the reasons that came before.
CREATE TABLE live_reasons (
    cohort bigint PRIMARY KEY,
    at     timestamptz NOT NULL,
    reason bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05);

CREATE TABLE past_reasons (
    cohort bigint,
    at     timestamptz,
    until  timestamptz NOT NULL,
    reason bytea NOT NULL,
    PRIMARY KEY (cohort, at)
);

CREATE TABLE machines (
    name    text COLLATE "C" PRIMARY KEY,
    machine bytea NOT NULL
);

CREATE TABLE holds (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    holds     bytea NOT NULL
);

-- One row for each commit, or several for a large one. The last row is never deleted: it holds the counters.
CREATE TABLE journal (
    last_event  bigint,
    at          timestamptz,
    last_job    bigint NOT NULL,
    last_cohort bigint NOT NULL,
    last_place  bigint NOT NULL,
    events      bytea,
    usage       bytea,
    PRIMARY KEY (last_event, at)
);
-- Compressing would cost the writer more than the commit itself.
ALTER TABLE journal ALTER events SET STORAGE EXTERNAL, ALTER usage SET STORAGE EXTERNAL;
INSERT INTO journal VALUES (0, 'epoch', 0, 0, 0, NULL, NULL);

-- The sum of the journal's usage, up to and including the row named.
CREATE TABLE usage_totals (
    at         timestamptz PRIMARY KEY,
    last_event bigint NOT NULL,
    totals     bytea
);
INSERT INTO usage_totals VALUES ('epoch', 0, NULL);

CREATE TABLE config_versions (
    version  bigint PRIMARY KEY,
    at       timestamptz NOT NULL,
    author   text NOT NULL,
    document text NOT NULL -- JSON
);

CREATE TABLE tokens (
    id         text PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    name       text NOT NULL,
    role       text NOT NULL,
    created_at timestamptz NOT NULL,
    created_by text NOT NULL
);

-- Signed-in browsers, and links that sign one in once.
CREATE TABLE sessions (
    hash       bytea PRIMARY KEY,
    is_link    boolean NOT NULL,
    token      text NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE idempotency_keys (
    key  bytea PRIMARY KEY, -- a hash of the user and the key
    at   timestamptz NOT NULL,
    body bytea NOT NULL,    -- a hash of the request
    memo bytea
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (at);

-- Three advisory locks, keyed by this table's oid, go with the lease:
--   1  the holder's session keeps it, so a free lock shows that the session has ended
--   2  every write shares it and a takeover excludes it, so no write straddles a change of epoch
--   3  one contender at a time
CREATE TABLE lease (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    epoch      bigint NOT NULL,
    url        text NOT NULL,
    same_host  boolean NOT NULL, -- the holder is on the database's Unix socket
    renewed_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
INSERT INTO lease VALUES (true, 0, '', true, 'epoch', 'epoch');

CREATE FUNCTION fence(held bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared('lease'::regclass::integer, 2);
    IF NOT EXISTS (SELECT FROM lease WHERE singleton AND epoch = held) THEN
        RAISE EXCEPTION 'epoch % no longer holds the lease', held;
    END IF;
    RETURN true;
END $$;

-- take_lease is one call, so that a contender cannot freeze halfway through it.
-- It gives the new epoch, or else 0 and the holder's URL if there is a holder to forward to.
CREATE FUNCTION take_lease(own_url text, given_up bigint, term interval, OUT taken bigint, OUT holder text)
LANGUAGE plpgsql AS $$
DECLARE
    locks CONSTANT integer := 'lease'::regclass::integer;
    old lease;
BEGIN
    taken := 0;
    holder := '';
    PERFORM pg_advisory_xact_lock(locks, 3);
    SELECT * INTO old FROM lease;
    IF old.expires_at > clock_timestamp() AND old.epoch <> given_up THEN
        IF NOT pg_try_advisory_xact_lock(locks, 1) THEN
            holder := old.url;
            RETURN;
        END IF;
        -- A holder stops when its connection closes. After a restart or failover of the database
        -- a remote one may not have seen that, and may serve reads until its lease runs out.
        IF NOT old.same_host AND old.renewed_at < pg_postmaster_start_time() THEN
            RETURN;
        END IF;
    END IF;

    PERFORM pg_terminate_backend(pid) FROM pg_locks
    WHERE locktype = 'advisory' AND classid = locks::oid AND objid IN (1, 2) AND objsubid = 2
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND pid <> pg_backend_pid();
    PERFORM pg_advisory_xact_lock(locks, 2);
    PERFORM pg_advisory_lock(locks, 1);
    UPDATE lease SET epoch = epoch + 1, url = own_url, same_host = inet_client_addr() IS NULL,
        renewed_at = clock_timestamp(), expires_at = clock_timestamp() + term
    RETURNING epoch INTO taken;
END $$;
