package web

import (
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) auditRoutes() []Route {
	return []Route{get("/audit", auth.Administer, listPage(audit.ParseFilter, audit.List, views.AuditPage))}
}
