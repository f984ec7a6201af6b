DROP TABLE format1_live_jobs, format1_process_pages, format1_finished_jobs, format1_job_events, format1_live_reasons,
    format1_past_reasons, format1_machines, format1_holds, format1_journal, format1_usage_totals;

ALTER TABLE live_jobs ADD PRIMARY KEY (id);
ALTER TABLE job_pages ADD PRIMARY KEY (job, kind, page);
ALTER TABLE finished_jobs ADD PRIMARY KEY (id);
ALTER TABLE job_events ADD PRIMARY KEY (job, first_event);
ALTER TABLE live_reasons ADD PRIMARY KEY (cohort);
ALTER TABLE past_reasons ADD PRIMARY KEY (cohort, at);
ALTER TABLE journal ADD PRIMARY KEY (last_event, at);
ALTER TABLE usage_totals ADD PRIMARY KEY (at);

-- Lists sort by these expressions rather than by id. That keeps the planner from walking the
-- primary key and filtering, which reads the whole table when the matches are few or old.
CREATE INDEX finished_jobs_by_state ON finished_jobs (state, (id * 1));
CREATE INDEX finished_jobs_by_user ON finished_jobs (user_name, state, (id + 0));
CREATE INDEX finished_jobs_by_class ON finished_jobs (class, state, (id + 0));
CREATE INDEX finished_jobs_by_end ON finished_jobs USING brin (ended_at);
