package views

import (
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/auth"
)

type navGroup struct {
	name  string
	links []navLink
}

type navLink struct {
	label      string
	path       string
	icon       string
	permission auth.Permission
}

var navigation = []navGroup{
	{"", []navLink{
		{"Overview", "/", "overview", auth.Read},
	}},
	{"Support", []navLink{
		{"Events", "/events", "bolt", auth.Read},
		{"Inbox", "/inbox", "bubble", auth.Read},
		{"Conflicts", "/conflicts", "unequal", auth.Read},
	}},
	{"Finance", []navLink{
		{"Ledger", "/ledger", "book", auth.Read},
		{"Payments", "/payments", "card", auth.Read},
		{"Accounts", "/accounts", "wallet", auth.Read},
		{"Numbers", "/numbers", "list", auth.Read},
		{"Rates", "/rates", "tag", auth.Read},
		{"Volume reviews", "/reviews", "trend", auth.ManageAccounts},
		{"Incidents", "/incidents", "alert", auth.Read},
		{"Reconcile", "/reconcile", "swap", auth.ManageAccounts},
		{"Month close", "/close", "calendar", auth.ManageAccounts},
		{"Move in", "/move-in", "import", auth.ManageAccounts},
	}},
	{"Operations", []navLink{
		{"Deliveries", "/deliveries", "list", auth.Read},
		{"Held events", "/held", "pause", auth.Read},
		{"Bulk replays", "/replays", "replay", auth.Operate},
		{"Sources", "/sources", "plug", auth.Read},
	}},
	{"Admin", []navLink{
		{"Destinations", "/destinations", "send", auth.Administer},
		{"Users", "/users", "person", auth.Administer},
		{"API keys", "/keys", "key", auth.Administer},
		{"Audit log", "/audit", "clock", auth.Administer},
	}},
}

// Pages that belong under a link whose path they do not share.
var navParents = map[string]string{
	"/messages": "/inbox", "/threads": "/inbox", "/payers": "/numbers",
	"/smoke": "/sources", "/corrections": "/reconcile", "/notifications": "/destinations",
}

func (g navGroup) visible(ctx context.Context) []navLink {
	return slices.DeleteFunc(slices.Clone(g.links), func(link navLink) bool { return !Can(ctx, link.permission) })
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
