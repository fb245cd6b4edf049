package rates_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func readQuery[T any](t *testing.T, parameters string, parse func(*query.Reader) T) T {
	t.Helper()
	values, err := url.ParseQuery(parameters)
	require.NoError(t, err)
	reader := query.NewReader(values)
	parsed := parse(reader)
	require.NoError(t, reader.Done())
	return parsed
}

// listed words a filter's rates, newest first.
func listed(t *testing.T, db *sqlx.DB, parameters string) string {
	t.Helper()
	list, err := rates.List(t.Context(), db, readQuery(t, parameters, rates.ParseFilter), query.First(50))
	require.NoError(t, err)
	var words []string
	for _, rate := range list.Rows {
		words = append(words, fmt.Sprint(rate.State(time.Now()), " ", rate.Price))
	}
	return strings.Join(words, ", ")
}

// timeline is London's price at each time, and then now.
func timeline(t *testing.T, db *sqlx.DB, times ...time.Time) string {
	t.Helper()
	time.Sleep(2 * time.Millisecond)
	var prices []string
	for _, at := range append(times, time.Now()) {
		prices = append(prices, priceOf(t, db, sms(london, at)))
	}
	return strings.Join(prices, " ")
}

func day(date string) time.Time {
	at, _ := time.Parse(time.DateOnly, date)
	return at
}

func replacing(change rates.Change) string { return fmt.Sprint(" replaces=", change.ID) }

func TestRemovingARateLeavesThePast(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	set(t, db, "0.50", "0.01 prefix=44")
	rise := set(t, db, "0.02 prefix=44 starts=2020-06-01")
	require.NoError(t, rates.Delete(t.Context(), db, finance, rise.ID, false))
	require.Equal(t, "0.01 0.02 0.50", timeline(t, db, day("2020-01-01"), day("2021-01-01")))
	require.True(t, fault.Is(rates.Delete(t.Context(), db, finance, rise.ID, false), fault.KindNotFound))
	require.Equal(t, "past 0.01, present 0.50", listed(t, db, ""))
	require.Equal(t, "past 0.02, past 0.01", listed(t, db, "state=past"))

	gap := time.Now()
	set(t, db, "0.03 prefix=44")
	require.Equal(t, "0.01 0.02 0.50 0.03", timeline(t, db, day("2020-01-01"), day("2021-01-01"), gap), "adding it again backdates nothing")

	require.NoError(t, rates.Delete(t.Context(), db, finance, rise.ID, true))
	require.Equal(t, "0.01 0.50 0.03", timeline(t, db, day("2021-01-01"), gap), "the gap stays")
}

func TestAMistakeIsRemovedForAllTime(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	require.NoError(t, rates.Delete(t.Context(), db, finance, set(t, db, "10").ID, true))
	require.Equal(t, "no_rate no_rate", timeline(t, db, day("2020-01-01")))
	require.NoError(t, rates.Delete(t.Context(), db, finance, set(t, db, "0.01", "0.02 starts=2099-01-01").ID, false))
	require.Equal(t, "0.01 0.01 0.01", timeline(t, db, day("2020-01-01"), day("2100-01-01")))
}

func TestChangingARateLeavesOne(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]struct{ stored, form, list, prices string }{
		"a rise is postponed":        {"0.02 starts=2099-02-01", "0.02 starts=2099-03-01", "future 0.02, present 0.01", "0.01 0.01 0.01"},
		"a rise gets another price":  {"0.02 starts=2099-02-01", "0.03 starts=2099-02-01", "future 0.03, present 0.01", "0.01 0.03 0.01"},
		"a rise gets another prefix": {"0.02 starts=2099-02-01", "0.02 starts=2099-02-01 prefix=49", "future 0.02, present 0.01", "0.01 0.01 0.01"},
		"a rise starts at once":      {"0.02 starts=2099-02-01", "0.02", "present 0.02, past 0.01", "0.01 0.02 0.02"},
		"a past start is moved":      {"0.02 starts=2020-02-01", "0.02 starts=2020-03-01", "present 0.02, past 0.01", "0.01 0.02 0.02"},
		"a price in force":           {"0.02 starts=2020-02-01", "0.03", "present 0.03, past 0.02, past 0.01", "0.02 0.03 0.03"},
		"a typing error":             {"2 starts=2020-02-01", "0.02 retroactive", "present 0.02, past 0.01", "0.02 0.02 0.02"},
		"a place in force":           {"0.02 prefix=44", "0.02 prefix=49", "present 0.02, present 0.01", "0.02 0.01 0.01"},
		"a place that starts now":    {"0.02 prefix=49", "0.02 prefix=44", "present 0.02, present 0.01", "0.01 0.02 0.02"},
		"a mistaken place":           {"0.02 prefix=49", "0.02 prefix=44 retroactive", "present 0.02, present 0.01", "0.02 0.02 0.02"},
		"nothing":                    {"0.02 starts=2020-02-01", "0.02", "present 0.02, past 0.01", "0.02 0.02 0.02"},
	} {
		t.Run(name, func(t *testing.T) {
			db := withAcme(t)
			set(t, db, change.form+replacing(set(t, db, "0.01", change.stored)))
			require.Equal(t, change.list, listed(t, db, ""))
			require.Equal(t, change.prices, timeline(t, db, day("2020-02-15"), day("2099-02-15")))
		})
	}
}

func TestAPastPriceChangesOnlyRetroactively(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	first := set(t, db, "0.01")
	set(t, db, "0.02")
	_, err := rates.Set(t.Context(), db, finance, form("0.05"+replacing(first)))
	require.ErrorContains(t, err, "retroactive")
	set(t, db, "0.05 retroactive"+replacing(first))
	require.Equal(t, "0.05 0.02", timeline(t, db, day("2020-01-01")))
}

func TestAnEditedExportBackdatesNothing(t *testing.T) {
	t.Parallel()
	replace := func(pattern, with string) func(string) string {
		return func(file string) string { return regexp.MustCompile(pattern).ReplaceAllString(file, with) }
	}
	raise, withoutEnded := replace(`,0\.03,`, ",0.04,"), replace(`(?m),[^,\n]*$`, "")
	for name, edit := range map[string]struct {
		change     func(string) string
		passedOver int
	}{
		"the price in force":      {raise, 0},
		"every price":             {func(file string) string { return replace(`,0\.0([12]),`, ",0.1$1,")(raise(file)) }, 2},
		"no ended column":         {func(file string) string { return withoutEnded(raise(file)) }, 0},
		"old rows deleted":        {func(file string) string { return replace(`(?m)^.*,0\.0[12],.*\n`, "")(raise(file)) }, 0},
		"its start cleared":       {replace(`,0\.03,USD,,,[^,]*`, ",0.04,USD,,,"), 0},
		"times cut to the minute": {func(file string) string { return replace(`T(\d\d:\d\d)[^,\n]*`, " $1")(raise(file)) }, 0},
		"times cut to the day":    {func(file string) string { return replace(`T\d\d:[^,\n]*`, "")(raise(file)) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			db := withAcme(t)
			set(t, db, "0.01", "0.02 starts=2020-06-01T10:30:15.250Z", "0.03 starts=2021-06-01T08:00:41.500Z", "0.09 starts=2099-01-01T00:00:30Z")
			file := edit.change(exported(t, db, sheet.CSV))
			summary := mustImport(t, db, file)
			require.Equal(t, []int{0, 1, edit.passedOver}, []int{summary.New, summary.Changed, summary.PassedOverCount}, file)
			require.Equal(t, "0.01 0.02 0.03 0.09 0.04", timeline(t, db, day("2020-01-01"), day("2021-01-01"), day("2022-01-01"), day("2100-01-01")))
			again := mustImport(t, db, file)
			require.Zero(t, again.New+again.Changed)
		})
	}
}

func TestAnExportImportsAsItself(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	stale := func() string { set(t, db, "0.01", "0.06 country=NA"); return exported(t, db, sheet.CSV) }()
	set(t, db, "0.02", "0.01", "0.03", "0.04 starts=2099-01-01", "0.07 prefix=1", "0.08 country=US", "0.05 prefix=44")
	require.NoError(t, rates.Delete(t.Context(), db, finance, set(t, db, "0.06 prefix=44").ID, false))
	whole := exported(t, db, sheet.CSV)
	var past strings.Builder
	require.NoError(t, rates.Export(t.Context(), db, &past, sheet.CSV, rates.Filter{State: rates.Past}))
	for _, file := range []string{whole, exported(t, db, sheet.XLSX), past.String()} {
		for _, options := range []string{"", "retroactive=true"} {
			summary := importWith(t, db, file, options)
			require.Equal(t, summary.Rows, summary.Unchanged)
		}
	}
	require.Contains(t, mustImport(t, db, stale).PassedOver[0].Reason, "its price was changed to 0.03")
	require.Equal(t, whole, exported(t, db, sheet.CSV))

	elsewhere := withAcme(t)
	mustImport(t, elsewhere, whole)
	require.Equal(t, timeline(t, db, day("2020-01-01"), day("2100-01-01")), timeline(t, elsewhere, day("2020-01-01"), day("2100-01-01")))
}

func TestAListStartsNowUnlessItSaysOtherwise(t *testing.T) {
	t.Parallel()
	db := withAcme(t)
	var times []time.Time
	for _, price := range []string{"0.01", "0.02", "0.01"} {
		importWith(t, db, "prefix,price\n44,"+price, outboundSMS)
		time.Sleep(2 * time.Millisecond)
		times = append(times, time.Now())
	}
	require.Equal(t, "0.01 0.02 0.01 0.01", timeline(t, db, times...))
	summary := importWith(t, db, "prefix,price\n44,0.01", outboundSMS+"&retroactive=true")
	require.Equal(t, []any{1, rates.RewritesPast}, []any{summary.Changed, summary.Changes[0].Oddity})
	require.Equal(t, "present 0.01", listed(t, db, ""))

	importWith(t, db, "prefix,price\n44,0.05", outboundSMS+"&starts=2099-02-01")
	require.Contains(t, importWith(t, db, "prefix,price\n44,0.05", outboundSMS+"&starts=2099-03-01").PassedOver[0].Reason, "to postpone that")
	require.Equal(t, "future 0.05", listed(t, db, "state=future"))
}
