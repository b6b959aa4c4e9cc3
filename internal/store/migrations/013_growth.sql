-- +goose Up
-- The steps of a run that has not ended. A step's own row has -1 for its call, and a call gets one when it changes.
CREATE TABLE run_steps (
    run     TEXT NOT NULL,
    step    BIGINT NOT NULL,
    call    BIGINT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (run, step, call)
);
CREATE INDEX runs_unfinished ON runs (scope, id) WHERE phase <> 'ended';

CREATE INDEX calls_by_agent ON calls (organisation, agent, id);
CREATE INDEX calls_by_conversation ON calls (organisation, conversation, id) WHERE conversation <> '';
CREATE INDEX calls_by_error ON calls (organisation, error_code, id) WHERE error_code <> '';
-- This one also finds the running calls, so a call that succeeds passes through one such index and not two.
CREATE INDEX calls_by_status ON calls (status, organisation, id) WHERE status <> 'succeeded';
DROP INDEX calls_running;
