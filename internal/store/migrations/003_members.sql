-- +goose Up
CREATE TABLE accounts (
    id       TEXT PRIMARY KEY,
    email    TEXT NOT NULL UNIQUE,
    name     TEXT NOT NULL,
    password TEXT NOT NULL
);

CREATE TABLE members (
    organisation TEXT NOT NULL,
    account_id   TEXT NOT NULL,
    role         TEXT NOT NULL,
    PRIMARY KEY (organisation, account_id)
);

CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    account_id TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE links (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    purpose      TEXT NOT NULL,
    hash         TEXT NOT NULL UNIQUE,
    expires_at   BIGINT NOT NULL,
    record       TEXT NOT NULL
);
