-- +goose Up
-- What an MCP client of the 2025 revisions has told one replica, and another may need: its log level, its subscriptions and its answers.
CREATE TABLE mcp_notes (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    topic        TEXT NOT NULL,
    expires_at   BIGINT NOT NULL,
    state        BYTEA NOT NULL
);
CREATE INDEX mcp_notes_by_topic ON mcp_notes (topic);
