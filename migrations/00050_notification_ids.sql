-- A notification's ID is a key in three of the indexes that intake writes, so it is stored as uuid too.

-- +goose Up
ALTER TABLE notifications ALTER id TYPE uuid USING stored_id(id);
ALTER TABLE destinations ALTER next_up TYPE uuid USING stored_id(next_up);
ANALYZE notifications;
