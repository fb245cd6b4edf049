package rates_test

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	finance    audit.Actor = "finance@example.test"
	fileHeader             = "direction,channel,prefix,price,currency,account,category,starts\n"
	cleanFile              = fileHeader +
		"outbound,sms,,0.05,USD,,,\n" +
		"outbound,sms,1202,0.0079,USD,,,\n" +
		"outbound,whatsapp,44,1.125,USD,,marketing,2026-02-01T00:00:00Z\n" +
		"inbound,sms,44,0.00,USD,acme,,\n"
)

func withAcme(t testing.TB) *sqlx.DB {
	db := pgtest.DB(t)
	db.MustExec(`INSERT INTO accounts (id, name, currency) VALUES ('acme', 'Acme', 'USD')`)
	return db
}

func mustImport(t testing.TB, db *sqlx.DB, file string) rates.Summary {
	summary, err := rates.Import(t.Context(), db, finance, strings.NewReader(file))
	require.NoError(t, err)
	return summary
}

func exported(t testing.TB, db *sqlx.DB, format sheet.Format) string {
	var out bytes.Buffer
	require.NoError(t, rates.Export(t.Context(), db, &out, format, rates.Filter{}))
	return out.String()
}

func counts(s rates.Summary) [5]int { return [5]int{s.Rows, s.New, s.Changed, s.Unchanged, s.Repeated} }

func auditDetails(t *testing.T, db *sqlx.DB) (details []string) {
	require.NoError(t, db.Select(&details, `SELECT action || ' ' || detail FROM audit_log ORDER BY id`))
	return details
}

func TestImportMergesByCorridor(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	require.Equal(t, [5]int{4, 4, 0, 0, 0}, counts(mustImport(t, db, cleanFile)))
	require.Equal(t, cleanFile, exported(t, db, sheet.CSV))

	next := fileHeader + "outbound,sms,49,0.08,EUR,,,\noutbound,sms,+1202,0.0081,USD,,,\noutbound,sms,*,0.050,USD,,,\noutbound,sms,0049,0.080,EUR,,,\n"
	preview, err := rates.Preview(t.Context(), db, strings.NewReader(next))
	require.NoError(t, err)
	require.Equal(t, [5]int{4, 1, 1, 1, 1}, counts(preview))
	require.Equal(t, "0.16", preview.Totals["EUR"].String())
	require.Len(t, preview.Changes, 2)
	require.Equal(t, "1202 0.0079 0.0081", fmt.Sprint(preview.Changes[0].Prefix, " ", preview.Changes[0].Old, preview.Changes[0].Price))
	require.Nil(t, preview.Changes[1].Old)
	require.Equal(t, cleanFile, exported(t, db, sheet.CSV), "a preview changes nothing")

	require.Equal(t, preview, mustImport(t, db, next))
	require.Contains(t, exported(t, db, sheet.CSV), "1202,0.0081")
	require.Equal(t, []string{
		"rate.import 4 rows: 4 new, 0 changed, 0 unchanged, 0 repeated",
		"rate.import 4 rows: 1 new, 1 changed, 1 unchanged, 1 repeated",
	}, auditDetails(t, db))
}

func TestTheSameCardInAnySpellingChangesNothing(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	mustImport(t, db, cleanFile)
	revision := func() (n int) {
		require.NoError(t, db.Get(&n, `SELECT revision FROM mends WHERE reason = 'no_rate'`))
		return n
	}
	before := revision()
	for _, file := range []string{
		cleanFile, exported(t, db, sheet.MarkedCSV), exported(t, db, sheet.XLSX),
		"\ufeffPrices 2026;;\r\n\r\nCurrency; Rate ;Dial code;CHANNEL;Direction;Valid from;Category;Account ID;Note\r\n" +
			"usd;0,05 $;*;SMS;MT;;;;\r\nUSD;0,0079;+1 202;sms;Outbound;;;;x\r\n;;;;\r\n" +
			"USD;1,125;0044;WhatsApp;out;01.02.2026;Marketing;;\r\nUSD;0;'+44;sms;MO;;;acme;\r\n",
	} {
		require.Equal(t, [5]int{4, 0, 0, 4, 0}, counts(mustImport(t, db, file)))
	}
	require.Equal(t, before, revision(), "held events are not woken for nothing")
}

func TestABadRowRefusesTheWholeFile(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	for row, want := range map[string]string{
		"outbound,sms,1,0.01,USD,acne,,":         `row 6, column "account": there is no account "acne"`,
		"outbound,sms,1,0.01,EUR,acme,,":         `row 6, column "currency": the account "acme" is in USD`,
		"outbound,sms,1,(0.01),USD,,,":           `row 6, column "price": -0.01 is negative`,
		"outbound,sms,1,€0.01,USD,,,":            `row 6, column "price": "€0.01" is not in USD`,
		"outbound,sms,1,0.000000001,USD,,,":      `more than 8 decimal places`,
		"outbound,sms,+1202,0.008,USD,,,":        `row 6, column "price": is 0.008, but row 3 prices the same corridor at 0.0079`,
		"sideways,sms,1,0.01,USD,,,":             `row 6, column "direction"`,
		"outbound,sms or mms,1,0.01,USD,,,":      `row 6, column "channel"`,
		"outbound,sms.,1,0.01,USD,,,":            `row 6, column "channel"`,
		"outbound,sms,07,0.01,USD,,,":            `row 6, column "prefix"`,
		`outbound,sms,"1, 44",0.01,USD,,,`:       `row 6, column "prefix"`,
		"outbound,sms,1,,USD,,,":                 `row 6, column "price": is empty`,
		"outbound,sms,1,0.01,USD,,,1/2/2026":     `could be 1 February or 2 January`,
		"outbound,sms,1,0.01,USD,,this or that,": `row 6, column "category"`,
	} {
		_, err := rates.Import(t.Context(), db, finance, strings.NewReader(cleanFile+row))
		require.ErrorContains(t, err, want)
		require.True(t, fault.Is(err, fault.KindInvalid))
	}
	require.Equal(t, fileHeader, exported(t, db, sheet.CSV))
	require.Empty(t, auditDetails(t, db))
}

func TestSimultaneousImportsAddEachRateOnce(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	added := make([]int, 3)
	var group errgroup.Group
	for index := range added {
		group.Go(func() error {
			summary, err := rates.Import(t.Context(), db, finance, strings.NewReader(cleanFile))
			added[index] = summary.New
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.ElementsMatch(t, []int{4, 0, 0}, added)
}

func TestImportDoesNotWaitForALockedAccount(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	posting := db.MustBegin()
	t.Cleanup(func() { _ = posting.Rollback() })
	posting.MustExec(`SELECT FROM accounts FOR UPDATE`)
	require.Equal(t, 4, mustImport(t, db, cleanFile).New)
}

func TestSetAndDelete(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	form := rates.Form{Account: "acme", Direction: "Outbound", Channel: "SMS", Prefix: "+44", Price: "0.04", Currency: "usd", Starts: "2026-02-01"}
	first, err := rates.Set(t.Context(), db, finance, form)
	require.NoError(t, err)
	require.Equal(t, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), *first.Starts)
	form.Price = "0.05"
	second, err := rates.Set(t.Context(), db, finance, form)
	require.NoError(t, err)
	require.Equal(t, first.ID, second.ID)

	for field, spoil := range map[string]func(*rates.Form){
		"account":  func(f *rates.Form) { f.Account = "ac\x00me" },
		"currency": func(f *rates.Form) { f.Currency = "EUR" },
		"price":    func(f *rates.Form) { f.Price = "-1" },
		"prefix":   func(f *rates.Form) { f.Prefix = "UK" },
		"starts":   func(f *rates.Form) { f.Starts = "soon" },
	} {
		bad := form
		spoil(&bad)
		_, err := rates.Set(t.Context(), db, finance, bad)
		require.ErrorContains(t, err, field+": ")
	}

	require.NoError(t, rates.Delete(t.Context(), db, finance, first.ID, true))
	require.True(t, fault.Is(rates.Delete(t.Context(), db, finance, first.ID, true), fault.KindNotFound))
	const corridor = " outbound sms, prefix 44, from 2026-02-01T00:00:00Z: USD "
	require.Equal(t, []string{"rate.set" + corridor + "0.04", "rate.set" + corridor + "0.05, was 0.04", "rate.delete" + corridor + "0.05, for all time"},
		auditDetails(t, db))
}

func TestListFiltersAndPages(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	mustImport(t, db, cleanFile)
	for parameters, want := range map[string]string{
		"":                             "0.00 1.125 0.0079 0.05",
		"card=default&channel=SMS":     "0.0079 0.05",
		"account=acme":                 "0.00",
		"prefix=%2B12025550101":        "0.0079 0.05",
		"prefix=4&direction=outbound":  "1.125 0.05",
		"category=marketing":           "1.125",
		"currency=eur&card=account":    "",
		"currency=usd&card=account":    "0.00",
		"direction=inbound&prefix=120": "",
	} {
		values, err := url.ParseQuery(parameters)
		require.NoError(t, err)
		reader := query.NewReader(values)
		filter := rates.ParseFilter(reader)
		require.NoError(t, reader.Done())
		var prices []string
		for page, more := query.First(3), true; more; more = page.Cursor != "" {
			list, err := rates.List(t.Context(), db, filter, page)
			require.NoError(t, err)
			for _, rate := range list.Rows {
				prices = append(prices, rate.Price.String())
			}
			page.Cursor = list.Next
		}
		require.Equal(t, want, strings.Join(prices, " "), parameters)
	}
}

func BenchmarkImport100000(b *testing.B) {
	db := withAcme(b)
	var text strings.Builder
	text.WriteString(fileHeader)
	for index := range 100_000 {
		fmt.Fprintf(&text, "outbound,sms,%d,0.%04d,USD,,,2026-02-01\n", 1000+index, index%10_000)
	}
	mustImport(b, db, text.String())
	for name, file := range map[string]string{"csv": text.String(), "xlsx": exported(b, db, sheet.XLSX)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				db.MustExec(`TRUNCATE rates`)
				b.StartTimer()
				require.Equal(b, 100_000, mustImport(b, db, file).New)
			}
		})
	}
}
