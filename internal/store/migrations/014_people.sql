-- +goose Up
-- A member's token is a key with their account. Only those have an expiry here, after which the row goes.
ALTER TABLE api_keys ADD COLUMN account_id TEXT NOT NULL DEFAULT '';
ALTER TABLE api_keys ADD COLUMN expires_at BIGINT;
ALTER TABLE api_keys ADD COLUMN last_used_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX api_keys_by_account ON api_keys (organisation, account_id) WHERE account_id <> '';

-- The codes, access tokens and refresh tokens that stand for such a key.
CREATE TABLE oauth_tokens (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    used       BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    record     TEXT NOT NULL
);

-- A session from single sign-on opens only the organisation that trusts its provider.
ALTER TABLE sessions ADD COLUMN organisation TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN provider_groups TEXT;
CREATE TABLE identities (
    issuer     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    account_id TEXT NOT NULL,
    PRIMARY KEY (issuer, subject)
);
CREATE INDEX identities_by_account ON identities (account_id);

-- Those whom an owner removed, and whom single sign-on therefore does not let back.
CREATE TABLE former_members (
    organisation TEXT NOT NULL,
    account_id   TEXT NOT NULL,
    PRIMARY KEY (organisation, account_id)
);

ALTER TABLE approvals ADD COLUMN approver_group TEXT NOT NULL DEFAULT '';

-- One message to one recipient.
CREATE TABLE deliveries (
    id           TEXT PRIMARY KEY,
    organisation TEXT NOT NULL,
    subject      TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    status       TEXT NOT NULL,
    state        BYTEA,
    record       TEXT NOT NULL
);
CREATE INDEX deliveries_by_status ON deliveries (organisation, status, id);
CREATE INDEX deliveries_by_subject ON deliveries (subject);
