package segment_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/value/segment"
)

func TestCount(t *testing.T) {
	t.Parallel()
	times := strings.Repeat
	for _, test := range []struct {
		name, text string
		want       int
	}{
		{"empty", "", 1},
		{"160 GSM-7", times("a", 160), 1},
		{"161 GSM-7", times("a", 161), 2},
		{"306 GSM-7", times("é", 306), 2},
		{"307 GSM-7", times("é", 307), 3},
		{"80 escaped", times("€", 80), 1},
		{"81 escaped", times("{", 81), 2},
		{"an escape is not split", times("a", 152) + "€" + times("a", 152), 3},
		{"70 Cyrillic", times("ж", 70), 1},
		{"71 Cyrillic", times("ж", 71), 2},
		{"134 Cyrillic", times("ж", 134), 2},
		{"135 Cyrillic", times("ж", 135), 3},
		{"one backtick makes it all UCS-2", times("a", 70) + "`", 2},
		{"no escapes in UCS-2", times("€", 69) + "ж", 1},
		{"35 surrogate pairs", times("👍", 35), 1},
		{"36 surrogate pairs", times("👍", 36), 2},
		{"a pair is not split", times("ж", 66) + "👍" + times("ж", 66), 3},
		{"a flag is not split", times("a", 65) + "🇬🇧" + times("a", 65), 3},
		{"a flag that fits", times("a", 63) + "🇬🇧" + times("a", 67), 2},
		{"a skin tone is not split", times("a", 65) + "👍🏽" + times("a", 65), 3},
		{"a family is not split", times("a", 60) + "👨\u200d👩\u200d👧" + times("a", 66), 3},
		{"an accent stays with its letter", times("a", 66) + "e\u0301" + times("a", 66), 3},
		{"CR LF may be split", times("a", 152) + "\r\n" + times("a", 152), 2},
		{"a character longer than a part is split", "e" + times("\u0301", 200), 3},
		{"broken UTF-8", times("\xff", 71), 2},
	} {
		assert.Equal(t, test.want, segment.Count(test.text), test.name)
	}
}
