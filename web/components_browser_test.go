package web

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/views"
)

// nest is templ's @parent { children } for Go.
func nest(parent templ.Component, children ...templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return parent.Render(templ.WithChildren(ctx, templ.Join(children...)), w)
	})
}

func componentGallery() templ.Component {
	start := time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	var tiles, rows []templ.Component
	var series []views.Series
	for i, outcome := range event.Outcomes {
		tiles = append(tiles, views.Tile(views.Words(outcome), views.Count(120345>>(2*i)), "/audit", views.ToneOf(outcome)))
		series = append(series, views.Series{Name: views.Words(outcome), Tone: views.ToneOf(outcome), Href: "/audit"})
		rows = append(rows, templ.Raw("<tr><td>"), views.Time(start), templ.Raw("</td><td>"), views.Link(ident.New[ident.Event]()),
			templ.Raw("</td><td>"), views.Status(outcome), templ.Raw("</td><td>"),
			views.MessageText([]string{"שלום, הקוד שלך הוא 1234!", "รหัสของคุณคือ 1234", "\u202eHello"}[i%3]),
			templ.Raw(`</td><td class="num">`), views.Amount(money.Must("-0.0075"), "USD"), templ.Raw("</td></tr>"))
	}
	var bars []views.Bar
	var points []views.Point
	for hour := range int64(24) {
		at := start.Add(time.Duration(hour) * time.Hour)
		bars = append(bars, views.Bar{At: at, Counts: []int64{400 + hour*hour*7%900, hour * 9, 0, hour % 5 * 9, 0, hour % 2}, Href: "/audit"})
		points = append(points, views.Point{At: at, Amount: money.FromMinor(2000-hour%15*170, 2)})
	}
	return nest(views.Page("Components"),
		views.Back("Audit log", "/audit"),
		nest(views.Header("Components", "One of each."), views.Disabled("Replay", "The request has expired"), views.CopyButton("Copy summary", "text")),
		views.Answer(views.Good, "Arrived 3 times. Debited once. Filed once."),
		nest(views.Tabs("Views"), views.Tab("All", "/audit", true), views.Tab("Failed", "/audit", false)),
		nest(views.Tiles(), tiles...),
		nest(views.Panels(),
			nest(views.Card("Bars"), views.BarChart("Deliveries", series, bars)),
			nest(views.Card("Line"), views.LineChart("Balance", points))),
		nest(views.Panels(),
			nest(views.Card("Facts"), nest(views.Facts(),
				nest(views.Fact("Entry"), views.Link(ident.New[ident.Entry]())),
				nest(views.Fact("Number"), views.Lookup("+12025550100")),
				nest(views.Fact("Posted"), views.Time(start)),
				views.FactText("Note", "")), views.Raw("Body", `{"type": "message.sent"}`)),
			nest(views.Card("Form"), nest(views.UploadForm("/gallery", "Send"), views.FileInput("file", "File", ".csv"),
				views.Select("status", "Status", views.Choices(event.Statuses))))),
		nest(views.Card("Table"), nest(views.Table("Rows", "Time (UTC)", "Event", "Outcome", "Text", views.Num("Amount")), rows...)),
		views.Late("Totals", "/gallery/late"))
}

func TestBrowserComponents(t *testing.T) {
	t.Parallel()
	var done atomic.Int64
	s := newSite(t,
		get("/gallery", auth.Read, func(r *request) error { return r.show(componentGallery()) }),
		get("/gallery/late", auth.Read, func(r *request) error { return r.showFragment("Totals", views.Progress("Arrived late", 1, 3)) }),
		get("/gallery/live", auth.Read, func(r *request) error {
			return r.show(nest(views.Page("Live"), nest(views.Live(done.Load() < 2), views.Progress("Job", done.Load(), 2))))
		}),
		post("/gallery", auth.Read, func(r *request) error {
			file, _, err := r.file()
			if err != nil {
				return err
			}
			return r.done("/gallery/live", "Got %d bytes, %s.", file.Size(), r.field("status"))
		}).withUpload())
	b := s.browser(auth.Admin)
	b.Visit("/gallery")
	b.See("Arrived late")
	b.Audit("components")
	b.Click("Copy summary")
	b.See("Copied")

	file := filepath.Join(t.TempDir(), "rates.csv")
	require.NoError(t, os.WriteFile(file, make([]byte, 2*maxFormBytes), 0o600))
	b.Upload("File", file)
	b.Fill("Status", "Delivered")
	b.Click("Send")
	b.See("Got 524288 bytes, delivered.", "0 of 2")
	for _, progress := range []string{"1 of 2", "2 of 2"} {
		done.Add(1)
		b.See(progress)
	}
	b.Back()
	b.See("One of each.")
	b.Search("+1 202")
	require.Equal(t, "/search?q=%2B1+202", b.Path())
}
