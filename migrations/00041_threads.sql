-- +goose Up
CALL store_ids('threads', 'id', 'last_message');
