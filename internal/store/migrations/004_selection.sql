-- +goose Up
CREATE TABLE embeddings (
    organisation TEXT NOT NULL,
    provider_id  TEXT NOT NULL,
    tool_id      TEXT NOT NULL,
    digest       TEXT NOT NULL,
    failure      TEXT NOT NULL,
    vector       BYTEA,
    PRIMARY KEY (organisation, provider_id, tool_id)
);

CREATE TABLE learned_requests (
    organisation TEXT NOT NULL,
    id           TEXT NOT NULL,
    tool_id      TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    digest       TEXT NOT NULL,
    record       TEXT NOT NULL,
    PRIMARY KEY (organisation, id),
    UNIQUE (tool_id, digest)
);
