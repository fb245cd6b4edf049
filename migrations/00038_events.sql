-- +goose Up
-- An event whose first delivery came from its provider and was accepted stands for that delivery too: see the view deliveries.
ALTER TABLE events ADD request uuid, ADD item integer;
ALTER INDEX events_pkey SET (fillfactor = 98);
CALL store_ids('events', 'id', 'message');
CREATE INDEX events_with_delivery ON events (source, id) WITH (fillfactor = 98) WHERE request IS NOT NULL;
CREATE INDEX events_without_delivery ON events (source, id) WHERE request IS NULL;
