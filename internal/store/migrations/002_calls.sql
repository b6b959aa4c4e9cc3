-- +goose Up
CREATE TABLE servers (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE TABLE calls (
    organisation    TEXT NOT NULL,
    id              TEXT NOT NULL,
    agent           TEXT NOT NULL,
    tool            TEXT NOT NULL,
    user_id         TEXT NOT NULL,
    conversation    TEXT NOT NULL,
    run             TEXT NOT NULL,
    parent          TEXT NOT NULL,
    channel         TEXT NOT NULL,
    credential      TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    idempotency_key TEXT,
    fingerprint     TEXT NOT NULL,
    status          TEXT NOT NULL,
    error_code      TEXT NOT NULL,
    cached          BIGINT NOT NULL,
    cost            BIGINT NOT NULL,
    duration        BIGINT NOT NULL,
    server          TEXT,
    fence           BIGINT NOT NULL,
    state           BYTEA,
    record          TEXT NOT NULL,
    PRIMARY KEY (organisation, id)
);
CREATE INDEX calls_by_tool ON calls (organisation, tool, id);
CREATE INDEX calls_by_user ON calls (organisation, user_id, id) WHERE user_id <> '';
CREATE INDEX calls_by_run ON calls (organisation, run, id) WHERE run <> '';
CREATE INDEX calls_by_parent ON calls (organisation, parent, id) WHERE parent <> '';
CREATE INDEX calls_running ON calls (server) WHERE server IS NOT NULL;
CREATE UNIQUE INDEX calls_by_idempotency_key ON calls (idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE results (
    organisation TEXT NOT NULL,
    handle       BIGINT NOT NULL,
    scope        TEXT NOT NULL,
    call_id      TEXT NOT NULL,
    is_json      BIGINT NOT NULL,
    content      BYTEA NOT NULL,
    PRIMARY KEY (organisation, handle)
);
CREATE INDEX results_by_call ON results (call_id);

CREATE TABLE approvals (
    organisation TEXT NOT NULL,
    id           TEXT NOT NULL,
    kind         TEXT NOT NULL,
    agent        TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    credential   TEXT NOT NULL,
    status       TEXT NOT NULL,
    expires_at   BIGINT NOT NULL,
    record       TEXT NOT NULL,
    PRIMARY KEY (organisation, id)
);
CREATE INDEX approvals_by_status ON approvals (organisation, status, id);
CREATE INDEX approvals_due ON approvals (expires_at) WHERE status = 'pending';

CREATE TABLE remembered_approvals (
    organisation TEXT NOT NULL,
    id           TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    tool_id      TEXT NOT NULL,
    record       TEXT NOT NULL,
    PRIMARY KEY (organisation, id),
    UNIQUE (tool_id, user_id)
);

CREATE TABLE counters (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    expires_at   BIGINT NOT NULL,
    uses         BYTEA NOT NULL
);

CREATE TABLE conversations (
    id            TEXT PRIMARY KEY,
    organisation  TEXT NOT NULL,
    user_id       TEXT NOT NULL,
    last_use      TEXT NOT NULL, -- an id made at the time
    skip_approval BIGINT NOT NULL DEFAULT 0,
    binding       TEXT
);
CREATE INDEX conversations_by_user ON conversations (organisation, user_id) WHERE user_id <> '';
