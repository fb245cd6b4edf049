package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// tokens reads XML within bounds: encoding/xml itself has none on one token's
// size or on nesting.
type tokens struct {
	input   io.Reader
	decoder *xml.Decoder
	// whole is set for a part that is decoded into a struct, where each element costs memory.
	whole           bool
	elements, depth int
	tokenBytes      int
}

const (
	maxDepth = 64
	// Excel allows 65,490 cell styles, of a few elements each.
	maxWholeElements = 250_000
)

var errCellTooLarge = fault.TooLarge("the workbook has a cell larger than the limit of 1 MiB")

func newTokens(input io.Reader, whole bool) *tokens {
	t := &tokens{input: input, whole: whole}
	t.decoder = xml.NewDecoder(t)
	// A part is UTF-8 or UTF-16, and archive.read has decoded it.
	t.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return t
}

func (t *tokens) Read(buffer []byte) (int, error) {
	if t.tokenBytes > maxRowBytes {
		return 0, errCellTooLarge
	}
	count, err := t.input.Read(buffer)
	t.tokenBytes += count
	return count, err
}

// Token returns io.EOF only where every element was closed.
func (t *tokens) Token() (xml.Token, error) {
	t.tokenBytes = 0
	token, err := t.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		t.depth++
		t.elements++
	case xml.EndElement:
		t.depth--
	}
	if t.depth > maxDepth || (t.whole && t.elements > maxWholeElements) || (errors.Is(err, io.EOF) && t.depth != 0) {
		return nil, zip.ErrFormat
	}
	return token, err
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name == (xml.Name{Local: name}) {
			return attr.Value
		}
	}
	return ""
}
