package custom

import (
	"strconv"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/hookledger/hookledger/internal/value/segment"
)

// smppCharsets are SMPP's values of data_coding that name a character set.
var smppCharsets = map[int]string{3: "ISO-8859-1", 6: "ISO-8859-5", 7: "ISO-8859-8", 8: "UTF-16BE", 13: "EUC-JP", 14: "EUC-KR"}

// decoderOf is for text that a gateway passes on as the network's bytes. coding is a character
// set's name, or SMPP's data_coding as digits or as its one byte. It is nil for any other.
func decoderOf(coding, defaultAlphabet string) func(raw string) string {
	number, err := strconv.Atoi(coding)
	if err != nil && len(coding) == 1 {
		number, err = int(coding[0]), nil
	}
	if err == nil {
		// From 0xF0, the low bits are a message class, and the alphabet is the default one.
		switch isDefault := number == 0 || number&^3 == 0xF0; {
		case isDefault && defaultAlphabet != "":
			return decoderOf(defaultAlphabet, "")
		case isDefault:
			return segment.FromGSM
		}
		coding = smppCharsets[number]
	}
	charset, _ := ianaindex.IANA.Encoding(coding)
	if charset == nil {
		return nil
	}
	return func(raw string) string {
		// A decoder replaces what it cannot read.
		decoded, _ := charset.NewDecoder().String(raw)
		return decoded
	}
}
