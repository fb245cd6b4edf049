package web

import (
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) auditRoutes() []Route {
	return []Route{get("/audit", auth.Administer, c.auditPage)}
}

func (c *Console) auditPage(r *request) error {
	list, err := listed(r, audit.ParseFilter, audit.List)
	return r.showFiltered(views.AuditPage(list), err)
}
