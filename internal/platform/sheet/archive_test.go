package sheet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestAWorkbooksPartsAreFoundByTheirLinks(t *testing.T) {
	t.Parallel()
	const strict = "http://purl.oclc.org/ooxml/officeDocument/relationships/"
	links := func(kindsAndTargets ...string) string {
		var list string
		for index := 0; index < len(kindsAndTargets); index += 2 {
			kind := kindsAndTargets[index]
			list += `<p:Relationship Id="` + kind + `" Type="` + strict + kind + `" Target="` + kindsAndTargets[index+1] + `"/>`
		}
		return `<p:Relationships xmlns:p="p">` + list + `</p:Relationships>`
	}
	const book = `<x:workbook xmlns:x="x" xmlns:link="r"><x:sheets><x:sheet name="Data" sheetId="9" link:id="worksheet"/></x:sheets></x:workbook>`
	const texts = "\ufeff<sst><si><t>id</t></si><si><t>amount</t></si><si><t>starts</t></si></sst>"
	const rows = `<x:worksheet xmlns:x="x"><x:sheetData><x:row><x:c xmlns:r="r" r="a1" t="s"><x:v>0</x:v></x:c><x:c t="s"><x:v> 1 </x:v></x:c>` +
		`<x:c t="s"><x:v>2</x:v></x:c></x:row><x:row><x:c><x:v>7</x:v></x:c><x:c><x:v>1.5</x:v></x:c>` +
		`<x:c t="d"><x:v>2026-01-15T18:30:00</x:v></x:c></x:row></x:sheetData></x:worksheet>`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + rows)
	require.NoError(t, err)
	for _, parts := range []map[string]string{
		{
			"_rels/.rels": links("officeDocument", "book.xml"), "book.xml": book,
			"_rels/book.xml.rels": links("worksheet", "rows.xml", "sharedStrings", "./texts.xml", "styles", "absent.xml"),
			"rows.xml":            rows, "texts.xml": texts,
		},
		{
			"_RELS/.rels": links("officeDocument", "/a/b/Book2.xml"), "A/B/book2.XML": book,
			"a/b/_rels/Book2.xml.rels": links("worksheet", "../My%20Sheet.xml", "sharedStrings", "/SharedStrings.xml"),
			"a/my sheet.xml":           wide, "sharedstrings.xml": texts,
		},
		{
			`xl\workbook.xml`: book, `xl\_rels\workbook.xml.rels`: links("worksheet", `sheets\1.xml`, "sharedStrings", `\xl\texts.xml`),
			`xl\sheets\1.xml`: rows, "/xl/texts.xml": texts,
		},
	} {
		requireRead(t, zipOf(t, parts), "7 1.50 2026-01-15T18:30:00Z")
	}
}

func TestAnotherFormatIsNamed(t *testing.T) {
	t.Parallel()
	office := func(main, content string) string {
		return zipOf(t, map[string]string{
			"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="` + main + `"/></Relationships>`, main: content,
		})
	}
	compound := "\xd0\xcf\x11\xe0" + strings.Repeat("\x00", 1020)
	for want, file := range map[string]string{
		"(.ods); save it as .xlsx or CSV": zipOf(t, map[string]string{"META-INF/manifest.xml": "", "content.xml": ""}),
		".xlsb workbook; save it":         office("xl/workbook.bin", "\x83\x01"),
		"a text document":                 office("word/document.xml", "<document/>"),
		".numbers file; in Numbers":       zipOf(t, map[string]string{"Index/Document.iwa": ""}),
		"a zip archive, not a workbook":   zipOf(t, map[string]string{"accounts.csv": "id,amount\n"}),
		"not a whole xlsx workbook":       zipOf(t, map[string]string{"[Content_Types].xml": ""}),
		"an old .xls workbook; save it":   compound,
		"remove its password":             compound + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e" + compound,
		"this is a PDF":                   "%PDF-1.7\n%\xe2\xe3\n1 0 obj\n",
		"a gzip archive":                  "\x1f\x8b\x08\x00",
		"an HTML or XML file":             "\ufeff\n<html><table><tr><td>id",
	} {
		requireRefused(t, file, want)
	}
}
