package web

import (
	"io"

	"github.com/hookledger/hookledger/internal/monthend/movein"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) moveInRoutes() []Route {
	return []Route{
		get("/move-in", auth.ManageAccounts, func(r *request) error { return r.show(views.MoveInPage()) }),
		get("/move-in/:kind/template.csv", auth.ManageAccounts, moveInTemplate),
		post("/move-in/:kind", auth.ManageAccounts, c.previewMoveIn).withUpload().from("/move-in"),
		post("/move-in/:kind/:upload", auth.ManageAccounts, c.moveIn).from("/move-in"),
	}
}

func moveInTemplate(r *request) error {
	kind, err := movein.ParseKind(r.param("kind"))
	if err != nil {
		return err
	}
	return r.download(string(kind)+".csv", sheet.CSV.ContentType(), func(out io.Writer) error {
		_, err := io.WriteString(out, movein.Template(kind))
		return err
	})
}

func (c *Console) previewMoveIn(r *request) error {
	kind, err := movein.ParseKind(r.param("kind"))
	if err != nil {
		return err
	}
	file, filename, err := r.file()
	if err != nil {
		return err
	}
	summary, err := movein.Preview(r.ctx, c.DB, kind, file)
	if err != nil {
		return err
	}
	id, err := upload.Keep(r.ctx, c.DB, r.actor, filename, file)
	if err != nil {
		return err
	}
	return r.show(views.MoveInPreviewPage(kind, filename, summary, views.Path("/move-in", kind, id.String())))
}

func (c *Console) moveIn(r *request) error {
	kind, err := movein.ParseKind(r.param("kind"))
	if err != nil {
		return err
	}
	file, err := upload.Open(r.ctx, c.DB, r.actor, upload.ID(r.param("upload")))
	if err != nil {
		return err
	}
	defer file.Close()
	summary, err := movein.Import(r.ctx, c.DB, r.actor, kind, file)
	if err != nil {
		return err
	}
	const imported = "Imported %s: %s new, %s unchanged."
	if summary.Incidents > 0 {
		return r.done("/incidents", imported+" Some had already been posted here, which opened %s.",
			file.Name, views.Count(summary.New), views.Count(summary.Unchanged), views.Plural(summary.Incidents, "incident", "incidents"))
	}
	return r.done("/move-in", imported, file.Name, views.Count(summary.New), views.Count(summary.Unchanged))
}
