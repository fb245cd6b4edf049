package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"

	"github.com/hookledger/hookledger/internal/value/secret"
)

// newToken has 256 random bits, so a fast hash is enough to store it under.
func newToken(prefix string) secret.Text {
	return secret.Text(prefix + strings.ToLower(rand.Text()+rand.Text()))
}

func digest[T ~string](text T) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}
