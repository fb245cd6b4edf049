package web

import (
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) heldRoutes() []Route {
	return []Route{
		get("/held", auth.Read, c.heldPage),
		post("/held", auth.Operate, c.settleHeld).from("/held"),
	}
}

func (c *Console) heldPage(r *request) error {
	sources, err := source.All(r.ctx, c.DB)
	if err != nil {
		return err
	}
	groups, err := journal.HeldGroups(r.ctx, c.DB)
	if err != nil {
		return err
	}
	list, err := listed(r, journal.ParseHeldFilter, journal.ListHeld)
	return r.showFiltered(views.HeldPage(sources, groups, list), err)
}

// settleHeld takes both buttons of the one form that holds the ticked events.
func (c *Console) settleHeld(r *request) error {
	chosen := r.fields("event")
	if r.field("all") != "" {
		chosen = r.fields("listed")
	}
	ids := make([]ident.Event, len(chosen))
	for i, id := range chosen {
		ids[i] = ident.Event(id)
	}
	back := views.Here(views.WithFrame(r.ctx, &r.frame))
	switch heldAction(r) {
	case "assign":
		owner := ident.Account(r.field("account"))
		// If no account matches, AssignEach reports it.
		if named, err := account.Resolve(r.ctx, c.DB, owner.String()); err == nil && owner != "" {
			owner = named
		}
		count, err := journal.AssignEach(r.ctx, c.DB, r.actor, ids, owner)
		if err != nil {
			return err
		}
		return r.done(back, "Assigned %s to %s. They are being retried now.", views.Plural(count, "event", "events"), owner)
	case "dismiss":
		count, err := journal.DismissEach(r.ctx, c.DB, r.actor, ids, r.field("reason"))
		if err != nil {
			return err
		}
		return r.done(back, "Dismissed %s.", views.Plural(count, "event", "events"))
	default:
		return fault.Invalid("", "nothing was done, as the action is not clear; press Assign or Dismiss")
	}
}

// heldAction is the button that was pressed; else the action of the one field that is filled in.
func heldAction(r *request) string {
	switch assigns, dismisses := r.field("account") != "", r.field("reason") != ""; {
	case r.field("action") != "" || assigns == dismisses:
		return r.field("action")
	case assigns:
		return "assign"
	default:
		return "dismiss"
	}
}
