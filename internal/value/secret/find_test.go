package secret_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/secret"
)

func TestFindAgreesWithAPlainSearch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := make([]byte, 1+random.IntN(300))
		for i := range text {
			text[i] = "ab"[random.IntN(2)]
		}
		wanted := string(text[random.IntN(len(text)):][:1]) + string(text[random.IntN(len(text)):])
		wanted = wanted[:1+random.IntN(len(wanted))]
		require.Equal(t, strings.Index(string(text), wanted), secret.Text(wanted).Find(string(text)))
	}
}
