-- Each migration runs unchanged on SQLite and PostgreSQL. Times are Unix microseconds.
-- JSON is TEXT, as jsonb would reorder keys.

-- +goose Up
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE organisations (
    name        TEXT PRIMARY KEY,
    revision    BIGINT NOT NULL DEFAULT 0,
    last_handle BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE objects (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    kind         TEXT NOT NULL,
    spec         TEXT NOT NULL,
    secrets      BYTEA
);
CREATE INDEX objects_by_organisation ON objects (organisation);

CREATE TABLE changes (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    kind         TEXT NOT NULL,
    object_id    TEXT NOT NULL,
    record       TEXT NOT NULL
);
CREATE INDEX changes_by_organisation ON changes (organisation, id);
CREATE INDEX changes_by_object ON changes (object_id, id);

CREATE TABLE api_keys (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    hash         TEXT NOT NULL UNIQUE,
    record       TEXT NOT NULL
);
