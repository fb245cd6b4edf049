-- +goose Up
-- A change of status moves the row anyway, as indexes go by it.
ALTER TABLE messages RESET (fillfactor);
ALTER INDEX messages_pkey SET (fillfactor = 98);
ALTER INDEX messages_by_account SET (fillfactor = 98);
DROP INDEX messages_by_thread;
CALL store_ids('messages', 'id', 'thread', 'event', 'entry');
CREATE INDEX messages_by_thread ON messages (thread, occurred_at);
-- The recipients of a group's message have its ID, a colon and their own as their keys.
CREATE INDEX messages_in_groups ON messages (split_part(message_id, ':', 1)) WHERE strpos(message_id, ':') > 0;
