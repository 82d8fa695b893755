//go:build slow

package redact

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestGosOwnErrorsStay fills ordinary values into the messages of Go's source, and counts those that redaction changes.
func TestGosOwnErrorsStay(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	message := regexp.MustCompile(`(?:errors\.New|[eE]rrorf|panic)\(("(?:[^"\\\n]|\\.)+")`)
	verb := regexp.MustCompile(`%[-+# 0-9.*\[\]]*[a-zA-Z]`)
	values := map[byte][]string{
		's': {"orders", "config.yaml", "10.0.0.7:443", "/var/lib/shop/data", "eu-west-1"},
		'q': {`"orders"`, `"}"`, `"v1.2.0"`, `"application/json"`},
		'v': {"EOF", "connection refused", "context deadline exceeded", "42", "[1 2 3]"},
		'w': {"EOF", "permission denied"},
		'T': {"*shop.Order", "[]uint8"},
		'x': {"1f8b", "0xc000012345"},
	}
	formats := map[string]bool{}
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(string(root)), "src"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata") {
			return err
		}
		text, _ := os.ReadFile(path) // a folder may be named so
		for _, m := range message.FindAllSubmatch(text, -1) {
			if format, err := strconv.Unquote(string(m[1])); err == nil {
				formats[format] = true
			}
		}
		return nil
	})
	if err != nil || len(formats) < 1000 {
		t.Fatalf("%d messages: %v", len(formats), err)
	}
	changed, next := 0, 0
	for _, format := range slices.Sorted(maps.Keys(formats)) {
		text := verb.ReplaceAllStringFunc(format, func(verb string) string {
			next++
			if some := values[verb[len(verb)-1]]; some != nil {
				return some[next%len(some)]
			}
			return "42"
		})
		if clean := String(text); clean != text {
			changed++
			t.Logf("%q became %q", text, clean)
		}
	}
	t.Logf("%d of %d changed", changed, len(formats))
	if changed*200 > len(formats) {
		t.Error("that is more than 1 in 200")
	}
}
