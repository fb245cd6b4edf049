package sheet

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Workbooks are read part by part with archive/zip and encoding/xml. excelize's row
// iterator does not say whether a cell is a number, a date or text, which is what keeps
// 1.234 from being ambiguous, and it takes broken XML for the end of the sheet. Its
// calls that do tell a cell's type load the whole sheet: 1.7 GB for a million rows.

const (
	// A full sheet of a million rows and twenty columns unpacks to less than this.
	maxUnpackedBytes = 1 << 30
	// The parts that are held whole (sheet list, styles) are kilobytes in a real workbook.
	maxSmallPartBytes = 8 << 20
	// archive/zip holds the whole directory, at several times its size in the file.
	maxDirectoryBytes = 1 << 20
	// Each sheet's header is held while the file is read.
	maxSheets = 64
)

type workbook struct {
	archive *zip.Reader
	strings *sharedStrings
	// formats has an element for each cell style.
	formats  []format
	date1904 bool
}

type format uint8

const (
	generalFormat format = iota
	textFormat
	dateFormat
)

// builtInTextFormat is the number format "@".
const builtInTextFormat = 49

type relationships struct {
	Links []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`
}

func openWorkbook(file File) (source, error) {
	book := &workbook{strings: &sharedStrings{}}
	grids, err := book.open(file)
	if err != nil {
		book.strings.close()
		return source{}, damaged(err)
	}
	return source{grids: grids, strings: book.strings}, nil
}

func (w *workbook) open(file File) ([]grid, error) {
	if err := w.unzip(file); err != nil {
		return nil, err
	}
	var contents struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var parts relationships
	if err := errors.Join(w.load("xl/workbook.xml", &contents), w.load("xl/_rels/workbook.xml.rels", &parts)); err != nil {
		return nil, err
	}
	w.date1904 = contents.Properties.Date1904

	worksheets := map[string]string{}
	others := map[string]string{}
	for _, link := range parts.Links {
		name, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			name = path.Join("xl", name)
		}
		if kind := path.Base(link.Type); kind == "worksheet" {
			worksheets[link.ID] = name
		} else {
			others[kind] = name
		}
	}
	if name, found := others["styles"]; found {
		if err := w.loadFormats(name); err != nil {
			return nil, err
		}
	}
	if name, found := others["sharedStrings"]; found {
		if err := w.stream(name, w.strings.load); err != nil {
			return nil, err
		}
	}
	var grids []grid
	seen := map[string]bool{}
	for _, sheet := range contents.Sheets {
		name, found := worksheets[sheet.Link]
		if !found || seen[name] || (sheet.State != "" && sheet.State != "visible") {
			continue
		}
		// A part that many sheets name would otherwise multiply the limit on unpacked bytes.
		seen[name] = true
		grids = append(grids, grid{sheet: sheet.Name, date1904: w.date1904, scan: func(visit func(record) error) error {
			return w.scan(name, visit)
		}})
	}
	if len(grids) > maxSheets {
		return nil, fault.TooLarge("the workbook has more than the limit of %d sheets; copy the data to a workbook of its own", maxSheets)
	}
	return grids, nil
}

func (w *workbook) unzip(file File) (err error) {
	directory := &metered{File: file, left: maxDirectoryBytes}
	if w.archive, err = zip.NewReader(directory, file.Size()); err != nil {
		return err
	}
	directory.lifted = true
	// archive/zip fails a part that unpacks to more than it states.
	var unpacked uint64
	for _, part := range w.archive.File {
		if unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1); unpacked > maxUnpackedBytes {
			return fault.TooLarge("the workbook unpacks to more than the limit of 1 GiB; save its data as CSV")
		}
	}
	return nil
}

// metered bounds what is read until it is lifted.
type metered struct {
	File
	left   int
	lifted bool
}

func (m *metered) ReadAt(buffer []byte, offset int64) (int, error) {
	if m.left -= len(buffer); m.left < 0 && !m.lifted {
		return 0, fault.TooLarge("the workbook has too many parts; save its data as CSV")
	}
	return m.File.ReadAt(buffer, offset)
}

func (w *workbook) load(name string, into any) error {
	part, err := w.archive.Open(name)
	if err != nil {
		return zip.ErrFormat
	}
	defer part.Close()
	return xml.NewTokenDecoder(newTokens(io.LimitReader(part, maxSmallPartBytes), true)).Decode(into)
}

func (w *workbook) stream(name string, read func(*tokens) error) error {
	part, err := w.archive.Open(name)
	if err != nil {
		return zip.ErrFormat
	}
	defer part.Close()
	return read(newTokens(part, false))
}

// What a number format prints as it stands, such as "days" or [Red], says nothing of dates.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)`)

func (w *workbook) loadFormats(name string) error {
	var styles struct {
		Custom []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := w.load(name, &styles); err != nil {
		return err
	}
	// The built-in formats are fixed by ECMA-376.
	formats := map[int]format{builtInTextFormat: textFormat}
	for _, span := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}} {
		for id := span[0]; id <= span[1]; id++ {
			formats[id] = dateFormat
		}
	}
	for _, custom := range styles.Custom {
		formats[custom.ID] = generalFormat
		if strings.ContainsAny(formatLiterals.ReplaceAllString(custom.Code, ""), "ymdhYMDH") {
			formats[custom.ID] = dateFormat
		}
	}
	for _, style := range styles.Cells {
		w.formats = append(w.formats, formats[style.Format])
	}
	return nil
}

// damaged blames the workbook for any error that is not ours or already explained.
func damaged(err error) error {
	_, ours := errors.AsType[*fs.PathError](err)
	if err == nil || ours || fault.As(err) != nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return invalid("this is not a whole xlsx workbook; open it in a spreadsheet and save it again as .xlsx or CSV")
}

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

func newTokens(input io.Reader, whole bool) *tokens {
	t := &tokens{input: input, whole: whole}
	t.decoder = xml.NewDecoder(t)
	return t
}

func (t *tokens) Read(buffer []byte) (int, error) {
	if t.tokenBytes > maxRowBytes {
		return 0, fault.TooLarge("the workbook has a cell larger than the limit of 1 MiB")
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
