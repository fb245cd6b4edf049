package api

import (
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func keyRoutes() []route {
	return []route{
		getBy("/keys", auth.Administer, (*query.Reader).Page, listKeys),
		post("/keys", auth.Administer, createKey).creates(),
		get("/keys/:id", auth.Administer, getKey),
		patch("/keys/:id", auth.Administer, changeKey),
		remove("/keys/:id", auth.Administer, removeKey),
		post("/keys/:id/disable", auth.Administer, withReason(auth.DisableKey, getKey)),
	}
}

type keyReply struct {
	ID        auth.KeyID `json:"id"`
	Name      string     `json:"name"`
	Hint      string     `json:"hint"`
	Roles     auth.Roles `json:"roles"`
	Account   optional   `json:"account"`
	Disabled  bool       `json:"disabled"`
	UsedAt    *instant   `json:"used_at"`
	CreatedAt instant    `json:"created_at"`
}

func presentKey(k auth.Key) keyReply {
	return keyReply{k.ID, k.Name, k.Hint, k.Roles, optional(k.Account), k.Disabled, (*instant)(k.UsedAt), instant(k.CreatedAt)}
}

func listKeys(c *call, page query.Page) (listReply[keyReply], error) {
	keys, err := auth.Keys(c.ctx, c.DB)
	if err != nil {
		return listReply[keyReply]{}, err
	}
	return pageOf(keys, page, func(k auth.Key) place { return place{k.CreatedAt, k.ID.String()} }, presentKey)
}

func getKey(c *call) (keyReply, error) {
	found, err := auth.FindKey(c.ctx, c.DB, idOf[auth.KeyID](c))
	return presentKey(found), err
}

type keyBody struct {
	Name    string        `json:"name"`
	Roles   []string      `json:"roles"`
	Account ident.Account `json:"account"`
}

type newKeyReply struct {
	keyReply
	Key string `json:"key"`
}

func createKey(c *call, body keyBody) (newKeyReply, error) {
	created, token, err := auth.CreateKey(c.ctx, c.DB, c.actor, auth.NewKey{Name: body.Name, Roles: parseRoles(body.Roles), Account: body.Account})
	return newKeyReply{presentKey(created), token.Reveal()}, renameRoleField(err)
}

type keyChangesBody struct {
	Name     *string        `json:"name"`
	Roles    *[]string      `json:"roles"`
	Account  *ident.Account `json:"account"`
	Disabled *bool          `json:"disabled"`
	Reason   string         `json:"reason"`
}

func changeKey(c *call, body keyChangesBody) (keyReply, error) {
	changes := auth.KeyChanges{Name: body.Name, Roles: ifAny(body.Roles, parseRoles), Account: body.Account, Disabled: body.Disabled, Reason: body.Reason}
	if err := auth.ChangeKey(c.ctx, c.DB, c.actor, idOf[auth.KeyID](c), changes); err != nil {
		return keyReply{}, renameRoleField(err)
	}
	return getKey(c)
}

// removeKey only disables the key, so that a retry under its replacement still finds the idempotency key.
func removeKey(c *call) error {
	return auth.DisableKey(c.ctx, c.DB, c.actor, idOf[auth.KeyID](c), auth.NoReason)
}
