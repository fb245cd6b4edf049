package views

import (
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// finding is some rows that need a look, and the action that fixes just those.
type finding struct {
	rows         int
	what, advice string
	action, href string
	// posts is set where href takes a POST, and moves money only after a preview.
	posts bool
}

func findings(r reconcile.Reconciliation, notes map[rules.Note]int) (found []finding) {
	id, counts := r.ID.String(), r.Summary.V.Counts
	add := func(one finding) {
		if one.rows > 0 {
			found = append(found, one)
		}
	}
	debits := func(path string, of ledger.Finding) string {
		return URL(path, "reconciliation", id, "finding", string(of))
	}
	class := func(of reconcile.Class) string { return URL(Path("/reconcile", r.ID), "class", string(of)) }
	again := periodURL("/reconcile", query.Window{From: r.From, To: r.To}, "source", r.Source.String())

	add(finding{rows: notes[rules.OtherSegments] + notes[rules.OtherOfBoth], what: "Segments differ",
		advice: "Reprice each debit with the log’s segment count, at its original rate.", action: "Correct the debits", href: URL("/corrections", "reconciliation", id)})
	add(finding{rows: notes[rules.NotBillableInLog], what: "Debited, but failed in the log",
		advice: "The provider did not bill these.", action: "Preview their refund", href: debits("/ledger/refunds", ledger.NotBillable), posts: true})
	add(finding{rows: notes[rules.OtherAccount], what: "Account differs",
		advice: "Refund these, and charge the right account with an adjustment.", action: "Preview their refund", href: debits("/ledger/refunds", ledger.OtherAccount), posts: true})
	add(finding{rows: notes["held"], what: "Held here",
		advice: "They move no money until they are released.", action: "See why they are held", href: URL("/held", "reconciliation", id)})
	add(finding{rows: notes[rules.OtherCost] + notes[rules.OtherOfBoth], what: "Amount differs",
		advice: "The webhook’s amount is kept. If your cost is wrong, ask the provider. If the price is wrong, refund or adjust it.", action: "List the debits", href: debits("/ledger", ledger.OtherCost)})
	add(finding{rows: notes[rules.OtherPayment] + notes[rules.SettledEarlier], what: "Differs from the export",
		advice: "Export again if the file is old. If it is right, resend the payment’s events from the provider, or adjust the account.", action: "List the payments", href: class(reconcile.Differs)})
	if r.Summary.V.Payments {
		add(finding{rows: counts[reconcile.NotInLog], what: "Credited, but not paid in the export",
			advice: "Export a wider window. If one was never paid, reverse it with an adjustment.", action: "List the payments", href: class(reconcile.NotInLog)})
	} else {
		add(finding{rows: counts[reconcile.NotInLog], what: "Debited, but not in the log",
			advice: "Export a wider window. Refund any that were never sent.", action: "List the debits", href: debits("/ledger", ledger.NotInLog)})
	}
	add(finding{rows: counts[reconcile.Unreadable], what: "Could not be read",
		advice: "Fix these rows in the file.", action: "Compare again", href: again})
	add(finding{rows: counts[reconcile.ListedTwice], what: "Listed twice",
		advice: "Each is recorded here once. Check that the provider counted it once too.", action: "List the rows", href: class(reconcile.ListedTwice)})
	return found
}
