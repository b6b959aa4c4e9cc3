-- +goose Up
-- A wait for a worker. Its queue is the worker's or, for a function of the caller's own, the call that they wait on.
ALTER TABLE waits ADD COLUMN queue TEXT;
ALTER TABLE waits ADD COLUMN worker TEXT NOT NULL DEFAULT '';
ALTER TABLE waits ADD COLUMN function_name TEXT NOT NULL DEFAULT '';
ALTER TABLE waits ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE waits ADD COLUMN expires_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE waits ADD COLUMN job BYTEA;
ALTER TABLE waits ADD COLUMN answer BYTEA;
CREATE INDEX waits_unclaimed ON waits (queue, id) WHERE queue IS NOT NULL AND claim = '';

-- The processes that have asked for work lately.
CREATE TABLE workers (
    organisation TEXT NOT NULL,
    name         TEXT NOT NULL,
    instance     TEXT NOT NULL,
    expires_at   BIGINT NOT NULL,
    record       TEXT NOT NULL,
    PRIMARY KEY (organisation, name, instance)
);
