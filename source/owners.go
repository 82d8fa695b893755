package source

import (
	"bytes"
	"context"
	"strings"

	"github.com/hmarr/codeowners"
)

// owners returns who the default branch's CODEOWNERS file names for a path.
func (r *Repo) owners(ctx context.Context, path string) (owners []string, err error) {
	if r.head.Commit == "" {
		return nil, nil
	}
	var names []string
	for _, file := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} { // GitHub takes the first
		names = append(names, r.head.tree+":"+file)
	}
	var text []byte
	err = r.readObjects(ctx, names, func(_ int, o object) {
		if text == nil {
			text = bytes.Clone(o.data)
		}
	})
	// As on GitHub, a bad line is passed over, and the last line that matches decides.
	for line := range bytes.Lines(text) {
		rules, err := codeowners.ParseFile(bytes.NewReader(line))
		// The library panics on the pattern "/", which matches no file on GitHub.
		if err != nil || len(rules) == 0 || strings.Trim(rules[0].RawPattern(), "/") == "" {
			continue
		}
		if rule, err := rules.Match(path); err == nil && rule != nil {
			owners = nil
			for _, owner := range rule.Owners {
				owners = append(owners, owner.String())
			}
		}
	}
	return owners, err
}
