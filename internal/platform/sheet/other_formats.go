package sheet

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
)

const saveAs = "save it as .xlsx or CSV"

// Some systems export these under the name .xls.
var markup = regexp.MustCompile(`^(?i)\s*<(\?xml|!doctype|html|head|meta|table)\b`)

// refuseOtherFormat names what a file that is no zip archive is, unless it may be CSV. The head is decoded text.
func refuseOtherFormat(file File, head string) error {
	switch {
	case strings.HasPrefix(head, "\xd0\xcf\x11\xe0"):
		return refuseCompoundFile(file)
	case strings.HasPrefix(head, "%PDF-"):
		return invalid("this is a PDF, which has no cells to read; export the data from its source as .xlsx or CSV")
	case strings.HasPrefix(head, "\x1f\x8b"):
		return invalid("this is a gzip archive; unpack it, and import the .xlsx or CSV file inside")
	case markup.MatchString(head):
		return invalid("this is an HTML or XML file; if it holds a table, open it in a spreadsheet and " + saveAs)
	case strings.ContainsRune(head, 0):
		return invalid("this is neither CSV text nor an xlsx workbook; save it as CSV UTF-8 or .xlsx")
	}
	return nil
}

// refuseCompoundFile tells apart the two workbooks that share Microsoft's old container.
func refuseCompoundFile(file File) error {
	// Its directory's entries lie at multiples of their size, and start with a name in UTF-16.
	encrypted := strings.Join(strings.Split("EncryptedPackage", ""), "\x00")
	var entry [128]byte
	for input := bufio.NewReader(io.NewSectionReader(file, 0, file.Size())); string(entry[:len(encrypted)]) != encrypted; {
		_, err := io.ReadFull(input, entry[:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return invalid("this is an old .xls workbook; " + saveAs)
		}
		if err != nil {
			return err
		}
	}
	return invalid("this workbook is encrypted; open it, remove its password or protection, and " + saveAs)
}

// refuseOtherArchive names what a zip archive is, unless it may be an xlsx workbook with that main part.
func refuseOtherArchive(parts archive, main string) error {
	var numbers bool
	for name := range parts {
		numbers = numbers || strings.HasSuffix(name, ".iwa") || strings.HasSuffix(name, ".numbers/index.zip")
	}
	switch {
	case strings.HasSuffix(main, ".bin") || parts["/xl/workbook.bin"] != nil:
		return invalid("this is a binary .xlsb workbook; " + saveAs)
	case parts[main] != nil || parts["/[content_types].xml"] != nil:
		return nil
	case parts["/meta-inf/manifest.xml"] != nil:
		return invalid("this is an OpenDocument file (.ods); " + saveAs)
	case numbers:
		return invalid("this is an Apple .numbers file; in Numbers, export it to Excel (.xlsx) or CSV")
	}
	return invalid("this is a zip archive, not a workbook; unpack it, and import the .xlsx or CSV file inside")
}
