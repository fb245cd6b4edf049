package web

import (
	"io"
	"mime"
	"time"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/sheet"
)

// exports makes stem.csv and stem.xlsx.
func exports(stem string, permission auth.Permission, export func(*request, sheet.Format) error) []Route {
	var routes []Route
	for _, format := range []sheet.Format{sheet.MarkedCSV, sheet.XLSX} {
		routes = append(routes, get(stem+format.Extension(), permission, func(r *request) error { return export(r, format) }))
	}
	return routes
}

// downloadSheet sends an export under a name that says when it was taken.
func (r *request) downloadSheet(name string, format sheet.Format, write func(io.Writer) error) error {
	return r.export(name+time.Now().UTC().Format("-20060102T150405Z")+format.Extension(), format, write)
}

// export is a download that goes in the audit log.
func (r *request) export(filename string, format sheet.Format, write func(io.Writer) error) error {
	if err := audit.RecordExport(r.ctx, r.console.DB, r.actor, r.http.URL); err != nil {
		return err
	}
	return r.download(filename, format.ContentType(), write)
}

// download streams a file. If write fails before its first byte the answer is
// an ordinary page; after it, the download visibly breaks.
func (r *request) download(filename, contentType string, write func(io.Writer) error) error {
	r.gin.Header("Content-Type", contentType)
	r.gin.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
	err := write(r.gin.Writer)
	if err != nil && !r.gin.Writer.Written() {
		r.gin.Header("Content-Type", "")
		r.gin.Header("Content-Disposition", "")
	}
	return err
}
