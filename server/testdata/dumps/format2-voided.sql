SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA report;
CREATE FUNCTION public.append_output(its_key integer, its_job bigint, its_user text, its_serial integer, its_index integer, its_stream smallint, at bigint, bytes bytea, head bigint, tail bigint, budget bigint, its_task integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.delete_output(its_key integer, its_job bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF lock_output(its_key, its_job) > 0 THEN
        DELETE FROM output_files WHERE job = its_job;
        WITH gone AS (DELETE FROM job_output WHERE job = its_job RETURNING user_name, length(data) + 128 AS cost),
        freed AS (SELECT user_name, sum(cost) AS cost FROM gone GROUP BY user_name)
        UPDATE output_use u SET bytes = u.bytes - cost FROM freed WHERE u.user_name = freed.user_name AND lock_key = its_key;
    END IF;
END $$;
CREATE FUNCTION public.fence(held bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared('lease'::regclass::integer, 2);
    IF NOT EXISTS (SELECT FROM lease WHERE singleton AND epoch = held) THEN
        RAISE EXCEPTION 'epoch % no longer holds the lease', held;
    END IF;
    RETURN true;
END $$;
CREATE FUNCTION public.list_names(since bigint, until bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO job_names
    SELECT first_job, names !~ '[^[:ascii:]]', names FROM (
        SELECT id / 64 * 64 AS first_job, lower(string_agg(DISTINCT name COLLATE "C", E'\n')) AS names FROM (
            SELECT id, name FROM live_jobs WHERE id >= since AND id < until
            UNION ALL SELECT id, name FROM finished_jobs WHERE id >= since AND id < until) AS jobs
        GROUP BY 1) AS blocks
    ON CONFLICT (first_job) DO UPDATE SET ascii = excluded.ascii, names = excluded.names;
END $$;
CREATE FUNCTION public.lock_output(its_key integer, its_job bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock('job_output'::regclass::integer, its_key);
    RETURN greatest(0,
        (SELECT through FROM job_output WHERE job = its_job ORDER BY through DESC LIMIT 1),
        (SELECT through FROM output_files WHERE job = its_job ORDER BY through DESC LIMIT 1));
END $$;
CREATE FUNCTION public.take_lease(own_url text, given_up bigint, term interval, OUT taken bigint, OUT holder text) RETURNS record
    LANGUAGE plpgsql
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.arrivals (
    batch text NOT NULL,
    part integer NOT NULL,
    first_job bigint,
    at timestamp with time zone,
    joined boolean NOT NULL,
    entries integer[] NOT NULL,
    requests bytea[] NOT NULL
);
ALTER TABLE ONLY public.arrivals ALTER COLUMN entries SET STORAGE EXTERNAL;
CREATE TABLE public.berth_migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.berth_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.berth_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.config_versions (
    version bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    author text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.endings (
    id bigint NOT NULL,
    jobs bigint[] NOT NULL,
    end_kind text NOT NULL,
    asked_by text NOT NULL
);
CREATE TABLE public.finished_jobs (
    id bigint NOT NULL,
    name text NOT NULL,
    user_name text NOT NULL COLLATE pg_catalog."C",
    class text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    end_kind text COLLATE pg_catalog."C",
    submitted_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    request bytea NOT NULL,
    status bytea NOT NULL,
    events bytea NOT NULL,
    team text COLLATE pg_catalog."C"
);
CREATE TABLE public.idempotency_keys (
    key bytea NOT NULL,
    at timestamp with time zone NOT NULL,
    body bytea NOT NULL,
    memo bytea
);
CREATE TABLE public.job_events (
    job bigint NOT NULL,
    first_event bigint NOT NULL,
    events bytea NOT NULL
);
CREATE TABLE public.job_names (
    first_job bigint NOT NULL,
    ascii boolean NOT NULL,
    names text NOT NULL COLLATE pg_catalog."C"
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.job_names ALTER COLUMN names SET STORAGE EXTERNAL;
CREATE TABLE public.job_output (
    job bigint NOT NULL,
    through bigint NOT NULL,
    serial integer NOT NULL,
    process_index integer NOT NULL,
    start bigint NOT NULL,
    data bytea NOT NULL,
    stream smallint DEFAULT 0 NOT NULL,
    user_name text,
    task integer
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.job_pages (
    job bigint NOT NULL,
    kind smallint NOT NULL,
    page integer NOT NULL,
    record bytea NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.journal (
    last_event bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    last_job bigint NOT NULL,
    last_cohort bigint NOT NULL,
    last_place bigint NOT NULL,
    events bytea,
    usage bytea
);
ALTER TABLE ONLY public.journal ALTER COLUMN events SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.journal ALTER COLUMN usage SET STORAGE EXTERNAL;
CREATE TABLE public.lease (
    singleton boolean DEFAULT true NOT NULL,
    epoch bigint NOT NULL,
    url text NOT NULL,
    same_host boolean NOT NULL,
    renewed_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    restored_from timestamp with time zone,
    moved_to text,
    CONSTRAINT lease_singleton_check CHECK (singleton)
);
CREATE TABLE public.live_jobs (
    id bigint NOT NULL,
    name text NOT NULL,
    user_name text NOT NULL COLLATE pg_catalog."C",
    class text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    end_kind text COLLATE pg_catalog."C",
    submitted_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    request bytea NOT NULL,
    status bytea NOT NULL,
    events bytea NOT NULL,
    team text COLLATE pg_catalog."C",
    cohort bigint
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.live_reasons (
    cohort bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    code text NOT NULL,
    message text NOT NULL,
    resource text NOT NULL,
    action_by text NOT NULL,
    cause text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.machines (
    name text NOT NULL COLLATE pg_catalog."C",
    nodepool text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    memory bigint NOT NULL,
    millicpu bigint NOT NULL,
    gpu bigint NOT NULL,
    machine bytea NOT NULL
);
CREATE TABLE public.nodepools (
    name text NOT NULL COLLATE pg_catalog."C",
    parent text COLLATE pg_catalog."C",
    quantum bigint NOT NULL
);
CREATE TABLE public.notices (
    job bigint NOT NULL,
    event text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    user_name text NOT NULL COLLATE pg_catalog."C",
    due timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    others bigint[],
    deferral bytea
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.output_files (
    job bigint NOT NULL,
    serial integer NOT NULL,
    stream smallint NOT NULL,
    process_index integer NOT NULL,
    through bigint NOT NULL,
    size bigint NOT NULL,
    machine text NOT NULL,
    granted bigint NOT NULL,
    path text NOT NULL,
    task integer
);
CREATE TABLE public.output_use (
    user_name text NOT NULL,
    lock_key integer NOT NULL,
    bytes bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.past_reasons (
    cohort bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    code text NOT NULL,
    message text NOT NULL,
    resource text NOT NULL,
    action_by text NOT NULL,
    cause text NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.past_use (
    nodepool text NOT NULL COLLATE pg_catalog."C",
    team text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    used bigint NOT NULL,
    since bigint NOT NULL,
    served_at bigint NOT NULL,
    served_place bigint NOT NULL,
    served_share bigint NOT NULL,
    served_jobs bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.precedence (
    singleton boolean DEFAULT true NOT NULL,
    holds bytea NOT NULL,
    bouts bytea NOT NULL,
    voided bigint[],
    CONSTRAINT precedence_singleton_check CHECK (singleton)
);
CREATE TABLE public.server_key (
    only_row boolean DEFAULT true NOT NULL,
    key bytea NOT NULL,
    CONSTRAINT server_key_only_row_check CHECK (only_row)
);
CREATE TABLE public.sessions (
    hash bytea NOT NULL,
    is_link boolean NOT NULL,
    token text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.task_results (
    job bigint NOT NULL,
    "position" integer NOT NULL,
    result bytea NOT NULL
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    hash bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    created_by text NOT NULL,
    suspended boolean DEFAULT false NOT NULL,
    expires_at timestamp with time zone,
    last_used_at timestamp with time zone
);
CREATE TABLE public.turns (
    class text NOT NULL COLLATE pg_catalog."C",
    team text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    last_grant bigint NOT NULL,
    since bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.usage_totals (
    at timestamp with time zone NOT NULL,
    last_event bigint NOT NULL,
    totals bytea
);
CREATE VIEW report.jobs AS
 SELECT live_jobs.id,
    live_jobs.name,
    live_jobs.user_name,
    live_jobs.class,
    live_jobs.state,
    live_reasons.code,
    live_reasons.message,
    NULLIF(live_reasons.action_by, ''::text) AS action_by,
    live_jobs.end_kind,
    live_jobs.submitted_at,
    live_jobs.started_at,
    live_jobs.ended_at,
    live_jobs.team
   FROM (public.live_jobs
     LEFT JOIN public.live_reasons USING (cohort))
UNION ALL
 SELECT finished_jobs.id,
    finished_jobs.name,
    finished_jobs.user_name,
    finished_jobs.class,
    finished_jobs.state,
    NULL::text AS code,
    NULL::text AS message,
    NULL::text AS action_by,
    finished_jobs.end_kind,
    finished_jobs.submitted_at,
    finished_jobs.started_at,
    finished_jobs.ended_at,
    finished_jobs.team
   FROM public.finished_jobs;
CREATE VIEW report.machines AS
 SELECT m.name,
    m.nodepool,
    (m.memory / p.quantum) AS share_order,
    m.state,
    m.memory,
    trim_scale(((m.millicpu)::numeric / 1000.0)) AS cpu,
    m.gpu
   FROM (public.machines m
     JOIN public.nodepools p ON ((p.name = m.nodepool)));
CREATE VIEW report.nodepools AS
SELECT
    NULL::text COLLATE pg_catalog."C" AS name,
    NULL::text COLLATE pg_catalog."C" AS parent,
    NULL::bigint AS quantum,
    NULL::bigint AS machines,
    NULL::bigint AS online,
    NULL::numeric AS shares,
    NULL::numeric AS memory,
    NULL::numeric AS cpu,
    NULL::numeric AS gpu;
INSERT INTO public.arrivals VALUES ('staged', 0, NULL, NULL, false, '{0}', '{"\\x123a0a03616e6e1206757267656e741a0b46495845445f534841524520022a100a0e0a066d656d6f7279108080808010a201066f7074696373a801011a070a056875727279"}');
INSERT INTO public.berth_migrations VALUES (1, 1, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (2, 2, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (3, 3, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (4, 4, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (5, 5, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (6, 6, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (7, 7, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (8, 8, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (9, 9, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (10, 10, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (11, 11, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.berth_migrations VALUES (12, 12, true, '2027-01-04 13:30:03.126218');
INSERT INTO public.config_versions VALUES (1, '2027-01-04 13:30:03.230504+00', 'berth', '{"nodepools":[{"name":"default","quantum":"1GiB"}],"classes":[{"name":"reserve","policy":"RESERVE","nodepool":"default","priority":1,"default":true},{"name":"fixed","policy":"FIXED_SHARE","nodepool":"default","priority":5,"default":true},{"name":"normal","policy":"FAIR_SHARE","nodepool":"default","priority":10,"weight":100,"default":true}],"users":[]}');
INSERT INTO public.config_versions VALUES (2, '2027-01-04 13:30:03.257119+00', 'ann', '{"allotment":"512GiB","user_limit":{"jobs":"500"},"nodepools":[{"name":"default","quantum":"1GiB"},{"name":"run","host_pattern":"run-.*"},{"name":"big","parent":"default","hosts":["big"],"selector":{"tier":"big"}}],"classes":[{"name":"reserve","policy":"RESERVE","nodepool":"big","default":true,"reserve_overage":"64GiB"},{"name":"fixed","policy":"FIXED_SHARE","nodepool":"default","default":true,"hold_after":"1s","hold_patience":"20000d"},{"name":"urgent","extends":"fixed","nodepool":"run","users":["ann"],"limit":{"gpu":"8"}},{"name":"normal","policy":"FAIR_SHARE","nodepool":"run","weight":100,"default":true,"preempt_grace":"1h"}],"teams":[{"name":"physics","weight":300,"limit":{"gpu":"64"}},{"name":"optics","parent":"physics","users":["ann"]}],"users":[{"name":"ann","allotment":"1TiB","limit":{"gpu":"16"}}]}');
INSERT INTO public.endings VALUES (1, '{3,4,9,10,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66}', 'cancelled', 'ann');
INSERT INTO public.finished_jobs VALUES (3, '', 'bob', 'fixed', 'succeeded', 'released', '2027-01-04 13:30:03.312476+00', '2027-01-04 13:30:03.312476+00', '2027-01-04 13:30:03.313102+00', '\x12250a03626f62120566697865641a0b46495845445f534841524520022a004880808a978ca303', '\x0a0973756363656564656410b8c5afcbcf8fb20618b8c5afcbcf8fb20620b8c5afcbcf8fb2062806380248b8c5afcbcf8fb2065a0d4a0b080212056e6f6465331a006242089ccfafcbcf8fb206120872656c65617365641a0f72656c656173656420627920616e6e2a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2f08b8c5afcbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f64653340160a2e089ccfafcbcf8fb2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e4018', NULL);
INSERT INTO public.finished_jobs VALUES (4, '', 'bob', 'reserve', 'succeeded', 'released', '2027-01-04 13:30:03.315528+00', '2027-01-04 13:30:03.315528+00', '2027-01-04 13:30:03.317777+00', '\x121b0a03626f621207726573657276651a075245534552564520022a00', '\x0a097375636365656465641090f5afcbcf8fb2061890f5afcbcf8fb2062090f5afcbcf8fb206280838024890f5afcbcf8fb2065a0b4a09080212036269671a00624508a298b0cbcf8fb206120872656c65617365641a0f72656c656173656420627920616e6e2a1c0a0f0a066d656d6f7279108080808080100a090a036370751080e807308004', '\x0a2d0890f5afcbcf8fb2061207737461727465641a0772756e6e696e67320e73746172746564206f6e20626967401a0a2e08a298b0cbcf8fb2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e4020', NULL);
INSERT INTO public.finished_jobs VALUES (9, '', 'bob', 'normal', 'cancelled', 'cancelled', '2027-01-04 13:30:03.321608+00', NULL, '2027-01-04 13:30:03.322602+00', '\x121d0a03626f6212066e6f726d616c1a0a464149525f534841524520022a00', '\x0a0963616e63656c6c65641090d4b0cbcf8fb2061890d4b0cbcf8fb20628124890d4b0cbcf8fb206624408d4e3b0cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a210890d4b0cbcf8fb206120864656665727265641a086465666572726564201240300a2f08d4e3b0cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f624034', NULL);
INSERT INTO public.finished_jobs VALUES (10, '', 'ann', 'urgent', 'failed', 'exit', '2027-01-04 13:30:03.324359+00', '2027-01-04 13:30:03.324359+00', '2027-01-04 13:30:03.327945+00', '\x122a0a03616e6e1206757267656e741a0b46495845445f534841524520022a00a201066f7074696373a801011a220a046d616b650a04746573741a0c0a044d4f4445120466756c6c22042f7372762801', '\x0a066661696c6564108effb0cbcf8fb206188effb0cbcf8fb206208effb0cbcf8fb20628143802488effb0cbcf8fb20650015a0d4a0b0802120572756e2d311a0062580892b7b1cbcf8fb2061204657869741a2570726f636573732030206f6e2072756e2d3120657869746564207769746820636f64652032220208042a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2f088effb0cbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e2072756e2d3140380a410892b7b1cbcf8fb2061205656e6465641a066661696c6564322570726f636573732030206f6e2072756e2d3120657869746564207769746820636f64652032403a', 'optics');
INSERT INTO public.finished_jobs VALUES (19, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206282648cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840640a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240c601', NULL);
INSERT INTO public.finished_jobs VALUES (20, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206282848cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840660a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240c801', NULL);
INSERT INTO public.finished_jobs VALUES (21, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206282a48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840680a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ca01', NULL);
INSERT INTO public.finished_jobs VALUES (22, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206282c48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a0864656665727265642028406a0a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240cc01', NULL);
INSERT INTO public.finished_jobs VALUES (23, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206282e48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a0864656665727265642028406c0a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ce01', NULL);
INSERT INTO public.finished_jobs VALUES (24, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283048cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a0864656665727265642028406e0a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d001', NULL);
INSERT INTO public.finished_jobs VALUES (25, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283248cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840700a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d201', NULL);
INSERT INTO public.finished_jobs VALUES (26, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283448cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840720a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d401', NULL);
INSERT INTO public.finished_jobs VALUES (27, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283648cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840740a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d601', NULL);
INSERT INTO public.finished_jobs VALUES (28, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283848cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840760a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d801', NULL);
INSERT INTO public.finished_jobs VALUES (29, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283a48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a086465666572726564202840780a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240da01', NULL);
INSERT INTO public.finished_jobs VALUES (30, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283c48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a0864656665727265642028407a0a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240dc01', NULL);
INSERT INTO public.finished_jobs VALUES (31, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206283e48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a0864656665727265642028407c0a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240de01', NULL);
INSERT INTO public.finished_jobs VALUES (32, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284048cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108cacfb3cbcf8fb206120864656665727265641a0864656665727265642028407e0a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e001', NULL);
INSERT INTO public.finished_jobs VALUES (33, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284248cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284080010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e201', NULL);
INSERT INTO public.finished_jobs VALUES (34, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284448cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284082010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e401', NULL);
INSERT INTO public.finished_jobs VALUES (35, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284648cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284084010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e601', NULL);
INSERT INTO public.finished_jobs VALUES (36, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284848cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284086010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e801', NULL);
INSERT INTO public.finished_jobs VALUES (37, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284a48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284088010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ea01', NULL);
INSERT INTO public.finished_jobs VALUES (38, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284c48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a0864656665727265642028408a010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ec01', NULL);
INSERT INTO public.finished_jobs VALUES (39, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206284e48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a0864656665727265642028408c010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ee01', NULL);
INSERT INTO public.finished_jobs VALUES (40, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285048cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a0864656665727265642028408e010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f001', NULL);
INSERT INTO public.finished_jobs VALUES (41, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285248cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284090010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f201', NULL);
INSERT INTO public.finished_jobs VALUES (42, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285448cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284092010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f401', NULL);
INSERT INTO public.finished_jobs VALUES (43, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285648cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284094010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f601', NULL);
INSERT INTO public.finished_jobs VALUES (44, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285848cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284096010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f801', NULL);
INSERT INTO public.finished_jobs VALUES (45, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285a48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a08646566657272656420284098010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240fa01', NULL);
INSERT INTO public.finished_jobs VALUES (46, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285c48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a0864656665727265642028409a010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240fc01', NULL);
INSERT INTO public.finished_jobs VALUES (47, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206285e48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a0864656665727265642028409c010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240fe01', NULL);
INSERT INTO public.finished_jobs VALUES (48, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286048cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a0864656665727265642028409e010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408002', NULL);
INSERT INTO public.finished_jobs VALUES (49, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286248cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840a0010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408202', NULL);
INSERT INTO public.finished_jobs VALUES (50, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286448cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840a2010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408402', NULL);
INSERT INTO public.finished_jobs VALUES (51, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286648cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840a4010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408602', NULL);
INSERT INTO public.finished_jobs VALUES (52, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286848cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840a6010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408802', NULL);
INSERT INTO public.finished_jobs VALUES (53, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286a48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840a8010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408a02', NULL);
INSERT INTO public.finished_jobs VALUES (54, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286c48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840aa010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408c02', NULL);
INSERT INTO public.finished_jobs VALUES (55, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206286e48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840ac010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408e02', NULL);
INSERT INTO public.finished_jobs VALUES (56, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287048cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840ae010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409002', NULL);
INSERT INTO public.finished_jobs VALUES (57, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287248cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840b0010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409202', NULL);
INSERT INTO public.finished_jobs VALUES (58, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287448cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840b2010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409402', NULL);
INSERT INTO public.finished_jobs VALUES (59, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287648cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840b4010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409602', NULL);
INSERT INTO public.finished_jobs VALUES (60, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287848cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840b6010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409802', NULL);
INSERT INTO public.finished_jobs VALUES (61, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287a48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840b8010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409a02', NULL);
INSERT INTO public.finished_jobs VALUES (62, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287c48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840ba010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409c02', NULL);
INSERT INTO public.finished_jobs VALUES (63, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb206287e48cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840bc010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409e02', NULL);
INSERT INTO public.finished_jobs VALUES (64, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb20628800148cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840be010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240a002', NULL);
INSERT INTO public.finished_jobs VALUES (65, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb20628820148cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840c0010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240a202', NULL);
INSERT INTO public.finished_jobs VALUES (66, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-04 13:30:03.345893+00', NULL, '2027-01-04 13:30:03.352547+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410cacfb3cbcf8fb20618cacfb3cbcf8fb20628840148cacfb3cbcf8fb206624408c6b7b4cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208cacfb3cbcf8fb206120864656665727265641a086465666572726564202840c2010a3008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240a402', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x628005395da89b478cb1bc9094f57142791790caf7e3a1d18ff28d280608c211', '2027-01-04 13:30:03.25361+00', '\x3a3e95c27758f0b05d25af01bf6623fbf5011e2290c243319eb93eacb1b5f77e', '\x2233747165616f637271706933796e796522');
INSERT INTO public.idempotency_keys VALUES ('\x46f63cbedbf8780160b581cbd979d8405d9d97cf94ab55a5b124bcc384cc4aa0', '2027-01-04 13:30:03.255605+00', '\x8201f83f0ad75f60e54d795e5623b12a98869277ec6c2020df37e9821d3e0d87', '\x2265716134686d676d79697032746d346322');
INSERT INTO public.idempotency_keys VALUES ('\xe3433f92c1f94392a6ad809ecd9c6b2b824ade413e6636967a6fb138bc90522c', '2027-01-04 13:30:03.256203+00', '\x137a1f44dc12dd0b47d5cda2162f1251439f2437335568b6ad2b0b748cd11e14', '\x22376a786268666c63717a666d3569626d22');
INSERT INTO public.idempotency_keys VALUES ('\xf386a210b1329c8c30cf788e927f1836682d6f577183bcebfcc85a3c957c78ce', '2027-01-04 13:30:03.257119+00', '\x71ac56c3e668458de6914fc7d07b265c2034bb4933b4ad2c820a67133b9dce3a', NULL);
INSERT INTO public.idempotency_keys VALUES ('\xa9b9ec86e88742089fcd592036f7eda65cf94a3dd299819ec22557b720da41bb', '2027-01-04 13:30:03.25835+00', '\x08b4d8f49d5cd46081a74bce0f4a0063c2cd0ff7b6a121e4ac27e478c417a707', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x6ead4257fef57a7096142cad780327ba778f33f7b86e292e63fed3f69daf7839', '2027-01-04 13:30:03.259954+00', '\xef7ac2f1a1a224681810c9364f0a25fcb63a4de6df78ce360971457e3e697a11', '\x31');
INSERT INTO public.idempotency_keys VALUES ('\x573b28549f0df472d42eca0f032c7f1acd31a5b55f090cfa2bcb437dc5ed5003', '2027-01-04 13:30:03.262357+00', '\x1fd339ffb8e2b7579fede3a67c11522ec2eca1adc2252fc284028a3a5563c1c5', '\x32');
INSERT INTO public.idempotency_keys VALUES ('\xb65dc28a7ba7a9d11b560cdc6af01078dfc5fb654bf6479858f76b0522ff29d3', '2027-01-04 13:30:03.311214+00', '\x2f0d7ad196654522465007fef0463958fd65b89899126850675bb9a3a9c18dc5', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x02f83f187f859f55e24d7041d9117bf2ce88d53df008ba4d6f990c6182fbf822', '2027-01-04 13:30:03.311963+00', '\xf1c560c723ae668c64582c5b9b4ba6e33ea3f25f47b1bf017b82a9576c08ad6b', NULL);
INSERT INTO public.idempotency_keys VALUES ('\xe3442d04fb2a92a8b0a84f141be55e82d582e824002590ff7f39a4c60888c019', '2027-01-04 13:30:03.312476+00', '\x06f0e83cd0fcee728f640dc595d3877822363558b5c2c9a96b464839ebff7b56', '\x33');
INSERT INTO public.idempotency_keys VALUES ('\x49911b44ff6bb273e37290a5276b6c272d3604fbfcf7167233ff56070acd86a3', '2027-01-04 13:30:03.313102+00', '\x4c8cdd00aa3815e7aa782dde9d853f918f2ff74450b0935e51c3c7f4ba89aefa', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\x79bf3ca3ddaa726d3d22f37663006104359104e7c9bbde92e155ee54846305c7', '2027-01-04 13:30:03.315528+00', '\x4c0d4746f631abea498b12767f81a76b292716633d5dfbde9b6f1f7a38a3635c', '\x34');
INSERT INTO public.idempotency_keys VALUES ('\x04774dff53b4c0f2eec2f7c1ba246330013aa39ffa2c238c28bacf3c55d1fec9', '2027-01-04 13:30:03.316303+00', '\x4c0d4746f631abea498b12767f81a76b292716633d5dfbde9b6f1f7a38a3635c', '\x35');
INSERT INTO public.idempotency_keys VALUES ('\x66c7516cc4a9dd429ee3a72c9960eb4fcc9b47b7a12e7e7810069c1e349e1ac6', '2027-01-04 13:30:03.317777+00', '\x7ff3d4d1c57d545327ddbaf0048c28ba3ba43f20cc141181e91ac2cf25378320', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\xd5d3f279e83564c8ee0352aae71c907f185b73c80af993b5499bb97718d336f8', '2027-01-04 13:30:03.319832+00', '\x4c0d4746f631abea498b12767f81a76b292716633d5dfbde9b6f1f7a38a3635c', '\x36');
INSERT INTO public.idempotency_keys VALUES ('\x18fe1d3d4132fe87b2ffd24ad302493eb142dedd8086e452e2673871ed360898', '2027-01-04 13:30:03.320546+00', '\xaac798460b78165cb39fe3db1102fed1e7e2c930874c9b698fb1cbdc87ffd01d', '\x37');
INSERT INTO public.idempotency_keys VALUES ('\x905e788d020e101addfc51fed31be9622eafd663c4862766b40d4ddb4ec0915f', '2027-01-04 13:30:03.321225+00', '\x88241e830e058399f218be734f6b4fc07f2c89f8be9d317a0a20baf2b6aee1f7', '\x38');
INSERT INTO public.idempotency_keys VALUES ('\xe2ff75c5265c43cba8cc1c40213b42c72d82b03ffe5bda345954165859968101', '2027-01-04 13:30:03.321608+00', '\x9357806e6bce9278872409f8873c58d4c76989c5c8505f39f8816ff819b5186c', '\x39');
INSERT INTO public.idempotency_keys VALUES ('\x50dc72e5743ec29a1e452b02e2217fc161e34cc504804c625f98a9b7e3022756', '2027-01-04 13:30:03.322602+00', '\x46a2436395464fc679fe41d22870ee9e36663177f84f450859deb93f086b0916', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\x0b2d41030f289283ee745f210d9a82d833b008f63e502c0e2ca7f9e2bc358558', '2027-01-04 13:30:03.324359+00', '\xdf8027cbb5ccd86e68d5989b30866d3b3e0f2a2b49f0b1e6ea061e1df83e7681', '\x3130');
INSERT INTO public.idempotency_keys VALUES ('\x76d3de79a707952cea2024f9358e7087b566928b8f3f1249fc9e298a3d8a750e', '2027-01-04 13:30:03.329159+00', '\x05d103cc277103e27694ae3061090400324287e642f4a5c1a55a4a69e9bbc7d6', '\x3131');
INSERT INTO public.idempotency_keys VALUES ('\x5e992327d0a262b5a0c8c2d92c7452772b9c339c5a0982781852b1f2719c0100', '2027-01-04 13:30:03.335015+00', '\x9ec5682d343107d95ab67898c240275ce93707c780e5028c38c6a650b598ee9b', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\x87901288b6f28473e03103acd760a7801b9be72f1d5199282a5356f37efebf23', '2027-01-04 13:30:03.336067+00', '\xcfa2a1f7a32186c5815ba0cf31a6e54bf7dca8dfb873ff1dbaea3239a5dc6398', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\x841ac3c158533de5db7ca49eeef48e573dec936b54aab1131fdc52b095e83d90', '2027-01-04 13:30:03.336863+00', '\x3ca95941c7d81feca422a5d88d2cffccf04da2995d787566c121d77f7ff3a797', '\x3132');
INSERT INTO public.idempotency_keys VALUES ('\x30296ecfd1e5228bcd188dbf5cd4d146fdd2adacebeea8c1aed1a7cb3c54fe7b', '2027-01-04 13:30:03.33794+00', '\xa466e229673e6e2d9a43997a07771dc400a5e53ad8f787097a84f1520524f432', '\x3133');
INSERT INTO public.idempotency_keys VALUES ('\xc3a7727bc8931529be034af6314f8f92d465fae8491905d38e36fe4ae28cb479', '2027-01-04 13:30:03.339094+00', '\xadc96b7f74057491b520d54feac79dca95572e6191332af919faf4d2ab113ff6', '\x3134');
INSERT INTO public.idempotency_keys VALUES ('\x77a3840b0d2455eb73aa43969e89325876b9a0d770f8c1fccb9b83dcdac6a752', '2027-01-04 13:30:03.339626+00', '\xbb01d5fb63b5388bd17b2ebac2a9b71ed563d357809e61a437c845cc31d77450', '\x227576356b7461656b327673776334726722');
INSERT INTO public.idempotency_keys VALUES ('\xb77a9e6f793c5d6c6ad3a8c0238be058a91c4524e91047a6c4ede7b21a289992', '2027-01-04 13:30:03.340539+00', '\xfede064739d58c7f4ff55bf02b2bf536f135ece8171fc5404c80dbbabd1a5cf6', NULL);
INSERT INTO public.idempotency_keys VALUES ('\xb3a62d3124eb20478f5968aa6f205721c7c37dc964b5977d5fe382c9fc390549', '2027-01-04 13:30:03.341023+00', '\xce645be3874e14ff9992ab9f898a965a1aff106a393de89a88bee062eaf49f89', '\x2269766d78706866797a71696a7137776b22');
INSERT INTO public.idempotency_keys VALUES ('\xaae714796f38f70546ee0fd3a668cb827c96b0b0b8ded6197ae5ce07a3e6f722', '2027-01-04 13:30:03.34148+00', '\x17e4238598babcc8775340225a5c8ff3832f5dd0487b8673bdc4526bcd03b37d', '\x3135');
INSERT INTO public.idempotency_keys VALUES ('\x7aa87651371b79517b5e8c976d1413cfe337b7a71155d63cd20663dcde1c8fb3', '2027-01-04 13:30:03.342176+00', '\x9e864290ac1a332b66022e0a1b467354720664803bc7266a56c0fc78686443f8', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\x5765363fed567fd322a93cf7732c7d3c12d191669f034f402e67e6e47c040e31', '2027-01-04 13:30:03.342945+00', '\x631907d83e086d5c01b27039e66647a9e03dc6123b4bad158f127c291d6fe741', '\x3136');
INSERT INTO public.idempotency_keys VALUES ('\xf6b54824df12f9f741b03fecd0da1c197a9466c4322d141fa25389a40b580370', '2027-01-04 13:30:03.343961+00', '\xc089de6a123118dcb2c9953aa0af4e5231f91d5abd096afe423da71d7fefb373', '\x3137');
INSERT INTO public.idempotency_keys VALUES ('\xdf689a5f7e0c022709d9cdc51545aeb7f460a9bba12bc9af2ca90baebf3dbaf9', '2027-01-04 13:30:03.344534+00', '\xacf6d98c707f4c86c57ccd3a054f724fa141a35e3dea7f71eab7cdd292ac2a81', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x14958fe7ea44ff0a14e3e1f5f17ed1a8ff2e79ef29630b1ddf258cb6f3ed6166', '2027-01-04 13:30:03.345093+00', '\x8ec1720e51dbbdeb06d71b504be4d81a26aa92b2847e2eabc2b90fb25efe7f27', '\x3138');
INSERT INTO public.idempotency_keys VALUES ('\x99f5e9634d33d37d4beff8e2bc14832b75f4735b83905373aad90f8686e5a21b', '2027-01-04 13:30:03.345893+00', '\x327ee9b78d9177d3a5746aa6e5e36701e3cb509393d5911e1cebdea66324352d', '\x3139');
INSERT INTO public.idempotency_keys VALUES ('\xe77daf18ea9e589bd50f58a40507d9408288001e8e26b496e8e79b1bef06dc82', '2027-01-04 13:30:03.352547+00', '\xbabd8a157756d8a1f01296cd3e45ae10caef092bc2b97f1c28bd4eb2f86e2f3e', '\x5b31392c32302c32312c32322c32332c32342c32352c32362c32372c32382c32392c33302c33312c33322c33332c33342c33352c33362c33372c33382c33392c34302c34312c34322c34332c34342c34352c34362c34372c34382c34392c35302c35312c35322c35332c35342c35352c35362c35372c35382c35392c36302c36312c36322c36332c36342c36352c36365d');
INSERT INTO public.idempotency_keys VALUES ('\x63ad20802b31f98ea545ec4df79d8a94d630f1d51338b9522c7b6c361cba7c8c', '2027-01-04 13:30:03.355067+00', '\x8b0fee9e171f011c9eb8740a97e3306b6f33e35bff9a6403327ef2493e6341b3', '\x3637');
INSERT INTO public.idempotency_keys VALUES ('\xe26a5c4e56ae9c2c09d2c57a67dbad556d0a45eaa494932058bcb5c64675a14f', '2027-01-04 13:30:03.35929+00', '\xe4fd1359631ed4ffc1b69dc75af18f40b8ce208ece5dab51e4d312a58fc827ef', '\x3638');
INSERT INTO public.job_events VALUES (11, 32, '\x0a3e08cea5b2cbcf8fb20612076368616e6765641a0772756e6e696e672016321d696e6465782038302d39303a2063616e63656c6c656420627920616e6e4040');
INSERT INTO public.job_events VALUES (11, 33, '\x0a420886b6b2cbcf8fb20612097369676e616c6c65641a0772756e6e696e672016321f616e6e2073656e74205349475553523120746f20322070726f6365737365734042');
INSERT INTO public.job_events VALUES (15, 43, '\x0a2e08c095b3cbcf8fb20612076368616e6765641a0772756e6e696e67320f6368616e67656420636f6d6d616e6440560a3d08c095b3cbcf8fb20612076772616e7465641a0772756e6e696e67321e676f742031206d6f72652070726f636573732c206f6e2073657276652d314058');
INSERT INTO public.job_events VALUES (67, 149, '\x0a7008f4a0b5cbcf8fb2061209707265656d707465641a0772756e6e696e67202a28880132496a6f6220363820707265656d7074656420322070726f636573736573206f6e2072756e2d312c20746f20626520676f6e6520627920323032372d30312d30345431343a33303a30335a40aa02');
INSERT INTO public.job_events VALUES (7, 153, '\x0a3f08f6d3aacccf8fb206120468656c641a086465666572726564200e321f6d616368696e6573206172652068656c6420666f722069743a206e6f64653140b202');
INSERT INTO public.job_names VALUES (0, false, '
café
filler
keyed
sweep
web');
INSERT INTO public.job_output VALUES (10, 16, 1, 0, 0, '\x32207465737473206661696c65640aff', 0, 'ann', NULL);
INSERT INTO public.job_output VALUES (11, 8, 1, 0, 1073741824, '\x74686520656e640a', 0, 'ann', 1);
INSERT INTO public.job_output VALUES (11, 14, 2, 0, 0, '\x646f6e650a', 0, 'ann', 5);
INSERT INTO public.job_output VALUES (11, 20, 3, 0, 0, '\x72656164790a', 0, 'ann', 10);
INSERT INTO public.job_pages VALUES (18, 3, 1, '\x0a370820101e1a0477696465221a0a0e0a066d656d6f72791080808080080a080a0363707510c801588ac3b3cbcf8fb206880102b801f4d4020a0708221020c001010a0708241022c001010a0708261024c001010a0708281026c00101');
INSERT INTO public.job_pages VALUES (11, 1, 0, '\x0800080210121014');
INSERT INTO public.job_pages VALUES (11, 2, 0, '\x0a13080410ce91b2cbcf8fb2061a0620014a021a000a0b0806109a89b5cbcf8fb206');
INSERT INTO public.job_pages VALUES (11, 3, 0, '\x0a4108061a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c801480158ce91b2cbcf8fb20680010488010292010808021204555352310a3408081a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c801589a89b5cbcf8fb206800106880102');
INSERT INTO public.job_pages VALUES (67, 3, 1, '\x0a330820101e1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158f6deb4cbcf8fb2068801020a41082210201a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c801400258f6deb4cbcf8fb20660f4b0d2b4ea8fb2066888018801020a0708241022c00101');
INSERT INTO public.journal VALUES (8, '2027-01-04 13:30:03.262357+00', 2, 2, 2, '\x0a4008aab6a9cbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f64653142036a6f6248045203616e6e5a056669786564', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a220a03616e6e120566697865641a066d656d6f72792080808080102a066f70746963730a1c0a03616e6e120566697865641a036370752090032a066f70746963730a1c0a03616e6e120566697865641a0367707520e8072a066f7074696373');
INSERT INTO public.journal VALUES (9, '2027-01-04 13:30:03.311214+00', 2, 2, 2, '\x0a2c08dcb1afcbcf8fb20612076368616e67656442076d616368696e657a056e6f646532820107647261696e6564', NULL);
INSERT INTO public.journal VALUES (10, '2027-01-04 13:30:03.311963+00', 2, 2, 2, '\x0a2b08b6bdafcbcf8fb20612076368616e67656442076d616368696e657a056e6f6465338201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (11, '2027-01-04 13:30:03.312476+00', 3, 3, 3, '\x0a4008b8c5afcbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f64653342036a6f6248065203626f625a056669786564', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a1a0a03626f62120566697865641a066d656d6f72792080808080080a140a03626f62120566697865641a0363707520c801');
INSERT INTO public.journal VALUES (12, '2027-01-04 13:30:03.313102+00', 3, 3, 3, '\x0a3f089ccfafcbcf8fb2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e42036a6f6248065203626f625a056669786564', '\x0a1a0a03626f62120566697865641a066d656d6f727920ffffffff070a140a03626f62120566697865641a0363707520c701');
INSERT INTO public.journal VALUES (13, '2027-01-04 13:30:03.315528+00', 4, 4, 4, '\x0a400890f5afcbcf8fb2061207737461727465641a0772756e6e696e67320e73746172746564206f6e2062696742036a6f6248085203626f625a0772657365727665', '\x0a1c0a03626f621207726573657276651a0a237375626d697474656420020a1d0a03626f621207726573657276651a066d656d6f7279208080808080100a170a03626f621207726573657276651a036370752080e807');
INSERT INTO public.journal VALUES (15, '2027-01-04 13:30:03.316303+00', 5, 5, 5, '\x0aa301089e81b0cbcf8fb206120864656665727265641a086465666572726564200a42036a6f62480a5203616e6e5a0772657365727665726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e65289e81b0cbcf8fb2060a9401089e81b0cbcf8fb206200a4206726561736f6e480a5203616e6e5a07726573657276656002726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e65289e81b0cbcf8fb206', '\x0a240a03616e6e1207726573657276651a0a237375626d697474656420022a066f70746963730a220a03616e6e1207726573657276651a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (17, '2027-01-04 13:30:03.317777+00', 5, 5, 5, '\x0a4108a298b0cbcf8fb2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e42036a6f6248085203626f625a07726573657276650a4008a298b0cbcf8fb2061207737461727465641a0772756e6e696e67320e73746172746564206f6e2062696742036a6f62480a5203616e6e5a0772657365727665', '\x0a220a03616e6e1207726573657276651a082377616974696e6720012a066f70746963730a250a03616e6e1207726573657276651a066d656d6f7279208080808080102a066f70746963730a1f0a03616e6e1207726573657276651a036370752080e8072a066f70746963730a1d0a03626f621207726573657276651a066d656d6f727920ffffffffff0f0a170a03626f621207726573657276651a0363707520ffe707');
INSERT INTO public.journal VALUES (19, '2027-01-04 13:30:03.319832+00', 6, 6, 6, '\x0aa30108b0b8b0cbcf8fb206120864656665727265641a086465666572726564200c42036a6f62480c5203616e6e5a0772657365727665726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e6528b0b8b0cbcf8fb2060a940108b0b8b0cbcf8fb206200c4206726561736f6e480c5203616e6e5a07726573657276656002726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e6528b0b8b0cbcf8fb206', '\x0a240a03616e6e1207726573657276651a0a237375626d697474656420022a066f70746963730a220a03616e6e1207726573657276651a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (21, '2027-01-04 13:30:03.320546+00', 7, 7, 7, '\x0ab60108c4c3b0cbcf8fb206120864656665727265641a086465666572726564200e42036a6f62480e5203626f625a0566697865647281010a0a686f7374735f62757379126a74686520686f73747320696e20636c6173732066697865642061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f66203630476942206d656d6f727920616e6420302e312063707528c4c3b0cbcf8fb2060aa70108c4c3b0cbcf8fb206200e4206726561736f6e480e5203626f625a05666978656460027281010a0a686f7374735f62757379126a74686520686f73747320696e20636c6173732066697865642061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f66203630476942206d656d6f727920616e6420302e312063707528c4c3b0cbcf8fb206', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a180a03626f62120566697865641a082377616974696e672002');
INSERT INTO public.journal VALUES (23, '2027-01-04 13:30:03.321225+00', 8, 8, 8, '\x0ad3010892ceb0cbcf8fb206120864656665727265641a086465666572726564201042036a6f6248105203616e6e5a056669786564729e010a146e6f5f686f73745f6c617267655f656e6f756768126f6e6f20686f73747320696e20636c61737320666978656420686176652073756666696369656e74206d656d6f72793a20656163682070726f63657373206e6565647320345469422c20616e6420746865206c61726765737420686f73742c206e6f6465312c206861732036344769421a066d656d6f72792204757365722892ceb0cbcf8fb2060ac4010892ceb0cbcf8fb20620104206726561736f6e48105203616e6e5a0566697865646002729e010a146e6f5f686f73745f6c617267655f656e6f756768126f6e6f20686f73747320696e20636c61737320666978656420686176652073756666696369656e74206d656d6f72793a20656163682070726f63657373206e6565647320345469422c20616e6420746865206c61726765737420686f73742c206e6f6465312c206861732036344769421a066d656d6f72792204757365722892ceb0cbcf8fb206', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a200a03616e6e120566697865641a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (25, '2027-01-04 13:30:03.321608+00', 9, 9, 9, '\x0a8c010890d4b0cbcf8fb206120864656665727265641a086465666572726564201242036a6f6248125203626f625a066e6f726d616c72570a0a706f6f6c5f656d7074791239636c617373206e6f726d616c20686173206e6f206d616368696e65733a20697473206e6f6465706f6f6c2c2072756e2c20697320656d707479220561646d696e2890d4b0cbcf8fb2060a7d0890d4b0cbcf8fb20620124206726561736f6e48125203626f625a066e6f726d616c600272570a0a706f6f6c5f656d7074791239636c617373206e6f726d616c20686173206e6f206d616368696e65733a20697473206e6f6465706f6f6c2c2072756e2c20697320656d707479220561646d696e2890d4b0cbcf8fb206', '\x0a1b0a03626f6212066e6f726d616c1a0a237375626d697474656420020a190a03626f6212066e6f726d616c1a082377616974696e672002');
INSERT INTO public.journal VALUES (26, '2027-01-04 13:30:03.322602+00', 9, 9, 9, '\x0a4108d4e3b0cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248125203626f625a066e6f726d616c', '\x0a190a03626f6212066e6f726d616c1a082377616974696e672001');
INSERT INTO public.journal VALUES (27, '2027-01-04 13:30:03.323823+00', 9, 9, 9, '\x0a2b08def6b0cbcf8fb20612076368616e67656442076d616368696e657a0572756e2d318201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (28, '2027-01-04 13:30:03.324359+00', 10, 10, 10, '\x0a41088effb0cbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e2072756e2d3142036a6f6248145203616e6e5a06757267656e74', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a230a03616e6e1206757267656e741a066d656d6f72792080808080082a066f70746963730a1d0a03616e6e1206757267656e741a0363707520c8012a066f7074696373');
INSERT INTO public.journal VALUES (29, '2027-01-04 13:30:03.327945+00', 10, 10, 10, '\x0a530892b7b1cbcf8fb2061205656e6465641a066661696c6564322570726f636573732030206f6e2072756e2d3120657869746564207769746820636f6465203242036a6f6248145203616e6e5a06757267656e74', '\x0a230a03616e6e1206757267656e741a066d656d6f727920ffffffff072a066f70746963730a1d0a03616e6e1206757267656e741a0363707520c7012a066f7074696373');
INSERT INTO public.journal VALUES (31, '2027-01-04 13:30:03.329159+00', 11, 11, 11, '\x0ab201088ecab1cbcf8fb2061207737461727465641a0772756e6e696e672016321073746172746564206f6e2072756e2d3142036a6f6248165203616e6e5a06757267656e74726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e64288ecab1cbcf8fb2060a9301088ecab1cbcf8fb20620164206726561736f6e48165203616e6e5a06757267656e746002726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e64288ecab1cbcf8fb206', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a230a03616e6e1206757267656e741a066d656d6f72792080808080102a066f70746963730a1d0a03616e6e1206757267656e741a036370752090032a066f7074696373');
INSERT INTO public.journal VALUES (31, '2027-01-04 13:30:03.333735+00', 11, 11, 11, NULL, NULL);
INSERT INTO public.journal VALUES (32, '2027-01-04 13:30:03.335015+00', 11, 11, 11, '\x0abf0108cea5b2cbcf8fb20612076368616e6765641a0772756e6e696e672016321d696e6465782038302d39303a2063616e63656c6c656420627920616e6e42036a6f6248165203616e6e5a06757267656e74726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e64288ecab1cbcf8fb206', NULL);
INSERT INTO public.journal VALUES (33, '2027-01-04 13:30:03.336067+00', 11, 11, 11, '\x0ac3010886b6b2cbcf8fb20612097369676e616c6c65641a0772756e6e696e672016321f616e6e2073656e74205349475553523120746f20322070726f63657373657342036a6f6248165203616e6e5a06757267656e74726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e64288ecab1cbcf8fb206', NULL);
INSERT INTO public.journal VALUES (35, '2027-01-04 13:30:03.336863+00', 12, 12, 12, '\x0a8d0108bec2b2cbcf8fb206120864656665727265641a086465666572726564201842036a6f6248185203616e6e5a05666978656472590a0a6e6f745f6265666f72651242746865206a6f62206973206e6f7420746f20737461727420696e20636c617373206669786564206265666f726520323038302d30312d30315430303a30303a30305a28bec2b2cbcf8fb2060a7e08bec2b2cbcf8fb20620184206726561736f6e48185203616e6e5a056669786564600272590a0a6e6f745f6265666f72651242746865206a6f62206973206e6f7420746f20737461727420696e20636c617373206669786564206265666f726520323038302d30312d30315430303a30303a30305a28bec2b2cbcf8fb206', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a200a03616e6e120566697865641a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (37, '2027-01-04 13:30:03.33794+00', 13, 13, 13, '\x0ab00108a8d3b2cbcf8fb206120864656665727265641a086465666572726564201a42036a6f62481a5203626f625a056669786564727c0a11646570656e64656e63795f6661696c65641258746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f62203920746f20737563636565642c2062757420746861742068617320656e64656420776974686f75742073756363656564696e6722047573657228a8d3b2cbcf8fb2060aa10108a8d3b2cbcf8fb206201a4206726561736f6e481a5203626f625a0566697865646002727c0a11646570656e64656e63795f6661696c65641258746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f62203920746f20737563636565642c2062757420746861742068617320656e64656420776974686f75742073756363656564696e6722047573657228a8d3b2cbcf8fb206', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a180a03626f62120566697865641a082377616974696e672002');
INSERT INTO public.journal VALUES (39, '2027-01-04 13:30:03.339094+00', 14, 14, 14, '\x0aa40108ace5b2cbcf8fb206120864656665727265641a086465666572726564201c42036a6f62481c5203616e6e5a06757267656e74726f0a0a6a6f625f7061757365641252746865206a6f62206973207061757365642c20616e6420636c61737320757267656e7420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228ace5b2cbcf8fb2060a950108ace5b2cbcf8fb206201c4206726561736f6e481c5203616e6e5a06757267656e746002726f0a0a6a6f625f7061757365641252746865206a6f62206973207061757365642c20616e6420636c61737320757267656e7420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228ace5b2cbcf8fb206', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a210a03616e6e1206757267656e741a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (39, '2027-01-04 13:30:03.339626+00', 14, 14, 14, NULL, NULL);
INSERT INTO public.journal VALUES (40, '2027-01-04 13:30:03.340027+00', 14, 14, 14, '\x0a2d08f6f3b2cbcf8fb20612076368616e67656442076d616368696e657a0773657276652d318201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (41, '2027-01-04 13:30:03.340539+00', 14, 14, 14, '\x0a2d08f6fbb2cbcf8fb20612076368616e67656442076d616368696e657a0773657276652d318201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (41, '2027-01-04 13:30:03.341023+00', 14, 14, 14, NULL, NULL);
INSERT INTO public.journal VALUES (42, '2027-01-04 13:30:03.34148+00', 15, 15, 15, '\x0a4208d08ab3cbcf8fb2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d3142036a6f62481e5203616e6e5a056669786564', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a220a03616e6e120566697865641a066d656d6f72792080808080082a066f70746963730a1c0a03616e6e120566697865641a0363707520c8012a066f7074696373');
INSERT INTO public.journal VALUES (44, '2027-01-04 13:30:03.342176+00', 15, 16, 15, '\x0a3f08c095b3cbcf8fb20612076368616e6765641a0772756e6e696e67320f6368616e67656420636f6d6d616e6442036a6f62481e5203616e6e5a0566697865640a4e08c095b3cbcf8fb20612076772616e7465641a0772756e6e696e67321e676f742031206d6f72652070726f636573732c206f6e2073657276652d3142036a6f62481e5203616e6e5a056669786564', '\x0a220a03616e6e120566697865641a066d656d6f72792080808080082a066f70746963730a1c0a03616e6e120566697865641a0363707520c8012a066f7074696373');
INSERT INTO public.journal VALUES (46, '2027-01-04 13:30:03.342945+00', 16, 17, 16, '\x0a870108c2a1b3cbcf8fb206120864656665727265641a086465666572726564202242036a6f6248205203616e6e5a05666978656472530a136177616974696e675f646570656e64656e63791233746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f6220313520746f20626520726561647928c2a1b3cbcf8fb2060a7808c2a1b3cbcf8fb20620224206726561736f6e48205203616e6e5a056669786564600272530a136177616974696e675f646570656e64656e63791233746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f6220313520746f20626520726561647928c2a1b3cbcf8fb206', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a200a03616e6e120566697865641a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (47, '2027-01-04 13:30:03.343961+00', 17, 18, 17, '\x0a4208b2b1b3cbcf8fb2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d3142036a6f6248225203626f625a056669786564', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a1a0a03626f62120566697865641a066d656d6f72792080808080080a140a03626f62120566697865641a0363707520c801');
INSERT INTO public.journal VALUES (48, '2027-01-04 13:30:03.344534+00', 17, 18, 17, '\x0a2a08acbab3cbcf8fb20612076368616e67656442076d616368696e657a04776964658201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (49, '2027-01-04 13:30:03.345093+00', 18, 19, 18, '\x0a3f088ac3b3cbcf8fb2061207737461727465641a0772756e6e696e67320f73746172746564206f6e207769646542036a6f6248245203626f625a056669786564', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a1b0a03626f62120566697865641a066d656d6f72792080808080a0010a140a03626f62120566697865641a0363707520a01f');
INSERT INTO public.journal VALUES (98, '2027-01-04 13:30:03.345893+00', 66, 20, 66, '\x0aa20108cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248265203626f625a056669786564726e0a0a6a6f625f7061757365641251746865206a6f62206973207061757365642c20616e6420636c61737320666978656420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228cacfb3cbcf8fb2060a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248285203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62482a5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62482c5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62482e5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248305203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248325203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248345203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248365203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248385203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62483a5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62483c5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62483e5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248405203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248425203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248445203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248465203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248485203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62484a5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62484c5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62484e5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248505203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248525203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248545203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248565203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248585203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62485a5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62485c5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62485e5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248605203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248625203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248645203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248665203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248685203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62486a5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62486c5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62486e5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248705203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248725203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248745203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248765203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f6248785203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62487a5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62487c5203626f625a05666978656468010a3408cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f62487e5203626f625a05666978656468010a3508cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f624880015203626f625a05666978656468010a3508cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f624882015203626f625a05666978656468010a3508cacfb3cbcf8fb206120864656665727265641a086465666572726564202842036a6f624884015203626f625a05666978656468010a930108cacfb3cbcf8fb20620284206726561736f6e48265203626f625a0566697865646060726e0a0a6a6f625f7061757365641251746865206a6f62206973207061757365642c20616e6420636c61737320666978656420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228cacfb3cbcf8fb206', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420600a180a03626f62120566697865641a082377616974696e672060');
INSERT INTO public.journal VALUES (146, '2027-01-04 13:30:03.352547+00', 66, 20, 66, '\x0a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248265203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248285203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62482a5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62482c5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62482e5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248305203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248325203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248345203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248365203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248385203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62483a5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62483c5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62483e5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248405203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248425203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248445203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248465203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248485203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62484a5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62484c5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62484e5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248505203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248525203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248545203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248565203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248585203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62485a5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62485c5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62485e5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248605203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248625203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248645203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248665203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248685203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62486a5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62486c5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62486e5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248705203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248725203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248745203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248765203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248785203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62487a5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62487c5203626f625a0566697865640a4008c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62487e5203626f625a0566697865640a4108c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f624880015203626f625a0566697865640a4108c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f624882015203626f625a0566697865640a4108c6b7b4cbcf8fb2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f624884015203626f625a056669786564', '\x0a180a03626f62120566697865641a082377616974696e67205f');
INSERT INTO public.journal VALUES (148, '2027-01-04 13:30:03.355067+00', 67, 21, 85, '\x0ae30108f6deb4cbcf8fb2061207737461727465641a0772756e6e696e67202a321073746172746564206f6e2072756e2d3142036a6f624886015203626f625a066e6f726d616c729c010a0a686f7374735f6275737912840174686520686f73747320696e20636c617373206e6f726d616c207769746820616e206167656e7420666f7220746865206a6f622061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f662031476942206d656d6f727920616e6420302e312063707528f6deb4cbcf8fb2060ac40108f6deb4cbcf8fb206202a4206726561736f6e4886015203626f625a066e6f726d616c6002729c010a0a686f7374735f6275737912840174686520686f73747320696e20636c617373206e6f726d616c207769746820616e206167656e7420666f7220746865206a6f622061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f662031476942206d656d6f727920616e6420302e312063707528f6deb4cbcf8fb206', '\x0a1b0a03626f6212066e6f726d616c1a0a237375626d697474656420020a1c0a03626f6212066e6f726d616c1a066d656d6f7279208080808090010a150a03626f6212066e6f726d616c1a0363707520901c');
INSERT INTO public.journal VALUES (148, '2027-01-04 13:30:03.357773+00', 67, 21, 85, NULL, NULL);
INSERT INTO public.journal VALUES (152, '2027-01-04 13:30:03.35929+00', 68, 22, 87, '\x0aa10208f4a0b5cbcf8fb2061209707265656d707465641a0772756e6e696e67202a28880132496a6f6220363820707265656d7074656420322070726f636573736573206f6e2072756e2d312c20746f20626520676f6e6520627920323032372d30312d30345431343a33303a30335a42036a6f624886015203626f625a066e6f726d616c729c010a0a686f7374735f6275737912840174686520686f73747320696e20636c617373206e6f726d616c207769746820616e206167656e7420666f7220746865206a6f622061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f662031476942206d656d6f727920616e6420302e312063707528f6deb4cbcf8fb2060ae80108f4a0b5cbcf8fb206120a707265656d7074696e671a086465666572726564202c2886013227707265656d70746564206a6f62203637277320322070726f636573736573206f6e2072756e2d3142036a6f624888015203616e6e5a06757267656e747283010a136177616974696e675f707265656d7074696f6e1263726f6f6d206973206b65707420666f722074686973206a6f6220696e20636c61737320757267656e742c20616e642069742067657473206974207768656e2074686520707265656d7074656420776f726b207468657265206861732073746f7070656428f4a0b5cbcf8fb2060a3608f4a0b5cbcf8fb206120864656665727265641a086465666572726564202c42036a6f624888015203616e6e5a06757267656e7468010aab0108f4a0b5cbcf8fb206202c4206726561736f6e4888015203616e6e5a06757267656e7460027283010a136177616974696e675f707265656d7074696f6e1263726f6f6d206973206b65707420666f722074686973206a6f6220696e20636c61737320757267656e742c20616e642069742067657473206974207768656e2074686520707265656d7074656420776f726b207468657265206861732073746f7070656428f4a0b5cbcf8fb206', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a210a03616e6e1206757267656e741a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (153, '2027-01-04 13:30:04.321019+00', 68, 22, 88, '\x0ad30108f6d3aacccf8fb206120468656c641a086465666572726564200e321f6d616368696e6573206172652068656c6420666f722069743a206e6f64653142036a6f62480e5203626f625a0566697865647281010a0a686f7374735f62757379126a74686520686f73747320696e20636c6173732066697865642061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f66203630476942206d656d6f727920616e6420302e312063707528c4c3b0cbcf8fb206', NULL);
INSERT INTO public.lease VALUES (true, 1, '', true, '2027-01-04 13:30:04.225092+00', '1970-01-01 00:00:00+00', NULL, NULL);
INSERT INTO public.live_jobs VALUES (1, 'café', 'ann', 'fixed', 'running', NULL, '2027-01-04 13:30:03.259954+00', '2027-01-04 13:30:03.259954+00', NULL, '\x0a05636166c3a9128a010a03616e6e120566697865641a0b46495845445f534841524520022a250a0f0a066d656d6f72791080808080e0010a080a0363707510e8070a080a0367707510d00f32110a056d6f64656c1202696e1a04413130303a056e6f6465314001500050a07e5880808080a01f62120a100a0e0a066d656d6f7279108080808010a201066f7074696373a80101', '\x0a0772756e6e696e6710e490a9cbcf8fb20618e490a9cbcf8fb20620e490a9cbcf8fb2062802380448e490a9cbcf8fb2066a6008021a056e6f64653122250a0f0a066d656d6f72791080808080e0010a080a0363707510e8070a080a0367707510d00f28c4e40328a07e32100a07736372617463681080808080804058e490a9cbcf8fb206880102980100a201056d6f64656c6a33080410011a056e6f646531221a0a0e0a066d656d6f72791080808080100a080a0363707510c80158e490a9cbcf8fb206880102', '\x0a2f08e490a9cbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f646531400e', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (2, '', 'ann', 'fixed', 'running', NULL, '2027-01-04 13:30:03.262357+00', '2027-01-04 13:30:03.262357+00', NULL, '\x123b0a03616e6e120566697865641a0b46495845445f534841524520042a0a0a080a0367707510f4038a01056d6f64656ca201066f7074696373a80101', '\x0a0772756e6e696e6710aab6a9cbcf8fb20618aab6a9cbcf8fb20620aab6a9cbcf8fb2062804380448aab6a9cbcf8fb2066a4308021a056e6f64653122240a0e0a066d656d6f72791080808080080a080a0363707510c8010a080a0367707510f40358aab6a9cbcf8fb206880102980102b801d4bb026a0708041002c00101', '\x0a2f08aab6a9cbcf8fb2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f6465314010', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (5, '', 'ann', 'reserve', 'running', NULL, '2027-01-04 13:30:03.316303+00', '2027-01-04 13:30:03.317777+00', NULL, '\x12270a03616e6e1207726573657276651a075245534552564520022a00a201066f7074696373a80101', '\x0a0772756e6e696e67109e81b0cbcf8fb206189e81b0cbcf8fb20620a298b0cbcf8fb206280a3802489e81b0cbcf8fb2066a3308021a03626967221c0a0f0a066d656d6f7279108080808080100a090a036370751080e807380158a298b0cbcf8fb206880102', '\x0a21089e81b0cbcf8fb206120864656665727265641a086465666572726564200a401c0a2d08a298b0cbcf8fb2061207737461727465641a0772756e6e696e67320e73746172746564206f6e206269674022', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (6, '', 'ann', 'reserve', 'deferred', NULL, '2027-01-04 13:30:03.319832+00', NULL, NULL, '\x12270a03616e6e1207726573657276651a075245534552564520022a00a201066f7074696373a80101', '\x0a08646566657272656410b0b8b0cbcf8fb20618b0b8b0cbcf8fb206280c400c48b0b8b0cbcf8fb206', '\x0a2108b0b8b0cbcf8fb206120864656665727265641a086465666572726564200c4024', 'optics', 6);
INSERT INTO public.live_jobs VALUES (7, '', 'bob', 'fixed', 'deferred', NULL, '2027-01-04 13:30:03.320546+00', NULL, NULL, '\x122e0a03626f62120566697865641a0b46495845445f534841524520022a110a0f0a066d656d6f72791080808080e003', '\x0a08646566657272656410c4c3b0cbcf8fb20618c4c3b0cbcf8fb206280e400e48c4c3b0cbcf8fb206', '\x0a2108c4c3b0cbcf8fb206120864656665727265641a086465666572726564200e4028', NULL, 7);
INSERT INTO public.live_jobs VALUES (8, 'keyed', 'ann', 'fixed', 'deferred', NULL, '2027-01-04 13:30:03.321225+00', NULL, NULL, '\x0a056b65796564123b0a03616e6e120566697865641a0b46495845445f534841524520022a120a100a066d656d6f72791080808080808002a201066f7074696373a80101', '\x0a0864656665727265641092ceb0cbcf8fb2061892ceb0cbcf8fb206281040104892ceb0cbcf8fb206', '\x0a210892ceb0cbcf8fb206120864656665727265641a0864656665727265642010402c', 'optics', 8);
INSERT INTO public.live_jobs VALUES (11, 'sweep', 'ann', 'urgent', 'running', NULL, '2027-01-04 13:30:03.329159+00', '2027-01-04 13:30:03.329159+00', NULL, '\x0a057377656570122f0a03616e6e1206757267656e741a0b46495845445f534841524520022a006804800106a201066f7074696373a801011a3f3203303237420e23212f62696e2f73680a776f726b4a046661737452005a0925782d25612e6f75746206256a2e6572726a0d0a0455535232108090d8c69e0522230a0c312c352c31302d39303a3130100a2806320f616e6e406578616d706c652e6f7267', '\x0a0772756e6e696e67108ecab1cbcf8fb206189a89b5cbcf8fb206208ecab1cbcf8fb206281638084016488ecab1cbcf8fb20650015a3d122c0a2808cea5b2cbcf8fb206120963616e63656c6c65641a1063616e63656c6c656420627920616e6e2a001a0020014a0b0802120572756e2d311a00', '\x0a31088ecab1cbcf8fb2061207737461727465641a0772756e6e696e672016321073746172746564206f6e2072756e2d31403c', 'optics', 11);
INSERT INTO public.live_jobs VALUES (12, '', 'ann', 'fixed', 'deferred', NULL, '2027-01-04 13:30:03.336863+00', NULL, NULL, '\x12320a03616e6e120566697865641a0b46495845445f534841524520022a007880808be4eac7aa0ca201066f7074696373a80101220f0a03312c351a080816120465616368', '\x0a08646566657272656410bec2b2cbcf8fb20618bec2b2cbcf8fb2062818401848bec2b2cbcf8fb2065a061a004a021a007a00', '\x0a2108bec2b2cbcf8fb206120864656665727265641a08646566657272656420184044', 'optics', 12);
INSERT INTO public.live_jobs VALUES (13, '', 'bob', 'fixed', 'deferred', NULL, '2027-01-04 13:30:03.33794+00', NULL, NULL, '\x121d0a03626f62120566697865641a0b46495845445f534841524520022a00220d1a0b0812120773756363657373', '\x0a08646566657272656410a8d3b2cbcf8fb20618a8d3b2cbcf8fb206281a401a48a8d3b2cbcf8fb2067a0410001000', '\x0a2108a8d3b2cbcf8fb206120864656665727265641a086465666572726564201a4048', NULL, 13);
INSERT INTO public.live_jobs VALUES (14, '', 'ann', 'urgent', 'deferred', NULL, '2027-01-04 13:30:03.339094+00', NULL, NULL, '\x122c0a03616e6e1206757267656e741a0b46495845445f534841524520022a007002a201066f7074696373a801011a220a046d616b650a04746573741a0c0a044d4f4445120466756c6c22042f737276280122022014', '\x0a08646566657272656410ace5b2cbcf8fb20618ace5b2cbcf8fb206281c401c48ace5b2cbcf8fb206', '\x0a2108ace5b2cbcf8fb206120864656665727265641a086465666572726564201c404c', 'optics', 14);
INSERT INTO public.live_jobs VALUES (15, 'web', 'ann', 'fixed', 'running', NULL, '2027-01-04 13:30:03.34148+00', '2027-01-04 13:30:03.34148+00', NULL, '\x0a0377656212340a03616e6e120566697865641a0b46495845445f534841524520022a003a0773657276652d315000a201066f7074696373a801011a210a0573657276650a042d2d763272120a100a082f6865616c74687a2080d0acf30e', '\x0a0772756e6e696e6710d08ab3cbcf8fb20618c095b3cbcf8fb20620d08ab3cbcf8fb206281e380448c095b3cbcf8fb2065a5f4a021a007259080210021a5312340a03616e6e120566697865641a0b46495845445f534841524520022a003a0773657276652d315000a201066f7074696373a801011a1b0a05736572766572120a100a082f6865616c74687a2080d0acf30e6a3708021a0773657276652d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80128e28c0158d08ab3cbcf8fb2068801026a3a08041a0773657276652d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80128e08c0158c095b3cbcf8fb206880104b00102', '\x0a3108d08ab3cbcf8fb2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d314054', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (16, '', 'ann', 'fixed', 'deferred', NULL, '2027-01-04 13:30:03.342945+00', NULL, NULL, '\x12290a03616e6e120566697865641a0b46495845445f534841524520042a00a201066f7074696373a801011a090a0571756572797801220b1a09081e12057265616479', '\x0a08646566657272656410c2a1b3cbcf8fb20618c2a1b3cbcf8fb2062820402248c2a1b3cbcf8fb2067a00', '\x0a2108c2a1b3cbcf8fb206120864656665727265641a0864656665727265642022405a', 'optics', 17);
INSERT INTO public.live_jobs VALUES (17, '', 'bob', 'fixed', 'running', NULL, '2027-01-04 13:30:03.343961+00', '2027-01-04 13:30:03.343961+00', NULL, '\x12260a03626f62120566697865641a0b46495845445f534841524520022a003a0773657276652d311a03800101', '\x0a0772756e6e696e6710b2b1b3cbcf8fb20618b2b1b3cbcf8fb20620b2b1b3cbcf8fb2062822380248b2b1b3cbcf8fb2066a3308021a0773657276652d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158b2b1b3cbcf8fb206880102', '\x0a3108b2b1b3cbcf8fb2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d31405e', NULL, NULL);
INSERT INTO public.live_jobs VALUES (18, '', 'bob', 'fixed', 'running', NULL, '2027-01-04 13:30:03.345093+00', '2027-01-04 13:30:03.345093+00', NULL, '\x12330a03626f62120566697865641a0b46495845445f534841524520282a100a0e0a066d656d6f72791080808080083a0477696465', '\x0a0772756e6e696e67108ac3b3cbcf8fb206188ac3b3cbcf8fb206208ac3b3cbcf8fb20628243828488ac3b3cbcf8fb2066a3508021a0477696465221a0a0e0a066d656d6f72791080808080080a080a0363707510c801588ac3b3cbcf8fb206880102b801f4d4026a0708041002c001016a0708061004c001016a0708081006c001016a07080a1008c001016a07080c100ac001016a07080e100cc001016a070810100ec001016a0708121010c001016a0708141012c001016a0708161014c001016a0708181016c001016a07081a1018c001016a07081c101ac001016a07081e101cc00101', '\x0a2e088ac3b3cbcf8fb2061207737461727465641a0772756e6e696e67320f73746172746564206f6e20776964654062', NULL, NULL);
INSERT INTO public.live_jobs VALUES (68, '', 'ann', 'urgent', 'deferred', NULL, '2027-01-04 13:30:03.35929+00', NULL, NULL, '\x123a0a03616e6e1206757267656e741a0b46495845445f534841524520022a100a0e0a066d656d6f7279108080808010a201066f7074696373a801011a070a056875727279', '\x0a08646566657272656410f4a0b5cbcf8fb20618f4a0b5cbcf8fb20628ac013802402c48f4a0b5cbcf8fb2066a3f08021a0572756e2d31221a0a0e0a066d656d6f72791080808080100a080a0363707510c801400458f4a0b5cbcf8fb20660f4b0d2b4ea8fb20670ae01880102', '\x0a5008f4a0b5cbcf8fb206120a707265656d7074696e671a086465666572726564202c2886013227707265656d70746564206a6f62203637277320322070726f636573736573206f6e2072756e2d3140ac020a2208f4a0b5cbcf8fb206120864656665727265641a086465666572726564202c40ae02', 'optics', 22);
INSERT INTO public.live_jobs VALUES (67, '', 'bob', 'normal', 'running', NULL, '2027-01-04 13:30:03.355067+00', '2027-01-04 13:30:03.355067+00', NULL, '\x121d0a03626f6212066e6f726d616c1a0a464149525f5348415245203c2a001a060a04776f726b', '\x0a0772756e6e696e6710f6deb4cbcf8fb20618f6deb4cbcf8fb20620f6deb4cbcf8fb20628860130aa013824402a48f6deb4cbcf8fb2066a3108021a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158f6deb4cbcf8fb2068801026a0708041002c001016a0708061004c001016a0708081006c001016a07080a1008c001016a07080c100ac001016a07080e100cc001016a070810100ec001016a0708121010c001016a0708141012c001016a0708161014c001016a0708181016c001016a07081a1018c001016a07081c101ac001016a07081e101cc00101', '\x0a3208f6deb4cbcf8fb2061207737461727465641a0772756e6e696e67202a321073746172746564206f6e2072756e2d3140a602', NULL, 21);
INSERT INTO public.live_reasons VALUES (6, '2027-01-04 13:30:03.319832+00', '2027-01-04 13:30:03.319832+00', 'hosts_busy', 'the hosts in class reserve are busy: there is not enough free room for 1 whole machine', '', '', '');
INSERT INTO public.live_reasons VALUES (7, '2027-01-04 13:30:03.320546+00', '2027-01-04 13:30:03.320546+00', 'hosts_busy', 'the hosts in class fixed are busy: there is not enough free room for 1 process of 60GiB memory and 0.1 cpu', '', '', '');
INSERT INTO public.live_reasons VALUES (8, '2027-01-04 13:30:03.321225+00', '2027-01-04 13:30:03.321225+00', 'no_host_large_enough', 'no hosts in class fixed have sufficient memory: each process needs 4TiB, and the largest host, node1, has 64GiB', 'memory', 'user', '');
INSERT INTO public.live_reasons VALUES (11, '2027-01-04 13:30:03.329159+00', '2027-01-04 13:30:03.329159+00', 'throttled', 'the job has its max_running of 2 tasks in class urgent, and the rest start as those end', '', '', '');
INSERT INTO public.live_reasons VALUES (12, '2027-01-04 13:30:03.336863+00', '2027-01-04 13:30:03.336863+00', 'not_before', 'the job is not to start in class fixed before 2080-01-01T00:00:00Z', '', '', '');
INSERT INTO public.live_reasons VALUES (13, '2027-01-04 13:30:03.33794+00', '2027-01-04 13:30:03.33794+00', 'dependency_failed', 'the job waits in class fixed for job 9 to succeed, but that has ended without succeeding', '', 'user', '');
INSERT INTO public.live_reasons VALUES (14, '2027-01-04 13:30:03.339094+00', '2027-01-04 13:30:03.339094+00', 'job_paused', 'the job is paused, and class urgent starts nothing more for it until it is resumed', '', 'user', '');
INSERT INTO public.live_reasons VALUES (17, '2027-01-04 13:30:03.342945+00', '2027-01-04 13:30:03.342945+00', 'awaiting_dependency', 'the job waits in class fixed for job 15 to be ready', '', '', '');
INSERT INTO public.live_reasons VALUES (21, '2027-01-04 13:30:03.355067+00', '2027-01-04 13:30:03.355067+00', 'hosts_busy', 'the hosts in class normal with an agent for the job are busy: there is not enough free room for 1 process of 1GiB memory and 0.1 cpu', '', '', '');
INSERT INTO public.live_reasons VALUES (22, '2027-01-04 13:30:03.35929+00', '2027-01-04 13:30:03.35929+00', 'awaiting_preemption', 'room is kept for this job in class urgent, and it gets it when the preempted work there has stopped', '', '', '');
INSERT INTO public.machines VALUES ('big', 'big', 'online', 274877906944, 64000, 0, '\x080212036269671a1c0a0f0a066d656d6f7279108080808080100a090a036370751080e807');
INSERT INTO public.machines VALUES ('node1', 'default', 'online', 68719476736, 16000, 2, '\x080412056e6f6465311a260a0f0a066d656d6f7279108080808080040a090a036370751080fa010a080a0367707510a01f220d0a056d6f64656c1204413130302a0608a07e10a07e2a0808b0e40310c4e40332100a077363726174636810808080808040');
INSERT INTO public.machines VALUES ('node2', 'default', 'drained', 8589934592, 2000, 0, '\x080612056e6f6465321a1a0a0e0a066d656d6f72791080808080400a080a0363707510a01f4219080212076261642066616e1a03616e6e20dcb1afcbcf8fb2064802');
INSERT INTO public.machines VALUES ('node3', 'default', 'online', 8589934592, 2000, 0, '\x080812056e6f6465331a1a0a0e0a066d656d6f72791080808080400a080a0363707510a01f421908021a03616e6e2080808be4eac7aa0c288080c6c1eeccaa0c4802');
INSERT INTO public.machines VALUES ('run-1', 'run', 'online', 21474836480, 20000, 0, '\x080a120572756e2d311a1c0a0f0a066d656d6f72791080808080a0010a090a0363707510c0b8023a2f0a0b0a026f7312056c696e75782201692a066d656d6f72792a036370756a10376a786268666c63717a666d3569626d');
INSERT INTO public.machines VALUES ('serve-1', 'default', 'online', 8589934592, 8000, 0, '\x080c120773657276652d311a1a0a0e0a066d656d6f72791080808080400a080a0363707510807d2a0808d08c0110e28c013a2422016a2a066d656d6f72792a0363707530016a107576356b7461656b327673776334726760f6fbb2cbcf8fb206');
INSERT INTO public.machines VALUES ('wide', 'default', 'online', 21474836480, 20000, 0, '\x080e1204776964651a1c0a0f0a066d656d6f72791080808080a0010a090a0363707510c0b802');
INSERT INTO public.nodepools VALUES ('default', NULL, 1073741824);
INSERT INTO public.nodepools VALUES ('run', NULL, 1073741824);
INSERT INTO public.nodepools VALUES ('big', 'default', 1073741824);
INSERT INTO public.notices VALUES (11, 'start', '2027-01-04 13:30:03.329159+00', 'ann', '2027-01-04 13:30:03.329157+00', 0, NULL, NULL);
INSERT INTO public.output_files VALUES (11, 1, 0, 0, 9, 1073741832, 'run-1', 1799069403329159, '/var/lib/berth/output/sweep', 1);
INSERT INTO public.output_use VALUES ('ann', 10, 144);
INSERT INTO public.output_use VALUES ('ann', 11, 403);
INSERT INTO public.past_reasons VALUES (5, '2027-01-04 13:30:03.316303+00', '2027-01-04 13:30:03.316303+00', 'hosts_busy', 'the hosts in class reserve are busy: there is not enough free room for 1 whole machine', '', '', '', '2027-01-04 13:30:03.317777+00');
INSERT INTO public.past_reasons VALUES (9, '2027-01-04 13:30:03.321608+00', '2027-01-04 13:30:03.321608+00', 'pool_empty', 'class normal has no machines: its nodepool, run, is empty', '', 'admin', '', '2027-01-04 13:30:03.322602+00');
INSERT INTO public.past_reasons VALUES (20, '2027-01-04 13:30:03.345893+00', '2027-01-04 13:30:03.345893+00', 'job_paused', 'the job is paused, and class fixed starts nothing more for it until it is resumed', '', 'user', '', '2027-01-04 13:30:03.352547+00');
INSERT INTO public.past_use VALUES ('default', 'optics', 'ann', 0, 1, 1799069403317777, 5, 4607219556175406186, 1);
INSERT INTO public.past_use VALUES ('default', '', 'bob', 141508842, 4, 0, 0, 0, 0);
INSERT INTO public.past_use VALUES ('run', '', 'bob', 0, 67, 0, 0, 0, 0);
INSERT INTO public.past_use VALUES ('run', 'optics', 'ann', 137047363, 11, 1799069403357773, 11, 4591870180066957722, 2);
INSERT INTO public.precedence VALUES (true, '\x0a3d0a0764656661756c74100e1a056e6f64653130f6d3aacccf8fb20638b001421b0a0f0a066d656d6f72791080808080e0030a080a0363707510c8015002', '\x0a080a0372756e10ae01', '{3,4,9,10,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66}');
INSERT INTO public.server_key VALUES (true, '\x6e6f742061207265616c206b6579');
INSERT INTO public.sessions VALUES ('\x7a03bf5e924d8b0c0b2786881e0b7521a39be2ddeeb1cb6bc79f3615f6c7e51b', false, '3tqeaocrqpi3ynye', '2027-01-11 13:30:04.32691+00');
INSERT INTO public.task_results VALUES (11, 0, '\x088ecab1cbcf8fb206123c08ce91b2cbcf8fb2061209636f6d706c657465641a227461736b2031206f6e2072756e2d3120657869746564207769746820636f6465203022002a001a0b0802120572756e2d311a00');
INSERT INTO public.task_results VALUES (11, 1, '\x088ecab1cbcf8fb206123c089a89b5cbcf8fb2061209636f6d706c657465641a227461736b2035206f6e2072756e2d3120657869746564207769746820636f6465203022002a001a0b0802120572756e2d311a00');
INSERT INTO public.tokens VALUES ('ivmxphfyzqijq7wk', '\xc247f3e46acb91499a64a8f237a9e51174f14c8f029c23fdd3f2a7efd2dcc4d0', 'join', 'join', '2027-01-04 13:30:03.341023+00', 'ann', false, '2081-10-07 13:30:03.341023+00', NULL);
INSERT INTO public.tokens VALUES ('mwxty3ybt6l52lwf', '\xcde2ca8f2e8dd79f3efda5c1b0fec166714b7ad03536fd6241a6b3c01c3875d7', 'admin', 'admin', '2027-01-04 13:30:03.23914+00', 'test', false, NULL, '2027-01-04 13:30:03.339586+00');
INSERT INTO public.tokens VALUES ('3tqeaocrqpi3ynye', '\x3f69158a37c4a64a46258ccf1bc4497426e9f8d349d1aa4f30b51494f54704c0', 'ann', 'admin', '2027-01-04 13:30:03.25361+00', 'admin', false, NULL, '2027-01-04 13:30:04.443286+00');
INSERT INTO public.tokens VALUES ('eqa4hmgmyip2tm4c', '\xa979dec626f237f86e50cb7f1f81f7e9f7671ba332bfd86d06eaaeea739c85d2', 'bob', 'user', '2027-01-04 13:30:03.255605+00', 'admin', false, NULL, '2027-01-04 13:30:03.35502+00');
INSERT INTO public.tokens VALUES ('7jxbhflcqzfm5ibm', '\x691ad71bdf67ed9ffed6bf6c7336579002c4164a56f35ed3786b79906334255c', 'run-1', 'agent', '2027-01-04 13:30:03.256203+00', 'admin', false, NULL, '2027-01-04 13:30:03.356579+00');
INSERT INTO public.tokens VALUES ('uv5ktaek2vswc4rg', '\xa2b33ed4d0dafb4336372310bd301078e8b6865bca0218349074fec0c6e632f2', 'serve-1', 'agent', '2027-01-04 13:30:03.339626+00', 'admin', false, NULL, '2027-01-04 13:30:03.34001+00');
INSERT INTO public.turns VALUES ('normal', '', '', 85, 0);
INSERT INTO public.turns VALUES ('normal', '', 'bob', 85, 67);
INSERT INTO public.usage_totals VALUES ('2027-01-04 13:30:03.262357+00', 8, '\x0a94010a03616e6e120566697865641a170a0a237375626d69747465641804288ec7d2969f9fe40c1a1d0a046469736b1880808080804020f8f9a16628ffffffffffffe6db95011a1e0a066d656d6f72791880808080800220e687990328ffffffffcfefecd6341a120a0363707518c00c28b0c6c3e1b6d1a1f9271a120a0367707518b81728a8a993d7d688aff34a22066f7074696373');
SELECT pg_catalog.setval('public.berth_migrations_id_seq', 12, true);
ALTER TABLE ONLY public.arrivals
    ADD CONSTRAINT arrivals_pkey PRIMARY KEY (batch, part);
ALTER TABLE ONLY public.berth_migrations
    ADD CONSTRAINT berth_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.config_versions
    ADD CONSTRAINT config_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.endings
    ADD CONSTRAINT endings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.finished_jobs
    ADD CONSTRAINT finished_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT job_events_pkey PRIMARY KEY (job, first_event);
ALTER TABLE ONLY public.job_names
    ADD CONSTRAINT job_names_pkey PRIMARY KEY (first_job);
ALTER TABLE ONLY public.job_output
    ADD CONSTRAINT job_output_pkey PRIMARY KEY (job, through);
ALTER TABLE ONLY public.job_pages
    ADD CONSTRAINT job_pages_pkey PRIMARY KEY (job, kind, page);
ALTER TABLE ONLY public.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (last_event, at);
ALTER TABLE ONLY public.lease
    ADD CONSTRAINT lease_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.live_jobs
    ADD CONSTRAINT live_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.live_reasons
    ADD CONSTRAINT live_reasons_pkey PRIMARY KEY (cohort);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.nodepools
    ADD CONSTRAINT nodepools_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (job, event, at);
ALTER TABLE ONLY public.output_files
    ADD CONSTRAINT output_files_pkey PRIMARY KEY (job, serial, stream);
ALTER TABLE ONLY public.output_use
    ADD CONSTRAINT output_use_pkey PRIMARY KEY (user_name, lock_key);
ALTER TABLE ONLY public.past_reasons
    ADD CONSTRAINT past_reasons_pkey PRIMARY KEY (cohort, at);
ALTER TABLE ONLY public.past_use
    ADD CONSTRAINT past_use_pkey PRIMARY KEY (nodepool, team, user_name);
ALTER TABLE ONLY public.precedence
    ADD CONSTRAINT precedence_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.server_key
    ADD CONSTRAINT server_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.task_results
    ADD CONSTRAINT task_results_pkey PRIMARY KEY (job, "position");
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (class, team, user_name);
ALTER TABLE ONLY public.usage_totals
    ADD CONSTRAINT usage_totals_pkey PRIMARY KEY (at);
CREATE INDEX finished_jobs_by_class ON public.finished_jobs USING btree (class, state, ((id + 0)));
CREATE INDEX finished_jobs_by_end ON public.finished_jobs USING brin (ended_at);
CREATE INDEX finished_jobs_by_state ON public.finished_jobs USING btree (state, ((id * 1)));
CREATE INDEX finished_jobs_by_user ON public.finished_jobs USING btree (user_name, state, ((id + 0)));
CREATE INDEX idempotency_keys_by_age ON public.idempotency_keys USING btree (at);
CREATE UNIQUE INDEX job_output_by_process ON public.job_output USING btree (job, serial, stream, start);
CREATE INDEX job_output_by_task ON public.job_output USING btree (job, task, through) WHERE (task IS NOT NULL);
CREATE INDEX notices_due ON public.notices USING btree (user_name, due, job) WHERE (due IS NOT NULL);
CREATE INDEX output_files_by_task ON public.output_files USING btree (job, task, through) WHERE (task IS NOT NULL);
CREATE INDEX output_files_in_order ON public.output_files USING btree (job, through);
CREATE OR REPLACE VIEW report.nodepools AS
 SELECT p.name,
    p.parent,
    p.quantum,
    count(m.name) AS machines,
    count(*) FILTER (WHERE (m.state = 'online'::text)) AS online,
    COALESCE(sum(m.share_order), (0)::numeric) AS shares,
    COALESCE(sum(m.memory), (0)::numeric) AS memory,
    COALESCE(sum(m.cpu), (0)::numeric) AS cpu,
    COALESCE(sum(m.gpu), (0)::numeric) AS gpu
   FROM (public.nodepools p
     LEFT JOIN report.machines m ON ((m.nodepool = p.name)))
  GROUP BY p.name;
