-- +goose Up
-- Rows know an object by its ref. An object that has none yet has its name as its ref, so no row changes.
ALTER TABLE objects ADD COLUMN ref TEXT NOT NULL DEFAULT '';
ALTER TABLE changes ADD COLUMN refs TEXT;
ALTER TABLE api_keys ADD COLUMN agent_ref TEXT NOT NULL DEFAULT '';

-- Where several apps or identity providers signed users in, nothing says whose user an id was.
ALTER TABLE objects ADD COLUMN own_users BIGINT NOT NULL DEFAULT 0;
UPDATE objects SET own_users = 1 WHERE kind IN ('apps', 'identity_providers')
    AND (SELECT count(*) FROM objects o WHERE o.organisation = objects.organisation AND o.kind = objects.kind) > 1;

-- A person is a user's id together with their pool.
ALTER TABLE grants RENAME COLUMN user_id TO person;
ALTER TABLE grants ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
UPDATE grants SET user_id = person;
ALTER TABLE remembered_approvals RENAME COLUMN user_id TO person;
ALTER TABLE remembered_approvals ADD COLUMN user_id TEXT NOT NULL DEFAULT '';
UPDATE remembered_approvals SET user_id = person;
ALTER TABLE approvals ADD COLUMN person TEXT NOT NULL DEFAULT '';
UPDATE approvals SET person = user_id;
-- These are listed by the id alone. A table that is not has the person in its user_id.
ALTER TABLE calls ADD COLUMN user_pool TEXT NOT NULL DEFAULT 'default';
ALTER TABLE runs ADD COLUMN user_pool TEXT NOT NULL DEFAULT 'default';
ALTER TABLE conversations ADD COLUMN user_pool TEXT NOT NULL DEFAULT 'default';
ALTER TABLE learned_requests ADD COLUMN user_pool TEXT NOT NULL DEFAULT 'default';

-- A wait exists for as long as it is open. The first start fills in call_id, which stood only in the records.
CREATE TABLE waits (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    call_id      TEXT NOT NULL,
    kind         TEXT NOT NULL,
    deadline     BIGINT,
    claim        TEXT NOT NULL DEFAULT ''
);
CREATE INDEX waits_by_call ON waits (call_id);
CREATE INDEX waits_due ON waits (deadline) WHERE deadline IS NOT NULL;
INSERT INTO waits SELECT id, organisation, '', 'approval', expires_at, '' FROM approvals WHERE status = 'pending';
INSERT INTO waits SELECT id, organisation, '', 'event', expires_at, CASE claimed WHEN 0 THEN '' ELSE 'page' END FROM events WHERE status = 'open';
DROP INDEX approvals_due;
DROP INDEX events_due;
ALTER TABLE approvals DROP COLUMN expires_at;
ALTER TABLE events DROP COLUMN expires_at;
ALTER TABLE events DROP COLUMN claimed;

CREATE TABLE follow_ups (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    state        BYTEA NOT NULL
);

ALTER TABLE calls ADD COLUMN cancelled BIGINT NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN evidence BYTEA;
ALTER TABLE calls ADD COLUMN resend_key TEXT;
ALTER TABLE calls ADD COLUMN attendant TEXT NOT NULL DEFAULT '';
UPDATE calls SET resend_key = idempotency_key, idempotency_key = NULL WHERE idempotency_key IS NOT NULL AND channel = 'mcp' AND parent = '';
CREATE INDEX calls_undelivered ON calls (resend_key) WHERE resend_key IS NOT NULL;

ALTER TABLE results ADD COLUMN labels TEXT;
ALTER TABLE conversations ADD COLUMN seen TEXT;
ALTER TABLE conversations ADD COLUMN expires_at BIGINT;

-- The addresses that a conversation's messages and results held.
CREATE TABLE addresses (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    scope        TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    expires_at   BIGINT,
    content      TEXT NOT NULL
);
CREATE INDEX addresses_by_scope ON addresses (scope, id);

-- The rest needs the master key, so the first start does it.
INSERT INTO settings SELECT 'unfinished_upgrade', value FROM settings WHERE name = 'master_key_proof';
