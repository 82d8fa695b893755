// Package sample holds recorded crashes of shelf, an invented program with
// planted bugs, over four releases. Its source is under testdata.
package sample

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:generate go run ./record

// The project that the crashes belong to, and its module.
const (
	Project = "acme/shelf"
	Module  = "github.com/acme/shelf"
)

//go:embed dumps
var dumps embed.FS

// Dump is what one release printed when it ran into one bug.
type Dump struct{ Bug, Version, Text string }

// All returns every dump, oldest version first.
func All() []Dump {
	names, _ := fs.Glob(dumps, "dumps/*/*.txt") // fails only on a bad pattern
	all := make([]Dump, len(names))
	for i, name := range names {
		bug, version := strings.TrimSuffix(path.Base(name), ".txt"), path.Base(path.Dir(name))
		all[i] = Dump{Bug: bug, Version: version, Text: Text(bug, version)}
	}
	return all
}

// Text returns the dump of a bug in a version. It panics when there is none.
func Text(bug, version string) string {
	text, err := dumps.ReadFile(path.Join("dumps", version, bug+".txt"))
	if err != nil {
		panic(err)
	}
	return string(text)
}
