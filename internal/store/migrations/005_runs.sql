-- +goose Up
CREATE TABLE runs (
    organisation TEXT NOT NULL,
    id           TEXT NOT NULL,
    scope        TEXT NOT NULL,
    agent        TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    parent       TEXT NOT NULL,
    credential   TEXT NOT NULL,
    phase        TEXT NOT NULL,
    server       TEXT,
    fence        BIGINT NOT NULL,
    last_event   BIGINT NOT NULL,
    state        BYTEA,
    transcript   TEXT NOT NULL,
    record       TEXT NOT NULL,
    PRIMARY KEY (organisation, id)
);
CREATE INDEX runs_by_scope ON runs (scope, id);
CREATE INDEX runs_by_user ON runs (organisation, user_id, id) WHERE user_id <> '';
CREATE INDEX runs_by_parent ON runs (organisation, parent, id) WHERE parent <> '';
CREATE INDEX runs_running ON runs (server) WHERE server IS NOT NULL;

CREATE TABLE run_events (
    run      TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    event    TEXT NOT NULL,
    PRIMARY KEY (run, sequence)
);

ALTER TABLE conversations ADD COLUMN agent TEXT;
ALTER TABLE conversations ADD COLUMN last_run TEXT;
ALTER TABLE conversations ADD COLUMN record TEXT;
CREATE INDEX conversations_by_last_run ON conversations (organisation, last_run) WHERE last_run IS NOT NULL;
