-- +goose Up
-- matches is the rules that matched, as JSON, and verdict is the status of the call's own latest approval.
ALTER TABLE calls ADD COLUMN matches TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN verdict TEXT NOT NULL DEFAULT '';
CREATE INDEX calls_matched ON calls (organisation, id) WHERE matches <> '';

-- A write whose outcome nobody has looked up yet. For a workflow that is its step.
ALTER TABLE calls ADD COLUMN unresolved BIGINT NOT NULL DEFAULT 0;
UPDATE calls SET unresolved = 1 WHERE error_code = 'OUTCOME_UNKNOWN'
    AND NOT EXISTS (SELECT 1 FROM calls s WHERE s.organisation = calls.organisation AND s.parent = calls.id AND s.parent <> '');
CREATE INDEX calls_unresolved ON calls (organisation, id) WHERE unresolved = 1;
