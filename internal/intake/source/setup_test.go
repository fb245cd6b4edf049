package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLocalOnly(t *testing.T) {
	t.Parallel()
	for publicURL, want := range map[string]bool{
		"http://127.0.0.1:8080": true, "http://[::1]:8080": true, "http://0.0.0.0": true, "http://LocalHost": true, "http://app.localhost": true,
		"https://hooks.example.com": false, "https://localhost.example.com": false, "https://notlocalhost": false, "http://192.0.2.1": false,
	} {
		assert.Equal(t, want, LocalOnly(publicURL), publicURL)
	}
}
