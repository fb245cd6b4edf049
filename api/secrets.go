package api

import (
	"time"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func secretRoutes() []route {
	return []route{
		getBy("/sources/:name/secrets", auth.Administer, (*query.Reader).Page, listSecrets),
		post("/sources/:name/secrets", auth.Administer, addSecret).creates(),
		remove("/sources/:name/secrets/:id", auth.Administer, revokeSecret),
	}
}

type secretReply struct {
	ID        source.SecretID `json:"id"`
	Purpose   source.Purpose  `json:"purpose"`
	Secret    string          `json:"secret,omitempty"`
	CreatedAt instant         `json:"created_at"`
	ExpiresAt *instant        `json:"expires_at"`
	RevokedAt *instant        `json:"revoked_at"`
}

func presentSecret(s source.Secret) secretReply {
	return secretReply{ID: s.ID, Purpose: s.Purpose, CreatedAt: instant(s.CreatedAt), ExpiresAt: (*instant)(s.ExpiresAt), RevokedAt: (*instant)(s.RevokedAt)}
}

func listSecrets(c *call, page query.Page) (listReply[secretReply], error) {
	if _, err := getSource(c); err != nil {
		return listReply[secretReply]{}, err
	}
	secrets, err := source.Secrets(c.ctx, c.DB, c.source())
	if err != nil {
		return listReply[secretReply]{}, err
	}
	return pageOf(secrets, page, func(s source.Secret) place { return place{s.CreatedAt, s.ID.String()} }, presentSecret)
}

type secretBody struct {
	Secret         secret.Text `json:"secret"`
	OverlapSeconds *int32      `json:"overlap_seconds"`
}

func addSecret(c *call, body secretBody) (secretReply, error) {
	overlap := ifAny(body.OverlapSeconds, func(seconds int32) time.Duration { return time.Duration(seconds) * time.Second })
	added, err := source.AddSecret(c.ctx, c.DB, c.Box, c.actor, c.source(), source.Rotation{Secret: body.Secret, Overlap: overlap})
	if bad := fault.As(err); bad != nil && bad.Field == "overlap" {
		return secretReply{}, fault.Invalid("overlap_seconds", "%s", bad.Message)
	}
	reply := presentSecret(added)
	reply.Secret = added.Text.Reveal()
	return reply, err
}

func revokeSecret(c *call) error {
	return source.RevokeSecret(c.ctx, c.DB, c.actor, c.source(), idOf[source.SecretID](c))
}
