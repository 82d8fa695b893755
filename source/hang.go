package source

import (
	"context"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source/locks"
)

const (
	// maxHangFiles is more files than the goroutines of a large server stand in.
	maxHangFiles = 300
	// maxPackageBytes bounds what is read of one directory. Larger ones hold generated code.
	maxPackageBytes = 8 << 20
)

// stuckFirst returns some of a hang's goroutines, starting with those that pile up.
func stuckFirst(c *parse.Crash, most int) (goroutines []parse.Goroutine) {
	for _, pile := range hang.Explain(c, hang.Options{}).PileUps {
		goroutines = append(goroutines, *pile.Goroutine)
	}
	return append(goroutines, c.Goroutines[:min(len(c.Goroutines), most)]...)
}

// hangKey returns all that hangCode depends on in a crash.
func hangKey(c *parse.Crash) (words []string) {
	if !hang.Is(c.Kind) {
		return nil
	}
	places, withLocks := hang.Places(c)
	for _, p := range places {
		words = append(words, p.Func, p.File, strconv.Itoa(p.Line), p.Callee)
	}
	return append(words, strconv.FormatBool(withLocks))
}

// hangCode reads what the source shows of the lines on which a hang's goroutines stand. It is nil for any other crash.
func (r *Repo) hangCode(ctx context.Context, found *Finding, c *parse.Crash) (*hang.Code, error) {
	if !hang.Is(c.Kind) || len(found.Builds) == 0 || found.Near {
		return nil, nil
	}
	b, modules := found.Builds[len(found.Builds)-1], found.Modules
	places, withLocks := hang.Places(c)
	byFile := map[string][]hang.Place{}
	for _, p := range places {
		if isOwnGo(p.Frame(), modules) && (len(byFile) < maxHangFiles || byFile[p.File] != nil) {
			byFile[p.File] = append(byFile[p.File], p)
		}
	}
	byPath := map[string][]hang.Place{}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		files, outlines, err := r.outlinesOf(ctx, []Build{b}, byFile[name][0].Frame())
		if err != nil {
			return nil, err
		}
		for _, p := range byFile[name] {
			at := clue{frame: p.Frame(), symbol: symbol.Of(p.Frame())}
			i := slices.IndexFunc(files, func(f file) bool {
				o := outlines[f.blob]
				return o != nil && o.problem == nil && p.Line < len(o.lines) && o.inFunction(at)
			})
			if i >= 0 {
				byPath[files[i].path] = append(byPath[files[i].path], p)
			}
		}
	}
	if len(byPath) == 0 {
		return nil, nil
	}
	return locks.Read(ctx, buildTree{r, b}, byPath, withLocks)
}

// A buildTree is the source of one build, by directory.
type buildTree struct {
	repo  *Repo
	build Build
}

func (t buildTree) Dir(importPath string) (dir string, own bool) {
	longest := 0
	for _, m := range t.repo.modules {
		rest, found := strings.CutPrefix(withoutMajor(importPath)+"/", withoutMajor(m.path)+"/")
		if found && len(m.path) > longest {
			dir, longest = path.Join(m.dir, rest), len(m.path)
		}
	}
	return dir, longest > 0
}

func (t buildTree) Files(ctx context.Context, dir string) (map[string]string, error) {
	if strings.Contains(dir, "\n") {
		return nil, nil
	}
	var entries tree
	err := t.repo.readObjects(ctx, []string{t.build.tree + ":" + strings.TrimPrefix(path.Clean("/"+dir), "/")}, func(_ int, o object) { entries = parseTree(o) })
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return strings.HasSuffix(name, "/") })
	blobs := make([]string, len(names))
	for i, name := range names {
		blobs[i] = hex.EncodeToString([]byte(entries[name]))
	}
	texts, size := map[string]string{}, 0
	err = t.repo.readObjects(ctx, blobs, func(i int, o object) {
		size += len(o.data)
		if size <= maxPackageBytes {
			texts[path.Join(dir, names[i])] = string(o.data)
		}
	})
	return texts, err
}
