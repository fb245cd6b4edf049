package standard

import (
	"crypto/ed25519"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	sharedPrefix  = "whsec_"
	publicPrefix  = "whpk_"
	privatePrefix = "whsk_"
	// Each v1a signature costs a pass over the body. A sender that rotates keys lists two or three.
	maxPublicSignatures = 5
)

// ErrPublicKey means that Sign was given the half of a key pair that only verifies.
var ErrPublicKey = errors.New("a whpk_ public key cannot sign; use its whsk_ private key or a whsec_ secret")

type names struct{ id, timestamp, signature string }

var (
	specified = names{"Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"}
	svix      = names{"Svix-Id", "Svix-Timestamp", "Svix-Signature"}
)

// headerNames picks one family of headers, so that the ID that is keyed is the ID that was signed.
func headerNames(header http.Header) names {
	if svix.present(header) > specified.present(header) {
		return svix
	}
	return specified
}

func (n names) present(header http.Header) (count int) {
	for _, name := range []string{n.id, n.timestamp, n.signature} {
		if header.Get(name) != "" {
			count++
		}
	}
	return count
}

// decodeKey returns a key's prefix, which is optional on a shared secret, and its bytes.
func decodeKey(key secret.Text) (prefix string, raw []byte, err error) {
	text := strings.TrimSpace(key.Reveal())
	prefix = sharedPrefix
	for _, other := range []string{publicPrefix, privatePrefix} {
		if strings.HasPrefix(text, other) {
			prefix = other
		}
	}
	raw, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(text, prefix), "="))
	switch {
	case err != nil || len(raw) == 0:
		return "", nil, fault.Invalid("secret", "must be whsec_ or whpk_ followed by base64")
	case prefix == publicPrefix && len(raw) != ed25519.PublicKeySize:
		return "", nil, fault.Invalid("secret", "holds %d bytes; an ed25519 public key has %d", len(raw), ed25519.PublicKeySize)
	case prefix == privatePrefix && len(raw) != ed25519.SeedSize && len(raw) != ed25519.PrivateKeySize:
		return "", nil, fault.Invalid("secret", "is not an ed25519 private key")
	}
	return prefix, raw, nil
}

// CheckSecret takes a shared secret of any length, as Svix does, or a public key.
func (Provider) CheckSecret(candidate secret.Text) error {
	prefix, _, err := decodeKey(candidate)
	if prefix == privatePrefix {
		return fault.Invalid("secret", "is the sender's private key; paste its whpk_ public key instead")
	}
	return err
}

// NewKey makes a whsec_ secret.
func (Provider) NewKey() provider.Key { return provider.SharedKey(sharedPrefix + secret.Random()) }

// Verify checks v1 signatures with a shared secret, and v1a with a public key.
func (Provider) Verify(request provider.Request, key secret.Text) (time.Time, *provider.Refusal) {
	names := headerNames(request.Header)
	for _, name := range []string{names.signature, names.id, names.timestamp} {
		if request.Header.Get(name) == "" {
			return time.Time{}, provider.MissingHeader(strings.ToLower(name))
		}
	}
	timestamp := request.Header.Get(names.timestamp)
	signedAt, ok := provider.SignedTime(timestamp)
	if !ok {
		return time.Time{}, provider.Unreadable("The %s header is not a time in Unix seconds.", strings.ToLower(names.timestamp))
	}
	listed := strings.Join(request.Header.Values(names.signature), " ")
	if refusal := check(listed, request.Header.Get(names.id)+"."+timestamp+".", request.Body, key); refusal != nil {
		return time.Time{}, refusal
	}
	return signedAt, nil
}

func check(listed, lead string, body []byte, key secret.Text) *provider.Refusal {
	shared, public := signatures(listed, "v1,"), signatures(listed, "v1a,")
	prefix, raw, _ := decodeKey(key)
	switch {
	case len(shared)+len(public) == 0:
		return provider.Unreadable(`The signature header lists nothing of the form "v1,BASE64" or "v1a,BASE64".`)
	case prefix == sharedPrefix && len(shared) > 0:
		expected := provider.MAC(raw, lead, body)
		for _, signature := range shared {
			if hmac.Equal(signature, expected) {
				return nil
			}
		}
	case prefix == publicPrefix && len(public) > maxPublicSignatures:
		return provider.Unreadable("The signature header lists %d v1a signatures; the limit is %d.", len(public), maxPublicSignatures)
	case prefix == publicPrefix && len(public) > 0:
		signed := append([]byte(lead), body...)
		for _, signature := range public {
			if ed25519.Verify(raw, signed, signature) {
				return nil
			}
		}
	default:
		return provider.Mismatch("The signature is not of the secret's kind: v1 needs a whsec_ secret, and v1a a whpk_ public key.")
	}
	return provider.Mismatch("The signature does not match: the sender has another secret, or the ID, time or body changed on the way.")
}

// signatures decodes the listed signatures of one version, and skips all else.
func signatures(listed, version string) (found [][]byte) {
	for item := range strings.FieldsSeq(listed) {
		if encoded, ok := strings.CutPrefix(item, version); ok {
			if signature, err := base64.StdEncoding.DecodeString(encoded); err == nil {
				found = append(found, signature)
			}
		}
	}
	return found
}

// SignBody returns the three headers that sign any body, with a whsec_ secret or a whsk_ private key.
func SignBody(id string, at time.Time, body []byte, key secret.Text) (http.Header, error) {
	prefix, raw, err := decodeKey(key)
	if err != nil {
		return nil, err
	}
	timestamp := strconv.FormatInt(at.Unix(), 10)
	lead := id + "." + timestamp + "."
	var signature string
	switch prefix {
	case publicPrefix:
		return nil, ErrPublicKey
	case privatePrefix:
		private := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize])
		signature = "v1a," + base64.StdEncoding.EncodeToString(ed25519.Sign(private, append([]byte(lead), body...)))
	default:
		signature = "v1," + base64.StdEncoding.EncodeToString(provider.MAC(raw, lead, body))
	}
	return http.Header{specified.id: {id}, specified.timestamp: {timestamp}, specified.signature: {signature}}, nil
}
