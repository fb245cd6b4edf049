package web_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/cli/demo"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/views"
	"github.com/hookledger/hookledger/web"
)

type crawler struct {
	t      *testing.T
	base   string
	client *http.Client
}

func newCrawler(t *testing.T, app *apptest.App, role auth.Role) crawler {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	c := crawler{t, app.URL, &http.Client{Jar: jar}}
	status, _ := c.send("/login", url.Values{"email": {app.User(role)}, "password": {apptest.Password}})
	require.Equal(t, http.StatusOK, status)
	return c
}

// send posts the form, if there is one.
func (c crawler) send(path string, form url.Values) (int, *html.Node) {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(form.Encode()))
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.client.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	page, err := html.Parse(strings.NewReader(string(body)))
	require.NoError(c.t, err)
	return response.StatusCode, page
}

func elements(root *html.Node, tag string) (found []map[string]string, nodes []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag {
			attributes := map[string]string{}
			for _, attribute := range node.Attr {
				attributes[attribute.Key] = attribute.Val
			}
			found, nodes = append(found, attributes), append(nodes, node)
		}
	}
	return found, nodes
}

func submits(button map[string]string) bool {
	_, hidden := button["hidden"]
	return button["type"] != "button" && !hidden
}

var particulars = regexp.MustCompile(`[a-z]{3}_[0-9a-z]{26}|demo-[a-z]+|%2B\d+|\d+|=[^&]*`)

// crawl follows a few links of each shape, and returns the forms that it met, by their action.
func (c crawler) crawl() map[string]*html.Node {
	forms, seen, shapes := map[string]*html.Node{}, map[string]bool{}, map[string]int{}
	for queue := [][2]string{{"/", ""}}; len(queue) > 0; queue = queue[1:] {
		path := queue[0][0]
		status, page := c.send(path, nil)
		assert.Equal(c.t, http.StatusOK, status, "%s, from %s", path, queue[0][1])
		links, _ := elements(page, "a")
		for _, link := range links {
			href, shape := link["href"], particulars.ReplaceAllString(link["href"], "")
			if most := 8 - 7*min(1, strings.Count(href, "?")); strings.HasPrefix(href, "/") && !seen[href] && shapes[shape] < most {
				seen[href], shapes[shape], queue = true, shapes[shape]+1, append(queue, [2]string{href, path})
			}
		}
		found, nodes := elements(page, "form")
		for i, form := range found {
			// The held events stand in their form even where it has no button to press.
			if buttons, _ := elements(nodes[i], "button"); form["method"] == "post" && slices.ContainsFunc(buttons, submits) {
				forms[form["action"]] = nodes[i]
			}
		}
	}
	return forms
}

func busyDesk(t *testing.T) *apptest.App {
	app := apptest.Start(t)
	_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor, destination.Draft{URL: app.URL + "/healthz", AllowPrivate: true})
	require.NoError(t, err)
	require.NoError(t, demo.Run(t.Context(), app.DB, app.Box, app.PublicURL, app.URL))
	app.Source("aggregator", "infobip").Deliver(apptest.Message("", "m-1", event.Delivered))
	app.Smoke("demo-standard")
	app.PostAgain("demo-m-ticket")
	_, err = incident.Detect(t.Context(), app.DB)
	require.NoError(t, err)
	return app
}

func TestNoLinkOrFormIsOfferedToARoleThatMayNotUseIt(t *testing.T) {
	t.Parallel()
	app, routes := busyDesk(t), (&web.Console{}).Routes()
	for _, role := range (auth.Roles{auth.Support, auth.Finance, auth.Operator}) {
		forms := newCrawler(t, app, role).crawl()
		require.NotEmpty(t, forms)
		for action := range forms {
			path, _, _ := strings.Cut(action, "?")
			assert.True(t, slices.ContainsFunc(routes, func(route web.Route) bool {
				pattern := regexp.MustCompile(`:\w+`).ReplaceAllString(route.Path, `[^/]+`)
				return route.Method == http.MethodPost && regexp.MustCompile("^"+pattern+"$").MatchString(path) && route.Permission.Roles().Has(role)
			}), "%s is offered %s", role, action)
		}
	}
}

func TestEveryFormHasATokenAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	app := busyDesk(t)
	// The incident has paused their source, so their next try would give them another cause under the crawler.
	app.Exec(`UPDATE holds SET woken = true`)
	app.AwaitCount(2, `holds WHERE reason = 'source_paused'`)
	c := newCrawler(t, app, auth.Admin)
	forms, refused := c.crawl(), 0
	for _, action := range slices.Sorted(maps.Keys(forms)) {
		inputs, _ := elements(forms[action], "input")
		sent, typed := url.Values{}, map[string]string{}
		for _, input := range inputs {
			if name := input["name"]; input["type"] == "hidden" {
				sent.Add(name, input["value"])
			} else if input["type"] == "text" {
				// Too long for any field.
				typed[name] = name + strings.Repeat("x", 1100)
				sent.Set(name, typed[name])
			}
		}
		require.NotEmpty(t, sent.Get(views.TokenField), action)
		if len(typed) == 0 {
			continue
		}
		refused++
		status, page := c.send(action, sent)
		assert.Equal(t, 4, status/100, action)
		inputs, _ = elements(page, "input")
		for name, value := range typed {
			assert.True(t, slices.ContainsFunc(inputs, func(input map[string]string) bool { return input["name"] == name && input["value"] == value }), "%s lost %s", action, name)
		}
	}
	require.Greater(t, refused, 30)
}
