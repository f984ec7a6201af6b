-- Format 2. The tables of format 1 are set aside, store/internal/format1 converts their rows, and the next step ends the work.
-- Columns of type bytea, hashes and output aside, hold what store/internal/record describes. A job's or a
-- machine's other columns repeat parts of those records, for queries.

ALTER TABLE live_jobs DROP CONSTRAINT live_jobs_pkey;
ALTER TABLE process_pages DROP CONSTRAINT process_pages_pkey;
ALTER TABLE finished_jobs DROP CONSTRAINT finished_jobs_pkey;
ALTER TABLE job_events DROP CONSTRAINT job_events_pkey;
ALTER TABLE live_reasons DROP CONSTRAINT live_reasons_pkey;
ALTER TABLE past_reasons DROP CONSTRAINT past_reasons_pkey;
ALTER TABLE machines DROP CONSTRAINT machines_pkey;
ALTER TABLE journal DROP CONSTRAINT journal_pkey;
ALTER TABLE usage_totals DROP CONSTRAINT usage_totals_pkey;
ALTER TABLE live_jobs RENAME TO format1_live_jobs;
ALTER TABLE process_pages RENAME TO format1_process_pages;
ALTER TABLE finished_jobs RENAME TO format1_finished_jobs;
ALTER TABLE job_events RENAME TO format1_job_events;
ALTER TABLE live_reasons RENAME TO format1_live_reasons;
ALTER TABLE past_reasons RENAME TO format1_past_reasons;
ALTER TABLE machines RENAME TO format1_machines;
ALTER TABLE holds RENAME TO format1_holds;
ALTER TABLE journal RENAME TO format1_journal;
ALTER TABLE usage_totals RENAME TO format1_usage_totals;

CREATE TABLE finished_jobs (
    id           bigint NOT NULL,
    name         text NOT NULL,
    user_name    text COLLATE "C" NOT NULL,
    class        text COLLATE "C" NOT NULL,
    state        text COLLATE "C" NOT NULL,
    end_kind     text COLLATE "C",
    submitted_at timestamptz NOT NULL,
    started_at   timestamptz,
    ended_at     timestamptz,
    request      bytea NOT NULL,
    status       bytea NOT NULL, -- with the first page of processes
    events       bytea NOT NULL,
    team         text COLLATE "C"
);

-- Jobs that the leader holds in memory. It lists them from there, so they need no index but the id.
CREATE TABLE live_jobs (LIKE finished_jobs, cohort bigint) WITH (autovacuum_vacuum_scale_factor = 0.05);

-- The processes and tasks of large live jobs, so that one exit rewrites little.
CREATE TABLE job_pages (
    job    bigint NOT NULL,
    kind   smallint NOT NULL,
    page   integer NOT NULL,
    record bytea NOT NULL
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);

-- How each task that began has ended: an array's, or a fair-share job's process.
CREATE TABLE task_results (
    job      bigint,
    position integer, -- among the job's indices, from 0
    result   bytea NOT NULL,
    PRIMARY KEY (job, position)
);

-- The events that do not ride in their job's row: one row for each job and commit.
CREATE TABLE job_events (LIKE format1_job_events);

-- The present reason of each cohort of waiting jobs, and the reasons that came before.
CREATE TABLE live_reasons (
    cohort    bigint NOT NULL,
    at        timestamptz NOT NULL,
    since     timestamptz NOT NULL, -- when the code last changed
    code      text NOT NULL,
    message   text NOT NULL,
    resource  text NOT NULL,
    action_by text NOT NULL,
    cause     text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE TABLE past_reasons (LIKE live_reasons, until timestamptz NOT NULL);

CREATE TABLE nodepools (
    name    text COLLATE "C" PRIMARY KEY,
    parent  text COLLATE "C",
    quantum bigint NOT NULL
);

CREATE TABLE machines (
    name     text COLLATE "C" PRIMARY KEY,
    nodepool text COLLATE "C" NOT NULL,
    state    text NOT NULL,
    memory   bigint NOT NULL,
    millicpu bigint NOT NULL,
    gpu      bigint NOT NULL,
    machine  bytea NOT NULL
);

CREATE TABLE precedence (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    holds     bytea NOT NULL,
    bouts     bytea NOT NULL
);
INSERT INTO precedence VALUES (true, '', '');

-- What breaks ties in fair share. user_name is empty for a whole class or team.
CREATE TABLE turns (
    class      text COLLATE "C",
    team       text COLLATE "C",
    user_name  text COLLATE "C",
    last_grant bigint NOT NULL,
    since      bigint NOT NULL,
    PRIMARY KEY (class, team, user_name)
) WITH (fillfactor = 50);

-- What orders the line in each tree of pools: see model.PastUse.
CREATE TABLE past_use (
    nodepool     text COLLATE "C",
    team         text COLLATE "C",
    user_name    text COLLATE "C",
    used         bigint NOT NULL,
    since        bigint NOT NULL,
    served_at    bigint NOT NULL,
    served_place bigint NOT NULL,
    served_share bigint NOT NULL,
    served_jobs  bigint NOT NULL,
    PRIMARY KEY (nodepool, team, user_name)
) WITH (fillfactor = 50);

-- One row for each commit, or several for a large one. The last row is never deleted: it holds the counters.
CREATE TABLE journal (LIKE format1_journal INCLUDING STORAGE);

-- The sum of the journal's usage, up to and including the row named.
CREATE TABLE usage_totals (LIKE format1_usage_totals);
