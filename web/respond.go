package web

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"

	"github.com/a-h/templ"

	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/views"
)

// fragmentHeader marks a request by a page's script.
const fragmentHeader = "Hookledger-Fragment"

// show answers with a page.
func (r *request) show(page templ.Component) error {
	// A page that refreshes itself in another tab must not take what is shown once.
	if r.http.Header.Get(fragmentHeader) == "" {
		if err := r.countAttention(); err != nil {
			return err
		}
		r.frame.Flash = r.takeFlash()
	}
	return r.render(page)
}

func (r *request) countAttention() (err error) {
	if r.frame.Caller.ID != "" && !r.counted {
		r.frame.Attention, err = overview.LoadAttention(r.ctx, r.console.DB, views.MostInSidebar)
	}
	return err
}

// showFiltered is show for a page with a filter, and takes the error from
// fetching its rows. A bad filter is shown beside its field, with a 400.
func (r *request) showFiltered(page templ.Component, err error) error {
	if fault.Is(err, fault.KindInvalid) && r.frame.Posted == nil {
		r.frame.Fault, r.status = fault.As(err), http.StatusBadRequest
	} else if err != nil {
		return err
	}
	return r.show(page)
}

// showFragment answers a views.Late: bare for the script, and as a page for someone who followed the link.
func (r *request) showFragment(title string, fragment templ.Component) error {
	if r.http.Header.Get(fragmentHeader) != "" {
		return r.render(fragment)
	}
	return r.show(views.FragmentPage(title, fragment))
}

// render sends nothing until the whole page is made, so that a failure is never half a page.
func (r *request) render(component templ.Component) error {
	var page bytes.Buffer
	if err := component.Render(views.WithFrame(r.ctx, &r.frame), &page); err != nil {
		return err
	}
	r.gin.Data(cmp.Or(r.status, http.StatusOK), "text/html; charset=utf-8", page.Bytes())
	return nil
}

// redirect sends the browser to another page.
func (r *request) redirect(path string) error {
	r.gin.Redirect(http.StatusSeeOther, path)
	return nil
}

// done ends a form: it redirects to a page, with a flash message that says what was done.
func (r *request) done(path, format string, args ...any) error {
	return r.reveal(path, "", format, args...)
}

// back is like done, and returns to the page that holds the form.
func (r *request) back(format string, args ...any) error {
	return r.done(r.fill(r.route.formPage), format, args...)
}

// reveal is like done, with a secret to show once. Reloading neither shows it again nor makes another.
func (r *request) reveal(path string, shown secret.Text, format string, args ...any) error {
	r.setFlash(views.Flash{Message: fmt.Sprintf(format, args...), Secret: shown.Reveal()})
	return r.redirect(path)
}
