-- +goose Up
CREATE TABLE grants (
    id           TEXT NOT NULL UNIQUE,
    organisation TEXT NOT NULL,
    holder_id    TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    digest       TEXT NOT NULL,
    refused      BIGINT NOT NULL,
    fence        BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    created_at   BIGINT NOT NULL,
    state        BYTEA,
    PRIMARY KEY (holder_id, user_id)
);

CREATE TABLE connect_attempts (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    expires_at   BIGINT NOT NULL,
    state        BYTEA NOT NULL
);

CREATE TABLE applications (
    organisation TEXT NOT NULL,
    name         TEXT NOT NULL,
    record       TEXT NOT NULL,
    imported     TEXT NOT NULL,
    PRIMARY KEY (organisation, name)
);
