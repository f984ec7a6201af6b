-- Cancels and releases of many jobs that have been accepted, and go on over several commits.
CREATE TABLE endings (
    id       bigint PRIMARY KEY,
    jobs     bigint[] NOT NULL,
    end_kind text NOT NULL,
    asked_by text NOT NULL
);
