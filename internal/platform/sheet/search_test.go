package sheet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASearchMissesNoPartOfAFile(t *testing.T) {
	t.Parallel()
	worksheet := func(text string) string {
		return `<worksheet><sheetData><row><c t="str"><v>` + text + `</v></c></row></sheetData></worksheet>`
	}
	withSecond := func(state, second string) string {
		return zipOf(t, map[string]string{
			"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="A" r:id="1"/><sheet name="B" state="` + state + `" r:id="2"/></sheets></workbook>`,
			"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="a.xml"/>` +
				`<Relationship Id="2" Type="x/worksheet" Target="b.xml"/></Relationships>`,
			"xl/a.xml": worksheet("hay"),
			"xl/b.xml": second,
		})
	}
	for name, test := range map[string]struct {
		file string
		want bool
	}{
		"in a second sheet":         {withSecond("visible", worksheet("needle")), true},
		"in a hidden sheet":         {withSecond("hidden", worksheet("needle")), true},
		"in no sheet":               {withSecond("hidden", worksheet("hay")), false},
		"a second sheet is damaged": {withSecond("visible", `<worksheet><sheetData><row>`), true},
		"after a stray quote":       {"a,\"b\nneedle,c\n", true},
		"only a stray quote":        {"a,\"b\nhay,c\n", false},
	} {
		found, err := Holds(t.Context(), strings.NewReader(test.file), func(text string) bool { return strings.Contains(text, "needle") })
		require.NoError(t, err, name)
		assert.Equal(t, test.want, found, name)
	}
}
