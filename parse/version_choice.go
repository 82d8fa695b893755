package parse

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// VersionOf returns the version of the project with those module prefixes: the one in
// its own frames' paths, as in "example.org/shop@v1.2.3/cart.go", or else the crash's Version, or else the one of its NamedVersions that names the project.
// Without the prefixes, such a path cannot be told from a dependency's.
func (c *Crash) VersionOf(modules []string) string {
	// If the project's main module was built in place, a version in a path is only that of a library beside it.
	builtInPlace := slices.ContainsFunc(c.Frames, func(f Frame) bool {
		return f.isUnversioned() && slices.ContainsFunc(modules, func(module string) bool {
			return under(f.Package(), module) || under(importPathOf(path.Dir(f.File)), module)
		})
	})
	for _, f := range c.Frames {
		if _, version := f.Module(); isRelease(version) && len(modules) > 0 && f.Own(modules) && !builtInPlace {
			return version
		}
	}
	return cmp.Or(c.Version, c.namedVersion(modules))
}

// namedVersion returns the one of NamedVersions whose name is in a module's, or "".
func (c *Crash) namedVersion(modules []string) string {
	if c.NamedVersions == "" {
		return ""
	}
	own := &programNames{words: map[string]bool{}, hosts: map[string]bool{}}
	for _, module := range modules {
		own.addOwn(module)
	}
	for entry := range strings.SplitSeq(c.NamedVersions, ",") {
		name, version, _ := strings.Cut(entry, "/")
		if own.endsInFullName(strings.Split(name, "+")) {
			return version
		}
	}
	return ""
}

// plainLabel matches a line that starts with a name and "version". Other words before a version may be secret.
var plainLabel = regexp.MustCompile(`^[\W\d]{0,8}[A-Za-z][A-Za-z ` + "`" + `-]{1,40}[Vv]ersion\b`)

// named lists the first few of a form's fields that give some program's version, as Crash.NamedVersions has them.
func (v *versions) named() string {
	const most = 4
	var entries []string
	for _, c := range v.claims {
		if c.field && !c.doubtful && len(c.names) > 0 && !otherPrograms[c.names[0]] && len(entries) < most && plainLabel.MatchString(c.line) {
			entries = append(entries, strings.Join(c.names, "+")+"/"+c.version)
		}
	}
	return strings.Join(entries, ",")
}

// isRelease reports whether a module's version is real. One that go.mod replaces by a directory has a placeholder.
func isRelease(version string) bool {
	return isVersion(version) && version != "v0.0.0" && !strings.Contains(version, "-00010101000000-")
}

// of returns the version of the program that crashed, and the line that gave it.
func (v *versions) of(c *Crash) (version, line string) {
	for _, g := range c.Goroutines {
		frames := g.Frames
		if g.CreatedBy != nil {
			frames = append(slices.Clip(frames), *g.CreatedBy)
		}
		for _, f := range frames {
			if f.Package() != "main" {
				continue
			}
			_, version = f.Module()
			if isVersion(version) {
				return version, ""
			}
		}
	}
	return v.best(c, func(claim) bool { return true })
}

// stated returns the version that a form gives for a crash, even below it.
func (v *versions) stated(c *Crash) (version, line string) {
	return v.best(c, func(cl claim) bool { return cl.field })
}

// best prefers a claim that names the program to one that names nothing, and a later one to an earlier.
func (v *versions) best(c *Crash, eligible func(claim) bool) (version, line string) {
	if len(v.claims) == 0 {
		return "", ""
	}
	names, bestRank := namesIn(c), notOurs
	var best claim
	for _, cl := range v.claims {
		rank := names.rank(cl)
		// "Build: 1050" may follow "Version: 1.4.2", and says less.
		saysLess := rank == bestRank && cl.loose && !best.loose
		if eligible(cl) && rank > notOurs && rank >= bestRank && !saysLess {
			best, bestRank = cl, rank
		}
	}
	return best.version, best.line
}

// A rank says how likely a claim is to be about the program that crashed. A likelier is greater.
type rank int

const (
	notOurs rank = iota
	somethingStarts
	unnamed
	namedDoubtfully
	named
	namedAndStarts
)

// programNames holds what the crashed program and its dependencies may be called, in lower case.
type programNames struct {
	full         []string        // without hyphens or spaces
	words        map[string]bool // of those
	hosts        map[string]bool // the first word of a name like git-lfs, which is another program's
	dependencies map[string]bool
}

func (n *programNames) rank(c claim) rank {
	name := ""
	if len(c.names) > 0 {
		name = c.names[0]
	}
	switch ours := n.endsInFullName(c.names) || n.words[name]; {
	case c.doubtful && n.endsInFullName(c.names):
		return namedDoubtfully
	case c.doubtful || name == "go" || name == "golang":
		return notOurs
	case ours && c.starts:
		return namedAndStarts
	case ours:
		return named
	case n.isOtherProgram(name), genericNames[name] && len(c.names) > 1 && n.isOtherProgram(c.names[1]):
		return notOurs
	case c.starts && slices.ContainsFunc(c.names, func(name string) bool { return n.words[name] || n.hosts[name] }):
		return named
	case c.asked, strings.Contains(c.line, "--version") && slices.ContainsFunc(c.names, func(name string) bool { return n.words[name] }):
		return unnamed
	case c.loose && !c.starts && !c.alone: // "version: 3" is in many a file of settings
		return notOurs
	case (name == "" || genericNames[name]) && (c.starts || c.alone || c.field && c.labelled && len(c.names) <= 1):
		return unnamed
	case c.starts && !c.loose:
		return somethingStarts
	}
	return notOurs
}

func (n *programNames) isOtherProgram(name string) bool {
	return (otherPrograms[name] || n.dependencies[name]) && !n.words[name]
}

// endsInFullName reports whether the words nearest to a version spell the program's name, however they are spaced.
func (n *programNames) endsInFullName(nearestFirst []string) bool {
	spelt := ""
	for _, word := range nearestFirst {
		spelt = word + spelt
		if slices.Contains(n.full, spelt) {
			return true
		}
	}
	return false
}

func namesIn(c *Crash) *programNames {
	n := &programNames{words: map[string]bool{}, hosts: map[string]bool{}, dependencies: map[string]bool{}}
	modules := c.Modules()
	for _, module := range modules {
		n.addOwn(module)
	}
	for _, f := range c.Frames {
		module, _ := f.Module()
		switch {
		case f.Package() == "main":
			n.addOwn(path.Dir(f.File))
		case module != "" && !f.Own(modules):
			for _, word := range wordsOf(module) {
				n.dependencies[word] = true
			}
		}
	}
	return n
}

func (n *programNames) addOwn(importPath string) {
	words := wordsOf(importPath)
	n.full = append(n.full, strings.Join(words, ""))
	// "orchard-cli" is also called "orchard", but "git-orchard" is a plug-in of git.
	isPlugin := len(words) > 1 && slices.ContainsFunc(words[1:], func(word string) bool { return !genericNames[word] && word != "go" && word != "core" })
	for i, word := range words {
		if i == 0 && isPlugin {
			n.hosts[word] = true
		} else {
			n.words[word] = true
		}
	}
}

// wordsOf returns the words of a path's last element.
func wordsOf(importPath string) []string {
	name := strings.ToLower(path.Base(withoutMajor(importPath)))
	if start, _ := findVersion(name, 0); start > 0 { // a release's sources are unpacked as name-1.2.3
		name = name[:start]
	}
	return strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' })
}
