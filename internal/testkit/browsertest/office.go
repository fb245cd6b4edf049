package browsertest

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/installed"
)

// OpenInCalc downloads the workbook behind a link, has LibreOffice open it, and returns the cells that it finds.
// Text comes in quotation marks, so that a number saved as text shows. No cell may hold a tab or a line break.
func (b *Browser) OpenInCalc(link string) (rows [][]string) {
	b.t.Helper()
	office := installed.Require(b.t, "this test needs LibreOffice Calc: put soffice on PATH", "soffice")
	workbook, err := base64.StdEncoding.DecodeString(must(b, "fetching "+link, call[string](`async (text) => {
		const response = await fetch([...document.links].find((link) => link.textContent.trim() === text).href);
		return btoa(Array.from(await response.bytes(), (byte) => String.fromCharCode(byte)).join(""));
	}`, link)))
	require.NoError(b.t, err)
	folder := b.t.TempDir()
	require.NoError(b.t, os.WriteFile(filepath.Join(folder, "book.xlsx"), workbook, 0o600))
	// The filter's options: tabs, quotation marks, UTF-8, from the first row, quote all text, and values rather than how they are shown.
	output, err := exec.CommandContext(b.t.Context(), office, "-env:UserInstallation=file://"+filepath.Join(folder, "profile"), "--headless",
		"--convert-to", "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,true,true,false", "--outdir", folder, filepath.Join(folder, "book.xlsx")).CombinedOutput()
	require.NoError(b.t, err, "%s", output)
	cells, err := os.ReadFile(filepath.Join(folder, "book.csv"))
	require.NoError(b.t, err, "%s", output)
	for line := range strings.Lines(string(cells)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows
}
