package reconcile

import "github.com/hookledger/hookledger/internal/books/account"

// A sender is shared once a message from it, filed or in this log, has named another account than its
// owner of that time. A thread's last message speaks for the thread, as a guest's are all named.
var markSharedSenders = `
	WITH named AS (
		SELECT sender, account, occurred_at FROM staged_log WHERE account IS NOT NULL
		UNION ALL
		SELECT t.own_address, t.account, m.occurred_at
		FROM (SELECT DISTINCT sender FROM staged_log WHERE inside AND account IS NULL) unnamed
		JOIN threads t ON t.own_address = sender AND t.account <> ANY (SELECT account FROM tenures WHERE address = sender)
		JOIN messages m ON m.id = t.last_message
		WHERE NOT m.account_inferred AND ` + account.OutsideSandboxes("t.account") + `
	)
	UPDATE staged_log SET
		facts = jsonb_set(facts::jsonb, '{message,shared_sender}', 'true'), bare_facts = jsonb_set(bare_facts::jsonb, '{message,shared_sender}', 'true')
	WHERE inside AND account IS NULL AND sender IN (
		SELECT sender FROM named JOIN tenures owner ON owner.address = sender
		WHERE owner.account <> named.account AND tstzrange(owner.since, owner.until) @> named.occurred_at)`
