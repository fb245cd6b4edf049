-- +goose Up
-- IDs arrive almost in order, so an index that ends in one needs little room for latecomers.
ALTER INDEX requests_pkey SET (fillfactor = 98);
CALL store_ids('requests', 'id');
