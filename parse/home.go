package parse

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
)

// placeClosures sets the Home of each closure that was inlined out of a dependency or the standard library.
func (g *Goroutine) placeClosures() {
	if !slices.ContainsFunc(g.Frames, Frame.mayBeInlined) && (g.CreatedBy == nil || !g.CreatedBy.mayBeInlined()) {
		return
	}
	stack := slices.Clone(g.Frames)
	if g.CreatedBy != nil {
		stack = append(stack, *g.CreatedBy)
	}
	paths := newBuildPaths(stack)
	for i := range g.Frames {
		g.Frames[i].Home = paths.homeOf(g.Frames[i])
	}
	if g.CreatedBy != nil {
		g.CreatedBy.Home = paths.homeOf(*g.CreatedBy)
	}
}

// buildPaths is what a stack shows of where the program's files lay when it was built.
type buildPaths struct {
	goroot string
	// declared has, for each package, a function that is no closure. Such a function always lies in its own package.
	declared map[string]Frame
	// inPlace says that some of the program was built from a working directory, and so not by go install.
	inPlace bool
}

func newBuildPaths(stack []Frame) buildPaths {
	b := buildPaths{declared: map[string]Frame{}}
	for _, f := range stack {
		if f.Standard() {
			root, _ := cutSourceRoot(path.Dir(f.File))
			b.goroot = cmp.Or(b.goroot, root)
		} else if !f.isClosure() && !f.lacksDirectory() {
			b.declared[f.Package()] = f
			b.inPlace = b.inPlace || f.isUnversioned()
		}
	}
	return b
}

// mayBeInlined reports whether the frame is a closure whose name may be another package's.
func (f Frame) mayBeInlined() bool { return f.isClosure() && !f.Standard() }

func (f Frame) isClosure() bool {
	_, name := f.split()
	for _, mark := range [...]string{".func", ".gowrap", ".deferwrap"} {
		if _, rest, ok := strings.Cut(name, mark); ok && rest != "" && isDigit(rest[0]) {
			return true
		}
	}
	return false
}

// homeOf returns the package of a closure's file if its name belongs elsewhere, and otherwise "".
func (b buildPaths) homeOf(f Frame) string {
	if !f.mayBeInlined() {
		return ""
	}
	named := f.Package()
	if declared, ok := b.declared[named]; ok && path.Dir(declared.File) == path.Dir(f.File) {
		return ""
	}
	home := strings.ReplaceAll(packageOfFile(f.File, b.goroot), "%2e", ".")
	module, version := f.Module()
	switch {
	case isStandardPath(home):
		return home
	case module == "":
		return ""
	case version == "": // vendored
		if under(named, moduleRoot(home)) {
			return ""
		}
	case named == "main":
		if b.mayBeInstalledMain(f) {
			return ""
		}
	case under(named, withoutMajor(module)), path.Base(withoutMajor(named)) == path.Base(withoutMajor(home)): // its own module, or a fork of it
		return ""
	}
	return home
}

// mayBeInstalledMain reports whether a closure of package main in the module cache
// may be at home there, as it is in a program that go install has built.
func (b buildPaths) mayBeInstalledMain(f Frame) bool {
	module, _ := f.Module()
	if declared, ok := b.declared["main"]; ok {
		mainModule, _ := declared.Module()
		return mainModule == module
	}
	if b.inPlace {
		return false
	}
	// Only an exported function is inlined across packages, as in main.main.Recover.func1.
	_, name := f.split()
	return !slices.ContainsFunc(strings.Split(name, ".")[1:], func(part string) bool {
		return strings.IndexFunc(part, unicode.IsUpper) == 0
	})
}

// isUnversioned reports whether the frame is the program's, and was built from a working directory.
func (f Frame) isUnversioned() bool {
	module, _ := f.Module()
	return module == "" && !f.Standard() && !f.lacksDirectory() && !strings.Contains(f.File, "/pkg/mod/")
}
