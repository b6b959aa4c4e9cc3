-- +goose Up
CREATE TABLE app_keys (
    public_key   TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    app_id       TEXT NOT NULL,
    app          TEXT NOT NULL
);

CREATE TABLE events (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    scope        TEXT NOT NULL,
    credential   TEXT NOT NULL,
    status       TEXT NOT NULL,
    claimed      BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    state        BYTEA,
    record       TEXT NOT NULL
);
CREATE INDEX events_by_scope ON events (scope, id);
CREATE INDEX events_due ON events (expires_at) WHERE status = 'open';
