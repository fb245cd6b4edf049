-- A message that is accepted when it first arrives enters none of these.

-- +goose Up
CREATE INDEX deliveries_of_all_sources ON delivery_rows (outcome, origin, id);
CREATE INDEX deliveries_keyless_by_request ON delivery_rows (request) WHERE event IS NULL;
CREATE INDEX events_unapplied_by_source ON events (source, state, id) WHERE state <> 'applied';
CREATE INDEX payments_by_source ON payments (source, id) WHERE kind = 'succeeded';
CREATE INDEX payments_refunded ON payments (id) WHERE (figures ->> 'refunded')::numeric > 0;
CREATE INDEX payments_disputed ON payments (id) WHERE (figures ->> 'disputed')::numeric > 0;
