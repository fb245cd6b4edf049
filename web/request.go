package web

import (
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
	"github.com/hookledger/hookledger/views"
)

// Enough for the largest upload over a slow line.
const uploadTimeout = 15 * time.Minute

// request is one admitted request: what a handler reads, and how it answers.
type request struct {
	ctx    context.Context
	caller auth.Caller
	actor  audit.Actor

	console *Console
	gin     *gin.Context
	http    *http.Request
	frame   views.Frame
	route   Route
	status  int
	files   []multipart.File
	// counted is set where the page has loaded the frame's counts itself.
	counted bool
}

func (r *request) readForm(maxBytes int64) error {
	tooLarge := fault.TooLarge("the form is larger than the limit of %d KiB", maxBytes>>10)
	if maxBytes > maxFormBytes {
		tooLarge = fault.TooLarge("the upload is larger than the limit of %d MiB", maxBytes>>20)
		// This fails only on a connection that has no deadline.
		_ = http.NewResponseController(r.gin.Writer).SetReadDeadline(time.Now().Add(uploadTimeout))
	}
	if r.http.ContentLength > maxBytes {
		return tooLarge
	}
	r.http.Body = http.MaxBytesReader(r.gin.Writer, r.http.Body, maxBytes)
	err := r.http.ParseForm()
	if err == nil {
		// Files past this size wait on disk.
		err = r.http.ParseMultipartForm(maxFormBytes)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return fault.Invalid("", "the form could not be read (%v); send it again", err)
	}
	return nil
}

func (r *request) release() {
	for _, file := range r.files {
		_ = file.Close()
	}
	if form := r.http.MultipartForm; form != nil {
		if err := form.RemoveAll(); err != nil {
			r.console.Log.Warn("an upload's temporary file was not removed", "error", err)
		}
	}
}

func (r *request) posted() bool { return r.http.Method == http.MethodPost }

func (r *request) userID() auth.UserID { return auth.UserID(r.caller.ID) }

// param is a parameter of the route's path.
func (r *request) param(name string) string { return r.gin.Param(name) }

// field is a posted field, trimmed and fit for SQL.
func (r *request) field(name string) string {
	return strings.TrimSpace(text.Text(r.http.PostForm.Get(name)))
}

// fields is every value posted under a name, as by a group of checkboxes.
func (r *request) fields(name string) []string { return r.http.PostForm[name] }

// file opens the form's one upload, which is closed and removed when the request ends.
func (r *request) file() (content *io.SectionReader, filename string, err error) {
	const name = "file"
	file, header, err := r.http.FormFile(name)
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return nil, "", fault.Invalid(name, "is required; choose a file")
	}
	if err != nil {
		return nil, "", err
	}
	r.files = append(r.files, file)
	return io.NewSectionReader(file, 0, header.Size), header.Filename, nil
}

// query reads the URL's parameters. Check the reader's Done.
func (r *request) query() *query.Reader {
	values, err := url.ParseQuery(r.frame.URL.RawQuery)
	reader := r.filter(values)
	if err != nil {
		reader.Fail(fault.Invalid("", "the filter in the address could not be read: %v", err))
	}
	return reader
}

// filter resolves the "account" parameter by ID or name, in any letter case. An unknown account is an error.
func (r *request) filter(values url.Values) *query.Reader {
	reader := query.NewReader(values)
	if typed := strings.TrimSpace(text.Text(values.Get("account"))); typed != "" {
		id, err := account.Resolve(r.ctx, r.console.DB, typed)
		if reader.Fail(err); err == nil {
			values["account"][0] = id.String()
		}
	}
	return reader
}
