package postgres_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A test's traffic reaches most queries, and this reaches the rest.
func TestEveryQueryNamesItsColumns(t *testing.T) {
	t.Parallel()
	unnamed := regexp.MustCompile(`(SELECT|RETURNING|,|\.|DISTINCT( ON \(.*\))?) ?\*(,|\s+FROM|$)|INSERT INTO \w+( AS \w+)?\s+(SELECT|VALUES)`)
	queries := 0
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testkit") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				queries += strings.Count(literal.Value, "SELECT")
				assert.Empty(t, unnamed.FindString(strings.Trim(literal.Value, "`\" ")), path)
			}
		}
		return nil
	}))
	require.Greater(t, queries, 100, "the walk found the source")
}
