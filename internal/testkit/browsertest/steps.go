package browsertest

import (
	_ "embed"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

//go:embed find.js
var findScript string

type found struct {
	Found     bool `json:"found"`
	Navigates bool `json:"navigates"`
	// Unfolds is set where the target is the sidebar's group that has to be opened first.
	Unfolds bool    `json:"unfolds"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	Value   string  `json:"value"`
}

func (b *Browser) find(kind, name, near, value string) found {
	b.t.Helper()
	result := must(b, kind+" "+name, call[found](findScript, kind, name, near, value))
	if !result.Found {
		b.t.Fatalf("nothing called %q to %s on %s, which says:\n%s", name, kind, b.Path(), b.Text("body"))
	}
	return result
}

// Visit opens a path of the server, or a whole URL, and returns the status.
func (b *Browser) Visit(path string) int {
	b.t.Helper()
	if strings.HasPrefix(path, "/") {
		path = b.baseURL + path
	}
	return int(must(b, "visiting "+path, chromedp.NavigateResponse(path)).Status)
}

// SignIn goes through the sign-in form.
func (b *Browser) SignIn(email, password string) {
	b.t.Helper()
	b.Visit("/login")
	b.Fill("Email", email)
	b.Fill("Password", password)
	b.Click("Sign in")
	require.NotEqual(b.t, "/login", b.Path(), "signing in as %s", email)
}

// Click presses the link or button with exactly this text, and waits for any page that it leads to.
// An action with a dialog takes two: one opens it, and one confirms. Fetch downloads.
func (b *Browser) Click(text string) {
	b.t.Helper()
	b.ClickIn("", text)
}

// ClickIn is Click within the table row or card that contains near.
func (b *Browser) ClickIn(near, text string) {
	b.t.Helper()
	target := b.find("click", text, near, "")
	if click := chromedp.MouseClickXY(target.X, target.Y); target.Navigates {
		b.navigate("clicking "+text, click)
	} else {
		must(b, "clicking "+text, click)
	}
	if target.Unfolds {
		b.ClickIn(near, text)
	}
}

// navigate takes a step and waits until another page has loaded.
func (b *Browser) navigate(doing string, step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b, doing, call[bool](`() => window.leaving = true`))
	must(b, doing, step)
	loaded := b.eventually(func() bool {
		done, err := run(b, call[bool](`() => !window.leaving && document.readyState === "complete"`))
		return err == nil && done
	})
	require.True(b.t, loaded, "%s led to no page", doing)
}

// Search types into the search box and presses Enter.
func (b *Browser) Search(text string) {
	b.t.Helper()
	box := chromedp.CSS(`[role=search] input`)
	must(b, "typing a search", chromedp.Steps(chromedp.SetValue(box, text), chromedp.Focus(box)))
	b.navigate("searching", chromedp.KeyEvent("\r"))
}

// Enter presses that key in the field with this label or name.
func (b *Browser) Enter(field string) {
	b.t.Helper()
	b.find("read", field, "", "")
	must(b, "focusing "+field, call[bool](`() => { document.querySelector("[data-found]").focus(); return true }`))
	b.navigate("pressing Enter in "+field, chromedp.KeyEvent("\r"))
}

// WithoutScripts turns off the pages' own scripts.
func (b *Browser) WithoutScripts() {
	b.t.Helper()
	_, err := chromedp.Call(b.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(b.t, err)
}

// InView reports whether the first match of a CSS selector can be seen without scrolling.
func (b *Browser) InView(selector string) bool {
	b.t.Helper()
	return must(b, "looking for "+selector, call[bool](`(selector) => {
		const element = document.querySelector(selector), box = element.getClientRects()[0];
		return [box.top + 1, box.bottom - 1].every((y) => element.contains(document.elementFromPoint(box.x + box.width / 2, y)));
	}`, selector))
}

// Back presses the browser's back button.
func (b *Browser) Back() {
	b.t.Helper()
	before := b.Path()
	must(b, "going back", call[bool](`() => { setTimeout(() => history.back()); return true }`))
	arrived := b.eventually(func() bool {
		done, err := run(b, call[bool](
			`(before) => location.pathname + location.search !== before && document.readyState === "complete"`, before))
		return err == nil && done
	})
	require.True(b.t, arrived, "going back did not leave %s", before)
}

// Fill sets the field with this label or name. For a select, value is an option's text or value.
func (b *Browser) Fill(field, value string) {
	b.t.Helper()
	b.find("fill", field, "", value)
}

// Tick sets the checkbox with this label.
func (b *Browser) Tick(label string, ticked bool) {
	b.t.Helper()
	b.find("tick", label, "", strconv.FormatBool(ticked))
}

// Upload chooses a file for the field with this label or name.
func (b *Browser) Upload(field, path string) {
	b.t.Helper()
	b.find("read", field, "", "")
	must(b, "uploading "+path, chromedp.SetUploadFiles(chromedp.CSS("[data-found]"), []string{path}))
}

// Value is what the field with this label or name holds.
func (b *Browser) Value(field string) string {
	b.t.Helper()
	return b.find("read", field, "", "").Value
}

// Path is the page's path and query.
func (b *Browser) Path() string {
	b.t.Helper()
	return must(b, "reading the address", call[string](`() => location.pathname + location.search`))
}

const textScript = `(selector) => [...document.querySelectorAll(selector)].map((e) => e.innerText).join(" ").replace(/\s+/g, " ").trim()`

// Text is the visible text of all that matches a CSS selector, with single spaces.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return must(b, "reading "+selector, call[string](textScript, selector))
}

// Fetch returns the body behind the link with this text, such as a CSV export.
func (b *Browser) Fetch(link string) string {
	b.t.Helper()
	return must(b, "fetching "+link, call[string](`async (text) => {
		const response = await fetch([...document.links].find((link) => link.textContent.trim() === text).href);
		if (!response.ok) throw new Error("status " + response.status);
		return response.text();
	}`, link))
}

// See waits until the page shows every one of the texts.
func (b *Browser) See(texts ...string) {
	b.t.Helper()
	var page string
	for _, text := range texts {
		seen := b.eventually(func() bool {
			// A page that is reloading has no text for a moment.
			page, _ = run(b, call[string](textScript, "body"))
			return strings.Contains(page, text)
		})
		if !seen {
			b.t.Fatalf("%s does not show %q; it says:\n%s", b.Path(), text, page)
		}
	}
}

// NotSee fails if the page shows the text now.
func (b *Browser) NotSee(text string) {
	b.t.Helper()
	require.NotContains(b.t, b.Text("body"), text)
}

func (b *Browser) eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}
