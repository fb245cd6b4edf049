package catalog_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// FuzzMapping reads any document. One that compiles must keep its meaning when saved, read any request soundly, and pass its own samples.
func FuzzMapping(f *testing.F) {
	for _, preset := range custom.Presets {
		p := preset.Provider()
		for _, kind := range allTypes {
			if request, err := p.Sign(sample(kind), "", "user:key"); err == nil {
				f.Add(string(p.Document()), request.URL, string(request.Body))
			}
		}
	}
	f.Add(`{"auth":{"kind":"hmac","header":"S","signed":"{url}"},"format":"form","fields":{"message_id":"{a}-{?b}","status":"s"},"bills":["sent"]}`, "?a=1&b=2&s=sent", "")
	f.Add(`{"auth":{"kind":"basic"},"events":"a.0","fields":{"message_id":["a\\.b","c"],"text":"t","coding":"c"},"constants":{"status":"sent"}}`, "", `{"a":[[{"c":8,"t":"\ud83d"}]]}`)
	f.Fuzz(func(t *testing.T, document, address, body string) {
		request := provider.Request{URL: address, Body: []byte(body)}
		mapping, err := custom.Decode(custom.Document(document))
		var p *custom.Provider
		if err == nil {
			for _, place := range mapping.Outline(mapping.Sample(address, body)).Places {
				requireStorable(t, place.Path, place.Example)
			}
			p, err = custom.Compile(mapping)
		}
		if err != nil {
			require.True(t, fault.Is(err, fault.KindInvalid), err)
			require.Regexp(t, "^mapping", fault.As(err).Field)
			requireStorable(t, err.Error())
			return
		}
		requireStorable(t, string(p.Document()))
		saved, err := custom.Read(p.Document())
		require.NoError(t, err)
		items := p.Parse(request, provider.Settings{})
		requireSound(t, items)
		require.Equal(t, items, saved.Parse(request, provider.Settings{}))

		key := p.NewKey()
		if signed, err := p.Sign(sample("message.delivered"), endpoint, key.Signing); !errors.Is(err, provider.ErrCannotSend) {
			_, refusal := p.Verify(signed, key.Verifying)
			require.Nil(t, refusal)
		}
	})
}
