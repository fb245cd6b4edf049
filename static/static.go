// Package static holds the console's stylesheet, script and icons.
package static

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"time"
)

// Prefix is the path that the files are served under.
const Prefix = "/static/"

//go:embed app.js *.svg css/*.css
var embedded embed.FS

type file struct {
	content []byte
	version string
}

// The stylesheet is css/*.css joined in the order of their names.
var files = map[string]file{
	"app.css":     join("css/*.css"),
	"app.js":      join("app.js"),
	"favicon.svg": join("favicon.svg"),
	"icons.svg":   join("icons.svg"),
}

func join(pattern string) file {
	// The patterns are constants and the files are in the binary, so neither call can fail.
	names, _ := fs.Glob(embedded, pattern)
	var content []byte
	for _, name := range names {
		part, _ := embedded.ReadFile(name)
		content = append(content, part...)
	}
	sum := sha256.Sum256(content)
	return file{content: content, version: hex.EncodeToString(sum[:6])}
}

// URL changes whenever the file does, so browsers may keep it for good.
func URL(name string) string { return Prefix + name + "?v=" + files[name].version }

// Serve answers a request for one of the files.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	found, ok := files[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// During an upgrade, a page from one process may ask another for a version that it lacks.
	if r.URL.Query().Get("v") == found.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(found.content))
}
