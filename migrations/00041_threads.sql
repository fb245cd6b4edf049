-- +goose Up
-- 00043_lists.sql replaces these.
DROP INDEX threads_by_account, threads_by_own_address;
CALL store_ids('threads', 'id', 'last_message');
