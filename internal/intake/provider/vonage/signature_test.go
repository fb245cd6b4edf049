package vonage_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/vonage"
)

func TestTokens(t *testing.T) {
	t.Parallel()
	const key = "0123456789abcdef0123456789abcdef"
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("{}")))
	whole := jwt.MapClaims{"iat": 1, "exp": 2, "payload_hash": hash}
	for _, test := range []struct {
		method  jwt.SigningMethod
		key     any
		claims  jwt.MapClaims
		refusal string
	}{
		{jwt.SigningMethodHS256, []byte(key), whole, ""},
		{jwt.SigningMethodHS512, []byte(key), whole, "HS256"},
		{jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, whole, "HS256"},
		{jwt.SigningMethodHS256, []byte(key), jwt.MapClaims{"iat": 1}, "no payload_hash"},
		{jwt.SigningMethodHS256, []byte(key), jwt.MapClaims{"payload_hash": hash}, "no iat"},
	} {
		token, err := jwt.NewWithClaims(test.method, test.claims).SignedString(test.key)
		require.NoError(t, err)
		_, refusal := vonage.Provider{}.Verify(provider.Request{Header: http.Header{"Authorization": {"Bearer " + token}}, Body: []byte("{}")}, key)
		if test.refusal == "" {
			assert.Nil(t, refusal, "age is the window's to judge")
		} else {
			require.NotNil(t, refusal, test.refusal)
			assert.Contains(t, refusal.Detail, test.refusal)
		}
	}
}
