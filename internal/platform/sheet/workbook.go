package sheet

import (
	"encoding/xml"
	"io"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Workbooks are read part by part with archive/zip and encoding/xml. excelize's row
// iterator does not say whether a cell is a number, a date or text, which is what keeps
// 1.234 from being ambiguous, and it takes broken XML for the end of the sheet. Its
// calls that do tell a cell's type load the whole sheet: 1.7 GB for a million rows.

// Each sheet's header is held while the file is read.
const maxSheets = 64

// A workbook's cells may hold as much text as a CSV file, or this many times the workbook's size: real text packs no better.
const maxExpansion = 10

type workbook struct {
	archive archive
	strings *sharedStrings
	hidden  []grid
	// formats has an element for each cell style.
	formats  []format
	date1904 bool
	// merges counts the merged cells of all sheets, and expanded the bytes of text that their cells have given.
	merges, expanded, maxExpanded int
}

func openWorkbook(file File) (source, error) {
	book := &workbook{strings: &sharedStrings{}, maxExpanded: max(MaxBytes, maxExpansion*int(file.Size()))}
	grids, err := book.open(file)
	if err != nil {
		book.strings.close()
		return source{}, damaged(err)
	}
	return source{grids: grids, hidden: book.hidden, strings: book.strings}, nil
}

func (w *workbook) open(file File) (grids []grid, err error) {
	if w.archive, err = unzip(file); err != nil {
		return nil, err
	}
	main := w.archive.mainPart()
	if err := refuseOtherArchive(w.archive, main); err != nil {
		return nil, err
	}
	var contents struct {
		XMLName    xml.Name
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.archive.load(main, &contents); err != nil {
		return nil, err
	}
	if contents.XMLName.Local != "workbook" {
		return nil, invalid("this is a text document or a presentation, not a workbook; copy its table to a spreadsheet, and save that as .xlsx or CSV")
	}
	w.date1904 = contents.Properties.Date1904
	worksheets, err := w.followLinks(main)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, listed := range contents.Sheets {
		part, found := worksheets[listed.Link]
		if !found || seen[part] {
			continue
		}
		// A part that many sheets name would otherwise multiply the limit on unpacked bytes.
		seen[part] = true
		if listed.State != "" && listed.State != "visible" {
			w.hidden = append(w.hidden, grid{sheet: listed.Name, scan: (&worksheet{book: w, part: part}).scan})
			continue
		}
		if len(grids) == maxSheets {
			return nil, fault.TooLarge("the workbook has more than the limit of %d sheets; copy the data to a workbook of its own", maxSheets)
		}
		sheet, err := w.openSheet(part)
		if err != nil {
			return nil, err
		}
		grids = append(grids, grid{sheet: listed.Name, date1904: w.date1904, scan: sheet.scan})
	}
	return grids, nil
}

func (w *workbook) openSheet(part string) (*worksheet, error) {
	sheet := &worksheet{book: w, part: part}
	return sheet, w.archive.read(part, func(content io.Reader) (err error) {
		sheet.merges, err = readMerges(content, maxMerges-w.merges)
		w.merges += len(sheet.merges)
		return err
	})
}

// followLinks loads the styles and the shared texts, and returns the worksheets' parts by their links' IDs.
func (w *workbook) followLinks(main string) (map[string]string, error) {
	links, err := w.archive.links(main)
	if err != nil {
		return nil, err
	}
	worksheets := map[string]string{}
	var styles, texts string
	for _, link := range links {
		switch {
		case link.is("worksheet"):
			worksheets[link.ID] = link.Target
		case link.is("styles"):
			styles = link.Target
		case link.is("sharedStrings"):
			texts = link.Target
		}
	}
	// Some programs link to these two even where they write neither.
	if w.archive[styles] != nil {
		err = w.loadFormats(styles)
	}
	if err == nil && w.archive[texts] != nil {
		err = w.archive.stream(texts, w.strings.load)
	}
	return worksheets, err
}
