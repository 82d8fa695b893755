package parse

import (
	"path"
	"slices"
	"strings"
)

// Site returns the index in Frames of the innermost frame of the project's own
// code below the panic machinery, or else of the innermost one outside the
// standard library, or else -1. With no modules it uses [Crash.Modules].
func (c *Crash) Site(modules []string) int {
	if len(modules) == 0 {
		modules = c.Modules()
	}
	if c.cutInHandler() {
		return -1
	}
	foreign := -1
	for i := c.belowMachinery(modules); i < len(c.Frames); i++ {
		f := c.Frames[i]
		if f.Own(modules) {
			return i
		}
		if foreign < 0 && !f.Standard() && !f.testMain() {
			foreign = i
		}
	}
	return foreign
}

// cutInHandler reports whether a recovered panic's stack ends above the panic.
// Its frames are then only those of the code that recovered it.
func (c *Crash) cutInHandler() bool {
	const maxHandlerFrames = 6
	if c.Kind != KindPanic || !c.Truncated || len(c.Frames) == 0 || len(c.Frames) > maxHandlerFrames || c.Frames[0].Func != "runtime/debug.Stack" {
		return false
	}
	return !slices.ContainsFunc(c.Frames, func(f Frame) bool { return f.startsPanic() || f.raisesOnRequest() })
}

// Incomplete reports whether the stack was cut before it reached a site.
func (c *Crash) Incomplete() bool { return c.Truncated && c.Site(nil) < 0 }

// GoroutineCount returns the number of goroutines, copies included.
func (c *Crash) GoroutineCount() (count int) {
	for _, g := range c.Goroutines {
		count += g.Count
	}
	return count
}

// belowMachinery returns the index of the first frame after the recover
// handlers, the first panic and the logger that raised it.
func (c *Crash) belowMachinery(modules []string) int {
	start := 0
	if c.Kind == KindPanic || c.Kind == KindTrace {
		start = afterLastPanic(c.Frames, Frame.startsPanic)
	}
	end, asked := start, c.Kind == KindTrace
	for i := start; i < len(c.Frames); i++ {
		f := c.Frames[i]
		raises := f.raisesOnRequest()
		asked = asked || raises || f.Func == "runtime/debug.Stack"
		if raises || f.inLogger() {
			end = i + 1
		} else if !f.Standard() && !calledByLoggerCall(c.Frames[i:]) {
			break
		}
	}
	// A logger that nobody asked to panic has failed itself, which matters to its own project.
	if end > start && !asked && c.Frames[end-1].Own(modules) {
		return start
	}
	return end
}

// afterLastPanic returns the index after the outermost frame of a panic, which is the first that was raised.
func afterLastPanic(frames []Frame, isPanic func(Frame) bool) (start int) {
	for i, f := range frames {
		if isPanic(f) {
			start = i + 1
		}
	}
	return start
}

// calledByLoggerCall reports whether the first frame is the inside of a Fatalf or the like in its own package.
func calledByLoggerCall(frames []Frame) bool {
	const reach = 3
	for _, f := range frames[1:min(len(frames), 1+reach)] {
		if f.Package() != frames[0].Package() {
			return false
		}
		if f.raisesOnRequest() {
			return true
		}
	}
	return false
}

// raisesPanic reports whether the frame is the builtin panic, under any of its names.
func (f Frame) raisesPanic() bool {
	return f.Func == "panic" || f.Func == "runtime.gopanic" || f.Func == "runtime._panic" || f.Func == "runtime."+filePrefix+"panic"
}

func (f Frame) startsPanic() bool { return f.raisesPanic() || f.Func == "runtime.sigpanic" }

var (
	loggerCalls    = setOf("Panic Panicf Panicln Panicw DPanic DPanicf DPanicw Fatal Fatalf Fatalln Fatalw")
	loggerPackages = setOf("zap zapcore logrus zerolog klog glog capnslog log15 go-hclog")
)

// raisesOnRequest reports whether the frame is a logger's function that stops the program for its caller.
func (f Frame) raisesOnRequest() bool {
	name := f.Func[strings.LastIndexByte(f.Func, '.')+1:]
	if loggerCalls[name] || strings.HasPrefix(name, "Fatalf") || strings.HasPrefix(name, "Panicf") {
		return true
	}
	return hasAnySuffix(f.Func, loggerInsides) && f.inLogger()
}

// loggerInsides end the names of the functions in which loggers panic when their caller only set a level.
var loggerInsides = []string{".Panic.func1", ".(*Entry).log", ".Entry.log", ".OnWrite", ".(*CheckedEntry).Write", ".Stack", ".stacks", ".Stacks"}

func hasAnySuffix(s string, ends []string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(s, end) })
}

func (f Frame) inLogger() bool { return loggerPackages[path.Base(withoutMajor(f.Package()))] }

// Modules guesses the program's own module prefixes from where its files were
// at build time. It is empty when the text does not tell.
func (c *Crash) Modules() []string {
	// Only the failing goroutine counts, so that cutting the others changes nothing.
	modules := modulesOf(c.Frames, c.CreatedBy)
	// But in a hang that one may be idle in package main, and the others are what matters.
	for i := 1; c.isHang() && len(modules) == 0 && i < len(c.Goroutines); i++ {
		modules = modulesOf(c.Goroutines[i].Frames, c.Goroutines[i].CreatedBy)
	}
	return modules
}

func (c *Crash) isHang() bool {
	return c.Kind == KindDump || c.Kind == KindDeadlock || c.Kind == KindTimeout
}

// maxDependencies is more modules than one real stack passes through.
const maxDependencies = 32

func modulesOf(frames []Frame, createdBy *Frame) (modules []string) {
	if createdBy != nil {
		frames = append(slices.Clip(frames), *createdBy)
	}
	var dependencies []string
	for _, f := range frames {
		if module, _ := f.Module(); module != "" && len(dependencies) < maxDependencies && !slices.Contains(dependencies, module) {
			dependencies = append(dependencies, module)
		}
	}
	for _, f := range slices.Backward(frames) {
		if f.lacksDirectory() && slices.ContainsFunc(dependencies, func(module string) bool { return under(f.Package(), module) }) {
			continue
		}
		module, sure := f.mainModule()
		if sure {
			return []string{module}
		}
		if module != "" && !isStandardPath(module) && !slices.Contains(modules, module) {
			modules = append(modules, module)
		}
	}
	return modules
}

// lacksDirectory reports whether the frame's file says nothing of where its package lies.
func (f Frame) lacksDirectory() bool { return !strings.Contains(f.File, "/") }

// mainModule returns what the frame suggests the main module to be, and whether it proves it.
func (f Frame) mainModule() (module string, sure bool) {
	if f.Standard() || f.testMain() {
		return "", false
	}
	printed := f.printedPackage()
	if host, _, _ := cutVendor(printed); host != "" {
		return moduleRoot(host), true
	}
	cached, version := f.Module()
	if printed == "main" {
		if version != "" { // built by go install
			return withoutMajor(cached), cached != ""
		}
		// A bare path may be that of a fork's checkout, so it proves nothing.
		return moduleRoot(importPathOf(path.Dir(f.File))), false
	}
	// Web pages hide "name@v1.2.3" as if it were an e-mail address.
	if cached != "" || strings.Contains(f.File, "/pkg/mod/") || strings.Contains(f.File, "[email") || isBazelExternal(f.File) {
		return "", false
	}
	return moduleRoot(strings.TrimSuffix(f.Package(), "_test")), false
}

func isBazelExternal(file string) bool { return strings.HasPrefix(file, "external/") }

// importPathOf returns the import path of a directory in GOPATH or trimmed by -trimpath.
func importPathOf(dir string) string {
	if i := strings.LastIndex(dir, "/src/"); i >= 0 && isAbsolute(dir) {
		dir = dir[i+len("/src/"):]
	}
	if host, _, _ := strings.Cut(dir, "/"); strings.IndexByte(host, '.') > 0 {
		return strings.Replace(dir, "@", "", 1) // Go 1.13 gives the main module an empty version
	}
	return ""
}

var (
	// ownerHosts have an owner between the host and the repository.
	ownerHosts  = setOf("github.com gitlab.com bitbucket.org codeberg.org gitee.com gitea.com golang.org git.sr.ht")
	layoutNames = setOf("internal pkg cmd")
)

// moduleRoot guesses the module of an import path, without its major version.
func moduleRoot(importPath string) string {
	elements := strings.SplitN(importPath, "/", 4)
	host, depth := elements[0], 2
	switch {
	case !strings.Contains(host, "."):
		depth = 1
	case ownerHosts[host] || strings.HasPrefix(host, "git"):
		depth = 3
	}
	depth = min(depth, len(elements))
	if i := slices.IndexFunc(elements[:depth], func(e string) bool { return layoutNames[e] }); i > 0 && !ownerHosts[host] {
		depth = i
	}
	return withoutMajor(strings.Join(elements[:depth], "/"))
}
