package custom_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	token = `"auth": {"kind": "token", "query": "key"}`
	keys  = `"fields": {"message_id": "id", "status": "s"}`
)

func document(parts ...string) custom.Document {
	return custom.Document("{" + strings.Join(parts, ", ") + "}")
}

func auth(parts string) custom.Document { return document(`"auth": {`+parts+`}`, keys) }

func fields(parts string) custom.Document {
	return document(token, `"fields": {"status": "s", `+parts+`}`)
}

var wrongMappings = map[custom.Document]string{
	"":                 "mapping: is not JSON",
	"{\n\n\"auth\" 1}": "on line 3",
	"[]":               "mapping: must be an object",
	"null":             "mapping: must be an object",

	document(keys):          "mapping.auth.kind: is required",
	auth(`"kind": "oauth"`): `mapping.auth.kind: "oauth" is not one of token, basic, hmac`,
	auth(`"kind": "token"`): "name one of the two",
	auth(`"kind": "token", "query": "a", "header": "b"`):  "name one of the two",
	auth(`"kind": "token", "header": "X Key"`):            "mapping.auth.header: needs a header's name",
	auth(`"kind": "token", "query": "a", "secret": "b"`):  "mapping.auth.secret: is not a known field",
	auth(`"kind": "basic", "hash": "sha1"`):               "mapping.auth: has a field that basic does not take",
	auth(`"kind": "hmac"`):                                "mapping.auth.header: needs a header's name",
	auth(`"kind": "hmac", "header": "S", "hash": "md5"`):  `mapping.auth.hash: "md5" is not one of`,
	auth(`"kind": "hmac", "header": "S", "signed": "hi"`): "mapping.auth.signed: must hold {body}",

	auth(`"kind": "hmac", "header": "S", "signed": "{url}"`):             "mapping.auth.signed: must hold {body}",
	auth(`"kind": "hmac", "header": "S", "signed": "{body}{nonce}"`):     "mapping.auth.signed: has {nonce}",
	auth(`"kind": "hmac", "header": "S", "signed": "{body}{body}"`):      "mapping.auth.signed: has {body} twice",
	auth(`"kind": "hmac", "header": "S", "signed": "{body}{header:s}"`):  "the signature's own header",
	auth(`"kind": "hmac", "header": "S", "signed": "{timestamp}{body}"`): "mapping.auth.timestamp_header: is required",
	auth(`"kind": "hmac", "header": "S", "timestamp_header": "T"`):       "mapping.auth.signed: must hold {timestamp}",

	document(`"auth": {"kind": "hmac", "header": "S"}`, `"fields": {"message_id": "?id", "status": "s"}`): "is in the URL, which is not signed",

	document(token): "mapping.fields.message_id: is required",
	document(token, `"fields": {"message_id": "id"}`):      "mapping.fields.status: is required",
	fields(`"id": "id"`):                                   `mapping.fields: "id" is not one of message_id,`,
	fields(`"message_id": {"path": "id"}`):                 "mapping.fields.message_id: must be a string or a number",
	fields(`"message_id": []`):                             "mapping.fields.message_id: must be a path, or a list",
	fields(`"message_id": ["a","b","c","d","e","f"]`):      "a list of 1 to 5",
	fields(`"message_id": ""`):                             "is not a path",
	fields(`"message_id": "a..b"`):                         "has an empty step",
	fields(`"message_id": "{a}:{b"`):                       "has a brace that is not one of a pair",
	fields(`"message_id": "{a}{b}"`):                       "needs a mark",
	fields(`"message_id": "a", "message_id": "b"`):         "mapping.fields.message_id: is given twice",
	document(token, keys, `"format": "xml"`):               `mapping.format: "xml" is not one of json, form`,
	document(token, keys, `"Format": "json"`):              "mapping.Format: is not a known field",
	document(token, keys, `"reply": "\u0000"`):             "mapping.reply: must be text with no NUL",
	document(token, keys, `"bills": ["billed"]`):           `mapping.bills: "billed" is not one of queued,`,
	document(token, keys, `"bills": []`):                   "mapping.bills: is empty",
	document(token, keys, `"statuses": {"OK": "done"}`):    `mapping.statuses.OK: "done" is not one of`,
	document(token, keys, `"constants": {"segments": -1}`): `mapping.constants.segments: "-1" is not a whole number`,

	fields(`"message_id": "list.*"`):                         "has a wildcard",
	fields(`"message_id": "to", "to": "to"`):                 "mapping.fields.message_id: is the same as to",
	fields(`"message_id": "id", "account": "?key"`):          "mapping.fields.account: is the token's parameter",
	auth(`"kind": "token", "header": "host"`):                "mapping.auth.header: cannot be Host",
	auth(`"kind": "token", "header": "K", "prefix": "a\n"`):  "mapping.auth.prefix: holds a character",
	document(token, keys, `"constants": {"coding": "nope"}`): "is neither a character set",

	document(token, keys, `"format": "form"`, `"events": "a"`):                           "mapping.events: is for a list in a JSON body",
	document(token, keys, `"statuses": {"OK": "sent", "ok": "failed"}`):                  "means both sent and failed",
	document(token, keys, `"constants": {"message_id": "1"}`):                            "mapping.constants.message_id: cannot be the same for every event",
	document(token, keys, `"constants": {"status": "arrived"}`):                          `mapping.constants.status: "arrived" is not one of`,
	document(token, keys, `"shapes": [{"when": {"has": "a"}}, {}]`):                      "mapping.shapes[1].when: needs has",
	document(token, keys, `"shapes": [{"when": {"field": "a"}}]`):                        "mapping.shapes[0].when.equals: is required",
	document(token, `"shapes": [{"when": {"has": "a"}, "fields": {"message_id": "a"}}]`): "mapping.shapes[0].fields.status: is required",

	document(token, keys, `"shapes": [`+strings.Repeat(`{"when": {"has": "a"}},`, 20)+`{"when": {"has": "a"}}]`): "has 21 shapes; the limit is 20",
	document(token, keys, fmt.Sprintf(`"help": %q`, strings.Repeat("a", custom.MaxMappingBytes))):                "is over the limit of 16 KiB",
}

func TestAWrongMappingIsRefusedWithItsPartAndTheCause(t *testing.T) {
	t.Parallel()
	for wrong, want := range wrongMappings {
		_, err := custom.Read(wrong)
		require.True(t, fault.Is(err, fault.KindInvalid), "%.200s: %v", wrong, err)
		assert.ErrorContains(t, err, want, "%.200s", wrong)
	}
}

func TestEachPresetReadsTheSameFromItsOwnDocument(t *testing.T) {
	t.Parallel()
	for _, name := range custom.Presets {
		preset, err := custom.FindPreset(strings.ToUpper(string(name)))
		require.NoError(t, err)
		require.NotNil(t, preset, name)
		again, err := custom.Read(custom.Document(preset.Document().Indented()))
		require.NoError(t, err)
		assert.Equal(t, preset.Document(), again.Document())
	}
}
