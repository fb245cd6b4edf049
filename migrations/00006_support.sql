-- The support desk's ways to rare rows. Ordinary traffic adds nothing to these indexes.

-- +goose Up
CREATE INDEX events_unapplied ON events (state, id) WHERE state <> 'applied';
-- An event that was never applied has no thread, so a search by number needs its own way to it.
CREATE INDEX events_unapplied_by_address ON events
    USING gin ((ARRAY[facts -> 'message' ->> 'from', facts -> 'message' ->> 'to'])) WHERE state <> 'applied';
CREATE INDEX deliveries_in_conflict ON deliveries (id) WHERE outcome = 'conflict';
