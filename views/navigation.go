package views

import (
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/platform/auth"
)

// MostInSidebar caps the sidebar's counts.
const MostInSidebar = 100

type navGroup struct {
	name, icon string
	// desk is the role for which the group is always open.
	desk  auth.Role
	links []navLink
}

type navLink struct {
	label, path string
	// waiting counts what needs attention there.
	waiting int
}

func navigation(a overview.Attention) []navGroup {
	return []navGroup{
		{"Support", "bubble", auth.Support, []navLink{
			{"Inbox", "/inbox", a.AwaitingTerms}, {"Reservations", "/reservations", 0}, {"Events", "/events", 0}, {"Conflicts", "/conflicts", a.Conflicts},
		}},
		{"Money", "book", auth.Finance, []navLink{
			{"Ledger", "/ledger", 0}, {"Payments", "/payments", a.WorthsDiffer}, {"Incidents", "/incidents", a.OpenIncidents}, {"Volume reviews", "/reviews", a.OpenReviews},
		}},
		{"Customers", "wallet", auth.Finance, []navLink{
			{"Accounts", "/accounts", a.Overdrawn}, {"Numbers", "/numbers", 0}, {"Rates", "/rates", 0}, {"Move in", "/move-in", 0},
		}},
		{"Month end", "calendar", "", []navLink{{"Reconcile", "/reconcile", a.ToReconcile()}, {"Month close", "/close", 0}}},
		{"Operations", "plug", auth.Operator, []navLink{
			{"Held events", "/held", a.Held}, {"Deliveries", "/deliveries", 0}, {"Bulk replays", "/replays", 0}, {"Sources", "/sources", a.StalledSources},
		}},
		{"Admin", "key", auth.Admin, []navLink{
			{"Destinations", "/destinations", a.FailingDestinations}, {"Users", "/users", 0}, {"API keys", "/keys", 0},
			{"Erase a person", "/erasures", 0}, {"Audit log", "/audit", 0},
		}},
	}
}

// visibleNavigation leaves out the pages that the person may not open.
func visibleNavigation(ctx context.Context) []navGroup {
	groups := navigation(frameOf(ctx).Attention)
	for i := range groups {
		groups[i].links = slices.DeleteFunc(groups[i].links, func(link navLink) bool { return !mayOpen(ctx, link.path) })
	}
	return slices.DeleteFunc(groups, func(group navGroup) bool { return len(group.links) == 0 })
}

// open is true of the page's own group, and of those of the person's first role. With more, the sidebar would scroll.
func (g navGroup) open(ctx context.Context) bool {
	roles := frameOf(ctx).Caller.Roles
	return (len(roles) > 0 && g.desk == roles[0]) || slices.ContainsFunc(g.links, func(link navLink) bool { return link.current(ctx) })
}

func (g navGroup) waiting() (count int) {
	for _, link := range g.links {
		count += link.waiting
	}
	return count
}

// Pages that belong under a link whose path they do not share.
var navParents = map[string]string{
	"/messages": "/inbox", "/threads": "/inbox", "/payers": "/numbers",
	"/smoke": "/sources", "/mappings": "/sources", "/corrections": "/reconcile", "/outages": "/reconcile", "/notifications": "/destinations",
}

func (l navLink) current(ctx context.Context) bool {
	section, _, _ := strings.Cut(strings.TrimPrefix(frameOf(ctx).URL.Path, "/"), "/")
	return l.path == "/"+section || l.path == navParents["/"+section]
}

// searched keeps what was typed in the search box on the page of results.
func searched(ctx context.Context) string {
	if frameOf(ctx).URL.Path != "/search" {
		return ""
	}
	return Param(ctx, "q")
}
