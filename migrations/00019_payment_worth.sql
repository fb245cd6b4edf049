-- A payment keeps all that is known of it, so that its worth does not depend on the order of its events. No money moves here.

-- +goose Up
ALTER TABLE entries ADD purpose text NOT NULL DEFAULT '', ADD description text NOT NULL DEFAULT '';

-- The entries that a payment's worth called for, each with the tax and shipping that came or went with it.
CREATE TABLE payment_entries (
    entry    id PRIMARY KEY,
    payment  id NOT NULL,
    tax      amount NOT NULL,
    shipping amount NOT NULL
);
CREATE INDEX payment_entries_by_payment ON payment_entries (payment);

-- Which payment went to which invoice, by the provider's IDs.
CREATE TABLE invoice_links (
    invoice    id NOT NULL,
    payment_id id NOT NULL,
    amount     amount NOT NULL,
    PRIMARY KEY (invoice, payment_id)
);

-- References that staff gave for a top-up which its webhook had posted already. An entry cannot change to take one.
CREATE TABLE late_references (
    account   id NOT NULL,
    reference id NOT NULL,
    entry     id NOT NULL,
    amount    amount NOT NULL,
    PRIMARY KEY (account, reference)
);

ALTER TABLE payments DROP remaining, ALTER event DROP NOT NULL,
    ADD occurred_at timestamptz, ADD part_of id, ADD story json, ADD figures json, ADD review text NOT NULL DEFAULT '';

UPDATE events SET facts = jsonb_set(facts::jsonb, '{payment,dispute}', 'true')
WHERE starts_with(type, 'payment.') AND facts ->> 'provider_type' LIKE 'charge.dispute.%';

CREATE TEMPORARY TABLE stated ON COMMIT DROP AS
SELECT p.id, p.namespace, p.kind, p.payment_id, p.source, p.account, p.amount, p.event, p.entry, a.currency, e.facts::jsonb AS facts,
    coalesce((e.facts ->> 'occurred_at')::timestamptz, e.received_at, now()) AS occurred_at,
    coalesce(e.facts -> 'payment' ->> 'topup', p.payment_id || ':payment') AS topup,
    p.entry IS NULL AND EXISTS (SELECT FROM settled WHERE subject_id = p.payment_id AND kind = 'payment') AS settled
FROM payments p JOIN accounts a ON a.id = p.account LEFT JOIN events e ON e.id = p.event;
CREATE INDEX ON stated (id);
ANALYZE stated;

-- A reversal of a payment that an earlier system settled had no payment to be part of.
INSERT INTO payments (id, namespace, payment_id, source, kind, account, amount, event, occurred_at, story)
SELECT DISTINCT ON (topup, namespace) 'pay_' || substr(event, 5), namespace, topup, source, 'succeeded', account, 0, event, occurred_at,
    json_build_object('currency', currency, 'account', account, 'claim', 6, 'settled', true)
FROM stated part WHERE kind <> 'succeeded' AND NOT EXISTS (
    SELECT FROM payments WHERE payment_id = topup AND kind = 'succeeded' AND starts_with(namespace, 'smoke:') = starts_with(part.namespace, 'smoke:'))
ORDER BY topup, namespace, id;

UPDATE payments p SET occurred_at = s.occurred_at, part_of = CASE s.kind WHEN 'succeeded' THEN s.id ELSE (
    SELECT id FROM payments WHERE payment_id = s.topup AND kind = 'succeeded' ORDER BY namespace <> s.namespace, account <> s.account, id LIMIT 1) END
FROM stated s WHERE s.id = p.id;
UPDATE payments SET part_of = id WHERE part_of IS NULL;
CREATE INDEX payments_by_payment ON payments (part_of);

INSERT INTO payment_entries (entry, payment, tax, shipping)
SELECT entry, part_of, 0, 0 FROM payments WHERE entry IS NOT NULL;

-- The claims are those of payment.Claim: 1 a payer's, 3 a Checkout's reference, 5 named, 6 assigned by staff.
-- A Checkout's may have been either of 3 and 4, which reading its request again settles.
WITH assigned AS MATERIALIZED (SELECT subject_id FROM audit_log JOIN events ON events.id = subject WHERE action = 'event.assign' AND type = 'payment.succeeded')
UPDATE payments p SET story = jsonb_build_object('paid', s.amount, 'currency', s.currency, 'account', s.account, 'settled', s.settled, 'claim', CASE
    WHEN s.payment_id IN (SELECT subject_id FROM assigned) THEN 6
    WHEN s.facts ->> 'account' IS NULL THEN 1
    WHEN s.facts ->> 'provider_type' LIKE 'checkout.%' THEN 3 ELSE 5 END)
FROM stated s WHERE s.id = p.id AND s.kind = 'succeeded';

UPDATE payments p SET review = 'unread',
    story = jsonb_strip_nulls(p.story::jsonb || jsonb_build_object('settled', nullif(p.story ->> 'settled', 'false')::boolean, 'parts', (
        SELECT jsonb_object_agg(s.payment_id, jsonb_build_object('amount', s.amount, 'dispute', s.facts -> 'payment' -> 'dispute',
            'undoes', s.facts -> 'payment' -> 'reversal', 'settled', nullif(s.settled, false)))
        FROM payments part JOIN stated s USING (id) WHERE part.part_of = p.id AND part.id <> p.id))),
    figures = (
        SELECT json_build_object('currency', p.story ->> 'currency', 'paid', p.amount, 'tax', 0, 'shipping', 0, 'refunded', 0, 'disputed', 0,
            'worth', credit, 'due_to', p.account, 'posted', json_build_object('credit', credit, 'tax', 0, 'shipping', 0))
        FROM (SELECT coalesce(sum(amount), 0) AS credit FROM payment_entries JOIN entries ON id = entry WHERE payment_entries.payment = p.id) posted)
WHERE kind = 'succeeded';

ALTER TABLE payments ALTER occurred_at SET NOT NULL, ALTER part_of SET NOT NULL,
    ADD CONSTRAINT payments_have_a_story CHECK ((kind = 'succeeded') = (story IS NOT NULL AND figures IS NOT NULL));
CREATE INDEX payments_by_account ON payments (account, id) WHERE kind = 'succeeded';
CREATE INDEX payments_by_time ON payments (occurred_at) WHERE kind = 'succeeded';
CREATE INDEX payments_under_review ON payments (review, id) WHERE review <> '';

-- Stripe's authentic requests, which tell more than was kept of them. The server reads each again, and takes it off.
CREATE TABLE rereads (request id PRIMARY KEY);
INSERT INTO rereads
SELECT DISTINCT request FROM deliveries
WHERE source IN (SELECT name FROM sources WHERE provider = 'stripe') AND outcome IN ('accepted', 'duplicate', 'conflict', 'held', 'dropped')
    AND origin <> 'smoke' AND request IS NOT NULL;
