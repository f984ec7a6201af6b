-- The jobs whose promises a new configuration has voided, while those are withdrawn a slice at a time.
ALTER TABLE precedence ADD voided bigint[];
