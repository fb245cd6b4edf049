// Package views holds the console's pages and the components they are built
// from. It reads record types only: no SQL and no rules.
//
// A page, such as EntryPage, is a templ component in the file named after it.
// The shared components are in layout, blocks, forms, fields, table, facts and
// values. Run "make generate" after editing a .templ file.
package views

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"

	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// Frame is what every component may know of the request. It travels in the
// context, so that a page's parameters are only what the page is about.
type Frame struct {
	Caller auth.Caller
	// URL is the page's own path and query, even when it is shown again after a refused form.
	URL   *url.URL
	Flash Flash
	// Fault is what was wrong with the Posted form or, where there is none, with the URL's filter.
	Fault  *fault.Error
	Posted *Posted
	// Attention is counted in the sidebar.
	Attention overview.Attention
	// Needs gives the permission that a page asks for, by its address.
	Needs func(href string) auth.Permission

	ids int
}

// Posted is a form that was refused, to be shown again as it was typed.
type Posted struct {
	Path   string
	Values url.Values
	// Keep seals what was typed in a secret field. It is nil where that is to be typed again.
	Keep func(name string) string
}

// Flash is shown once, on the page that follows an action.
type Flash struct {
	Message string
	// Secret is a new key or link that cannot be read again.
	Secret string
}

type frameKey struct{}

// WithFrame readies a context for rendering.
func WithFrame(ctx context.Context, frame *Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, frame)
}

func frameOf(ctx context.Context) *Frame {
	if frame, ok := ctx.Value(frameKey{}).(*Frame); ok {
		return frame
	}
	return &Frame{URL: &url.URL{}, Needs: func(string) auth.Permission { return auth.Read }}
}

// Can reports whether the person who sees the page holds the permission.
func Can(ctx context.Context, permission auth.Permission) bool {
	return frameOf(ctx).Caller.Can(permission)
}

// mayOpen reports whether the person may see the page that a link leads to.
func mayOpen(ctx context.Context, href string) bool { return Can(ctx, frameOf(ctx).Needs(href)) }

// Param returns a parameter of the page's URL.
func Param(ctx context.Context, name string) string { return frameOf(ctx).URL.Query().Get(name) }

// Here is the page's URL from its first row, with the given names set to the
// values that follow them. An empty value removes its name.
func Here(ctx context.Context, pairs ...string) string {
	return WithFilter(ctx, frameOf(ctx).URL.EscapedPath(), pairs...)
}

// WithFilter is Here for another path, such as that of the page's export.
func WithFilter(ctx context.Context, path string, pairs ...string) string {
	values := frameOf(ctx).URL.Query()
	values.Del("cursor")
	return withQuery(path, values, pairs)
}

// URL adds names and values to a path, leaving out the empty ones.
func URL(path string, pairs ...string) string { return withQuery(path, url.Values{}, pairs) }

func withQuery(path string, values url.Values, pairs []string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	maps.DeleteFunc(values, func(name string, _ []string) bool { return values.Get(name) == "" })
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// newID is unique in the page, and among the fragments that join it later.
func newID(ctx context.Context) string {
	frame := frameOf(ctx)
	frame.ids++
	return fmt.Sprintf("n%x-%d", crc32.ChecksumIEEE([]byte(frame.URL.String())), frame.ids)
}

// ifFiltered chooses an empty list's words: without a filter there is nothing to widen.
func ifFiltered(ctx context.Context, filtered, unfiltered string) string {
	if WithFilter(ctx, "", "limit", "") == "" {
		return unfiltered
	}
	return filtered
}

// BadFilter reports that the URL's filter was refused, so the page has no rows to show.
func BadFilter(ctx context.Context) bool {
	frame := frameOf(ctx)
	return frame.Fault != nil && frame.Posted == nil
}
