package sheet

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/hookledger/hookledger/internal/value/fault"
)

var testColumns = []Column{
	{Name: "id", Aliases: []string{"sid", "reference"}, Need: Required},
	{Name: "amount", Need: Present},
	{Name: "starts"},
	{Name: "note"},
}

// readAll gives a line for each row, of the cells that are filled.
func readAll(file string) (string, error) {
	reader, err := Open(context.Background(), strings.NewReader(file), testColumns)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	var lines []string
	err = reader.Each(func(row *Row) error {
		line := row.ID("id")
		if amount := row.Amount("amount"); !row.Empty("amount") {
			line += " " + amount.String()
		}
		if at := row.Time("starts"); !at.IsZero() {
			line += " " + at.Format(time.RFC3339Nano)
		}
		lines = append(lines, strings.TrimSpace(line+" "+row.Text("note")))
		return nil
	})
	return strings.Join(lines, "\n"), err
}

func requireRead(t *testing.T, file, want string) {
	t.Helper()
	got, err := readAll(file)
	require.NoError(t, err, "%.200q", file)
	require.Equal(t, want, got, "%.200q", file)
}

func requireRefused(t *testing.T, file, want string) {
	t.Helper()
	_, err := readAll(file)
	require.ErrorContains(t, err, want, "%.200q", file)
	require.NotNil(t, fault.As(err))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const clean = "id,amount\né,1.50\nb,-2\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	for _, file := range []string{
		clean, utf16, "\ufeff" + clean, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, ",", "|"),
		"sep=:\nid:amount\né:1.50\nb:-2\n",
		"id;amount\né;1,50\nb;-2\n",
		"Amounts, January; by ID\n\n,,\n" + clean + ",\n\n",
		" AMOUNT ,Extra, Reference \n1.50,x, é\u00a0\n-2,\xff,b\n",
		`"id" , "amount"` + "\n" + ` "é" , "1,50"` + "\nb,(2)\n",
		"id,amount\n=\"é\",\"=\"\"1.50\"\"\"\n'b,'-2\n",
		"id,amount\né,1.50,,\nb,-2,\n",
		"id,amount\né,1.50\nid,amount\nb,-2\n",
		"x,id,amount\n,é,1.50\n,b,-2\nTotal:,,-0.50\n",
		"id,amount\n\"é\n\",1.50\n\"\r\nb\r\n\",-2\n",
		"sid,id,amount,x,x\n1,é,1.50\n2,b,-2\n",
	} {
		requireRead(t, file, "é 1.50\nb -2.00")
	}
}

func TestRefusalsNameTheRowAndTheCause(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"":                              "the file is empty; it needs a header row with id, amount",
		"id,amount\n":                   "no rows below the header in row 1",
		"a,1\nb,2\n":                    `no header row with id, amount; row 1 has "a", "1"`,
		"Title\nid;total\na;1\n":        `row 2: the header lacks amount; it has "id", "total"`,
		"id,amuont\na,1\n":              `has "amuont" but no amount`,
		"id,amount,startz\na,1,\n":      `has "startz" but no starts`,
		"id,amount (cents)\na,1\n":      `has "amount (cents)" but no amount`,
		"id,amount,Amount\na,1,2\n":     "has amount twice, as column 2",
		"sid,reference,amount\na,b,2\n": "has id twice",
		"id,amount\na,0,0079\n":         "row 2: has 3 cells but the header has 2",
		"id,amount,note\na,0,0079,\n":   "cut at its comma",
		"id,amount,\na,0,0079\n":        "cut at its comma",
		"id,amount\n,1\n":               `row 2, column "id": is empty`,
		"SID,amount\n1.23457E+19,1\n":   `row 2, column "SID": "1.23457E+19" is what a spreadsheet has left`,
		"x,id,amount\nOther,,1\n,b,2\n": `row 2, column "id": is empty`,
		"id,amount\n\"a\r\nb\",1\n":     `row 2, column "id": "a\r\nb" has a line break in it; join the lines`,
		"id,amount\na\u2028b,1\n":       "has a line break",
		"id,amount\na\tb,1\n":           `has a tab or other control character ('\t')`,
		"id,amount,note\n" + strings.Repeat("a,1\n", 20) + "a,1,x\x00\n": "has a NUL character",
		"id,amount\n#N/A,1\n":                   "what a spreadsheet has left",
		"id,amount\ncaf\xe9,1\n":                `"caf\xe9" is not valid UTF-8`,
		"id,amount,note\n\na,1,\"x\ny\"\nb,z\n": `row 4, column "amount": "z" is not a number`,
		"id,amount,x\na,1,\"open\nb,2,\n":       "row 2: a quotation mark",
		"id,amount,x\na,1,\"x\nb,2,\"y\"\n":     "row 2: a quotation mark",
		"\xd0\xcf\x11\xe0":                      "old .xls workbook",
		"PK\x03\x04 and no more":                "not a whole xlsx workbook",
		"\x00\x01\x02":                          "neither CSV text nor an xlsx workbook",

		"id,amount\n\"" + strings.Repeat("x", maxRowBytes): "row 2 is longer than the limit",
	} {
		requireRefused(t, file, want)
	}
}

func TestOneOfChoicesAndWholeNumbers(t *testing.T) {
	t.Parallel()
	read := func(file string) (line string, err error) {
		reader, err := Open(t.Context(), strings.NewReader(file), []Column{
			{Name: "message_id", Need: OneOf}, {Name: "payment_id", Need: OneOf}, {Name: "status"}, {Name: "segments"},
		})
		if err != nil {
			return "", err
		}
		defer reader.Close()
		err = reader.Each(func(row *Row) error {
			line = fmt.Sprintf("%s %s %d %v", row.ID("payment_id"), row.Text("status"), row.Whole("segments"), reader.Ignored())
			return nil
		})
		return line, err
	}
	line, err := read("Payment ID,Status,Segments,Remark\np1,Not Sent,2.0,\n")
	require.NoError(t, err)
	require.Equal(t, "p1 Not Sent 2 [Remark]", line)
	for file, want := range map[string]string{
		"status\nsent\n":                "lacks message_id or payment_id",
		"message_id,status\n,sent\n":    "row 2: has no message_id or payment_id",
		"message_id,segments\nm,1.5\n":  "not a whole number",
		"message_id,segments\nm,-1\n":   "not a whole number",
		"message_id,segments\nm,9e12\n": "not a whole number",
	} {
		_, err := read(file)
		require.ErrorContains(t, err, want)
	}
}

func TestPickingColumnsFromASample(t *testing.T) {
	t.Parallel()
	file := strings.NewReader("Message log\n\nUUID;;Body;Cost\nm1;;a, b, c, d, e;0,5\nm2;;hello;1\n")
	sample, err := Peek(t.Context(), file)
	require.NoError(t, err)
	require.Equal(t, Sample{Header: []string{"UUID", "Body", "Cost"}, Rows: [][]string{{"m1", "a, b, c, d, e", "0,5"}, {"m2", "hello", "1"}}}, sample)

	reader, err := Open(t.Context(), file, []Column{{Name: "message_id", Header: "UUID", Need: Required}})
	require.NoError(t, err)
	defer reader.Close()
	var read []string
	require.NoError(t, reader.Each(func(row *Row) error {
		read = append(read, reader.Where(row.Position)+" "+row.ID("message_id"))
		return nil
	}))
	require.Equal(t, []string{"row 4 m1", "row 5 m2"}, read)
}

func TestOpenRefusesAtOnce(t *testing.T) {
	t.Parallel()
	_, err := Open(t.Context(), io.NewSectionReader(nil, 0, MaxBytes+1), testColumns)
	require.True(t, fault.Is(err, fault.KindTooLarge))

	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Open(gone, strings.NewReader("id,amount\na,1\n"), testColumns)
	require.ErrorIs(t, err, context.Canceled)
}

// FuzzRead also puts its input inside a workbook, since a changed archive only fails its checksum.
func FuzzRead(f *testing.F) {
	f.Add("id,amount,starts,note\na,\"1,234\",01/02/2026 6:30 PM +01:00,\"x\"\"y\"\n=\"b\",($2.5),13 Feb 26,'z\n")
	f.Add("\ufeffsep=;\rid;amount\r1;1.234,5e-3\r")
	f.Add(`<row r="2"><c r="A2" t="s"><v>0</v></c><c><f>1</f><v>7.9000000000000008E-3</v></c><c s="1"><v>46037.5</v></c></row>`)
	f.Add("id,amount\na,1\nSubtotal,1\nb,2.5\nTotal (2),\"3,5\"\n")
	f.Add(`<row><c><v>1</v></c></row><row><c/><c><f>SUM(B1:B2)</f><v>2</v></c></row><mergeCell ref="A1:B2"/><mergeCell ref="A2:A3"/>`)
	f.Fuzz(func(t *testing.T, input string) {
		for _, file := range []string{input, rawWorkbook(t, input)} {
			_, readErr := readAll(file)
			_, peekErr := Peek(t.Context(), strings.NewReader(file))
			for _, err := range []error{readErr, peekErr} {
				require.True(t, err == nil || fault.As(err) != nil, "a bad file is the sender's fault, not %v", err)
			}
		}
	})
}

func TestAHeaderWithLineBreaksIsFoundBelowNotes(t *testing.T) {
	t.Parallel()
	const long = "Price of one message to a number in another country, before any tax"
	file := strings.NewReader("\"Prices in USD, from July\",,,\n\"Three notes follow.\nThis is the first, \"\"quoted\"\"\",,,\n" +
		"Currency, market, tier, volume, and tax are explained elsewhere\n,,,\n" +
		"Market,Currency,\"Authentication-\r\nInternational\",\"" + long + "\"\nIndia,$US,0.028,1\nPeru,US$,n/a,2\n")
	sample, err := Peek(t.Context(), file)
	require.NoError(t, err)
	require.Equal(t, []string{"Market", "Currency", "Authentication- International", long}, sample.Header)

	reader, err := Open(t.Context(), file, []Column{
		{Name: "currency", Need: Required}, {Name: "authentication_international", Need: Present}, {Name: "price", Header: long},
	})
	require.NoError(t, err)
	defer reader.Close()
	var read []string
	require.NoError(t, reader.Each(func(row *Row) error {
		read = append(read, fmt.Sprint(reader.Where(row.Position), " ", row.Currency("currency"), " ", row.Text("authentication_international"), " ", row.Text("price")))
		return nil
	}))
	require.Equal(t, []string{"row 6 USD 0.028 1", "row 7 USD n/a 2"}, read)
}
