package parse

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// standardRoots holds the first element of every import path in the standard
// library. A missing dot does not tell: a module may be called "myapp".
var standardRoots = setOf(`archive arena bufio builtin bytes cmp compress container context crypto database
	debug embed encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime
	net os path plugin reflect regexp runtime simd slices sort strconv strings structs sync syscall testing
	text time unicode unique unsafe uuid weak`)

var vendorDirs = []string{"/vendor/", "/Godeps/_workspace/src/"}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// split divides the symbol into its import path as printed, and the rest.
func (f Frame) split() (path, name string) {
	head := f.Func
	for _, bracket := range []byte("([") {
		if i := strings.IndexByte(head, bracket); i >= 0 {
			head = head[:i]
		}
	}
	last := strings.LastIndexByte(head, '/') + 1
	dot := strings.IndexByte(head[last:], '.')
	if dot < 0 {
		return "", f.Func
	}
	return f.Func[:last+dot], f.Func[last+dot+1:]
}

// cutVendor divides a path at its last vendor directory.
func cutVendor(path string) (host, vendored string, found bool) {
	for _, dir := range vendorDirs {
		if !strings.Contains(path, dir[1:]) {
			continue
		}
		if i := strings.LastIndex(path, dir); i >= 0 {
			return path[:i], path[i+len(dir):], true
		}
		if rest, ok := strings.CutPrefix(path, dir[1:]); ok {
			return "", rest, true
		}
	}
	return "", path, false
}

// printedPackage returns the import path with any vendor directory, and with its dots escaped.
func (f Frame) printedPackage() string {
	if f.Home != "" {
		return f.Home
	}
	path, _ := f.split()
	return path
}

// Unnamed reports whether the text showed only the frame's file and line, so that Func was made up.
func (f Frame) Unnamed() bool {
	at := strings.LastIndex(f.Func, "."+filePrefix)
	return at >= 0 && f.Func[at+1:] == nameAfterFile(f.File)
}

// Package returns the import path, without any vendor directory before it.
func (f Frame) Package() string {
	_, path, _ := cutVendor(f.printedPackage())
	return strings.ReplaceAll(path, "%2e", ".")
}

// Name returns a short name for people, such as "store.(*Cache).Get".
func (f Frame) Name() string {
	path, name := f.split()
	if path == "" {
		return name
	}
	path = withoutMajor(path)
	return strings.ReplaceAll(path[strings.LastIndexByte(path, '/')+1:], "%2e", ".") + "." + name
}

// Standard reports whether the frame is in the standard library or the runtime.
func (f Frame) Standard() bool {
	root, rest, _ := strings.Cut(f.printedPackage(), "/")
	switch root {
	case "", "type", "type:": // panic, and what the compiler generates
		return true
	case "vendor":
		return strings.HasPrefix(rest, "golang.org/x/") || strings.HasPrefix(rest, "golang_org/x/")
	}
	return standardRoots[root]
}

// Module returns the module that the frame's file belongs to, if its path is in
// the module cache, trimmed by -trimpath or vendored. A vendored one has no version.
func (f Frame) Module() (path, version string) {
	if f.Standard() {
		return "", ""
	}
	if dir, rest, ok := strings.Cut(f.File, "@v"); ok && rest != "" && unicode.IsDigit(rune(rest[0])) {
		version, _, _ = strings.Cut(rest, "/")
		if unescaped, err := url.PathUnescape(version); err == nil {
			version = unescaped
		}
		return moduleInCache(dir), "v" + version
	}
	if f.vendored() {
		return moduleRoot(f.Package()), ""
	}
	return "", ""
}

// moduleInCache returns the module path that ends a directory's name.
func moduleInCache(dir string) string {
	if _, path, ok := strings.Cut(dir, "/pkg/mod/"); ok {
		dir = path
	} else if isAbsolute(dir) { // GOMODCACHE is elsewhere: the module starts at its host
		elements := strings.Split(dir, "/")
		host := slices.IndexFunc(elements, func(e string) bool { return strings.IndexByte(e, '.') > 0 })
		dir = strings.Join(elements[max(host, 0):], "/")
	}
	// The cache writes a capital as "!" and the small letter.
	for {
		i := strings.IndexByte(dir, '!')
		if i < 0 || i+1 == len(dir) || dir[i+1] > unicode.MaxASCII {
			return dir
		}
		dir = dir[:i] + strings.ToUpper(dir[i+1:i+2]) + dir[i+2:]
	}
}

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) > 2 && path[1] == ':'
}

func (f Frame) vendored() bool {
	_, _, inName := cutVendor(f.Func)
	_, _, inPath := cutVendor(f.File)
	return inName || inPath
}

// Own reports whether the frame is the project's own code: package main, a package
// under one of the module prefixes, or one that no import path places. Vendored code counts by its own
// import path, not by that of the project that holds it.
func (f Frame) Own(modules []string) bool {
	path := strings.TrimSuffix(f.Package(), "_test")
	if path == "main" || path == "command-line-arguments" {
		return !f.testMain()
	}
	return f.builtInPlace(path) || slices.ContainsFunc(modules, func(module string) bool { return under(path, module) })
}

// builtInPlace reports whether the frame's package has no host and was built from a
// working directory. Dependencies have hosts, and a stack of paths alone shows no others.
func (f Frame) builtInPlace(importPath string) bool {
	root, _, _ := strings.Cut(importPath, "/")
	if root == withoutModule {
		return true
	}
	if !isAbsolute(f.File) || strings.Contains(root, ".") || f.Standard() {
		return false
	}
	return !strings.Contains(f.File, "@v") && !strings.Contains(f.File, "/libgo/") && !f.vendored()
}

// testMain reports whether the frame is in the main package that go test generates.
func (f Frame) testMain() bool { return strings.HasSuffix(f.File, "_testmain.go") }

func under(path, prefix string) bool {
	prefix = strings.TrimSuffix(prefix, "/")
	n := len(prefix)
	return n > 0 && len(path) >= n && strings.EqualFold(path[:n], prefix) && (len(path) == n || path[n] == '/')
}

func withoutMajor(path string) string {
	rest := strings.TrimRight(path, "0123456789")
	if short, ok := strings.CutSuffix(rest, "/v"); ok && rest != path {
		return short
	}
	return path
}
