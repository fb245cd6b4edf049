package web

import (
	"context"
	"io"

	"github.com/a-h/templ"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) inboxRoutes() []Route {
	return append(exports("/inbox", auth.Export, c.exportInbox),
		get("/inbox", auth.Read, inboxPage(inbox.ParseFilter, inbox.List, story.AnswersOf, views.InboxPage)),
		get("/messages/:id", auth.Read, c.messagePage),
		get("/threads", auth.Read, inboxPage(inbox.ParseThreadFilter, inbox.ListThreads, story.AnswersOfThreads, views.ThreadsPage)),
		get("/threads/:id", auth.Read, c.threadPage),
	)
}

// inboxPage is listPage with each row's answer. A number's first page also shows its held messages.
func inboxPage[Filter, Row any](
	parse func(*query.Reader) Filter, list lister[Filter, Row],
	answersOf func(context.Context, postgres.Querier, []Row) (story.Answers, error), page func(query.List[Row], story.Answers, story.Held) templ.Component,
) handler {
	return func(r *request) error {
		rows, err := listed(r, parse, list)
		if err != nil {
			return r.showFiltered(page(rows, nil, story.Held{}), err)
		}
		answers, err := answersOf(r.ctx, r.console.DB, rows.Rows)
		var held story.Held
		if reader := r.query(); err == nil && reader.Page().Cursor == "" {
			held, err = story.HeldWith(r.ctx, r.console.DB, inbox.ParseFilter(reader))
		}
		return r.showFiltered(page(rows, answers, held), err)
	}
}

func (c *Console) exportInbox(r *request, format sheet.Format) error {
	filter, err := wholeFilter(r, inbox.ParseFilter)
	if err != nil {
		return err
	}
	return r.downloadSheet("inbox", format, func(out io.Writer) error { return inbox.Export(r.ctx, c.DB, out, format, filter) })
}

func (c *Console) messagePage(r *request) error {
	page, err := r.trailPage()
	if err != nil {
		return err
	}
	details, err := story.OfMessage(r.ctx, c.DB, ident.Message(r.param("id")), page)
	if err != nil {
		return err
	}
	requests, err := story.Excerpts(r.ctx, c.DB, details.Deliveries.Rows)
	if err != nil {
		return err
	}
	return r.show(views.MessagePage(details, requests))
}

func (c *Console) threadPage(r *request) error {
	thread, err := inbox.GetThread(r.ctx, c.DB, ident.Thread(r.param("id")))
	if err != nil {
		return err
	}
	reader := r.query()
	text, page := reader.Text("text"), reader.Page()
	var lines query.List[story.Line]
	if err = reader.Done(); err == nil {
		lines, err = story.OfThread(r.ctx, c.DB, thread, text, page)
	}
	return r.showFiltered(views.ThreadPage(thread, lines), err)
}
