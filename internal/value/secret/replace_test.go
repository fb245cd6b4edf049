package secret_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/value/secret"
)

func TestReplaceFindsASecretUnderAnyThreeEscapes(t *testing.T) {
	t.Parallel()
	const key, around = `/a+b&c"d=`, `é %41 \n `
	escapes := []func(string) string{
		strings.Clone, url.QueryEscape, url.PathEscape,
		strings.NewReplacer("%", "%25", "+", "%2b").Replace,
		strings.NewReplacer(`\`, `\\`, "/", `\/`, `"`, `\"`).Replace,
		strings.NewReplacer(`\`, `\\`, "+", `\u002B`, "&", `\u0026`, `"`, `\u0022`).Replace,
	}
	for _, inner := range escapes {
		for _, middle := range escapes {
			for _, outer := range escapes {
				written := func(text string) string { return outer(middle(inner(around + text + around + text))) }
				assert.Equal(t, written("X"), secret.Text(key).Replace(written(key), "X"))
				assert.Equal(t, written(key[1:]), secret.Text(key).Replace(written(key[1:]), "X"))
			}
		}
	}
	assert.Equal(t, "key=X", secret.Text("a~b").Replace("key=a%7Eb", "X"))
}
