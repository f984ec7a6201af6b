ALTER TABLE tokens ADD expires_at timestamptz, ADD last_used_at timestamptz;

-- The private key (SEC 1) of the certificates that instances make for themselves. It has at most one row.
CREATE TABLE server_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key      bytea NOT NULL
);
