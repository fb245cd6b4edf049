package manual_test

import (
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryLinkLeadsToAFileAndHeadingOfTheManual(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	for name, page := range pages {
		for _, link := range page.links {
			target, err := url.Parse(link)
			require.NoError(t, err, name)
			if target.IsAbs() {
				continue
			}
			file := name
			if target.Path != "" {
				file = path.Join(path.Dir(name), target.Path)
			}
			assert.Regexp(t, `^(README\.md$|docs/)`, file, "%s: a release's archive would lack %s", name, link)
			assert.FileExists(t, path.Join(root, file), name)
			if target.Fragment != "" {
				assert.Contains(t, pages[file].anchors, target.Fragment, "%s: %s", name, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	for name := range pages {
		if strings.HasPrefix(name, "docs/") {
			assert.Contains(t, pages["README.md"].links, name)
		}
	}
}

func TestEverySourcePathThatTheManualNamesExists(t *testing.T) {
	t.Parallel()
	sourcePath := regexp.MustCompile(`^(internal|api|web|views|migrations)/[\w/.]+$`)
	for name, page := range readManual(t) {
		for _, span := range page.codeSpans {
			if sourcePath.MatchString(span) {
				_, err := os.Stat(path.Join(root, span))
				assert.NoError(t, err, name)
			}
		}
	}
}
