package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/hookledger/hookledger/internal/platform/once"
	"github.com/hookledger/hookledger/views"
)

// submit carries a form out once. Every POST comes this way, so a repeat of any gets the first one's reply.
func (r *request) submit(formPage *Route) error {
	if err := r.readForm(r.route.maxBodyBytes); err != nil {
		return r.refuse(formPage, err)
	}
	// Anonymous callers without a token cannot be told apart.
	if r.route.storesNothing || (r.field(views.TokenField) == "" && r.caller.ID == "") {
		return r.refuse(formPage, r.route.handle(r))
	}
	form, err := r.sentForm()
	if err != nil {
		return err
	}
	if first, err := form.Claim(r.ctx, r.console.DB); err != nil || first != nil {
		return r.repeat(first, err)
	}
	// A second click makes the browser hang up on the first.
	r.ctx = context.WithoutCancel(r.ctx)
	recorder := &replyRecorder{ResponseWriter: r.gin.Writer}
	r.gin.Writer = recorder
	switch err = r.route.handle(r); {
	case isUserError(err):
		r.logUnrecorded(form.Release(r.ctx, r.console.DB))
		return r.refuse(formPage, err)
	case err != nil:
		// It may have taken effect all the same, so a repeat must not try again.
		r.fail(err)
	}
	r.logUnrecorded(form.Finish(r.ctx, r.console.DB, once.Reply{Status: recorder.Status(), Header: recorder.Header(), Body: recorder.body.Bytes()}))
	return nil
}

// repeatSignedOut answers the repeat of a form that ended its own session, as changing a password does.
func (r *request) repeatSignedOut() error {
	if r.cookie(sessionCookie) == "" || r.readForm(maxFormBytes) != nil {
		return errSignedOut
	}
	form, err := r.sentForm()
	if err != nil {
		return err
	}
	first, err := form.Await(r.ctx, r.console.DB)
	if err == nil && (first == nil || first.Status != http.StatusSeeOther) {
		return errSignedOut
	}
	return r.repeat(first, err)
}

// sentForm identifies a submission by its URL, fields and any file. The token among the fields differs each time the form is shown.
func (r *request) sentForm() (once.Form, error) {
	digest := sha256.New()
	fmt.Fprintln(digest, r.http.URL.RequestURI(), r.http.PostForm.Encode())
	tokenless := r.field(views.TokenField) == ""
	if tokenless {
		fmt.Fprintln(digest, r.cookie(sessionCookie).Reveal())
	}
	if r.route.Path == askCodePath {
		// A code that is sent again from another sign-in is no repeat, and must not get the first one's session.
		fmt.Fprintln(digest, r.cookie(awaitingCookie).Reveal())
	}
	if file, _, err := r.file(); err == nil {
		if _, err := io.Copy(digest, file); err != nil {
			return once.Form{}, err
		}
	}
	return once.Of(digest.Sum(nil), r.caller.ID, tokenless)
}

func (r *request) repeat(first *once.Reply, err error) error {
	if err != nil {
		return err
	}
	maps.Copy(r.gin.Writer.Header(), first.Header)
	r.gin.Data(first.Status, first.Header.Get("Content-Type"), first.Body)
	return nil
}

// refuse shows a fault on the form that caused it, where it can.
func (r *request) refuse(formPage *Route, err error) error {
	if formPage != nil && isUserError(err) {
		return r.showAgain(*formPage, err)
	}
	return err
}

func (r *request) logUnrecorded(err error) {
	if err != nil {
		r.log("a form's result was not recorded", err)
	}
}

// replyRecorder keeps a copy of the body. It goes on when the browser has hung up.
type replyRecorder struct {
	gin.ResponseWriter
	body bytes.Buffer
}

func (w *replyRecorder) Write(chunk []byte) (int, error) {
	w.body.Write(chunk)
	return w.ResponseWriter.Write(chunk)
}
