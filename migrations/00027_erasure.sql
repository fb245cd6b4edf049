-- Erasing a person.

-- +goose Up
-- An erased message has a ruling, so that its later events are erased on arrival. The marks are a few bits of each of the person's addresses.
ALTER TABLE rulings ADD erased_as id NOT NULL DEFAULT '', ADD marks text NOT NULL DEFAULT '',
    DROP CONSTRAINT rulings_assign_or_dismiss,
    ADD CONSTRAINT rulings_assign_or_dismiss CHECK ((account IS NULL) = (dismissal <> '') OR (account IS NULL AND erased_as <> ''));

-- An erasure may take a number out of a note in the ledger or the audit log, and change nothing else there.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_LEVEL = 'STATEMENT' AND TG_OP = 'UPDATE' AND TG_TABLE_NAME IN ('entries', 'audit_log') AND current_setting('hookledger.erasing', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION '% only grows: % is not allowed', TG_TABLE_NAME, TG_OP USING ERRCODE = 'restrict_violation';
END $$;
-- +goose StatementEnd

CREATE TRIGGER entries_keep_all_but_notes BEFORE UPDATE ON entries FOR EACH ROW
    WHEN (current_setting('hookledger.erasing', true) = 'on' AND to_jsonb(OLD) - '{reason,description}'::text[] <> to_jsonb(NEW) - '{reason,description}'::text[])
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER audit_log_keeps_all_but_notes BEFORE UPDATE ON audit_log FOR EACH ROW
    WHEN (current_setting('hookledger.erasing', true) = 'on' AND to_jsonb(OLD) - 'detail' <> to_jsonb(NEW) - 'detail') EXECUTE FUNCTION refuse_change();
