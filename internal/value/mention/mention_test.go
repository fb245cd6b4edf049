package mention_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/value/mention"
)

func TestIn(t *testing.T) {
	t.Parallel()
	for body, want := range map[string][]string{
		`{"id": "m-1", "to": "+1 (202) 555-0101", "text": "two words", "n": {"from": 447911123456}}`: {"acme", "m-1", "+12025550101", "447911123456", "+447911123456"},
		`[{"id": "m-1", "kept": "known", "to": "+120255`:                                             {"acme", "m-1", "+120255"},
		"{\"text\": \"a\nb\", \"to\": \"+12025550101\"}":                                             {"acme", "to", "+12025550101"},
		`{'to': '+12025550101'}`:                                                                     {"acme", "to", "+12025550101"},
		`MessageSid=SM1&To=whatsapp%3A%2B12025550101&Body=two+words&Bad=%zz`:                         {"acme", "SM1", "whatsapp:+12025550101", "+12025550101"},
		"\x00\xff=\x00": {"acme"},
	} {
		assert.Equal(t, want, mention.In("/webhooks/main?account=acme", []byte(body), "known"), body)
	}
}
