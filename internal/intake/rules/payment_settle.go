package rules

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/value/money"
)

// settle adds the entries that bring the ledger to the story's worth. owner is zero where the payment is nobody's top-up.
func (b *Books) settle(try attempt, r *paymentChange, story payment.Story, owner account.Account) {
	next, had := r.next, b.accounts[r.next.Account]
	posted := cmp.Or(next.Figures.V, &payment.Figures{}).Posted
	post := func(to account.Account, due payment.Split, description string) {
		change := due.Sub(posted)
		// Tax is booked with an entry. Where only it changes, as after a top-up by hand, it is credited and taken off again.
		if extra := change.Tax.Add(change.Shipping); change.Credit.Sign() == 0 && extra.Sign() != 0 {
			r.post(try, to, payment.Split{Credit: extra}, "Tax and shipping paid")
			change.Credit, description = extra.Neg(), notCredit
		}
		if change.Credit.Sign() != 0 {
			r.post(try, to, change, description)
			posted = due
		}
	}
	switch {
	case next.Review != "":
		// The difference that the first release left is finance's to post.
		post(had, posted.Add(worth(story, had.Currency)).Sub(worth(*next.Story.V, had.Currency)), describeChange(*next.Story.V, story))
	case owner.ID == "":
		post(had, payment.Split{}, "Top-up withdrawn")
	case r.stored != nil && owner.ID == next.Figures.V.DueTo && owner.ID == had.ID:
		post(owner, worth(story, owner.Currency), describeChange(*next.Story.V, story))
	default:
		post(had, payment.Split{}, "Top-up withdrawn")
		posted = payment.Split{}
		if next.Entry == "" && story.Paid != nil && !story.Settled {
			// The ledger shows what was paid in, even where the same event says that it was taken back.
			post(owner, remaining(story, owner.Currency, money.Amount{}), "")
		}
		post(owner, worth(story, owner.Currency), "")
		next.Account = owner.ID
	}
	next.Amount = amountOrZero(story.Paid)
	b.storeFigures(try, next, story, posted)
}

// storeFigures stores the story with its figures by the rules, which a review may keep out of the ledger.
func (b *Books) storeFigures(try attempt, paid *payment.Payment, story payment.Story, posted payment.Split) {
	owner, _ := b.ownerOf(try, story, nil)
	if paid.Review == payment.Left {
		owner = b.accounts[paid.Account]
	}
	in := cmp.Or(owner.Currency, b.accounts[paid.Account].Currency)
	summed := figures(story, in)
	if summed.DueTo, summed.Posted = owner.ID, posted; owner.ID != "" {
		summed.Worth = worth(story, in).Credit
	}
	if paid.Review == payment.Differs && summed.DueTo == paid.Account && summed.Worth.Equal(posted.Credit) {
		paid.Review = ""
	}
	paid.Story.V, paid.Figures.V = &story, &summed
}

// post adds an entry. A key has one of its own at most, and every later one is linked to the top-up.
func (r *paymentChange) post(try attempt, to account.Account, change payment.Split, description string) {
	entry := &ledger.Entry{
		Account: to.ID, Currency: to.Currency, Kind: ledger.Reversal, Amount: change.Credit,
		Event: try.record.ID, Linked: r.next.Entry, Purpose: ledger.ForPayment, Description: description,
	}
	if change.Credit.Sign() > 0 {
		// Only a first credit to an account has no description of ours.
		if entry.Kind = ledger.Adjustment; description == "" && r.part == nil {
			entry.Kind = ledger.TopUp
		}
	}
	// The ledger names the others.
	if len(r.postings) == 0 {
		entry.ID = try.NewEntry
		if key := r.key(); key.Entry == "" && (entry.Kind == ledger.TopUp || (r.part != nil && slices.Contains(r.minted, key))) {
			entry.Payment, key.Entry = key.ID, entry.ID
		}
	}
	r.postings = append(r.postings, payment.Posting{Payment: r.next.ID, Entry: entry, Split: change})
}

// moved sums the postings on the account that got the last of them.
func (r *paymentChange) moved() (moved *Posted) {
	for _, posting := range r.postings {
		if entry := posting.Entry; moved == nil || moved.Account != entry.Account {
			moved = &Posted{Entry: entry.ID, Kind: entry.Kind, Account: entry.Account, Currency: entry.Currency}
		}
		moved.Amount = moved.Amount.Add(posting.Entry.Amount)
	}
	return moved
}

const notCredit = "Tax and shipping are not credit"

// describeChange says, for the customer, why a payment's worth has changed.
func describeChange(was, now payment.Story) string {
	before, after := takenBack(was), takenBack(now)
	switch refunded, disputed := after.refunded.Cmp(before.refunded), after.disputed.Cmp(before.disputed); {
	case !was.Tax.Equal(now.Tax) || !was.Shipping.Equal(now.Shipping):
		return notCredit
	case !was.Settled && now.Settled:
		return "Credited twice"
	case refunded > 0:
		return "Payment refunded"
	case refunded < 0:
		return "Refund not completed"
	case disputed > 0:
		return "Payment disputed"
	case disputed < 0:
		return "Disputed funds reinstated"
	}
	return "Top-up corrected"
}
