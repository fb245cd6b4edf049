package api

import (
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func userRoutes() []route {
	return []route{
		getBy("/users", auth.Administer, (*query.Reader).Page, listUsers),
		post("/users", auth.Administer, createUser).creates(),
		get("/users/:id", auth.Administer, getUser),
		patch("/users/:id", auth.Administer, changeUser),
		remove("/users/:id", auth.Administer, removeUser),
		post("/users/:id/disable", auth.Administer, withReason(auth.DisableUser, getUser)),
		post("/users/:id/enable", auth.Administer, enableUser),
		post("/users/:id/reset", auth.Administer, resetUser),
	}
}

type userReply struct {
	ID         auth.UserID `json:"id"`
	Email      string      `json:"email"`
	Roles      auth.Roles  `json:"roles"`
	ByProvider bool        `json:"by_provider"`
	HasCodes   bool        `json:"has_codes"`
	Invited    bool        `json:"invited"`
	Disabled   bool        `json:"disabled"`
	SignedInAt *instant    `json:"signed_in_at"`
	CreatedAt  instant     `json:"created_at"`
}

func presentUser(u auth.User) userReply {
	return userReply{u.ID, u.Email, u.Roles, u.ByProvider, u.HasCodes, u.Invited, u.Disabled, (*instant)(u.SignedInAt), instant(u.CreatedAt)}
}

func listUsers(c *call, page query.Page) (listReply[userReply], error) {
	users, err := auth.Users(c.ctx, c.DB)
	if err != nil {
		return listReply[userReply]{}, err
	}
	return pageOf(users, page, func(u auth.User) place { return place{u.CreatedAt, u.ID.String()} }, presentUser)
}

func getUser(c *call) (userReply, error) {
	found, err := auth.FindUser(c.ctx, c.DB, idOf[auth.UserID](c))
	return presentUser(found), err
}

type userBody struct {
	Email    string   `json:"email"`
	Roles    []string `json:"roles"`
	Password *string  `json:"password"`
}

type userLinkReply struct {
	userReply
	Link optional `json:"link"`
}

func createUser(c *call, body userBody) (userLinkReply, error) {
	roles := auth.ParseRoles(body.Roles...)
	if body.Password != nil {
		user, err := auth.CreateUser(c.ctx, c.DB, c.actor, body.Email, secret.Text(*body.Password), roles)
		return userLinkReply{userReply: presentUser(user)}, renameRoleField(err)
	}
	user, link, err := auth.InviteUser(c.ctx, c.DB, c.actor, body.Email, roles)
	return userLinkReply{presentUser(user), optional(link.URL(c.PublicURL))}, renameRoleField(err)
}

type userChangesBody struct {
	Roles    *[]string `json:"roles"`
	Disabled *bool     `json:"disabled"`
	Reason   string    `json:"reason"`
}

func changeUser(c *call, body userChangesBody) (userReply, error) {
	changes := auth.UserChanges{Roles: ifAny(body.Roles, parseRoles), Disabled: body.Disabled, Reason: body.Reason}
	if err := auth.ChangeUser(c.ctx, c.DB, c.actor, idOf[auth.UserID](c), changes); err != nil {
		return userReply{}, renameRoleField(err)
	}
	return getUser(c)
}

// removeUser disables, as the audit log goes on naming the user.
func removeUser(c *call) error {
	return auth.DisableUser(c.ctx, c.DB, c.actor, idOf[auth.UserID](c), auth.NoReason)
}

func enableUser(c *call, _ none) (userReply, error) {
	if err := auth.EnableUser(c.ctx, c.DB, c.actor, idOf[auth.UserID](c)); err != nil {
		return userReply{}, err
	}
	return getUser(c)
}

// resetUser reads first, so that nothing can fail between making the link and showing it.
func resetUser(c *call, _ none) (userLinkReply, error) {
	found, err := getUser(c)
	if err != nil {
		return userLinkReply{}, err
	}
	link, err := auth.ResetLink(c.ctx, c.DB, c.actor, found.ID)
	return userLinkReply{found, optional(link.URL(c.PublicURL))}, err
}

func parseRoles(names []string) auth.Roles { return auth.ParseRoles(names...) }

// renameRoleField names the field as a body does. A form and the command line call it "role".
func renameRoleField(err error) error {
	if known := fault.As(err); known != nil && known.Field == "role" {
		return fault.Invalid("roles", "%s", known.Message)
	}
	return err
}
