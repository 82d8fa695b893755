package modules

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// FromEnvironment returns a reader with the go command's module cache and private modules.
func FromEnvironment() *Reader {
	home, _ := os.UserHomeDir() // without one there is no cache, unless it is named
	goPath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), filepath.Join(home, "go")), string(os.PathListSeparator))
	return &Reader{
		Cache:   cmp.Or(goEnv("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod")),
		Private: goEnv("GOPRIVATE") + "," + goEnv("GONOPROXY"),
	}
}

// goEnv returns a setting from the environment, or else from the file that "go env -w" writes.
func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	saved, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env"))) // most machines have none
	for line := range strings.Lines(string(saved)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
