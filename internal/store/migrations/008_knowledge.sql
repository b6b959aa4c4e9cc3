-- +goose Up
CREATE TABLE knowledge_revisions (
    base_id      TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    revision     BIGINT NOT NULL
);

CREATE TABLE documents (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    base_id      TEXT NOT NULL,
    name         TEXT NOT NULL,
    record       TEXT NOT NULL,
    UNIQUE (base_id, name)
);

-- An edition is one upload of a document. Its file is kept only until it has been read.
CREATE TABLE uploads (
    edition      TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    content_type TEXT NOT NULL,
    content      BYTEA
);

CREATE TABLE passages (
    edition      TEXT NOT NULL,
    place        BIGINT NOT NULL,
    organisation TEXT NOT NULL,
    heading      TEXT NOT NULL,
    page         BIGINT NOT NULL,
    content      TEXT NOT NULL,
    vector       BYTEA,
    PRIMARY KEY (edition, place)
);

-- What an agent made for one conversation.
CREATE TABLE files (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    scope        TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    name         TEXT NOT NULL,
    content_type TEXT NOT NULL,
    content      BYTEA NOT NULL
);
CREATE INDEX files_by_user ON files (organisation, user_id);
CREATE INDEX files_by_age ON files (organisation, id);
