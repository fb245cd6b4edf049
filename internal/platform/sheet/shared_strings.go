package sheet

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Each costs four bytes of memory. This is five columns of distinct texts on a full sheet.
const maxSharedStrings = 5 << 20

// sharedStrings keeps a workbook's texts, which its cells name by index, on disk.
type sharedStrings struct {
	file *os.File
	ends []uint32
}

func (s *sharedStrings) load(input *tokens) (err error) {
	if s.file, err = os.CreateTemp("", "hookledger-strings-"); err != nil {
		return err
	}
	// A file with no name is gone once it is closed, also after a crash.
	if err := os.Remove(s.file.Name()); err != nil {
		return err
	}
	output := bufio.NewWriter(s.file)
	var end uint32
	for {
		token, err := input.Token()
		if errors.Is(err, io.EOF) {
			return output.Flush()
		}
		if err != nil {
			return err
		}
		if element, starts := token.(xml.StartElement); !starts || element.Name.Local != "si" {
			continue
		}
		if len(s.ends) == maxSharedStrings {
			return fault.TooLarge("the workbook has more than the limit of %d different texts; save its data as CSV", maxSharedStrings)
		}
		text, _, err := readText(input)
		if err != nil {
			return err
		}
		if _, err := output.WriteString(text); err != nil {
			return err
		}
		end += uint32(len(text)) // The whole workbook is within maxUnpackedBytes.
		s.ends = append(s.ends, end)
	}
}

func (s *sharedStrings) at(reference string) (string, error) {
	index, err := strconv.Atoi(reference)
	if err != nil || index < 0 || index >= len(s.ends) {
		return "", zip.ErrFormat
	}
	var start uint32
	if index > 0 {
		start = s.ends[index-1]
	}
	text := make([]byte, s.ends[index]-start)
	_, err = s.file.ReadAt(text, int64(start))
	return string(text), err
}

func (s *sharedStrings) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
