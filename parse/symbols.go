package parse

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/parse/internal/layout"
	"github.com/dejapanic/dejapanic/parse/internal/traceline"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
)

// nameFrames gives each frame the symbol that the runtime would print, as far as its file tells.
func nameFrames(s layout.Stack) []layout.Frame {
	goroot, mainDir := gorootOf(s.Frames), mainDirOf(s.Frames)
	for i, f := range s.Frames {
		f.File = strings.ReplaceAll(f.File, `\`, "/")
		switch {
		case strings.HasPrefix(path.Base(f.File), "asm_") && f.Func == "" && i+1 < len(s.Frames) && path.Base(s.Frames[i+1].File) == "panic.go":
			f.Func = "runtime.call" // old releases of Go run deferred calls from assembly
		case s.HasPackages:
			f.Func = withImportPath(f, goroot)
		case path.Dir(f.File) == mainDir:
			f.Func = withPackage(f, "main")
		default:
			f.Func = withPackage(f, packageOfFile(f.File, goroot))
		}
		s.Frames[i] = f
	}
	return s.Frames
}

// mainDirOf returns the directory of package main, if a frame shows it. A dependency may have a main.go in any package.
func mainDirOf(frames []layout.Frame) string {
	for _, f := range slices.Backward(frames) {
		file := strings.ReplaceAll(f.File, `\`, "/")
		if strings.HasSuffix(file, "/main.go") && (Frame{Func: "main.main", File: file}).isUnversioned() {
			return path.Dir(file)
		}
	}
	return ""
}

// tinyGoMethod matches "(*example.org/press.Crate).First", which the runtime prints as "example.org/press.(*Crate).First".
var tinyGoMethod = regexp.MustCompile(`^\((\*?)([^()\[]+)\.([^().]+)\)(\..+)$`)

// withImportPath completes a function that has at least its package's name.
func withImportPath(f layout.Frame, goroot string) string {
	if m := tinyGoMethod.FindStringSubmatch(f.Func); m != nil && m[1] == "*" {
		return m[2] + ".(*" + m[3] + ")" + m[4]
	} else if m != nil {
		return m[2] + "." + m[3] + m[4]
	}
	f.Func = strings.TrimSuffix(f.Func, ".abi0") // a debugger's mark for assembly
	printed, name := Frame{Func: f.Func}.split()
	if pkg := packageOfFile(f.File, goroot); printed != "main" && path.Base(withoutMajor(pkg)) == printed {
		return pkg + "." + name
	}
	return f.Func
}

// withPackage completes a function that may lack its package, or makes one up from the file's name.
func withPackage(f layout.Frame, pkg string) string {
	name := f.Func
	if name == unwrap.NoFunction {
		name = ""
	}
	if known := standardFiles[f.File]; slices.Contains(known.functions, name) {
		pkg = known.pkg
	} else if strings.HasPrefix(f.File, "asm_") {
		pkg = "runtime"
	}
	printed, rest := Frame{Func: name}.split()
	switch {
	case strings.Contains(printed, "/"), printed == "main" && !strings.HasPrefix(rest, "func"), printed == "runtime":
		return name
	case printed == path.Base(withoutMajor(pkg)) && !strings.HasPrefix(rest, "func"):
		name = rest
	case pkg != "runtime" && (name == "main" || strings.HasPrefix(name, "main.func")):
		pkg = "main"
	case pkg == "runtime" && strings.HasPrefix(path.Base(f.File), "asm_") && (name == "" || name == "goexit"):
		name = "goexit"
	case name == "": // the file is all that tells one frame from another
		name = nameAfterFile(f.File)
	}
	return pkg + "." + name
}

// filePrefix starts the name that is made up for a frame that shows only its file.
const filePrefix = "file_"

func nameAfterFile(file string) string {
	return filePrefix + strings.Map(keepWordRune, strings.TrimSuffix(path.Base(file), ".go"))
}

// standardFiles places the standard frames of most stacks, for loggers that print a file without its directory.
// An empty function is that of a logger which prints none.
var standardFiles = map[string]struct {
	pkg       string
	functions []string
}{
	"proc.go":          {"runtime", []string{"main"}},
	"panic.go":         {"runtime", []string{"", "gopanic", "panicmem", "panicmemAddr", "panicdivide", "goPanicIndex", "panicBounds64", "goPanicSliceB", "goPanicSliceAcap"}},
	"signal_unix.go":   {"runtime", []string{"", "sigpanic"}},
	"sigpanic_unix.go": {"runtime", []string{"", "sigpanic"}},
	"server.go":        {"net/http", []string{"HandlerFunc.ServeHTTP", "(*ServeMux).ServeHTTP", "serverHandler.ServeHTTP", "(*conn).serve"}},
	"testing.go":       {"testing", []string{"tRunner"}},
}

func keepWordRune(r rune) rune {
	if r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return -1
}

// gorootOf returns the directory of the standard library's sources, if a frame shows it.
func gorootOf(frames []layout.Frame) string {
	for _, f := range frames {
		for _, pkg := range []string{"runtime", "net/http", "testing"} {
			if root, ok := strings.CutSuffix(path.Dir(f.File), "src/"+pkg); ok {
				return root + "src/"
			}
		}
	}
	return ""
}

// likeGoroot matches such directories as /usr/local/go/src/, /usr/lib/go-1.22/src/ and /opt/go/1.22.1/x64/src/.
var likeGoroot = regexp.MustCompile(`(?i)(?:go(?:lang|root)?|libexec|1\.\d+[^/]*(?:/\w+)?)/src/$`)

// packageOfFile guesses a file's import path, or at least its package's name.
func packageOfFile(file, goroot string) string {
	dir := path.Dir(file)
	module, versioned, inCache := strings.Cut(dir, "@v")
	_, vendored, inVendor := cutVendor(dir)
	root, below := cutSourceRoot(dir)
	switch {
	case file == "<autogenerated>":
		return "type" // as the compiler's own functions are named
	case inCache && !strings.HasSuffix(module, "golang.org/toolchain"):
		_, inside, _ := strings.Cut(versioned, "/")
		dir = path.Join(moduleInCache(module), inside)
	case inVendor:
		dir = vendored
	case isProgramsInternal(dir):
		dir = withoutModule + "/" + dir
	case root != "" && (root == goroot || goroot == "" && likeGoroot.MatchString(root) || !isStandardPath(below)):
		dir = below
	case isAbsolute(dir) || strings.HasPrefix(dir, ".."):
		// Only the last directory is the same wherever the program was built.
		dir = path.Base(dir)
		if isStandardPath(dir) {
			dir = "_/" + dir // as the go command names a package outside GOPATH
		}
	}
	if call, bare := traceline.ReadSymbol(dir + ".f"); !bare || call.Prefix != "" {
		return "main"
	}
	parent, name := path.Split(dir)
	return parent + strings.ReplaceAll(name, ".", "%2e")
}

// standardInternals holds the packages under the standard library's own "internal" that show in stacks.
var standardInternals = setOf(`abi bisect bytealg chacha8rand concurrent cpu filepathlite fmtsort fuzz godebug oserror poll
	race reflectlite runtime saferio singleflight strconv stringslite sync synctest syscall testlog weak zstd`)

// isProgramsInternal recognises a directory such as "internal/lexer", from which a program has cut its own module's path.
func isProgramsInternal(dir string) bool {
	rest, ok := strings.CutPrefix(dir, "internal/")
	name, _, _ := strings.Cut(rest, "/")
	return ok && !standardInternals[name]
}

// gccgoSymbol matches a function as GCC 7 and earlier name it: "example_org_press.Weigh.pN23_example_org_press.Crate".
var gccgoSymbol = regexp.MustCompile(`^(\w+)\.(\w+)(?:\.(p?)N\d+_\w+\.(\w+))?$`)

// demangle gives a gccgo function the name that gc would. Its file restores the import path's punctuation.
func demangle(name, file string) string {
	match := gccgoSymbol.FindStringSubmatch(name)
	if match == nil {
		return name
	}
	pkg, dir := match[1], path.Dir(file)
	if tail := dir[max(0, len(dir)-len(pkg)):]; strings.NewReplacer("/", "_", ".", "_", "-", "_").Replace(tail) == pkg && strings.Contains(tail, "/") {
		pkg = tail
	}
	switch function, receiver := match[2], match[4]; {
	case receiver == "":
		return pkg + "." + function
	case match[3] == "p":
		return pkg + ".(*" + receiver + ")." + function
	default:
		return pkg + "." + receiver + "." + function
	}
}

// cutSourceRoot divides a directory after the last "src" of GOROOT or GOPATH.
func cutSourceRoot(dir string) (root, below string) {
	i := strings.LastIndex(dir, "/src/")
	if i < 0 || !isAbsolute(dir) && !strings.HasPrefix(dir, "..") && !strings.Contains(dir[:i], "GOROOT") && !strings.Contains(dir[:i], "toolchain@") {
		return "", dir
	}
	return dir[:i+len("/src/")], dir[i+len("/src/"):]
}

func isStandardPath(importPath string) bool { return Frame{Func: importPath + ".f"}.Standard() }
