-- +goose Up
-- A change of status moves the row anyway, as indexes go by it.
ALTER TABLE messages RESET (fillfactor);
ALTER INDEX messages_pkey SET (fillfactor = 98);
-- 00043_lists.sql replaces these.
DROP INDEX messages_by_account, messages_as_they_happened, messages_by_unusual_status, messages_debited_by_unusual_status, messages_debited_and_failed_in_part;
DROP INDEX messages_by_thread;
CALL store_ids('messages', 'id', 'thread', 'event', 'entry');
CREATE INDEX messages_by_thread ON messages (thread, occurred_at);
-- The recipients of a group's message have its ID, a colon and their own as their keys.
CREATE INDEX messages_in_groups ON messages (split_part(message_id, ':', 1)) WHERE strpos(message_id, ':') > 0;
