package browsertest

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/installed"
)

const axeScript = `async (only) => {
	const options = { resultTypes: ["violations"], preload: false, ...(only && { runOnly: [only] }) };
	const { violations } = await axe.run(options);
	return violations
		.filter((violation) => ["serious", "critical"].includes(violation.impact))
		.flatMap((violation) => violation.nodes.slice(0, 3).map((node) => violation.id + ": " + node.html + "\n" + node.failureSummary));
}`

const cutOffScript = `() => [
	...[...document.querySelectorAll(".table-box:not(.as-saved > *), .tabs")].filter((box) => box.scrollWidth > box.clientWidth + 1)
		.map((box) => box.ariaLabel + " by " + (box.scrollWidth - box.clientWidth)),
	...[...document.querySelectorAll(".sidebar")].filter((bar) => bar.scrollHeight > bar.clientHeight).map(() => "the sidebar"),
	...[...document.querySelectorAll(":is(dialog[open], .dialog:popover-open) .actions .button")]
		.filter((button) => button.getBoundingClientRect().bottom > innerHeight).map((button) => button.textContent),
]`

// Audit fails on any serious or critical fault that axe-core finds, in light or
// dark; on a table, the sidebar or a dialog's button that is cut off on a laptop or a phone;
// and on a page that scrolls sideways at phone width. With SCREENSHOT_DIR
// set it saves name-light.png, name-dark.png and name-phone.png there.
func (b *Browser) Audit(name string) {
	b.t.Helper()
	settled := b.eventually(func() bool {
		return must(b, "waiting for fragments", call[bool](`() => !document.querySelector("[aria-busy]")`))
	})
	require.True(b.t, settled, "%s: a late fragment never loaded", name)
	must(b, "widening the window", chromedp.EmulateViewport(desktopWidth, desktopHeight))
	hasAxe := b.loadAxe()
	// Dark differs from light in colour alone.
	for _, pass := range []struct{ scheme, onlyRule string }{{"dark", "color-contrast"}, {"light", ""}} {
		b.prefer(pass.scheme)
		if hasAxe {
			assert.Empty(b.t, must(b, "running axe-core", call[[]string](axeScript, pass.onlyRule)), "%s in %s", name, pass.scheme)
		}
		b.screenshot(name + "-" + pass.scheme)
	}
	assert.Empty(b.t, must(b, "measuring the page", call[[]string](cutOffScript)), "%s is cut off on a laptop", name)
	b.Phone()
	width := must(b, "measuring the page", call[int](`() => document.documentElement.scrollWidth`))
	assert.LessOrEqual(b.t, width, phoneWidth, "%s scrolls sideways on a phone", name)
	assert.Empty(b.t, must(b, "measuring the page", call[[]string](cutOffScript)), "%s is cut off on a phone", name)
	b.screenshot(name + "-phone")
	must(b, "widening the window", chromedp.EmulateViewport(desktopWidth, desktopHeight))
}

// Phone narrows the window until the next Audit.
func (b *Browser) Phone() {
	b.t.Helper()
	must(b, "narrowing the window", chromedp.EmulateViewport(phoneWidth, phoneHeight))
}

func (b *Browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
}

func (b *Browser) loadAxe() bool {
	b.t.Helper()
	path := cmp.Or(os.Getenv("AXE_CORE_JS"), installed.InBin("axe-core/axe.min.js"))
	source, err := os.ReadFile(path) //nolint:gosec // Whoever runs the tests chooses the path.
	if err != nil {
		require.Empty(b.t, os.Getenv("CI"), "accessibility checks need axe-core: %v", err)
		b.t.Logf("skipped the accessibility checks, which need axe-core: %v", err)
		return false
	}
	return must(b, "loading axe-core", chromedp.Evaluate[bool](string(source)+"\n;true"))
}

func (b *Browser) screenshot(name string) {
	b.t.Helper()
	folder := os.Getenv("SCREENSHOT_DIR")
	if folder == "" {
		return
	}
	// The sidebar is sticky, and would otherwise float in the middle of the picture.
	must(b, "scrolling to the top", call[bool](`() => { scrollTo(0, 0); return true; }`))
	const losslessQuality = 100
	image := must(b, "taking a screenshot", chromedp.FullScreenshot(losslessQuality))
	require.NoError(b.t, os.MkdirAll(folder, 0o750))
	require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+".png"), image, 0o600))
}
