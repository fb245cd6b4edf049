package web

import (
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/views"
)

// Each route keeps its path, permission and limits. Its action is replaced by one that counts, and reveals a secret.
func TestEveryFormActsOnce(t *testing.T) {
	t.Parallel()
	var acted atomic.Int64
	var forms []Route
	for _, route := range (&Console{}).Routes() {
		if route.Method != http.MethodGet && !route.storesNothing {
			route.Path, route.formPage = "/counted"+route.Path, ""
			route.handle = func(r *request) error { return r.reveal("/", "the secret", "Action %d.", acted.Add(1)) }
			forms = append(forms, route)
		}
	}
	require.Greater(t, len(forms), 60)
	v := newSite(t, forms...).signedIn(auth.Admin)
	for _, form := range forms {
		path, before := regexp.MustCompile(`:\w+`).ReplaceAllString(form.Path, "x"), acted.Load()
		var clicks errgroup.Group
		var answers [3]answer
		for i := range answers {
			clicks.Go(func() error {
				answers[i] = v.post(path, views.TokenField, "first", "name", "a")
				return nil
			})
		}
		require.NoError(t, clicks.Wait())
		require.Equal(t, before+1, acted.Load(), path)
		for _, got := range answers {
			require.Equal(t, http.StatusSeeOther, got.status, path)
			require.Equal(t, answers[0].header.Values("Set-Cookie"), got.header.Values("Set-Cookie"), path)
		}
		v.post(path, views.TokenField, "second", "name", "a")
		v.post(path, views.TokenField, "second", "name", "b")
		require.Equal(t, before+3, acted.Load(), "%s: another page or other fields are another action", path)
	}
}

func TestARepeatIsOnlyOfWhatWasDone(t *testing.T) {
	t.Parallel()
	var acted atomic.Int64
	s := newSite(t, post("/try", auth.Read, func(r *request) error {
		switch count := acted.Add(1); {
		case count == 1:
			return fault.Conflict("not yet")
		case r.field("break") != "":
			return assert.AnError
		}
		return r.show(views.ProblemPage("A preview", "for staff"))
	}))
	v := s.signedIn(auth.Admin)
	for i, step := range []struct {
		fields        []string
		status, acted int
	}{
		{[]string{views.TokenField, "a"}, 409, 1}, {[]string{views.TokenField, "a"}, 200, 2}, {[]string{views.TokenField, "a"}, 200, 2},
		// After a failure nobody knows whether it took effect.
		{[]string{views.TokenField, "b", "break", "1"}, 500, 3}, {[]string{views.TokenField, "b", "break", "1"}, 500, 3},
		// A form with no token repeats only the one just before.
		{[]string{"n", "1"}, 200, 4}, {[]string{"n", "1"}, 200, 4}, {[]string{"n", "2"}, 200, 5}, {[]string{"n", "1"}, 200, 6},
	} {
		require.Equal(t, step.status, v.post("/try", step.fields...).status, i)
		require.EqualValues(t, step.acted, acted.Load(), i)
	}
	_, err := s.DB.ExecContext(t.Context(), `DELETE FROM sessions`)
	require.NoError(t, err)
	require.Equal(t, "/login?unsent=true", v.post("/try", views.TokenField, "a").header.Get("Location"), "a page is not shown again once signed out")
}

func TestAFormSentAfterItsSessionEndedSaysSoAndLeadsBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := s.stranger()
	sent := v.send(http.MethodPost, "/accounts", "id=acme", http.Header{"Referer": {s.PublicURL + "/accounts?id=acme"}})
	page := v.get(sent.header.Get("Location")).body
	require.Contains(t, page, "that form was not processed")
	require.Contains(t, page, `name="next" value="/accounts?id=acme"`)
}
