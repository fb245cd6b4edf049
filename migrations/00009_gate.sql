-- The money gate: smoke runs, checks of the books, incidents and volume reviews.

-- +goose Up
CREATE TABLE smoke_runs (
    id                  id PRIMARY KEY,
    source              id NOT NULL REFERENCES sources,
    -- NULL where the run ended before it sent anything.
    sandbox             id REFERENCES accounts,
    -- What the run was true of. It is stale once either differs.
    public_url          text NOT NULL,
    settings_changed_at timestamptz NOT NULL,
    result              text NOT NULL CHECK (result IN ('green', 'red')),
    cause               text NOT NULL,
    steps               json NOT NULL,
    -- A copy, so that it outlasts the deliveries.
    evidence            json NOT NULL,
    actor               text NOT NULL,
    started_at          timestamptz NOT NULL,
    finished_at         timestamptz NOT NULL
);
CREATE INDEX smoke_runs_by_source ON smoke_runs (source, id);

CREATE TABLE book_checks (
    id          id PRIMARY KEY,
    actor       text NOT NULL,
    entries     bigint NOT NULL,
    messages    bigint NOT NULL,
    -- The first few of each rule; total counts them all.
    findings    json NOT NULL,
    total       bigint NOT NULL,
    started_at  timestamptz NOT NULL,
    finished_at timestamptz NOT NULL
);

-- No foreign keys: an incident describes a database that may be damaged.
CREATE TABLE incidents (
    id           id PRIMARY KEY,
    kind         text NOT NULL CHECK (kind IN ('second_debit', 'second_payment', 'settled_debit', 'settled_payment')),
    source       id NOT NULL,
    -- The provider's message or payment ID.
    subject_id   id NOT NULL,
    extra_entry  id NOT NULL CONSTRAINT incidents_one_per_entry UNIQUE,
    -- The entry that stands. NULL where an earlier system holds it.
    first_entry  id,
    opened_at    timestamptz NOT NULL DEFAULT now(),
    dismissed_at timestamptz,
    dismissed_by text NOT NULL DEFAULT '',
    dismissal    text NOT NULL DEFAULT ''
);
CREATE INDEX incidents_by_source ON incidents (source, id);

-- The ledger says whether the extra entry was undone, so a refund closes its incident wherever it was made.
CREATE VIEW incident_states AS
SELECT i.id, i.kind, i.source, i.subject_id, i.extra_entry, i.first_entry, i.opened_at,
    extra.account, coalesce(extra.amount, 0) AS amount, coalesce(extra.currency, '') AS currency, extra.event,
    CASE WHEN undo.id IS NULL AND i.dismissed_at IS NULL THEN 'open' ELSE 'closed' END AS state,
    CASE WHEN undo.kind = 'refund' THEN 'refunded' WHEN undo.id IS NOT NULL THEN 'reversed'
        WHEN i.dismissed_at IS NOT NULL THEN 'dismissed' ELSE '' END AS resolution,
    undo.id AS closing_entry,
    coalesce(undo.posted_at, i.dismissed_at) AS closed_at,
    coalesce(undo.actor, i.dismissed_by) AS closed_by,
    coalesce(undo.reason, i.dismissal) AS reason
FROM incidents i
LEFT JOIN entries extra ON extra.id = i.extra_entry
LEFT JOIN LATERAL (
    SELECT * FROM entries WHERE linked = i.extra_entry AND (kind = 'refund' OR reference = i.id) LIMIT 1
) undo ON true;

CREATE TABLE review_thresholds (
    currency text PRIMARY KEY,
    amount   amount NOT NULL CHECK (amount > 0),
    percent  integer NOT NULL CHECK (percent BETWEEN 1 AND 100)
);
INSERT INTO review_thresholds VALUES ('USD', 1000, 80);

-- Running sums of the ledger, so that no month is read twice.
CREATE TABLE monthly_usage (
    account id NOT NULL,
    month   timestamptz NOT NULL,
    source  id NOT NULL,
    debits  bigint NOT NULL,
    debited amount NOT NULL,
    PRIMARY KEY (account, month, source)
) WITH (fillfactor = 70);

-- The posting time of each account's last entry that is in those sums.
CREATE TABLE usage_marks (
    account         id PRIMARY KEY,
    counted_through timestamptz NOT NULL
) WITH (fillfactor = 70);

CREATE TABLE reviews (
    id          id PRIMARY KEY,
    account     id NOT NULL,
    month       timestamptz NOT NULL,
    currency    text NOT NULL,
    -- As they were set when it opened.
    threshold   amount NOT NULL,
    percent     integer NOT NULL,
    opened_at   timestamptz NOT NULL DEFAULT now(),
    approved_at timestamptz,
    approved_by text NOT NULL DEFAULT '',
    reason      text NOT NULL DEFAULT '',
    CONSTRAINT reviews_one_per_month UNIQUE (account, month)
);
