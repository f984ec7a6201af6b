-- What admins may query: docs/storage.md describes it. No view may show a command, an environment or a secret, and a
-- finished job's cause can name a command.

CREATE VIEW report.machines AS
SELECT m.name, nodepool, memory / quantum AS share_order, state, memory, trim_scale(millicpu / 1000.0) AS cpu, gpu
FROM machines m JOIN nodepools p ON p.name = nodepool;

CREATE VIEW report.nodepools AS
SELECT p.name, parent, quantum, count(m.name) AS machines, count(*) FILTER (WHERE state = 'online') AS online,
    coalesce(sum(share_order), 0) AS shares, coalesce(sum(memory), 0) AS memory, coalesce(sum(cpu), 0) AS cpu, coalesce(sum(gpu), 0) AS gpu
FROM nodepools p LEFT JOIN report.machines m ON nodepool = p.name GROUP BY p.name;

CREATE VIEW report.jobs AS
SELECT id, name, user_name, class, state, code, message, nullif(action_by, '') AS action_by, end_kind, submitted_at, started_at, ended_at, team
FROM live_jobs LEFT JOIN live_reasons USING (cohort)
UNION ALL
SELECT id, name, user_name, class, state, NULL, NULL, NULL, end_kind, submitted_at, started_at, ended_at, team FROM finished_jobs;
