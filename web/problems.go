package web

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sso"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/views"
)

var (
	errSignedOut = errors.New("signed out")
	errMustEnrol = errors.New("one-time codes are required")
)

type problem struct {
	status int
	title  string
}

var problems = map[fault.Kind]problem{
	fault.KindInvalid:   {http.StatusBadRequest, "Invalid request"},
	fault.KindNotFound:  {http.StatusNotFound, "Not found"},
	fault.KindConflict:  {http.StatusConflict, "That could not be done"},
	fault.KindGone:      {http.StatusGone, "No longer available"},
	fault.KindForbidden: {http.StatusForbidden, "Not allowed"},
	fault.KindTooLarge:  {http.StatusRequestEntityTooLarge, "Too large"},
}

// fail is the one place where an error becomes a status and a page.
func (r *request) fail(err error) {
	r.frame.Fault, r.frame.Posted = nil, nil
	var title, explanation string
	switch refusal := fault.As(err); {
	case errors.Is(err, errSignedOut):
		r.gin.Redirect(http.StatusSeeOther, signInURL(r.http))
		return
	case errors.Is(err, errMustEnrol) && !r.posted():
		r.gin.Redirect(http.StatusSeeOther, codesPath)
		return
	case errors.Is(err, errMustEnrol):
		r.status, title = http.StatusForbidden, "One-time codes are required"
		explanation = "The form was not processed. Go back to the console and set up your codes first."
	case errors.Is(err, sso.ErrUnavailable):
		r.log("single sign-on failed", err)
		r.status, title = http.StatusServiceUnavailable, "The identity provider is not answering"
		explanation = "Try again in a moment. If it keeps failing, check HOOKLEDGER_OIDC_ISSUER and the server's log."
	case r.gin.Writer.Written():
		r.log("a download broke off", err)
		// With its deadline past, the response cannot be ended as if it were whole.
		if http.NewResponseController(r.gin.Writer).SetWriteDeadline(time.Unix(1, 0)) != nil {
			panic(http.ErrAbortHandler)
		}
		return
	case refusal != nil:
		// The page is still useful without the sidebar's counts.
		_ = r.countAttention()
		r.status, title, explanation = problems[refusal.Kind].status, problems[refusal.Kind].title, views.Explain(refusal)
	case postgres.Unavailable(err):
		r.log("the database is unavailable", err)
		r.gin.Header("Retry-After", "5")
		r.status, title = http.StatusServiceUnavailable, "The database is not answering"
		explanation = "Try again in a moment. If you were changing something, check whether it took effect before you repeat it."
	default:
		r.log("a console request failed", err)
		r.status, title = http.StatusInternalServerError, "Something went wrong"
		explanation = "This is a server error. For the cause, see the server's log at " + views.UTC(time.Now()) + "."
	}
	if r.render(views.ProblemPage(title, explanation)) != nil {
		r.gin.String(r.status, "%s", title)
	}
}

// log names the route and not the URL, which may hold a phone number or a token.
func (r *request) log(message string, err error) {
	if r.ctx.Err() == nil {
		r.console.Log.Error(message, "method", r.http.Method, "route", r.gin.FullPath(), "error", err)
	}
}

// isUserError reports an error that the person can correct, so it is shown on the form that caused it.
func isUserError(err error) bool {
	return fault.As(err) != nil || errors.Is(err, auth.ErrUnauthenticated) || errors.Is(err, auth.ErrThrottled)
}

// showAgain shows the page that holds a refused form, with the fault and what was typed.
func (r *request) showAgain(page Route, refusal error) error {
	if page.Permission != Public && !r.caller.Can(page.Permission) {
		return refusal
	}
	posted := &views.Posted{Path: r.http.URL.Path, Values: r.http.PostForm}
	switch throttled, isThrottled := errors.AsType[auth.Throttled](refusal); {
	case errors.Is(refusal, auth.ErrUnauthenticated):
		r.status, refusal = http.StatusUnauthorized, fault.Forbidden("the email or password is incorrect")
	case isThrottled:
		r.gin.Header("Retry-After", strconv.Itoa(int(throttled.Wait.Seconds())))
		r.status = http.StatusTooManyRequests
		refusal = fault.Forbidden("%v; try again in %s", throttled, waitWords(throttled.Wait))
	default:
		r.status, posted.Keep = problems[fault.As(refusal).Kind].status, r.keep
	}
	address, err := url.Parse(r.fill(page.Path))
	if err != nil {
		return err
	}
	address.RawQuery = r.http.URL.RawQuery
	r.frame.URL, r.frame.Fault, r.frame.Posted = address, fault.As(refusal), posted
	return page.handle(r)
}

// waitWords rounds a wait up, to at least two of its unit.
func waitWords(wait time.Duration) string {
	if wait > 2*time.Hour {
		return fmt.Sprintf("%.0f hours", math.Ceil(wait.Hours()))
	}
	return fmt.Sprintf("%.0f minutes", max(math.Ceil(wait.Minutes()), 2))
}

// fill puts this request's path parameters into another route's path.
func (r *request) fill(pattern string) string {
	var path string
	for segment := range strings.SplitSeq(strings.TrimPrefix(pattern, "/"), "/") {
		if name, isParameter := strings.CutPrefix(segment, ":"); isParameter {
			segment = r.param(name)
		}
		path = views.Path(path, segment)
	}
	return path
}
