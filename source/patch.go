package source

import (
	"context"
	"path"
	"strings"
)

// A patch is what a commit did to the Go files in the stack's folders.
type patch struct {
	// added and removed hold lines, and declarations the first line of each function or type that they are in.
	added, removed, declarations []string
	// size counts the changed lines, of which only the first are kept.
	size int
}

const maxPatchLines = 1000

// patches reads what some commits changed beside the targets. Tests count only where a target is one.
func (r *Repo) patches(ctx context.Context, targets []*target, commits []string) (map[string]*patch, error) {
	patches := map[string]*patch{}
	if len(commits) == 0 || len(targets) == 0 {
		return patches, nil
	}
	var folders []string
	withTests := false
	for _, t := range targets {
		folders, withTests = append(folders, ":(glob)"+path.Join(globEscaper.Replace(path.Dir(t.file.path)), "*.go")), withTests || isTest(t.file.path)
	}
	args := append([]string{"diff-tree", "--stdin", "-r", "--patch", "--unified=0", "--no-renames", "--no-textconv", "--no-ext-diff", "--"}, distinct(folders)...)
	current, skipping, inHunk := new(patch), false, false
	err := r.streamUntil(ctx, '\n', strings.NewReader(strings.Join(commits, "\n")+"\n"), func(line string) {
		switch {
		case line == "":
		case strings.HasPrefix(line, "diff "):
			skipping, inHunk = isTest(line) && !withTests, false
		case len(line) == len(commits[0]) && isHash.MatchString(line):
			current = new(patch)
			patches[line] = current
		case skipping:
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			if _, before, _ := strings.Cut(line[2:], "@@ "); !strings.HasSuffix(before, "}") { // or else that has ended
				current.declarations = append(current.declarations, before)
			}
		case inHunk:
			current.add(line[0], strings.TrimSpace(line[1:]))
		}
	}, args...)
	return patches, err
}

var (
	isHash      = re(`^[0-9a-f]+$`)
	globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
)

func (p *patch) add(sign byte, text string) {
	if text == "" || strings.HasPrefix(text, "//") {
		return
	}
	p.size++
	switch {
	case p.size > maxPatchLines:
	case sign == '+':
		p.added = append(p.added, text)
	case sign == '-':
		p.removed = append(p.removed, text)
	}
}
