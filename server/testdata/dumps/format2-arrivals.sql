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
ALTER TABLE ONLY public.arrivals ALTER COLUMN requests SET STORAGE EXTERNAL;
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
INSERT INTO public.berth_migrations VALUES (1, 1, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (2, 2, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (3, 3, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (4, 4, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (5, 5, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (6, 6, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (7, 7, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (8, 8, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (9, 9, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.berth_migrations VALUES (10, 10, true, '2027-01-02 17:14:16.920429');
INSERT INTO public.config_versions VALUES (1, '2027-01-02 17:14:17.094453+00', 'berth', '{"nodepools":[{"name":"default","quantum":"1GiB"}],"classes":[{"name":"reserve","policy":"RESERVE","nodepool":"default","priority":1,"default":true},{"name":"fixed","policy":"FIXED_SHARE","nodepool":"default","priority":5,"default":true},{"name":"normal","policy":"FAIR_SHARE","nodepool":"default","priority":10,"weight":100,"default":true}],"users":[]}');
INSERT INTO public.config_versions VALUES (2, '2027-01-02 17:14:17.116354+00', 'ann', '{"allotment":"512GiB","user_limit":{"jobs":"500"},"nodepools":[{"name":"default","quantum":"1GiB"},{"name":"run","host_pattern":"run-.*"},{"name":"big","parent":"default","hosts":["big"],"selector":{"tier":"big"}}],"classes":[{"name":"reserve","policy":"RESERVE","nodepool":"big","default":true,"reserve_overage":"64GiB"},{"name":"fixed","policy":"FIXED_SHARE","nodepool":"default","default":true,"hold_after":"1s","hold_patience":"20000d"},{"name":"urgent","extends":"fixed","nodepool":"run","users":["ann"],"limit":{"gpu":"8"}},{"name":"normal","policy":"FAIR_SHARE","nodepool":"run","weight":100,"default":true,"preempt_grace":"1h"}],"teams":[{"name":"physics","weight":300,"limit":{"gpu":"64"}},{"name":"optics","parent":"physics","users":["ann"]}],"users":[{"name":"ann","allotment":"1TiB","limit":{"gpu":"16"}}]}');
INSERT INTO public.endings VALUES (1, '{3,4,9,10,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65}', 'cancelled', 'ann');
INSERT INTO public.finished_jobs VALUES (3, '', 'bob', 'fixed', 'succeeded', 'released', '2027-01-02 17:14:17.183297+00', '2027-01-02 17:14:17.183297+00', '2027-01-02 17:14:17.184196+00', '\x12250a03626f62120566697865641a0b46495845445f534841524520022a004880808a978ca303', '\x0a097375636365656465641082e187afac86b2061882e187afac86b2062082e187afac86b206280638024882e187afac86b2065a0d4a0b080212056e6f6465331a0062420888ef87afac86b206120872656c65617365641a0f72656c656173656420627920616e6e2a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2f0882e187afac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f64653340160a2e0888ef87afac86b2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e4018', NULL);
INSERT INTO public.finished_jobs VALUES (4, '', 'bob', 'reserve', 'succeeded', 'released', '2027-01-02 17:14:17.186831+00', '2027-01-02 17:14:17.186831+00', '2027-01-02 17:14:17.191695+00', '\x121b0a03626f621207726573657276651a075245534552564520022a00', '\x0a09737563636565646564109e9888afac86b206189e9888afac86b206209e9888afac86b20628083802489e9888afac86b2065a0b4a09080212036269671a006245089ee488afac86b206120872656c65617365641a0f72656c656173656420627920616e6e2a1c0a0f0a066d656d6f7279108080808080100a090a036370751080e807308004', '\x0a2d089e9888afac86b2061207737461727465641a0772756e6e696e67320e73746172746564206f6e20626967401a0a2e089ee488afac86b2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e4020', NULL);
INSERT INTO public.finished_jobs VALUES (9, '', 'bob', 'normal', 'cancelled', 'cancelled', '2027-01-02 17:14:17.195443+00', NULL, '2027-01-02 17:14:17.196453+00', '\x121d0a03626f6212066e6f726d616c1a0a464149525f534841524520022a00', '\x0a0963616e63656c6c656410e69e89afac86b20618e69e89afac86b206281248e69e89afac86b206624408caae89afac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108e69e89afac86b206120864656665727265641a086465666572726564201240300a2f08caae89afac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f624034', NULL);
INSERT INTO public.finished_jobs VALUES (10, '', 'ann', 'urgent', 'failed', 'exit', '2027-01-02 17:14:17.202933+00', '2027-01-02 17:14:17.202933+00', '2027-01-02 17:14:17.210532+00', '\x122a0a03616e6e1206757267656e741a0b46495845445f534841524520022a00a201066f7074696373a801011a220a046d616b650a04746573741a0c0a044d4f4445120466756c6c22042f7372762801', '\x0a066661696c656410ea938aafac86b20618ea938aafac86b20620ea938aafac86b2062814380248ea938aafac86b20650015a0d4a0b0802120572756e2d311a00625808c88a8bafac86b2061204657869741a2570726f636573732030206f6e2072756e2d3120657869746564207769746820636f64652032220208042a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2f08ea938aafac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e2072756e2d3140380a4108c88a8bafac86b2061205656e6465641a066661696c6564322570726f636573732030206f6e2072756e2d3120657869746564207769746820636f64652032403a', 'optics');
INSERT INTO public.finished_jobs VALUES (18, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206282448c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640600a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240c201', NULL);
INSERT INTO public.finished_jobs VALUES (19, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206282648c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640620a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240c401', NULL);
INSERT INTO public.finished_jobs VALUES (20, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206282848c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640640a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240c601', NULL);
INSERT INTO public.finished_jobs VALUES (21, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206282a48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640660a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240c801', NULL);
INSERT INTO public.finished_jobs VALUES (22, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206282c48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640680a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ca01', NULL);
INSERT INTO public.finished_jobs VALUES (23, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206282e48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a0864656665727265642026406a0a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240cc01', NULL);
INSERT INTO public.finished_jobs VALUES (24, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283048c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a0864656665727265642026406c0a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ce01', NULL);
INSERT INTO public.finished_jobs VALUES (25, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283248c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a0864656665727265642026406e0a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d001', NULL);
INSERT INTO public.finished_jobs VALUES (26, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283448c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640700a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d201', NULL);
INSERT INTO public.finished_jobs VALUES (27, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283648c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640720a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d401', NULL);
INSERT INTO public.finished_jobs VALUES (28, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283848c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640740a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d601', NULL);
INSERT INTO public.finished_jobs VALUES (29, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283a48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640760a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240d801', NULL);
INSERT INTO public.finished_jobs VALUES (30, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283c48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a086465666572726564202640780a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240da01', NULL);
INSERT INTO public.finished_jobs VALUES (31, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206283e48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a0864656665727265642026407a0a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240dc01', NULL);
INSERT INTO public.finished_jobs VALUES (32, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284048c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a0864656665727265642026407c0a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240de01', NULL);
INSERT INTO public.finished_jobs VALUES (33, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284248c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2108c08f8dafac86b206120864656665727265641a0864656665727265642026407e0a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e001', NULL);
INSERT INTO public.finished_jobs VALUES (34, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284448c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264080010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e201', NULL);
INSERT INTO public.finished_jobs VALUES (35, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284648c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264082010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e401', NULL);
INSERT INTO public.finished_jobs VALUES (36, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284848c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264084010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e601', NULL);
INSERT INTO public.finished_jobs VALUES (37, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284a48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264086010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240e801', NULL);
INSERT INTO public.finished_jobs VALUES (38, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284c48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264088010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ea01', NULL);
INSERT INTO public.finished_jobs VALUES (39, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206284e48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a0864656665727265642026408a010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ec01', NULL);
INSERT INTO public.finished_jobs VALUES (40, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285048c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a0864656665727265642026408c010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240ee01', NULL);
INSERT INTO public.finished_jobs VALUES (41, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285248c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a0864656665727265642026408e010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f001', NULL);
INSERT INTO public.finished_jobs VALUES (42, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285448c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264090010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f201', NULL);
INSERT INTO public.finished_jobs VALUES (43, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285648c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264092010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f401', NULL);
INSERT INTO public.finished_jobs VALUES (44, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285848c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264094010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f601', NULL);
INSERT INTO public.finished_jobs VALUES (45, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285a48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264096010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240f801', NULL);
INSERT INTO public.finished_jobs VALUES (46, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285c48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a08646566657272656420264098010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240fa01', NULL);
INSERT INTO public.finished_jobs VALUES (47, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206285e48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a0864656665727265642026409a010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240fc01', NULL);
INSERT INTO public.finished_jobs VALUES (48, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286048c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a0864656665727265642026409c010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240fe01', NULL);
INSERT INTO public.finished_jobs VALUES (49, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286248c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a0864656665727265642026409e010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408002', NULL);
INSERT INTO public.finished_jobs VALUES (50, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286448c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640a0010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408202', NULL);
INSERT INTO public.finished_jobs VALUES (51, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286648c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640a2010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408402', NULL);
INSERT INTO public.finished_jobs VALUES (52, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286848c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640a4010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408602', NULL);
INSERT INTO public.finished_jobs VALUES (53, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286a48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640a6010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408802', NULL);
INSERT INTO public.finished_jobs VALUES (54, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286c48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640a8010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408a02', NULL);
INSERT INTO public.finished_jobs VALUES (55, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206286e48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640aa010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408c02', NULL);
INSERT INTO public.finished_jobs VALUES (56, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287048c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640ac010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62408e02', NULL);
INSERT INTO public.finished_jobs VALUES (57, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287248c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640ae010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409002', NULL);
INSERT INTO public.finished_jobs VALUES (58, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287448c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640b0010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409202', NULL);
INSERT INTO public.finished_jobs VALUES (59, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287648c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640b2010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409402', NULL);
INSERT INTO public.finished_jobs VALUES (60, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287848c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640b4010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409602', NULL);
INSERT INTO public.finished_jobs VALUES (61, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287a48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640b6010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409802', NULL);
INSERT INTO public.finished_jobs VALUES (62, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287c48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640b8010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409a02', NULL);
INSERT INTO public.finished_jobs VALUES (63, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b206287e48c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640ba010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409c02', NULL);
INSERT INTO public.finished_jobs VALUES (64, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b20628800148c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640bc010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f62409e02', NULL);
INSERT INTO public.finished_jobs VALUES (65, 'filler', 'bob', 'fixed', 'cancelled', 'cancelled', '2027-01-02 17:14:17.227232+00', NULL, '2027-01-02 17:14:17.233488+00', '\x0a0666696c6c6572121f0a03626f62120566697865641a0b46495845445f534841524520022a007002', '\x0a0963616e63656c6c656410c08f8dafac86b20618c08f8dafac86b20628820148c08f8dafac86b206624408a0f18dafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920626f622a1a0a0e0a066d656d6f72791080808080080a080a0363707510c8013002', '\x0a2208c08f8dafac86b206120864656665727265641a086465666572726564202640be010a3008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6240a002', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x82a805be6f8e4931afcea0a65907a4d8f8a25636f7d9cd7369fd2864036d0179', '2027-01-02 17:14:17.111659+00', '\x3a3e95c27758f0b05d25af01bf6623fbf5011e2290c243319eb93eacb1b5f77e', '\x227774626b7436796b61766e7336797a7522');
INSERT INTO public.idempotency_keys VALUES ('\x55d4ea1ad3b153930e4e79b707164865df979848e48d2829aa3929fb766688e6', '2027-01-02 17:14:17.114509+00', '\x8201f83f0ad75f60e54d795e5623b12a98869277ec6c2020df37e9821d3e0d87', '\x22326d6b34726a35646975726267757a7422');
INSERT INTO public.idempotency_keys VALUES ('\x199823dab576142bfeb1d8b7f5f88ba47e60cda82d7bce5ff0513616c8b7654c', '2027-01-02 17:14:17.115522+00', '\x137a1f44dc12dd0b47d5cda2162f1251439f2437335568b6ad2b0b748cd11e14', '\x2261367a687335727466693536746d776822');
INSERT INTO public.idempotency_keys VALUES ('\x96f7036d4b3029d8190582a297155b6d0fb02454ceb574a8faf49a7cfcebdef4', '2027-01-02 17:14:17.116354+00', '\x71ac56c3e668458de6914fc7d07b265c2034bb4933b4ad2c820a67133b9dce3a', NULL);
INSERT INTO public.idempotency_keys VALUES ('\xb6549281b9b2430262edeece153ec7b005448bdb68b3fbc747e27a7f60858fce', '2027-01-02 17:14:17.118947+00', '\x08b4d8f49d5cd46081a74bce0f4a0063c2cd0ff7b6a121e4ac27e478c417a707', NULL);
INSERT INTO public.idempotency_keys VALUES ('\xb09691bc19479f394b93a82dfa66f6b8b8c8b8b9da07178b31c8d2d87d99c837', '2027-01-02 17:14:17.1208+00', '\xef7ac2f1a1a224681810c9364f0a25fcb63a4de6df78ce360971457e3e697a11', '\x31');
INSERT INTO public.idempotency_keys VALUES ('\x560e218f5b3459f8eb8a5aaada9b8540104bccbb47cc6cfbb0c18375dc551aa7', '2027-01-02 17:14:17.124929+00', '\x1fd339ffb8e2b7579fede3a67c11522ec2eca1adc2252fc284028a3a5563c1c5', '\x32');
INSERT INTO public.idempotency_keys VALUES ('\x86f72bf9aeeaa83f2d4348043e8e77036992e30317ceaf34be6c364cb42d9954', '2027-01-02 17:14:17.180097+00', '\x2f0d7ad196654522465007fef0463958fd65b89899126850675bb9a3a9c18dc5', NULL);
INSERT INTO public.idempotency_keys VALUES ('\xfd62d343666cd41d93b31abb923707fdfd236cfe026beff004da1be1bead5d84', '2027-01-02 17:14:17.182681+00', '\xf1c560c723ae668c64582c5b9b4ba6e33ea3f25f47b1bf017b82a9576c08ad6b', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x13c30eb595f2921b001ec22b02a1afc85eca83b7c416af1957806459c334d2f1', '2027-01-02 17:14:17.183297+00', '\x06f0e83cd0fcee728f640dc595d3877822363558b5c2c9a96b464839ebff7b56', '\x33');
INSERT INTO public.idempotency_keys VALUES ('\xa72fd6f121e449df577ca594ada32617ccff15ee0b567a60aafd9d1b7b141e63', '2027-01-02 17:14:17.184196+00', '\x4c8cdd00aa3815e7aa782dde9d853f918f2ff74450b0935e51c3c7f4ba89aefa', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\xc10b2db2178095aaf6b561d72e0c35a68ed6af5f9307415683094bd425a9ddce', '2027-01-02 17:14:17.186831+00', '\x4c0d4746f631abea498b12767f81a76b292716633d5dfbde9b6f1f7a38a3635c', '\x34');
INSERT INTO public.idempotency_keys VALUES ('\xbfe64ca00116aec8aa3d0b82eea2581b1fddcc57e1d57f9cf0a2e45fe59e1c2f', '2027-01-02 17:14:17.187566+00', '\x4c0d4746f631abea498b12767f81a76b292716633d5dfbde9b6f1f7a38a3635c', '\x35');
INSERT INTO public.idempotency_keys VALUES ('\x6cc7ac70de2dbb0b4e15e60709d1cfcac5925121ce569474d172ad4f4abb2f90', '2027-01-02 17:14:17.191695+00', '\x7ff3d4d1c57d545327ddbaf0048c28ba3ba43f20cc141181e91ac2cf25378320', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\x1bf6184b568e99cb57404dae02de25b5999138464b2e8632ea5e8d5bcbe336e6', '2027-01-02 17:14:17.193486+00', '\x4c0d4746f631abea498b12767f81a76b292716633d5dfbde9b6f1f7a38a3635c', '\x36');
INSERT INTO public.idempotency_keys VALUES ('\xbf11dd472bb56dca9044f2663a7bde19db0a730baad878f927d0b1956ae2d170', '2027-01-02 17:14:17.194332+00', '\xaac798460b78165cb39fe3db1102fed1e7e2c930874c9b698fb1cbdc87ffd01d', '\x37');
INSERT INTO public.idempotency_keys VALUES ('\x905e788d020e101addfc51fed31be9622eafd663c4862766b40d4ddb4ec0915f', '2027-01-02 17:14:17.194943+00', '\x88241e830e058399f218be734f6b4fc07f2c89f8be9d317a0a20baf2b6aee1f7', '\x38');
INSERT INTO public.idempotency_keys VALUES ('\x945a5d115d1857aefaa7e375f4e37e37e4473feb9568a06750a4ff5a87aeabe8', '2027-01-02 17:14:17.195443+00', '\x9357806e6bce9278872409f8873c58d4c76989c5c8505f39f8816ff819b5186c', '\x39');
INSERT INTO public.idempotency_keys VALUES ('\x2ac1589d2c006ab7f75e812f3075a21166906aa443ba91532495b1926dc76c1f', '2027-01-02 17:14:17.196453+00', '\x46a2436395464fc679fe41d22870ee9e36663177f84f450859deb93f086b0916', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\xae198e804bd3421f4cae8a8f1c2f95f69c8d06e9a5ce9f9f7196e7747682c1a9', '2027-01-02 17:14:17.202933+00', '\xdf8027cbb5ccd86e68d5989b30866d3b3e0f2a2b49f0b1e6ea061e1df83e7681', '\x3130');
INSERT INTO public.idempotency_keys VALUES ('\x5762ad63cf7a2d318532964c24e582180778812b0b525216df72ff8154c11637', '2027-01-02 17:14:17.211691+00', '\x05d103cc277103e27694ae3061090400324287e642f4a5c1a55a4a69e9bbc7d6', '\x3131');
INSERT INTO public.idempotency_keys VALUES ('\xc75350884ddf4098acc9d061f26c369c20e306a25e1647a4b47a2d0d1e52648b', '2027-01-02 17:14:17.216379+00', '\x9ec5682d343107d95ab67898c240275ce93707c780e5028c38c6a650b598ee9b', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\xd31514c2fcd6880309aa8de8a29b291517ccba3287d514b519bd81eff9550b02', '2027-01-02 17:14:17.217252+00', '\xcfa2a1f7a32186c5815ba0cf31a6e54bf7dca8dfb873ff1dbaea3239a5dc6398', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\xad5c33fb8bd274b5191cba91d98af838727ac2fa1bc9f0ed50cc94c862c72205', '2027-01-02 17:14:17.217913+00', '\x3ca95941c7d81feca422a5d88d2cffccf04da2995d787566c121d77f7ff3a797', '\x3132');
INSERT INTO public.idempotency_keys VALUES ('\x8bf0b63205e399c6b676661c4baa72fc1e98a28be45df8368a2e910e61807df5', '2027-01-02 17:14:17.218785+00', '\xa466e229673e6e2d9a43997a07771dc400a5e53ad8f787097a84f1520524f432', '\x3133');
INSERT INTO public.idempotency_keys VALUES ('\xc66a9c6362eaa2a7da10a00328cffa05a3a69952a7a412117429c0713019958e', '2027-01-02 17:14:17.219706+00', '\xadc96b7f74057491b520d54feac79dca95572e6191332af919faf4d2ab113ff6', '\x3134');
INSERT INTO public.idempotency_keys VALUES ('\x8d8156c8fe1f4ff8aa8c714f3645a85de68d9ec0f5b9e6f17893704974f779d0', '2027-01-02 17:14:17.220253+00', '\xbb01d5fb63b5388bd17b2ebac2a9b71ed563d357809e61a437c845cc31d77450', '\x22677169646e6b6367627a69617834347022');
INSERT INTO public.idempotency_keys VALUES ('\x716f45576456eec307f6ea8d9c2bd1e93ad79dfeddd9762ba3d72e3970841301', '2027-01-02 17:14:17.221014+00', '\xfede064739d58c7f4ff55bf02b2bf536f135ece8171fc5404c80dbbabd1a5cf6', NULL);
INSERT INTO public.idempotency_keys VALUES ('\x9bbc22499be4fc9a092f4dd98e7b2ca04bd71e98eabbd7d8361d102ac710563d', '2027-01-02 17:14:17.221651+00', '\xce645be3874e14ff9992ab9f898a965a1aff106a393de89a88bee062eaf49f89', '\x2264646c356370366e327176776974646a22');
INSERT INTO public.idempotency_keys VALUES ('\x1913c7220bca9c88853e92f4277150eb4acfea17b81a8b9b7f9f5b5106159056', '2027-01-02 17:14:17.222229+00', '\x17e4238598babcc8775340225a5c8ff3832f5dd0487b8673bdc4526bcd03b37d', '\x3135');
INSERT INTO public.idempotency_keys VALUES ('\xaba152e1af6984cb8fd836c666084475d694a6a2fe7fbd3086b0b3aee338c1ad', '2027-01-02 17:14:17.223357+00', '\x9e864290ac1a332b66022e0a1b467354720664803bc7266a56c0fc78686443f8', '\x74727565');
INSERT INTO public.idempotency_keys VALUES ('\xb6d19d6ee04d7000b36653711d05124ef068a0e36a91e4c09ff1d8d0016f1ee7', '2027-01-02 17:14:17.224072+00', '\x631907d83e086d5c01b27039e66647a9e03dc6123b4bad158f127c291d6fe741', '\x3136');
INSERT INTO public.idempotency_keys VALUES ('\xc85ddb257c1339edecba0f6959bc296c454f4d4627a2a9b1e4e74b15315fc7d1', '2027-01-02 17:14:17.225062+00', '\xc089de6a123118dcb2c9953aa0af4e5231f91d5abd096afe423da71d7fefb373', '\x3137');
INSERT INTO public.idempotency_keys VALUES ('\x01fa43f181ad4e8d2db98673983b639b550d3a3b967c0d0ed277ffdaa33eb83e', '2027-01-02 17:14:17.227232+00', '\x327ee9b78d9177d3a5746aa6e5e36701e3cb509393d5911e1cebdea66324352d', '\x3138');
INSERT INTO public.idempotency_keys VALUES ('\xeb7835fe5515560c056bfce6f993f048760e11719e7e338048362fade26b76a6', '2027-01-02 17:14:17.233488+00', '\xbabd8a157756d8a1f01296cd3e45ae10caef092bc2b97f1c28bd4eb2f86e2f3e', '\x5b31382c31392c32302c32312c32322c32332c32342c32352c32362c32372c32382c32392c33302c33312c33322c33332c33342c33352c33362c33372c33382c33392c34302c34312c34322c34332c34342c34352c34362c34372c34382c34392c35302c35312c35322c35332c35342c35352c35362c35372c35382c35392c36302c36312c36322c36332c36342c36355d');
INSERT INTO public.idempotency_keys VALUES ('\xae5eaea0078474c9dba32769276f144013819e547701edc1faf0d0fb80b2f7eb', '2027-01-02 17:14:17.246961+00', '\x8b0fee9e171f011c9eb8740a97e3306b6f33e35bff9a6403327ef2493e6341b3', '\x3636');
INSERT INTO public.idempotency_keys VALUES ('\x7151e9d4b7e23f1177327333affc5a7bb2d670effd2927954a41265f662c4a4b', '2027-01-02 17:14:17.250982+00', '\xe4fd1359631ed4ffc1b69dc75af18f40b8ce208ece5dab51e4d312a58fc827ef', '\x3637');
INSERT INTO public.job_events VALUES (11, 32, '\x0a3e08f6e58bafac86b20612076368616e6765641a0772756e6e696e672016321d696e6465782038302d39303a2063616e63656c6c656420627920616e6e4040');
INSERT INTO public.job_events VALUES (11, 33, '\x0a4208c8f38bafac86b20612097369676e616c6c65641a0772756e6e696e672016321f616e6e2073656e74205349475553523120746f20322070726f6365737365734042');
INSERT INTO public.job_events VALUES (15, 43, '\x0a2e08fad28cafac86b20612076368616e6765641a0772756e6e696e67320f6368616e67656420636f6d6d616e6440560a3d08fad28cafac86b20612076772616e7465641a0772756e6e696e67321e676f742031206d6f72652070726f636573732c206f6e2073657276652d314058');
INSERT INTO public.job_events VALUES (66, 147, '\x0a7008cc8290afac86b2061209707265656d707465641a0772756e6e696e67202828860132496a6f6220363720707265656d7074656420322070726f636573736573206f6e2072756e2d312c20746f20626520676f6e6520627920323032372d30312d30325431383a31343a31375a40a602');
INSERT INTO public.job_events VALUES (7, 151, '\x0a3f08aec1f1b0ac86b206120468656c641a086465666572726564200e321f6d616368696e6573206172652068656c6420666f722069743a206e6f64653140ae02');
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
INSERT INTO public.job_pages VALUES (11, 1, 0, '\x0800080210121014');
INSERT INTO public.job_pages VALUES (11, 2, 0, '\x0a13080410a0d28bafac86b2061a0620014a021a000a0b080610bceb8fafac86b206');
INSERT INTO public.job_pages VALUES (11, 3, 0, '\x0a4108061a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c801480158a0d28bafac86b20680010488010292010808021204555352310a3408081a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158bceb8fafac86b206800106880102');
INSERT INTO public.job_pages VALUES (66, 3, 1, '\x0a330820101e1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801020a41082210201a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c801400258e2c38fafac86b20660cc92ad98c786b2066886018801020a41082410221a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c801400258e2c38fafac86b20660cc92ad98c786b206688601880102');
INSERT INTO public.journal VALUES (8, '2027-01-02 17:14:17.124929+00', 2, 2, 2, '\x0a400882d180afac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f64653142036a6f6248045203616e6e5a056669786564', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a220a03616e6e120566697865641a066d656d6f72792080808080102a066f70746963730a1c0a03616e6e120566697865641a036370752090032a066f70746963730a1c0a03616e6e120566697865641a0367707520e8072a066f7074696373');
INSERT INTO public.journal VALUES (9, '2027-01-02 17:14:17.180097+00', 2, 2, 2, '\x0a2c0882af87afac86b20612076368616e67656442076d616368696e657a056e6f646532820107647261696e6564', NULL);
INSERT INTO public.journal VALUES (10, '2027-01-02 17:14:17.182681+00', 2, 2, 2, '\x0a2b08b2d787afac86b20612076368616e67656442076d616368696e657a056e6f6465338201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (11, '2027-01-02 17:14:17.183297+00', 3, 3, 3, '\x0a400882e187afac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f64653342036a6f6248065203626f625a056669786564', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a1a0a03626f62120566697865641a066d656d6f72792080808080080a140a03626f62120566697865641a0363707520c801');
INSERT INTO public.journal VALUES (12, '2027-01-02 17:14:17.184196+00', 3, 3, 3, '\x0a3f0888ef87afac86b2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e42036a6f6248065203626f625a056669786564', '\x0a1a0a03626f62120566697865641a066d656d6f727920ffffffff070a140a03626f62120566697865641a0363707520c701');
INSERT INTO public.journal VALUES (13, '2027-01-02 17:14:17.186831+00', 4, 4, 4, '\x0a40089e9888afac86b2061207737461727465641a0772756e6e696e67320e73746172746564206f6e2062696742036a6f6248085203626f625a0772657365727665', '\x0a1c0a03626f621207726573657276651a0a237375626d697474656420020a1d0a03626f621207726573657276651a066d656d6f7279208080808080100a170a03626f621207726573657276651a036370752080e807');
INSERT INTO public.journal VALUES (15, '2027-01-02 17:14:17.187566+00', 5, 5, 5, '\x0aa30108dca388afac86b206120864656665727265641a086465666572726564200a42036a6f62480a5203616e6e5a0772657365727665726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e6528dca388afac86b2060a940108dca388afac86b206200a4206726561736f6e480a5203616e6e5a07726573657276656002726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e6528dca388afac86b206', '\x0a240a03616e6e1207726573657276651a0a237375626d697474656420022a066f70746963730a220a03616e6e1207726573657276651a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (17, '2027-01-02 17:14:17.191695+00', 5, 5, 5, '\x0a41089ee488afac86b2061205656e6465641a09737563636565646564320f72656c656173656420627920616e6e42036a6f6248085203626f625a07726573657276650a40089ee488afac86b2061207737461727465641a0772756e6e696e67320e73746172746564206f6e2062696742036a6f62480a5203616e6e5a0772657365727665', '\x0a220a03616e6e1207726573657276651a082377616974696e6720012a066f70746963730a250a03616e6e1207726573657276651a066d656d6f7279208080808080102a066f70746963730a1f0a03616e6e1207726573657276651a036370752080e8072a066f70746963730a1d0a03626f621207726573657276651a066d656d6f727920ffffffffff0f0a170a03626f621207726573657276651a0363707520ffe707');
INSERT INTO public.journal VALUES (19, '2027-01-02 17:14:17.193486+00', 6, 6, 6, '\x0aa301089c8089afac86b206120864656665727265641a086465666572726564200c42036a6f62480c5203616e6e5a0772657365727665726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e65289c8089afac86b2060a9401089c8089afac86b206200c4206726561736f6e480c5203616e6e5a07726573657276656002726d0a0a686f7374735f62757379125674686520686f73747320696e20636c61737320726573657276652061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312077686f6c65206d616368696e65289c8089afac86b206', '\x0a240a03616e6e1207726573657276651a0a237375626d697474656420022a066f70746963730a220a03616e6e1207726573657276651a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (21, '2027-01-02 17:14:17.194332+00', 7, 7, 7, '\x0ab60108b88d89afac86b206120864656665727265641a086465666572726564200e42036a6f62480e5203626f625a0566697865647281010a0a686f7374735f62757379126a74686520686f73747320696e20636c6173732066697865642061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f66203630476942206d656d6f727920616e6420302e312063707528b88d89afac86b2060aa70108b88d89afac86b206200e4206726561736f6e480e5203626f625a05666978656460027281010a0a686f7374735f62757379126a74686520686f73747320696e20636c6173732066697865642061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f66203630476942206d656d6f727920616e6420302e312063707528b88d89afac86b206', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a180a03626f62120566697865641a082377616974696e672002');
INSERT INTO public.journal VALUES (23, '2027-01-02 17:14:17.194943+00', 8, 8, 8, '\x0ad30108fe9689afac86b206120864656665727265641a086465666572726564201042036a6f6248105203616e6e5a056669786564729e010a146e6f5f686f73745f6c617267655f656e6f756768126f6e6f20686f73747320696e20636c61737320666978656420686176652073756666696369656e74206d656d6f72793a20656163682070726f63657373206e6565647320345469422c20616e6420746865206c61726765737420686f73742c206e6f6465312c206861732036344769421a066d656d6f727922047573657228fe9689afac86b2060ac40108fe9689afac86b20620104206726561736f6e48105203616e6e5a0566697865646002729e010a146e6f5f686f73745f6c617267655f656e6f756768126f6e6f20686f73747320696e20636c61737320666978656420686176652073756666696369656e74206d656d6f72793a20656163682070726f63657373206e6565647320345469422c20616e6420746865206c61726765737420686f73742c206e6f6465312c206861732036344769421a066d656d6f727922047573657228fe9689afac86b206', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a200a03616e6e120566697865641a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (25, '2027-01-02 17:14:17.195443+00', 9, 9, 9, '\x0a8c0108e69e89afac86b206120864656665727265641a086465666572726564201242036a6f6248125203626f625a066e6f726d616c72570a0a706f6f6c5f656d7074791239636c617373206e6f726d616c20686173206e6f206d616368696e65733a20697473206e6f6465706f6f6c2c2072756e2c20697320656d707479220561646d696e28e69e89afac86b2060a7d08e69e89afac86b20620124206726561736f6e48125203626f625a066e6f726d616c600272570a0a706f6f6c5f656d7074791239636c617373206e6f726d616c20686173206e6f206d616368696e65733a20697473206e6f6465706f6f6c2c2072756e2c20697320656d707479220561646d696e28e69e89afac86b206', '\x0a1b0a03626f6212066e6f726d616c1a0a237375626d697474656420020a190a03626f6212066e6f726d616c1a082377616974696e672002');
INSERT INTO public.journal VALUES (26, '2027-01-02 17:14:17.196453+00', 9, 9, 9, '\x0a4108caae89afac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248125203626f625a066e6f726d616c', '\x0a190a03626f6212066e6f726d616c1a082377616974696e672001');
INSERT INTO public.journal VALUES (27, '2027-01-02 17:14:17.197443+00', 9, 9, 9, '\x0a2b0886be89afac86b20612076368616e67656442076d616368696e657a0572756e2d318201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (28, '2027-01-02 17:14:17.202933+00', 10, 10, 10, '\x0a4108ea938aafac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e2072756e2d3142036a6f6248145203616e6e5a06757267656e74', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a230a03616e6e1206757267656e741a066d656d6f72792080808080082a066f70746963730a1d0a03616e6e1206757267656e741a0363707520c8012a066f7074696373');
INSERT INTO public.journal VALUES (29, '2027-01-02 17:14:17.210532+00', 10, 10, 10, '\x0a5308c88a8bafac86b2061205656e6465641a066661696c6564322570726f636573732030206f6e2072756e2d3120657869746564207769746820636f6465203242036a6f6248145203616e6e5a06757267656e74', '\x0a230a03616e6e1206757267656e741a066d656d6f727920ffffffff072a066f70746963730a1d0a03616e6e1206757267656e741a0363707520c7012a066f7074696373');
INSERT INTO public.journal VALUES (31, '2027-01-02 17:14:17.211691+00', 11, 11, 11, '\x0ab20108d69c8bafac86b2061207737461727465641a0772756e6e696e672016321073746172746564206f6e2072756e2d3142036a6f6248165203616e6e5a06757267656e74726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e6428d69c8bafac86b2060a930108d69c8bafac86b20620164206726561736f6e48165203616e6e5a06757267656e746002726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e6428d69c8bafac86b206', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a230a03616e6e1206757267656e741a066d656d6f72792080808080102a066f70746963730a1d0a03616e6e1206757267656e741a036370752090032a066f7074696373');
INSERT INTO public.journal VALUES (31, '2027-01-02 17:14:17.21512+00', 11, 11, 11, NULL, NULL);
INSERT INTO public.journal VALUES (32, '2027-01-02 17:14:17.216379+00', 11, 11, 11, '\x0abf0108f6e58bafac86b20612076368616e6765641a0772756e6e696e672016321d696e6465782038302d39303a2063616e63656c6c656420627920616e6e42036a6f6248165203616e6e5a06757267656e74726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e6428d69c8bafac86b206', NULL);
INSERT INTO public.journal VALUES (33, '2027-01-02 17:14:17.217252+00', 11, 11, 11, '\x0ac30108c8f38bafac86b20612097369676e616c6c65641a0772756e6e696e672016321f616e6e2073656e74205349475553523120746f20322070726f63657373657342036a6f6248165203616e6e5a06757267656e74726d0a097468726f74746c65641257746865206a6f622068617320697473206d61785f72756e6e696e67206f662032207461736b7320696e20636c61737320757267656e742c20616e642074686520726573742073746172742061732074686f736520656e6428d69c8bafac86b206', NULL);
INSERT INTO public.journal VALUES (35, '2027-01-02 17:14:17.217913+00', 12, 12, 12, '\x0a8d0108f2fd8bafac86b206120864656665727265641a086465666572726564201842036a6f6248185203616e6e5a05666978656472590a0a6e6f745f6265666f72651242746865206a6f62206973206e6f7420746f20737461727420696e20636c617373206669786564206265666f726520323038302d30312d30315430303a30303a30305a28f2fd8bafac86b2060a7e08f2fd8bafac86b20620184206726561736f6e48185203616e6e5a056669786564600272590a0a6e6f745f6265666f72651242746865206a6f62206973206e6f7420746f20737461727420696e20636c617373206669786564206265666f726520323038302d30312d30315430303a30303a30305a28f2fd8bafac86b206', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a200a03616e6e120566697865641a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (37, '2027-01-02 17:14:17.218785+00', 13, 13, 13, '\x0ab00108c28b8cafac86b206120864656665727265641a086465666572726564201a42036a6f62481a5203626f625a056669786564727c0a11646570656e64656e63795f6661696c65641258746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f62203920746f20737563636565642c2062757420746861742068617320656e64656420776974686f75742073756363656564696e6722047573657228c28b8cafac86b2060aa10108c28b8cafac86b206201a4206726561736f6e481a5203626f625a0566697865646002727c0a11646570656e64656e63795f6661696c65641258746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f62203920746f20737563636565642c2062757420746861742068617320656e64656420776974686f75742073756363656564696e6722047573657228c28b8cafac86b206', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a180a03626f62120566697865641a082377616974696e672002');
INSERT INTO public.journal VALUES (39, '2027-01-02 17:14:17.219706+00', 14, 14, 14, '\x0aa40108f4998cafac86b206120864656665727265641a086465666572726564201c42036a6f62481c5203616e6e5a06757267656e74726f0a0a6a6f625f7061757365641252746865206a6f62206973207061757365642c20616e6420636c61737320757267656e7420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228f4998cafac86b2060a950108f4998cafac86b206201c4206726561736f6e481c5203616e6e5a06757267656e746002726f0a0a6a6f625f7061757365641252746865206a6f62206973207061757365642c20616e6420636c61737320757267656e7420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228f4998cafac86b206', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a210a03616e6e1206757267656e741a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (39, '2027-01-02 17:14:17.220253+00', 14, 14, 14, NULL, NULL);
INSERT INTO public.journal VALUES (40, '2027-01-02 17:14:17.220521+00', 14, 14, 14, '\x0a2d08d2a68cafac86b20612076368616e67656442076d616368696e657a0773657276652d318201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (41, '2027-01-02 17:14:17.221014+00', 14, 14, 14, '\x0a2d08acae8cafac86b20612076368616e67656442076d616368696e657a0773657276652d318201066f6e6c696e65', NULL);
INSERT INTO public.journal VALUES (41, '2027-01-02 17:14:17.221651+00', 14, 14, 14, NULL, NULL);
INSERT INTO public.journal VALUES (42, '2027-01-02 17:14:17.222229+00', 15, 15, 15, '\x0a4208aac18cafac86b2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d3142036a6f62481e5203616e6e5a056669786564', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a220a03616e6e120566697865641a066d656d6f72792080808080082a066f70746963730a1c0a03616e6e120566697865641a0363707520c8012a066f7074696373');
INSERT INTO public.journal VALUES (44, '2027-01-02 17:14:17.223357+00', 15, 16, 15, '\x0a3f08fad28cafac86b20612076368616e6765641a0772756e6e696e67320f6368616e67656420636f6d6d616e6442036a6f62481e5203616e6e5a0566697865640a4e08fad28cafac86b20612076772616e7465641a0772756e6e696e67321e676f742031206d6f72652070726f636573732c206f6e2073657276652d3142036a6f62481e5203616e6e5a056669786564', '\x0a220a03616e6e120566697865641a066d656d6f72792080808080082a066f70746963730a1c0a03616e6e120566697865641a0363707520c8012a066f7074696373');
INSERT INTO public.journal VALUES (46, '2027-01-02 17:14:17.224072+00', 16, 17, 16, '\x0a87010890de8cafac86b206120864656665727265641a086465666572726564202242036a6f6248205203616e6e5a05666978656472530a136177616974696e675f646570656e64656e63791233746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f6220313520746f2062652072656164792890de8cafac86b2060a780890de8cafac86b20620224206726561736f6e48205203616e6e5a056669786564600272530a136177616974696e675f646570656e64656e63791233746865206a6f6220776169747320696e20636c61737320666978656420666f72206a6f6220313520746f2062652072656164792890de8cafac86b206', '\x0a220a03616e6e120566697865641a0a237375626d697474656420022a066f70746963730a200a03616e6e120566697865641a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (47, '2027-01-02 17:14:17.225062+00', 17, 18, 17, '\x0a4208cced8cafac86b2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d3142036a6f6248225203626f625a056669786564', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420020a1a0a03626f62120566697865641a066d656d6f72792080808080080a140a03626f62120566697865641a0363707520c801');
INSERT INTO public.journal VALUES (96, '2027-01-02 17:14:17.227232+00', 65, 19, 65, '\x0aa20108c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248245203626f625a056669786564726e0a0a6a6f625f7061757365641251746865206a6f62206973207061757365642c20616e6420636c61737320666978656420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228c08f8dafac86b2060a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248265203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248285203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62482a5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62482c5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62482e5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248305203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248325203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248345203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248365203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248385203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62483a5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62483c5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62483e5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248405203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248425203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248445203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248465203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248485203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62484a5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62484c5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62484e5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248505203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248525203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248545203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248565203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248585203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62485a5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62485c5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62485e5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248605203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248625203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248645203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248665203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248685203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62486a5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62486c5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62486e5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248705203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248725203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248745203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248765203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f6248785203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62487a5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62487c5203626f625a05666978656468010a3408c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f62487e5203626f625a05666978656468010a3508c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f624880015203626f625a05666978656468010a3508c08f8dafac86b206120864656665727265641a086465666572726564202642036a6f624882015203626f625a05666978656468010a930108c08f8dafac86b20620264206726561736f6e48245203626f625a0566697865646060726e0a0a6a6f625f7061757365641251746865206a6f62206973207061757365642c20616e6420636c61737320666978656420737461727473206e6f7468696e67206d6f726520666f7220697420756e74696c20697420697320726573756d656422047573657228c08f8dafac86b206', '\x0a1a0a03626f62120566697865641a0a237375626d697474656420600a180a03626f62120566697865641a082377616974696e672060');
INSERT INTO public.journal VALUES (144, '2027-01-02 17:14:17.233488+00', 65, 19, 65, '\x0a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248245203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248265203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248285203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62482a5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62482c5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62482e5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248305203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248325203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248345203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248365203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248385203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62483a5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62483c5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62483e5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248405203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248425203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248445203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248465203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248485203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62484a5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62484c5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62484e5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248505203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248525203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248545203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248565203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248585203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62485a5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62485c5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62485e5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248605203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248625203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248645203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248665203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248685203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62486a5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62486c5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62486e5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248705203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248725203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248745203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248765203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f6248785203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62487a5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62487c5203626f625a0566697865640a4008a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f62487e5203626f625a0566697865640a4108a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f624880015203626f625a0566697865640a4108a0f18dafac86b2061205656e6465641a0963616e63656c6c6564321063616e63656c6c656420627920626f6242036a6f624882015203626f625a056669786564', '\x0a180a03626f62120566697865641a082377616974696e67205f');
INSERT INTO public.journal VALUES (146, '2027-01-02 17:14:17.246961+00', 66, 20, 84, '\x0ae30108e2c38fafac86b2061207737461727465641a0772756e6e696e672028321073746172746564206f6e2072756e2d3142036a6f624884015203626f625a066e6f726d616c729c010a0a686f7374735f6275737912840174686520686f73747320696e20636c617373206e6f726d616c207769746820616e206167656e7420666f7220746865206a6f622061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f662031476942206d656d6f727920616e6420302e312063707528e2c38fafac86b2060ac40108e2c38fafac86b20620284206726561736f6e4884015203626f625a066e6f726d616c6002729c010a0a686f7374735f6275737912840174686520686f73747320696e20636c617373206e6f726d616c207769746820616e206167656e7420666f7220746865206a6f622061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f662031476942206d656d6f727920616e6420302e312063707528e2c38fafac86b206', '\x0a1b0a03626f6212066e6f726d616c1a0a237375626d697474656420020a1c0a03626f6212066e6f726d616c1a066d656d6f7279208080808090010a150a03626f6212066e6f726d616c1a0363707520901c');
INSERT INTO public.journal VALUES (146, '2027-01-02 17:14:17.249502+00', 66, 20, 84, NULL, NULL);
INSERT INTO public.journal VALUES (150, '2027-01-02 17:14:17.250982+00', 67, 21, 86, '\x0aa10208cc8290afac86b2061209707265656d707465641a0772756e6e696e67202828860132496a6f6220363720707265656d7074656420322070726f636573736573206f6e2072756e2d312c20746f20626520676f6e6520627920323032372d30312d30325431383a31343a31375a42036a6f624884015203626f625a066e6f726d616c729c010a0a686f7374735f6275737912840174686520686f73747320696e20636c617373206e6f726d616c207769746820616e206167656e7420666f7220746865206a6f622061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f662031476942206d656d6f727920616e6420302e312063707528e2c38fafac86b2060ae80108cc8290afac86b206120a707265656d7074696e671a086465666572726564202a2884013227707265656d70746564206a6f62203636277320322070726f636573736573206f6e2072756e2d3142036a6f624886015203616e6e5a06757267656e747283010a136177616974696e675f707265656d7074696f6e1263726f6f6d206973206b65707420666f722074686973206a6f6220696e20636c61737320757267656e742c20616e642069742067657473206974207768656e2074686520707265656d7074656420776f726b207468657265206861732073746f7070656428cc8290afac86b2060a3608cc8290afac86b206120864656665727265641a086465666572726564202a42036a6f624886015203616e6e5a06757267656e7468010aab0108cc8290afac86b206202a4206726561736f6e4886015203616e6e5a06757267656e7460027283010a136177616974696e675f707265656d7074696f6e1263726f6f6d206973206b65707420666f722074686973206a6f6220696e20636c61737320757267656e742c20616e642069742067657473206974207768656e2074686520707265656d7074656420776f726b207468657265206861732073746f7070656428cc8290afac86b206', '\x0a230a03616e6e1206757267656e741a0a237375626d697474656420022a066f70746963730a210a03616e6e1206757267656e741a082377616974696e6720022a066f7074696373');
INSERT INTO public.journal VALUES (151, '2027-01-02 17:14:19.098199+00', 67, 21, 87, '\x0ad30108aec1f1b0ac86b206120468656c641a086465666572726564200e321f6d616368696e6573206172652068656c6420666f722069743a206e6f64653142036a6f62480e5203626f625a0566697865647281010a0a686f7374735f62757379126a74686520686f73747320696e20636c6173732066697865642061726520627573793a207468657265206973206e6f7420656e6f756768206672656520726f6f6d20666f7220312070726f63657373206f66203630476942206d656d6f727920616e6420302e312063707528b88d89afac86b206', NULL);
INSERT INTO public.lease VALUES (true, 1, '', true, '2027-01-02 17:14:19.093538+00', '1970-01-01 00:00:00+00', NULL, NULL);
INSERT INTO public.live_jobs VALUES (1, 'café', 'ann', 'fixed', 'running', NULL, '2027-01-02 17:14:17.1208+00', '2027-01-02 17:14:17.1208+00', NULL, '\x0a05636166c3a9128a010a03616e6e120566697865641a0b46495845445f534841524520022a250a0f0a066d656d6f72791080808080e0010a080a0363707510e8070a080a0367707510d00f32110a056d6f64656c1202696e1a04413130303a056e6f6465314001500050a07e5880808080a01f62120a100a0e0a066d656d6f7279108080808010a201066f7074696373a80101', '\x0a0772756e6e696e6710c09080afac86b20618c09080afac86b20620c09080afac86b2062802380448c09080afac86b2066a6008021a056e6f64653122250a0f0a066d656d6f72791080808080e0010a080a0363707510e8070a080a0367707510d00f28c4e40328a07e32100a07736372617463681080808080804058c09080afac86b206880102980100a201056d6f64656c6a33080410011a056e6f646531221a0a0e0a066d656d6f72791080808080100a080a0363707510c80158c09080afac86b206880102', '\x0a2f08c09080afac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f646531400e', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (2, '', 'ann', 'fixed', 'running', NULL, '2027-01-02 17:14:17.124929+00', '2027-01-02 17:14:17.124929+00', NULL, '\x123b0a03616e6e120566697865641a0b46495845445f534841524520042a0a0a080a0367707510f4038a01056d6f64656ca201066f7074696373a80101', '\x0a0772756e6e696e671082d180afac86b2061882d180afac86b2062082d180afac86b206280438044882d180afac86b2066a4308021a056e6f64653122240a0e0a066d656d6f72791080808080080a080a0363707510c8010a080a0367707510f4035882d180afac86b206880102980102b801d4bb026a45080410021a056e6f64653122240a0e0a066d656d6f72791080808080080a080a0363707510c8010a080a0367707510f4035882d180afac86b206880102980102b801d4bb02', '\x0a2f0882d180afac86b2061207737461727465641a0772756e6e696e67321073746172746564206f6e206e6f6465314010', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (5, '', 'ann', 'reserve', 'running', NULL, '2027-01-02 17:14:17.187566+00', '2027-01-02 17:14:17.191695+00', NULL, '\x12270a03616e6e1207726573657276651a075245534552564520022a00a201066f7074696373a80101', '\x0a0772756e6e696e6710dca388afac86b20618dca388afac86b206209ee488afac86b206280a380248dca388afac86b2066a3308021a03626967221c0a0f0a066d656d6f7279108080808080100a090a036370751080e8073801589ee488afac86b206880102', '\x0a2108dca388afac86b206120864656665727265641a086465666572726564200a401c0a2d089ee488afac86b2061207737461727465641a0772756e6e696e67320e73746172746564206f6e206269674022', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (6, '', 'ann', 'reserve', 'deferred', NULL, '2027-01-02 17:14:17.193486+00', NULL, NULL, '\x12270a03616e6e1207726573657276651a075245534552564520022a00a201066f7074696373a80101', '\x0a086465666572726564109c8089afac86b206189c8089afac86b206280c400c489c8089afac86b206', '\x0a21089c8089afac86b206120864656665727265641a086465666572726564200c4024', 'optics', 6);
INSERT INTO public.live_jobs VALUES (7, '', 'bob', 'fixed', 'deferred', NULL, '2027-01-02 17:14:17.194332+00', NULL, NULL, '\x122e0a03626f62120566697865641a0b46495845445f534841524520022a110a0f0a066d656d6f72791080808080e003', '\x0a08646566657272656410b88d89afac86b20618b88d89afac86b206280e400e48b88d89afac86b206', '\x0a2108b88d89afac86b206120864656665727265641a086465666572726564200e4028', NULL, 7);
INSERT INTO public.live_jobs VALUES (8, 'keyed', 'ann', 'fixed', 'deferred', NULL, '2027-01-02 17:14:17.194943+00', NULL, NULL, '\x0a056b65796564123b0a03616e6e120566697865641a0b46495845445f534841524520022a120a100a066d656d6f72791080808080808002a201066f7074696373a80101', '\x0a08646566657272656410fe9689afac86b20618fe9689afac86b2062810401048fe9689afac86b206', '\x0a2108fe9689afac86b206120864656665727265641a0864656665727265642010402c', 'optics', 8);
INSERT INTO public.live_jobs VALUES (11, 'sweep', 'ann', 'urgent', 'running', NULL, '2027-01-02 17:14:17.211691+00', '2027-01-02 17:14:17.211691+00', NULL, '\x0a057377656570122f0a03616e6e1206757267656e741a0b46495845445f534841524520022a006804800106a201066f7074696373a801011a3f3203303237420e23212f62696e2f73680a776f726b4a046661737452005a0925782d25612e6f75746206256a2e6572726a0d0a0455535232108090d8c69e0522230a0c312c352c31302d39303a3130100a2806320f616e6e406578616d706c652e6f7267', '\x0a0772756e6e696e6710d69c8bafac86b20618bceb8fafac86b20620d69c8bafac86b20628163808401648d69c8bafac86b20650015a3d122c0a2808f6e58bafac86b206120963616e63656c6c65641a1063616e63656c6c656420627920616e6e2a001a0020014a0b0802120572756e2d311a00', '\x0a3108d69c8bafac86b2061207737461727465641a0772756e6e696e672016321073746172746564206f6e2072756e2d31403c', 'optics', 11);
INSERT INTO public.live_jobs VALUES (12, '', 'ann', 'fixed', 'deferred', NULL, '2027-01-02 17:14:17.217913+00', NULL, NULL, '\x12320a03616e6e120566697865641a0b46495845445f534841524520022a007880808be4eac7aa0ca201066f7074696373a80101220f0a03312c351a080816120465616368', '\x0a08646566657272656410f2fd8bafac86b20618f2fd8bafac86b2062818401848f2fd8bafac86b2065a061a004a021a007a00', '\x0a2108f2fd8bafac86b206120864656665727265641a08646566657272656420184044', 'optics', 12);
INSERT INTO public.live_jobs VALUES (13, '', 'bob', 'fixed', 'deferred', NULL, '2027-01-02 17:14:17.218785+00', NULL, NULL, '\x121d0a03626f62120566697865641a0b46495845445f534841524520022a00220d1a0b0812120773756363657373', '\x0a08646566657272656410c28b8cafac86b20618c28b8cafac86b206281a401a48c28b8cafac86b2067a0410001000', '\x0a2108c28b8cafac86b206120864656665727265641a086465666572726564201a4048', NULL, 13);
INSERT INTO public.live_jobs VALUES (14, '', 'ann', 'urgent', 'deferred', NULL, '2027-01-02 17:14:17.219706+00', NULL, NULL, '\x122c0a03616e6e1206757267656e741a0b46495845445f534841524520022a007002a201066f7074696373a801011a220a046d616b650a04746573741a0c0a044d4f4445120466756c6c22042f737276280122022014', '\x0a08646566657272656410f4998cafac86b20618f4998cafac86b206281c401c48f4998cafac86b206', '\x0a2108f4998cafac86b206120864656665727265641a086465666572726564201c404c', 'optics', 14);
INSERT INTO public.live_jobs VALUES (15, 'web', 'ann', 'fixed', 'running', NULL, '2027-01-02 17:14:17.222229+00', '2027-01-02 17:14:17.222229+00', NULL, '\x0a0377656212340a03616e6e120566697865641a0b46495845445f534841524520022a003a0773657276652d315000a201066f7074696373a801011a210a0573657276650a042d2d763272120a100a082f6865616c74687a2080d0acf30e', '\x0a0772756e6e696e6710aac18cafac86b20618fad28cafac86b20620aac18cafac86b206281e380448fad28cafac86b2065a5f4a021a007259080210021a5312340a03616e6e120566697865641a0b46495845445f534841524520022a003a0773657276652d315000a201066f7074696373a801011a1b0a05736572766572120a100a082f6865616c74687a2080d0acf30e6a3708021a0773657276652d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80128e28c0158aac18cafac86b2068801026a3a08041a0773657276652d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80128e08c0158fad28cafac86b206880104b00102', '\x0a3108aac18cafac86b2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d314054', 'optics', NULL);
INSERT INTO public.live_jobs VALUES (16, '', 'ann', 'fixed', 'deferred', NULL, '2027-01-02 17:14:17.224072+00', NULL, NULL, '\x12290a03616e6e120566697865641a0b46495845445f534841524520042a00a201066f7074696373a801011a090a0571756572797801220b1a09081e12057265616479', '\x0a0864656665727265641090de8cafac86b2061890de8cafac86b206282040224890de8cafac86b2067a00', '\x0a210890de8cafac86b206120864656665727265641a0864656665727265642022405a', 'optics', 17);
INSERT INTO public.live_jobs VALUES (17, '', 'bob', 'fixed', 'running', NULL, '2027-01-02 17:14:17.225062+00', '2027-01-02 17:14:17.225062+00', NULL, '\x12260a03626f62120566697865641a0b46495845445f534841524520022a003a0773657276652d311a03800101', '\x0a0772756e6e696e6710cced8cafac86b20618cced8cafac86b20620cced8cafac86b2062822380248cced8cafac86b2066a3308021a0773657276652d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158cced8cafac86b206880102', '\x0a3108cced8cafac86b2061207737461727465641a0772756e6e696e67321273746172746564206f6e2073657276652d31405e', NULL, NULL);
INSERT INTO public.live_jobs VALUES (67, '', 'ann', 'urgent', 'deferred', NULL, '2027-01-02 17:14:17.250982+00', NULL, NULL, '\x123a0a03616e6e1206757267656e741a0b46495845445f534841524520022a100a0e0a066d656d6f7279108080808010a201066f7074696373a801011a070a056875727279', '\x0a08646566657272656410cc8290afac86b20618cc8290afac86b20628aa013802402a48cc8290afac86b2066a3f08021a0572756e2d31221a0a0e0a066d656d6f72791080808080100a080a0363707510c801400458cc8290afac86b20660cc92ad98c786b20670ac01880102', '\x0a5008cc8290afac86b206120a707265656d7074696e671a086465666572726564202a2884013227707265656d70746564206a6f62203636277320322070726f636573736573206f6e2072756e2d3140a8020a2208cc8290afac86b206120864656665727265641a086465666572726564202a40aa02', 'optics', 21);
INSERT INTO public.live_jobs VALUES (66, '', 'bob', 'normal', 'running', NULL, '2027-01-02 17:14:17.246961+00', '2027-01-02 17:14:17.246961+00', NULL, '\x121d0a03626f6212066e6f726d616c1a0a464149525f5348415245203c2a001a060a04776f726b', '\x0a0772756e6e696e6710e2c38fafac86b20618e2c38fafac86b20620e2c38fafac86b20628840130a8013824402848e2c38fafac86b2066a3108021a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33080410021a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33080610041a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33080810061a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33080a10081a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33080c100a1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33080e100c1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a330810100e1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081210101a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081410121a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081610141a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081810161a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081a10181a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081c101a1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b2068801026a33081e101c1a0572756e2d31221a0a0e0a066d656d6f72791080808080080a080a0363707510c80158e2c38fafac86b206880102', '\x0a3208e2c38fafac86b2061207737461727465641a0772756e6e696e672028321073746172746564206f6e2072756e2d3140a202', NULL, 20);
INSERT INTO public.live_reasons VALUES (6, '2027-01-02 17:14:17.193486+00', '2027-01-02 17:14:17.193486+00', 'hosts_busy', 'the hosts in class reserve are busy: there is not enough free room for 1 whole machine', '', '', '');
INSERT INTO public.live_reasons VALUES (7, '2027-01-02 17:14:17.194332+00', '2027-01-02 17:14:17.194332+00', 'hosts_busy', 'the hosts in class fixed are busy: there is not enough free room for 1 process of 60GiB memory and 0.1 cpu', '', '', '');
INSERT INTO public.live_reasons VALUES (8, '2027-01-02 17:14:17.194943+00', '2027-01-02 17:14:17.194943+00', 'no_host_large_enough', 'no hosts in class fixed have sufficient memory: each process needs 4TiB, and the largest host, node1, has 64GiB', 'memory', 'user', '');
INSERT INTO public.live_reasons VALUES (11, '2027-01-02 17:14:17.211691+00', '2027-01-02 17:14:17.211691+00', 'throttled', 'the job has its max_running of 2 tasks in class urgent, and the rest start as those end', '', '', '');
INSERT INTO public.live_reasons VALUES (12, '2027-01-02 17:14:17.217913+00', '2027-01-02 17:14:17.217913+00', 'not_before', 'the job is not to start in class fixed before 2080-01-01T00:00:00Z', '', '', '');
INSERT INTO public.live_reasons VALUES (13, '2027-01-02 17:14:17.218785+00', '2027-01-02 17:14:17.218785+00', 'dependency_failed', 'the job waits in class fixed for job 9 to succeed, but that has ended without succeeding', '', 'user', '');
INSERT INTO public.live_reasons VALUES (14, '2027-01-02 17:14:17.219706+00', '2027-01-02 17:14:17.219706+00', 'job_paused', 'the job is paused, and class urgent starts nothing more for it until it is resumed', '', 'user', '');
INSERT INTO public.live_reasons VALUES (17, '2027-01-02 17:14:17.224072+00', '2027-01-02 17:14:17.224072+00', 'awaiting_dependency', 'the job waits in class fixed for job 15 to be ready', '', '', '');
INSERT INTO public.live_reasons VALUES (20, '2027-01-02 17:14:17.246961+00', '2027-01-02 17:14:17.246961+00', 'hosts_busy', 'the hosts in class normal with an agent for the job are busy: there is not enough free room for 1 process of 1GiB memory and 0.1 cpu', '', '', '');
INSERT INTO public.live_reasons VALUES (21, '2027-01-02 17:14:17.250982+00', '2027-01-02 17:14:17.250982+00', 'awaiting_preemption', 'room is kept for this job in class urgent, and it gets it when the preempted work there has stopped', '', '', '');
INSERT INTO public.machines VALUES ('big', 'big', 'online', 274877906944, 64000, 0, '\x080212036269671a1c0a0f0a066d656d6f7279108080808080100a090a036370751080e807');
INSERT INTO public.machines VALUES ('node1', 'default', 'online', 68719476736, 16000, 2, '\x080412056e6f6465311a260a0f0a066d656d6f7279108080808080040a090a036370751080fa010a080a0367707510a01f220d0a056d6f64656c1204413130302a0608a07e10a07e2a0808b0e40310c4e40332100a077363726174636810808080808040');
INSERT INTO public.machines VALUES ('node2', 'default', 'drained', 8589934592, 2000, 0, '\x080612056e6f6465321a1a0a0e0a066d656d6f72791080808080400a080a0363707510a01f4219080212076261642066616e1a03616e6e2082af87afac86b2064802');
INSERT INTO public.machines VALUES ('node3', 'default', 'online', 8589934592, 2000, 0, '\x080812056e6f6465331a1a0a0e0a066d656d6f72791080808080400a080a0363707510a01f421908021a03616e6e2080808be4eac7aa0c288080c6c1eeccaa0c4802');
INSERT INTO public.machines VALUES ('run-1', 'run', 'online', 21474836480, 20000, 0, '\x080a120572756e2d311a1c0a0f0a066d656d6f72791080808080a0010a090a0363707510c0b8023a2f0a0b0a026f7312056c696e75782201692a066d656d6f72792a036370756a1061367a687335727466693536746d7768');
INSERT INTO public.machines VALUES ('serve-1', 'default', 'online', 8589934592, 8000, 0, '\x080c120773657276652d311a1a0a0e0a066d656d6f72791080808080400a080a0363707510807d2a0808d08c0110e28c013a2422016a2a066d656d6f72792a0363707530016a10677169646e6b6367627a69617834347060acae8cafac86b206');
INSERT INTO public.nodepools VALUES ('default', NULL, 1073741824);
INSERT INTO public.nodepools VALUES ('run', NULL, 1073741824);
INSERT INTO public.nodepools VALUES ('big', 'default', 1073741824);
INSERT INTO public.notices VALUES (11, 'start', '2027-01-02 17:14:17.211691+00', 'ann', '2027-01-02 17:14:17.211689+00', 0, NULL, NULL);
INSERT INTO public.output_files VALUES (11, 1, 0, 0, 9, 1073741832, 'run-1', 1798910057211691, '/var/lib/berth/output/sweep', 1);
INSERT INTO public.output_use VALUES ('ann', 10, 144);
INSERT INTO public.output_use VALUES ('ann', 11, 403);
INSERT INTO public.past_reasons VALUES (5, '2027-01-02 17:14:17.187566+00', '2027-01-02 17:14:17.187566+00', 'hosts_busy', 'the hosts in class reserve are busy: there is not enough free room for 1 whole machine', '', '', '', '2027-01-02 17:14:17.191695+00');
INSERT INTO public.past_reasons VALUES (9, '2027-01-02 17:14:17.195443+00', '2027-01-02 17:14:17.195443+00', 'pool_empty', 'class normal has no machines: its nodepool, run, is empty', '', 'admin', '', '2027-01-02 17:14:17.196453+00');
INSERT INTO public.past_reasons VALUES (19, '2027-01-02 17:14:17.227232+00', '2027-01-02 17:14:17.227232+00', 'job_paused', 'the job is paused, and class fixed starts nothing more for it until it is resumed', '', 'user', '', '2027-01-02 17:14:17.233488+00');
INSERT INTO public.past_use VALUES ('default', 'optics', 'ann', 0, 1, 1798910057191695, 5, 4607219556175406186, 1);
INSERT INTO public.past_use VALUES ('default', '', 'bob', 306046691, 4, 0, 0, 0, 0);
INSERT INTO public.past_use VALUES ('run', '', 'bob', 0, 66, 0, 0, 0, 0);
INSERT INTO public.past_use VALUES ('run', 'optics', 'ann', 170287231, 11, 1798910057249502, 11, 4591870180066957722, 2);
INSERT INTO public.precedence VALUES (true, '\x0a3d0a0764656661756c74100e1a056e6f64653130aec1f1b0ac86b20638ae01421b0a0f0a066d656d6f72791080808080e0030a080a0363707510c8015002', '\x0a080a0372756e10ac01');
INSERT INTO public.server_key VALUES (true, '\x6e6f742061207265616c206b6579');
INSERT INTO public.sessions VALUES ('\xf695fc8a37345a9d4b3f41721817d5156b3bbf6f744f87fc35fa6cae73f106b2', false, 'wtbkt6ykavns6yzu', '2027-01-09 17:14:19.104538+00');
INSERT INTO public.task_results VALUES (11, 0, '\x08d69c8bafac86b206123c08a0d28bafac86b2061209636f6d706c657465641a227461736b2031206f6e2072756e2d3120657869746564207769746820636f6465203022002a001a0b0802120572756e2d311a00');
INSERT INTO public.task_results VALUES (11, 1, '\x08d69c8bafac86b206123c08bceb8fafac86b2061209636f6d706c657465641a227461736b2035206f6e2072756e2d3120657869746564207769746820636f6465203022002a001a0b0802120572756e2d311a00');
INSERT INTO public.tokens VALUES ('ddl5cp6n2qvwitdj', '\x1ad5f6938810813a88d27238689df579891632702018def03288e2397eccaf76', 'join', 'join', '2027-01-02 17:14:17.221651+00', 'ann', false, '2081-10-05 17:14:17.221651+00', NULL);
INSERT INTO public.tokens VALUES ('gqidnkcgbziax44p', '\x72f2171c6df2f7f44081df9f0b323a59e28b0970cd2ac8ceb52a302a703690d5', 'serve-1', 'agent', '2027-01-02 17:14:17.220253+00', 'admin', false, NULL, '2027-01-02 17:14:17.220506+00');
INSERT INTO public.tokens VALUES ('zoaxi3dlvybxokgl', '\x5b97096e0509873306fe407b85026037cb50f62c7a849034f7617ed0fd8b674c', 'admin', 'admin', '2027-01-02 17:14:17.102806+00', 'test', false, NULL, '2027-01-02 17:14:17.220164+00');
INSERT INTO public.tokens VALUES ('wtbkt6ykavns6yzu', '\x6042588d81afb3c9967c3ae5e4c377a491115138047d868e514a518c451b2a96', 'ann', 'admin', '2027-01-02 17:14:17.111659+00', 'admin', false, NULL, '2027-01-02 17:14:19.209529+00');
INSERT INTO public.tokens VALUES ('2mk4rj5diurbguzt', '\x4daa56a96188fda5f3235c4316b28c14dd8e304867df4be224bbf02fbfa9251d', 'bob', 'user', '2027-01-02 17:14:17.114509+00', 'admin', false, NULL, '2027-01-02 17:14:17.246648+00');
INSERT INTO public.tokens VALUES ('a6zhs5rtfi56tmwh', '\xf2ce55787485908d4a7ce8141d6f298fe0c9d0b982bcf53d63d3346322b6ab93', 'run-1', 'agent', '2027-01-02 17:14:17.115522+00', 'admin', false, NULL, '2027-01-02 17:14:17.248312+00');
INSERT INTO public.turns VALUES ('normal', '', '', 84, 0);
INSERT INTO public.turns VALUES ('normal', '', 'bob', 84, 66);
INSERT INTO public.usage_totals VALUES ('2027-01-02 17:14:17.124929+00', 8, '\x0a93010a03616e6e120566697865641a170a0a237375626d6974746564180428c2e180ded88ce40c1a1e0a066d656d6f7279188080808080022096839903288080808090c494802f1a120a0363707518c00c2890f7cbe1a5d5e7f8271a120a0367707518b81728e8afbde7f6afc2f24a1a1c0a046469736b1880808080804020c4e5a06628ffffffffffffeffb1f22066f7074696373');
SELECT pg_catalog.setval('public.berth_migrations_id_seq', 10, true);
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
