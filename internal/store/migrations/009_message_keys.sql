-- +goose Up
ALTER TABLE runs ADD COLUMN message_key TEXT;
CREATE UNIQUE INDEX runs_by_message_key ON runs (message_key) WHERE message_key IS NOT NULL;
