package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	// MinPasswordLength is in characters.
	MinPasswordLength = 8
	maxPasswordBytes  = 1024

	// Of OWASP's equally strong Argon2id settings, one that is light on memory.
	hashMemoryKiB = 9 * 1024
	hashPasses    = 4
	hashBytes     = 32
	// The PHC string format: a stored hash states its own cost, so the cost can rise later.
	hashFormat = "$argon2id$v=19$m=%d,t=%d,p=1$%s"

	// A flood of sign-ins waits for a slot, and past this is answered as our own trouble.
	hashTimeout = 20 * time.Second
)

// hashSlots keeps sign-ins from taking the memory and cores that intake needs.
var hashSlots = semaphore.NewWeighted(2)

func stretch(ctx context.Context, password secret.Text, salt []byte, memoryKiB, passes uint32) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hashTimeout)
	defer cancel()
	if err := hashSlots.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer hashSlots.Release(1)
	key := argon2.IDKey([]byte(password), salt, passes, memoryKiB, 1, hashBytes)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashFormat, memoryKiB, passes, encode(salt)+"$"+encode(key)), nil
}

// hashPassword checks a new password and hashes it.
func hashPassword(ctx context.Context, password secret.Text) (string, error) {
	switch {
	case utf8.RuneCountInString(password.Reveal()) < MinPasswordLength:
		return "", fault.Invalid("password", "must be at least %d characters long", MinPasswordLength)
	case len(password) > maxPasswordBytes:
		return "", fault.Invalid("password", "is %d bytes long; the limit is %d", len(password), maxPasswordBytes)
	}
	return stretch(ctx, password, []byte(rand.Text()), hashMemoryKiB, hashPasses)
}

// passwordMatches does the same work when there is no stored hash, so that its
// time does not tell who has an account.
func passwordMatches(ctx context.Context, stored string, password secret.Text) (bool, error) {
	memoryKiB, passes, saltAndKey := uint32(hashMemoryKiB), uint32(hashPasses), ""
	if stored != "" {
		if _, err := fmt.Sscanf(stored, hashFormat, &memoryKiB, &passes, &saltAndKey); err != nil {
			// Not wrapped, because an io.EOF would be taken for a lost database connection.
			return false, fmt.Errorf("reading a stored password hash: %s", err.Error())
		}
	}
	encodedSalt, _, _ := strings.Cut(saltAndKey, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false, fmt.Errorf("reading a stored password hash: %w", err)
	}
	computed, err := stretch(ctx, password, salt, memoryKiB, passes)
	return err == nil && subtle.ConstantTimeCompare([]byte(computed), []byte(stored)) == 1, err
}
