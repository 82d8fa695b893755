package pages

import (
	"embed"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
)

//go:embed assets
var assets embed.FS

// asset is a file's address, which changes with its content so that it can be cached for ever.
func asset(name string) string {
	content, _ := assets.ReadFile("assets/" + name) // a wrong name fails the browser tests
	return fmt.Sprintf("/assets/%s?v=%x", name, crc32.ChecksumIEEE(content))
}

// ServeAsset serves the files under /assets/.
func (p *Pages) ServeAsset(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("v") {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, strings.TrimPrefix(r.URL.Path, "/"))
}
