package vonage

import (
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const signatureHeader = "Authorization"

type claims struct {
	jwt.RegisteredClaims

	// PayloadHash ties the token to one body. Without it a token would sign any.
	PayloadHash string `json:"payload_hash"`
}

// The token's times are left to the source's window, which a replay measures from the first arrival.
var parser = jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithoutClaimsValidation())

// Verify checks the token, and that it was made for this body.
func (Provider) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	authorization := request.Header.Get(signatureHeader)
	if authorization == "" {
		return time.Time{}, provider.MissingHeader(signatureHeader)
	}
	scheme, encoded, _ := strings.Cut(authorization, " ")
	var stated claims
	token, err := parser.ParseWithClaims(strings.TrimSpace(encoded), &stated, func(*jwt.Token) (any, error) {
		return []byte(key.Reveal()), nil
	})
	switch {
	case !strings.EqualFold(scheme, "Bearer") || token == nil || errors.Is(err, jwt.ErrTokenMalformed):
		return time.Time{}, provider.Unreadable(`The Authorization header is not "Bearer" followed by a JSON Web Token.`)
	case token.Method != jwt.SigningMethodHS256:
		return time.Time{}, provider.Unreadable("The token is not signed with HS256.")
	case err != nil:
		return time.Time{}, provider.Mismatch("The token's signature does not match. Check that the secret is the signature secret of the API key that sent the message.")
	case stated.PayloadHash == "":
		return time.Time{}, provider.Unreadable("The token is genuine but has no payload_hash, so it does not vouch for this body.")
	case stated.IssuedAt == nil:
		return time.Time{}, provider.Unreadable("The token is genuine but has no iat, so its age is unknown.")
	case !provider.IsBodyHash(stated.PayloadHash, request.Body):
		return time.Time{}, provider.Mismatch("The token is genuine but its payload_hash is another body's: the body changed on the way.")
	}
	return provider.ClampedTime(stated.IssuedAt.Unix()), nil
}
