package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Dependency is what is known of the module inside which a crash happened.
type Dependency struct {
	Module  string `json:"module"`
	Version string `json:"version,omitempty"`
	// Code is its failing line.
	Code string `json:"code,omitempty"`
	// FixedIn is its first release that guards that line. Reason says how, or why none is named.
	FixedIn string `json:"fixed_in,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Dependencies has the code of other modules. It is asked only about those that the repository's go.mod has named.
// Its errors are shown to people.
type Dependencies interface {
	// Versions lists the releases of a module that may be at hand. After an error it still returns those that it knows.
	Versions(ctx context.Context, module string) ([]string, error)
	// File returns a file by its path in a module, or "" if that version has none.
	File(ctx context.Context, module, version, path string) (string, error)
}

// An upstream is a dependency as the repository has required it.
type upstream struct {
	repo   *Repo
	others Dependencies
	frame  parse.Frame
	module string
	// file is the frame's path in the module.
	file string
	// goMods holds the go.mod files, and required the module's version in each of their blobs.
	goMods   []*timeline
	required map[string]string
}

// foreignFrame returns the innermost frame past the runtime and the standard library, if that is a dependency's.
func foreignFrame(seen Located) (frame parse.Frame, found bool) {
	i := slices.IndexFunc(seen.failing, func(f parse.Frame) bool { return !f.Standard() })
	if i < 0 || seen.failing[i].Own(seen.Found.Modules) {
		return frame, false
	}
	module, _ := seen.failing[i].Module()
	return seen.failing[i], module != ""
}

func (r *Repo) addDependency(ctx context.Context, q *inquiry, h *History) error {
	frame, found := foreignFrame(q.bug.Newest)
	if !found {
		return nil
	}
	u, err := r.upstreamOf(ctx, q, frame)
	if err != nil {
		return err
	}
	_, version := frame.Module()
	if version == "" { // vendored
		version = u.lowestAt(q.builds)
	}
	d := &Dependency{Module: u.module, Version: version}
	h.Dependency = d
	switch {
	case len(u.required) == 0:
		d.Reason = "The repository's go.mod has never named this module, so its code was not looked for."
		return nil
	case version == "":
		d.Reason = "There is no telling which version of it the build had."
		return nil
	}
	if err := u.findFix(ctx, q, d); err != nil {
		d.Reason = "Its code could not be read: " + err.Error() + "."
	}
	if taken := u.firstTaken(q, d.FixedIn); taken != nil && h.Fix == nil {
		release, each := r.firstWith(q, taken)
		fix := Fix{
			Commit: q.nodes[taken[0]].Commit, Release: release, PerComponent: each,
			Reason: fmt.Sprintf("It takes %s %s. %s", u.module, u.at(taken[0]), d.Reason),
		}
		if !q.outlived(fix) {
			h.Fix, h.Candidates = &fix, slices.DeleteFunc(h.Candidates, func(c Fix) bool { return c.Hash == fix.Hash })
		}
	}
	return ctx.Err()
}

func (r *Repo) upstreamOf(ctx context.Context, q *inquiry, frame parse.Frame) (*upstream, error) {
	var files, blobs []string
	for _, t := range q.targets {
		files = append(files, t.file.path)
	}
	paths := r.goModsOf(files)
	timelines, err := r.timelines(ctx, q.graph, paths, 0)
	if err != nil {
		return nil, err
	}
	u := &upstream{repo: r, others: q.bug.Dependencies, frame: frame, required: map[string]string{}}
	for _, p := range slices.Backward(paths) { // the deepest governs
		u.goMods, blobs = append(u.goMods, timelines[p]), append(blobs, timelines[p].blobs[1:]...)
	}
	// A vendored frame does not show where its module's path ends.
	module, version := frame.Module()
	isIt := func(name string) bool {
		return name == module && version != "" || version == "" && strings.HasPrefix(frame.Package()+"/", name+"/")
	}
	err = r.readObjects(ctx, blobs, func(_ int, o object) {
		name, version := requirement(o.data, module, isIt)
		if len(name) > len(u.module) {
			u.module = name
			clear(u.required)
		}
		if name != "" && name == u.module {
			u.required[o.id] = version
		}
	})
	if u.module == "" {
		u.module = module
	}
	u.file = strings.TrimPrefix(path.Join(strings.TrimPrefix(frame.Package(), u.module), symbol.File(frame)), "/")
	if _, inModule, ok := strings.Cut(frame.File, "@"+version+"/"); ok {
		u.file = inModule
	}
	return u, err
}

// requirement finds the longest module that a go.mod requires, of those that have a prefix and pass a test.
func requirement(goMod []byte, prefix string, is func(module string) bool) (module, version string) {
	// A large project has thousands of versions of this file, so only the lines that matter are parsed.
	var lines []string
	inRequire := false
	for line := range strings.Lines(string(goMod)) {
		line = strings.TrimSpace(line)
		if strings.HasSuffix(line, "(") || line == ")" {
			inRequire = strings.HasPrefix(line, "require")
		} else if strings.Contains(line, prefix) && inRequire {
			lines = append(lines, "require "+line)
		} else if strings.Contains(line, prefix) && strings.HasPrefix(line, "require") {
			lines = append(lines, line)
		}
	}
	parsed, err := modfile.ParseLax("go.mod", []byte(strings.Join(lines, "\n")), nil)
	if err != nil {
		return "", ""
	}
	for _, r := range parsed.Require {
		if is(r.Mod.Path) && len(r.Mod.Path) > len(module) {
			module, version = r.Mod.Path, r.Mod.Version
		}
	}
	return module, version
}

// at returns the version that a commit requires, or "".
func (u *upstream) at(commit int) string {
	for _, t := range u.goMods {
		if version := u.required[t.blobAt(commit)]; version != "" {
			return version
		}
	}
	return ""
}

// lowestAt returns the lowest version that some commits require. Its lines are checked later.
func (u *upstream) lowestAt(commits []int) (lowest string) {
	for _, commit := range commits {
		if v := u.at(commit); v != "" && (lowest == "" || semver.Compare(v, lowest) < 0) {
			lowest = v
		}
	}
	return lowest
}

// read returns the frame's file in one version, from vendor/ if a commit has it there.
func (u *upstream) read(ctx context.Context, g *graph, version string) (text string, err error) {
	for commit := len(g.nodes) - 1; commit >= 0; commit-- {
		if u.at(commit) != version {
			continue
		}
		files, err := u.repo.findFiles(ctx, []Build{g.nodes[commit].build()}, []string{path.Join("vendor", u.module, u.file)})
		if err == nil {
			err = u.repo.readObjects(ctx, blobsOf(files), func(_ int, o object) { text = string(o.data) })
		}
		if text != "" || err != nil {
			return text, err
		}
		break
	}
	if u.others == nil {
		return "", fmt.Errorf("%s is not in vendor/", version)
	}
	return u.others.File(ctx, u.module, version, u.file)
}

// versions lists the releases that may be asked for, in order. A dump alone must not choose what is downloaded.
func (u *upstream) versions(ctx context.Context) (versions []string, err error) {
	if u.others != nil {
		versions, err = u.others.Versions(ctx, u.module)
	}
	for _, v := range u.required {
		versions = append(versions, v)
	}
	semver.Sort(versions)
	return slices.Compact(versions), err
}

// findFix gives a dependency its code, and the first later version that guards it.
func (u *upstream) findFix(ctx context.Context, q *inquiry, d *Dependency) error {
	u.repo.progress("Reading " + u.module)
	versions, listing := u.versions(ctx)
	at := slices.Index(versions, d.Version)
	if at < 0 {
		d.Reason = "Neither the repository's go.mod nor the module's list of releases has this version."
		return listing
	}
	file, err := u.read(ctx, q.graph, d.Version)
	if err != nil {
		return err
	}
	crashed := declarationAt(file, u.frame.Line)
	if crashed.text == "" || atBest(file, clue{frame: u.frame, symbol: symbol.Of(u.frame)}) == misfit {
		d.Reason = "The lines do not match that version, which may have been replaced."
		return nil
	}
	line, _ := lineAt(file, u.frame.Line)
	d.Code = maskedCode(line)
	t := targetAt(crashed, u.frame.Line)

	later := versions[at+1:]
	guardIn := func(version string) (operand string, gone bool, err error) {
		file, err := u.read(ctx, q.graph, version)
		after := declarationOf(file, t.funcName).text
		return t.guardedIn(after, q.failure.risks, nil), after == "", err
	}
	// Each version may cost a download, so search by halves for the first that has a guard or has lost the function.
	low, high, guarded := 0, len(later), ""
	for low < high && len(q.failure.risks) > 0 {
		middle := (low + high) / 2
		operand, gone, err := guardIn(later[middle])
		if err != nil {
			return err
		}
		if operand != "" || gone {
			high, guarded = middle, operand
		} else {
			low = middle + 1
		}
	}
	switch {
	case guarded != "":
		d.FixedIn, d.Reason = later[high], fmt.Sprintf("Its %s guards `%s` in %s.", later[high], guarded, t)
	case listing != nil:
		d.Reason = "Its later releases could not be listed: " + listing.Error() + "."
	case len(q.failure.risks) == 0:
		d.Reason = "This kind of failure has no guard to look for."
	case len(later) == 0:
		d.Reason = "No later version of it is at hand."
	case high < len(later):
		d.Reason = fmt.Sprintf("Its %s no longer has %s in that file, and none before it guards the line.", later[high], t)
	default:
		d.Reason = fmt.Sprintf("None of its versions up to %s guards the line.", later[len(later)-1])
	}
	return nil
}

// firstTaken returns the commits that brought the repository up to a version, the default branch's first.
// It returns none if the default branch has gone back since.
func (u *upstream) firstTaken(q *inquiry, version string) (commits []int) {
	has := func(commit int) bool { return semver.Compare(u.at(commit), version) >= 0 }
	head, known := q.index[u.repo.head.Commit]
	if version == "" || !known || u.at(head) != "" && !has(head) {
		return nil
	}
	var backports []int
	for commit, n := range q.nodes {
		switch {
		case !q.mayBeFix(commit) || !has(commit) || has(n.parents[0]):
		case q.mainline[commit]:
			commits = []int{commit} // an earlier one was undone
		default:
			backports = append(backports, commit)
		}
	}
	return append(commits, backports...)
}
