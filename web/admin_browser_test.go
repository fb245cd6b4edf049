package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func TestBrowserAdminSetsUpAndManagesAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin := browsertest.New(t, s.PublicURL)
	admin.Visit("/users")
	admin.See("There is no user yet")
	admin.Audit("sign-in")

	link, _, err := auth.SetupLink(t.Context(), s.DB)
	require.NoError(t, err)
	admin.Visit(link.URL(s.PublicURL))
	admin.Fill("Email", "admin@example.com")
	admin.Fill("Password", "short")
	admin.Click("Create admin")
	admin.See("Password must be at least 8 characters long.")
	admin.Fill("Password", testPassword)
	admin.Click("Create admin")

	admin.Click("Users")
	admin.Click("Add user")
	admin.Fill("Email", "support@example.com")
	admin.Click("Add user")
	admin.See("Role is required")
	require.Equal(t, "support@example.com", admin.Value("Email"))
	admin.Audit("users-refused")
	admin.Tick("Support", true)
	admin.Click("Add user")
	admin.See("Added support@example.com", "Invited")
	admin.Audit("users")

	support := browsertest.New(t, s.PublicURL)
	support.Visit(admin.Text("#secret pre"))
	support.Fill("New password", testPassword)
	support.Click("Set password")
	require.Equal(t, http.StatusForbidden, support.Visit("/users"))
	support.See("This needs the admin role.")
	support.NotSee("API keys")

	admin.Click("support@example.com")
	admin.Tick("Admin", true)
	admin.Click("Save roles")
	admin.Audit("user")
	require.Equal(t, http.StatusOK, support.Visit("/users"))
	admin.Click("Disable user")
	admin.Fill("Reason", "עזב את החברה")
	admin.Click("Disable user")
	support.Click("Audit log")
	require.Equal(t, "/login?next=%2Faudit", support.Path())

	admin.Phone()
	admin.Click("Menu")
	admin.Click("API keys")
	admin.Audit("keys-empty")
	admin.Click("Create key")
	admin.Fill("Name", "ระบบ CRM")
	admin.Tick("Finance", true)
	admin.Click("Create key")
	key := secret.Text(admin.Text("#secret pre"))
	_, err = auth.ByKey(t.Context(), s.DB, key)
	require.NoError(t, err)
	admin.Audit("keys")
	admin.ClickIn("ระบบ CRM", "Disable key")
	admin.Fill("Reason", "rotated")
	admin.Click("Disable key")
	admin.NotSee(key.Reveal())
	_, err = auth.ByKey(t.Context(), s.DB, key)
	require.ErrorIs(t, err, auth.ErrUnauthenticated)

	admin.Click("Audit log")
	admin.Audit("audit")
	admin.Fill("Contains", "החברה")
	admin.Click("Filter")
	admin.See("user.disable")
	admin.NotSee("key.create")

	admin.Click("Signed in as admin@example.com")
	admin.Click("Sign out")
	require.Equal(t, "/login", admin.Path())
}
