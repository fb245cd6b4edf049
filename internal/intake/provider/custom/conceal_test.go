package custom_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func digest(value secret.Text) secret.Text {
	return secret.Text(fmt.Sprintf("hidden.%.16x", sha256.Sum256([]byte(value))))
}

func TestNoSecretIsKeptWhereverItComes(t *testing.T) {
	t.Parallel()
	// Each holds the same telling word. The last is not the source's yet.
	const first, second, short, future = "the/SECRET+of-it", "me:another-SECRET", "SECRET", "a-future-SECRET"
	known := provider.Secrets{Texts: []secret.Text{first, second, short, "us:aSECRET", "us:my SECRET words"}, Digest: digest}
	inURL, basic := auth(`"kind": "token", "query": "key"`), auth(`"kind": "basic"`)
	credentials := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, test := range []struct {
		mapping             custom.Document
		query, header, body string
		// passesUnder is a mapping under which the stored request must pass as the key's.
		passesUnder custom.Document
		key         secret.Text
	}{
		{mapping: inURL, query: "key=" + url.QueryEscape(first) + "&old=" + second + "&again=" + short, passesUnder: inURL, key: first},
		{mapping: inURL, query: "key=" + first, body: `{"url": "https:\/\/a.test\/?key=the\/SECRET+of-it"}`, passesUnder: inURL, key: first},
		{mapping: inURL, query: "key=" + future, body: `{"url": "?key=` + future + `"}`, passesUnder: inURL, key: future},
		{mapping: inURL, query: "token=" + future, passesUnder: auth(`"kind": "token", "query": "token"`), key: future},
		{mapping: inURL, query: "k=" + short, passesUnder: auth(`"kind": "token", "query": "k"`), key: short},
		{mapping: inURL, query: "account=acme?key=" + first + "&" + second},
		{mapping: inURL, query: "key=" + first, body: "callback=" + url.QueryEscape("?key="+url.QueryEscape(first))},
		{mapping: basic, query: "p=aSECRET&url=us:my+SECRET+words@a.test", header: "Authorization: " + credentials("us:aSECRET")},
		{mapping: inURL, body: "id=1&key=" + future + "&k=" + short},
		{mapping: inURL, body: `{"key": "` + first + `"}`},
		{mapping: inURL, header: "X-Signature: Token " + first, passesUnder: auth(`"kind": "token", "header": "X-Signature", "prefix": "Token "`), key: first},
		{mapping: inURL, header: "Authorization: " + credentials("me:"+future), passesUnder: basic, key: "me:" + future},
		{mapping: basic, header: "Authorization: App " + first, passesUnder: auth(`"kind": "token", "header": "Authorization", "prefix": "App "`), key: first},
		{mapping: basic, query: "p=another-SECRET", header: "Authorization: " + credentials("you:another-SECRET")},
	} {
		all := http.Header{}
		if name, value, found := strings.Cut(test.header, ": "); found {
			all.Set(name, value)
		}
		p, request := mustRead(t, test.mapping), provider.Request{URL: "/?" + test.query, Header: http.Header{}, Body: []byte(test.body)}
		for _, name := range p.Traits().Headers {
			request.Header[name] = all[name]
		}
		kept := p.Conceal(request, all, known)
		assert.NotRegexp(t, `SECRET|Basic [A-Za-z0-9+/=]{12}`, fmt.Sprint(kept.URL, kept.Header, string(kept.Body)))
		if test.passesUnder != "" {
			_, refusal := mustRead(t, test.passesUnder).Verify(kept, digest(test.key))
			assert.Nil(t, refusal, "%+v", kept)
		}
	}

	untouched := provider.Request{URL: "/?key=" + short + "&text=hidden.+It's+a+SECRET&keyword=IT", Body: []byte("api-key=1&&")}
	kept := mustRead(t, inURL).Conceal(untouched, nil, known)
	assert.Equal(t, strings.Replace(untouched.URL, short, digest(short).Reveal(), 1), kept.URL)
	assert.Equal(t, untouched.Body, kept.Body)
}
