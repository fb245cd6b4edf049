-- Bulk refunds, bulk replays, corrections and lost messages share their states and their items.

-- +goose Up
CREATE TABLE bulk_actions (
    id           id PRIMARY KEY,
    kind         text NOT NULL,
    state        text NOT NULL CHECK (state IN ('previewing', 'ready', 'running', 'finished', 'cancelled', 'expired')),
    -- What is particular to its kind, such as a filter.
    data         json NOT NULL,
    -- How many items were previewed, and how many of them the preview kept.
    selected     integer NOT NULL,
    items        integer NOT NULL,
    -- How many items the stage has dealt with, and the position of the last.
    done         integer NOT NULL DEFAULT 0,
    reached      bigint NOT NULL DEFAULT 0,
    -- The sums of each stage, once it has ended.
    preview      json,
    report       json,
    problem      text NOT NULL DEFAULT '',
    actor        text NOT NULL,
    reason       text NOT NULL DEFAULT '',
    created_at   timestamptz NOT NULL DEFAULT now(),
    previewed_at timestamptz,
    started_at   timestamptz,
    ended_at     timestamptz,
    -- Its last step or try. One that is under way and long untouched gets a new job.
    touched_at   timestamptz NOT NULL DEFAULT now()
);

-- No foreign key, which would cost a trigger call for each of a million rows.
CREATE TABLE bulk_items (
    action   id NOT NULL,
    position bigint NOT NULL,
    subject  json,
    -- As previewed, and then as done. Empty until the preview reaches it.
    result   text NOT NULL DEFAULT '',
    account  id,
    amount   amount,
    currency text NOT NULL,
    PRIMARY KEY (action, position)
);

-- The rest moves release 1's four tables of actions into those.
CREATE FUNCTION pg_temp.state_of(stage text) RETURNS text LANGUAGE sql
RETURN CASE stage WHEN 'previewed' THEN 'ready' WHEN 'posting' THEN 'running' WHEN 'done' THEN 'finished' ELSE stage END;

CREATE FUNCTION pg_temp.totals(of text) RETURNS json LANGUAGE sql
RETURN (SELECT json_agg(sums ORDER BY charged = credited, result, currency) FROM (
    SELECT result, currency, count(*) AS items, count(DISTINCT account) AS accounts, sum(least(amount, 0)) AS charged, sum(greatest(amount, 0)) AS credited
    FROM bulk_items WHERE action = of AND result <> '' GROUP BY result, currency) sums);

-- Release 1 showed a refund for a day from its preview. Older ones had gone, so none of them resumes now.
INSERT INTO bulk_actions (id, kind, state, data, selected, items, done, reached, actor, reason, created_at, previewed_at, started_at)
SELECT r.id, 'bulk refund', CASE WHEN reason = '' THEN 'ready' WHEN done < debits THEN 'running' ELSE 'finished' END,
    filter, matched, debits, done, done, coalesce(confirmed.actor, ''), reason, previewed_at, previewed_at, confirmed.at
FROM bulk_refunds r LEFT JOIN audit_log confirmed ON confirmed.action = 'ledger.bulk_refund' AND confirmed.subject = r.id
WHERE previewed_at > now() - interval '1 day';
INSERT INTO bulk_items (action, position, subject, result, account, amount, currency)
SELECT bulk_refund, position, json_build_object('debit', debit), 'due', account, previewed, currency
FROM bulk_refund_debits WHERE bulk_refund IN (SELECT id FROM bulk_actions);

INSERT INTO bulk_actions (id, kind, state, data, selected, items, done, reached, actor, reason, created_at, previewed_at, started_at)
SELECT id, 'correction', CASE WHEN stage = 'done' AND reason = '' THEN 'ready' ELSE pg_temp.state_of(stage) END,
    json_build_object('filter', filter, 'skipped', skipped), matched, (SELECT count(*) FROM correction_debits WHERE correction = c.id),
    done, reached, actor, reason, created_at, CASE WHEN stage <> 'previewing' THEN created_at END, CASE WHEN reason <> '' THEN created_at END
FROM corrections c;
INSERT INTO bulk_items (action, position, subject, result, account, amount, currency)
SELECT correction, position,
    json_strip_nulls(json_build_object('debit', debit, 'paid', paid, 'due', due, 'segments', segments, 'rate', rate, 'adjustment', adjustment)),
    CASE WHEN due IS NULL THEN '' ELSE 'due' END, account, paid - due, currency
FROM correction_debits;

INSERT INTO bulk_actions (id, kind, state, data, selected, items, done, reached, actor, created_at, previewed_at, started_at)
SELECT id, 'reconciliation', CASE WHEN expired THEN 'expired' WHEN lost = 0 THEN 'ready' ELSE pg_temp.state_of(stage) END,
    json_build_object('source', source, 'notify', notify), lost, lost, done, reached, actor, created_at,
    CASE WHEN stage <> 'previewing' THEN created_at END, CASE WHEN stage IN ('posting', 'done') AND lost > 0 THEN created_at END
FROM reconciliations, coalesce((summary -> 'counts' ->> 'lost')::integer, 0) lost;
UPDATE bulk_actions SET actor = confirmed.actor FROM audit_log confirmed
WHERE confirmed.action = 'reconciliation.post' AND confirmed.subject = bulk_actions.id;
INSERT INTO bulk_items (action, position, subject, result, account, amount, currency)
SELECT reconciliation, position, facts, result, account, debit, debit_currency FROM reconciliation_rows WHERE class = 'lost';

UPDATE bulk_actions SET preview = pg_temp.totals(id) WHERE state <> 'previewing';
UPDATE bulk_items SET result = CASE WHEN refunded IS NULL THEN 'changed' ELSE 'posted' END, amount = coalesce(refunded, amount)
FROM bulk_refund_debits d JOIN bulk_refunds r ON r.id = d.bulk_refund
WHERE action = r.id AND bulk_items.position = d.position AND d.position <= r.done;
UPDATE bulk_items SET result = CASE WHEN subject ->> 'adjustment' IS NULL THEN 'changed' ELSE 'posted' END
FROM corrections c WHERE action = c.id AND c.reason <> '' AND position <= c.reached;
UPDATE bulk_actions SET report = pg_temp.totals(id), ended_at = started_at WHERE state = 'finished';

INSERT INTO bulk_actions (id, kind, state, data, selected, items, done, reached, problem, actor, reason, created_at, previewed_at, started_at, ended_at)
SELECT id, 'replay', CASE WHEN stopped THEN 'cancelled' ELSE state END,
    json_build_object('preview', preview, 'report', report, 'filter', json_build_object('source', source, 'outcome', outcome, 'origin', origin,
        'event', event, 'window', json_build_object('From', from_time, 'To', to_time))),
    coalesce(selected, 0), coalesce(selected, 0), done, done, problem, actor, reason,
    created_at, previewed_at, started_at, coalesce(ended_at, CASE WHEN stopped THEN now() END)
FROM bulk_replays, LATERAL (SELECT state = 'cancelling' OR selected IS NULL AS stopped) cut;
INSERT INTO bulk_items (action, position, subject, currency)
SELECT a.id, place + nth, to_json(delivery), ''
FROM bulk_actions a JOIN bulk_replay_steps ON replay = a.id, unnest(deliveries) WITH ORDINALITY step (delivery, nth)
WHERE a.state IN ('previewing', 'ready') OR (a.state = 'running' AND place >= a.done);

-- What was under way gets a new job at the next start.
UPDATE bulk_actions SET touched_at = 'epoch';
DELETE FROM river_job WHERE kind IN ('bulk_replay', 'reconcile');

ALTER TABLE bulk_replay_keys DROP CONSTRAINT bulk_replay_keys_replay_fkey, ADD FOREIGN KEY (replay) REFERENCES bulk_actions ON DELETE CASCADE;
DROP TABLE bulk_refund_debits, bulk_refunds, bulk_replay_steps, bulk_replays, correction_debits, corrections;
ALTER TABLE reconciliations DROP stage, DROP done, DROP reached, DROP results, DROP notify, DROP expired;
ALTER TABLE reconciliation_rows DROP facts, DROP result, DROP debit, DROP debit_currency;
DROP FUNCTION pg_temp.state_of, pg_temp.totals;
