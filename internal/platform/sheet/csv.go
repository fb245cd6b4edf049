package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The separators that are tried, the most usual first.
const separators = ",;\t|"

var separatorLine = regexp.MustCompile(`^(?i)"?sep=([[:punct:]\t])"?[,;]*(\r\n|\r|\n)`)

func decode(file File) *bufio.Reader {
	content := io.NewSectionReader(file, 0, file.Size())
	return bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), 64<<10)
}

func openText(file File, head []byte) source {
	candidates, skip := []byte(separators), 0
	if stated := separatorLine.FindSubmatch(head); stated != nil {
		// Excel hides this line and does not count it as a row.
		candidates, skip = stated[1], len(stated[0])
	}
	var text source
	for _, separator := range candidates {
		text.grids = append(text.grids, grid{separator: separator, scan: func(visit func(record) error) error {
			input := decode(file)
			if _, err := input.Discard(skip); err != nil {
				return err
			}
			return (&splitter{input: input, separator: separator}).scan(visit)
		}})
	}
	return text
}

// splitter cuts text into cells. encoding/csv will not do: it ends no line at a lone CR
// and bounds no row. Its strict mode refuses ="…" and a space after a closing quote, and
// its lazy mode lets one stray quote swallow the rows below it without a word.
type splitter struct {
	input     *bufio.Reader
	separator byte
	row       record
	rowBytes  int
	cell      []byte
}

func (s *splitter) scan(visit func(record) error) error {
	for {
		err := s.readRow()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if filled(s.row.cells) {
			if err := visit(s.row); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

func (s *splitter) readRow() error {
	s.row, s.rowBytes = record{number: s.row.number + 1, cells: s.row.cells[:0]}, 0
	mayOpen := true
	for {
		char, err := s.readByte()
		switch {
		case err != nil:
			s.endCell()
			return err
		case char == '\n' || char == '\r':
			if char == '\r' {
				s.skip('\n')
			}
			s.endCell()
			return nil
		case char == s.separator:
			s.endCell()
			mayOpen = true
		case char == '"' && mayOpen:
			if err := s.readQuoted(); err != nil {
				return err
			}
			mayOpen = false
		default:
			s.cell = append(s.cell, char)
			mayOpen = mayOpen && (char == ' ' || char == '\t' || char == '=')
		}
	}
}

func (s *splitter) readQuoted() error {
	// In ="…" the quotes stay, for cell.value to take off with the equals sign.
	formula := bytes.IndexByte(s.cell, '=') >= 0
	if formula {
		s.cell = append(s.cell, '"')
	}
	for {
		char, err := s.readByte()
		if errors.Is(err, io.EOF) {
			return s.strayQuote()
		}
		if err != nil {
			return err
		}
		if char == '"' && formula {
			s.cell = append(s.cell, '"')
		}
		if char == '"' && !s.skip('"') {
			break
		}
		s.cell = append(s.cell, char)
	}
	for s.skip(' ') {
		s.rowBytes++
	}
	if next, _ := s.input.Peek(1); len(next) == 1 && next[0] != s.separator && next[0] != '\n' && next[0] != '\r' &&
		bytes.ContainsAny(s.cell, "\r\n") {
		// What closed the quote was the start of another, some rows further down.
		return s.strayQuote()
	}
	return nil
}

func (s *splitter) strayQuote() error {
	return invalid(`row %d: a quotation mark (") opens a cell and nothing closes it; remove it, or check that the file is whole`, s.row.number)
}

func (s *splitter) readByte() (byte, error) {
	if s.rowBytes++; s.rowBytes > maxRowBytes || len(s.row.cells) > maxCells {
		return 0, invalid(`row %d is longer than the limit of 1 MiB and %d cells; look there for a quotation mark (") that is never closed`,
			s.row.number, maxCells)
	}
	return s.input.ReadByte()
}

// skip takes the next byte if it is char. An error shows again at the next read.
func (s *splitter) skip(char byte) bool {
	if next, _ := s.input.Peek(1); len(next) == 0 || next[0] != char {
		return false
	}
	_, _ = s.input.Discard(1)
	return true
}

func (s *splitter) endCell() {
	s.row.cells = append(s.row.cells, cell{text: string(s.cell)})
	s.cell = s.cell[:0]
}
