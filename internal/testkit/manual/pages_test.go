// Package manual_test holds the README and docs/ to the product: their examples run, and their links lead somewhere.
package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const root = "../../.."

// page is what the tests need of one Markdown file.
type page struct {
	anchors   []string
	links     []string
	codeSpans []string
	examples  []example
}

// example is one sh block, with the lines of the output block that follows it, if there is one.
type example struct {
	script string
	skip   bool
	output []string
}

// readManual gives every page by its path from the repository's root.
func readManual(t *testing.T) map[string]page {
	t.Helper()
	paths, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	pages := map[string]page{}
	for _, path := range append(paths, root+"/README.md") {
		pages[strings.TrimPrefix(path, root+"/")] = readPage(t, path)
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	var p page
	require.NoError(t, ast.Walk(markdown.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			id, _ := node.AttributeString("id")
			p.anchors = append(p.anchors, string(id.([]byte)))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeSpan:
			p.codeSpans = append(p.codeSpans, string(node.FirstChild().(*ast.Text).Value(source)))
		case *ast.FencedCodeBlock:
			require.NotNil(t, node.Info, "%s: a block names no language", path)
			content := string(node.Lines().Value(source))
			switch language, mark, _ := strings.Cut(string(node.Info.Value(source)), " "); {
			case language == "sh":
				p.examples = append(p.examples, example{script: content, skip: mark == "skip"})
			case mark == "output":
				require.NotEmpty(t, p.examples, "%s: output before any example", path)
				p.examples[len(p.examples)-1].output = strings.Split(strings.TrimSpace(content), "\n")
			}
		}
		return ast.WalkContinue, nil
	}))
	return p
}
