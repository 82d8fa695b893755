package layout

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// layouts are tried in this order.
var layouts = []layout{
	{
		name:  "location and address", // gin, go-errors
		hints: []string{" (0x"}, first: firstLine(`PLACE \(0x\w+\)`), second: secondLine(`FUNC:(?: .*)?`), secondIsOptional: true,
		example: `
/src/press/press.go:46 (0x4a3b)
	Weigh: return crate.Apples[0]
/src/main.go:14 (0x4a7c)
	main: press.Weigh(nil)`,
	},
	{
		name:  "function and address",
		hints: []string{" (0x"}, first: firstLine(`FUNC \(0x\w+\)`), second: secondLine(`PLACE(?: \+0x\w+)?`), hasPackages: true,
		example: `
example.org/orchard/press.Weigh (0x4a3b)
	/src/press/press.go:46
main.main (0x4a7c)
	/src/main.go:14`,
	},
	{
		name:  "Delve",
		hints: []string{" 0x0"}, first: firstLine(`\d+ +0x\w+ in FUNC`), second: secondLine(`at PLACE`), hasPackages: true,
		example: `
0  0x00000000004a3b10 in example.org/orchard/press.Weigh
   at /src/press/press.go:46
1  0x00000000004a7c20 in main.main
   at /src/main.go:14`,
	},
	{
		name:  "gdb",
		hints: []string{") at ", ") from "}, first: firstLine(`#\d+ +(?:0x\w+ in )?FUNC \(.*\) (?:at PLACE|from \S+)`),
		hasPackages: true, byDebugger: true, proof: inGo,
		example: `
#0  example.org/orchard/press.Weigh (crate=0x0) at /src/press/press.go:46
#1  0x00000000004a7c20 in main.main () at /src/main.go:14`,
	},
	{
		name:  "Apple's crash report", // it lists every thread, but only one has failed
		hints: []string{" + "}, first: firstLine(`\d+ +\S.*?\s0x[0-9a-f]+ FUNC \+ \d+(?: \(PLACE\))?`),
		hasPackages: true, byDebugger: true, proof: endsProgram,
		example: `
0   Orchard    0x104b12a08 example.org/orchard/press.Weigh + 88 (press.go:46)
1   Orchard    0x104b14c30 main.main + 64 (main.go:14)
2   Orchard    0x10496cb10 runtime.gopanic + 1744`,
	},
	{
		name:  "go-deadlock",
		hints: []string{" ???", " { "}, first: firstLine(`PLACE FUNC (?:\?\?\?|\{ .* \})(?: <<<<<)?`), hasPackages: true,
		example: `
/src/press/press.go:46 press.Weigh { scale.Lock() } <<<<<
/src/main.go:14 main.main ???`,
	},
	{
		name:  "location, then function", // CockroachDB, tracerr
		hints: []string{"()"}, first: firstLine(`PLACE(?::| in| -)? FUNC\(\)`), minFrames: 2,
		example: `
example.org/orchard/press/press.go:46: Weigh()
example.org/orchard/main.go:14: main()`,
	},
	{
		name:  "function, then location", // eris, GoLand, samber/oops and many a handler of a program's own
		hints: []string{" at ", " (", ":/"}, first: firstLine(`(?:at )?FUNC(?:\(\))?(?: at | \(|:)PLACE\)?`),
		hasPackages: true, minFrames: 2,
		example: `
at example.org/orchard/press.Weigh (/src/press/press.go:46)
at main.main (/src/main.go:14)`,
	},
	{
		name:  "panicparse's summary",
		hints: []string{".go:", ".s:"}, first: firstLine(`(?P<package>[\w.-]+) +PLACE +FUNC\([^()]*\)`), minFrames: 2,
		example: `
    press press.go:46 Weigh(#1, {0x2, 7})
    main  main.go:14  main()`,
	},
	{
		name:  "numbered list", // GoFrame
		hints: []string{". "}, first: firstLine(`\d+\)?\. +FUNC`), second: secondLine(`PLACE`), hasPackages: true,
		example: `
1.  example.org/orchard/press.Weigh
    /src/press/press.go:46
2.  main.main
    /src/main.go:14`,
	},
	{
		name:  "Sentry",
		hints: []string{`", line `}, first: firstLine(`File "(?P<file>[^"]+\.(?:go|s))", line (?P<line>\d{1,9}), in FUNC`),
		second: secondLine(`.+`), secondIsOptional: true, secondIsIndented: true,
		example: `
  File "/src/press/press.go", line 46, in Weigh
    return crate.Apples[0]
  File "/src/main.go", line 14, in main`,
	},
	{
		name:  "telemetry counter",
		hints: []string{":+", ":=", ":-"}, first: firstLine(`FUNC:[+=-]\d+(?:,\+0x\w+)?`), hasPackages: true, minFrames: 2,
		example: `
example.org/orchard/press.Weigh:+4,+0x1d
main.main:=14`,
	},
	{
		name:  "telemetry counter, linked",
		hints: []string{":+", ":=", ":-"}, first: firstLine(`[-*] \[?` + "`" + `FUNC:[+=-]\d+(?:,\+0x\w+)?` + "`" + `(?:\]\(\S*?(?:[:/](?P<file>[^\s:]+);l=(?P<line>\d{1,9}))?\))?`),
		hasPackages: true, minFrames: 2,
		example: "\n- [`example.org/orchard/press.Weigh:+4`](https://example.org/+/v1.4.2:press/press.go;l=46)" +
			"\n- [`main.main:+2`](https://example.org/+/v1.4.2:main.go;l=14)",
	},
	{
		name:  "WebAssembly in Chrome or Node", // TinyGo prints no stack of its own
		hints: []string{"wasm"}, first: firstLine(`at (?:[\w-]+\.wasm\.)?\$?FUNC \(\S*(?:wasm-function\[|\.wasm:0x)\S*\)`), hasPackages: true, needsAnnouncement: true,
		example: `
    at example.org/orchard/press.Weigh (wasm-function[44]:310)
    at orchard.wasm.main.main (orchard.wasm:0x1a2b)`,
	},
	{
		name:  "WebAssembly in Firefox",
		hints: []string{"wasm-function["}, first: firstLine(`(?:[\w-]+\.wasm\.)?FUNC@\S*wasm-function\[\S*`), hasPackages: true, needsAnnouncement: true,
		example: `
example.org/orchard/press.Weigh@http://localhost/orchard.wasm:wasm-function[44]:0x1a2b
main.main@http://localhost/orchard.wasm:wasm-function[41]:0x3c4d`,
	},
	{
		name:  "locations alone", // Kubernetes before 1.16, Beego
		hints: []string{".go:", ".s:", ">:"}, first: firstLine(`PLACE`), minFrames: 3, needsAnnouncement: true, proof: inRuntime,
		example: `
/src/press/press.go:46
/src/main.go:14
/usr/local/go/src/runtime/proc.go:283`,
	},
	{
		name:  "functions alone", // cut down by hand
		hints: []string{")"}, first: firstLine(`FUNC\([0-9a-fx, {}?._]*\)`), hasPackages: true, minFrames: 2, needsAnnouncement: true, proof: isNoSourceCode,
		example: `
example.org/orchard/press.Weigh(0x0, {0x4b1c2e, 0x1})
main.main()`,
	},
}

func inGo(f Frame) bool { return strings.HasSuffix(f.File, ".go") }

func endsProgram(f Frame) bool {
	return slices.Contains([]string{"runtime.gopanic", "runtime.fatalpanic", "runtime.fatalthrow", "runtime.dieFromSignal", "runtime.sigpanic"}, f.Func)
}

func inRuntime(f Frame) bool { return strings.Contains(f.File, "runtime/") || f.File == "panic.go" }

// isNoSourceCode reports whether a function is named as no program calls it, unlike "f.Close".
func isNoSourceCode(f Frame) bool {
	return strings.Contains(f.Func, "/") || strings.Contains(f.Func, ".(*") || strings.HasPrefix(f.Func, "main.")
}

// parts spells out the capitals in a layout's patterns.
var parts = strings.NewReplacer(
	"PLACE", `(?P<file>(?:[A-Za-z]:)?[^\s"|(:`+"`"+`]*(?:\.(?:go|s|c|y)|<autogenerated>|\?)):(?P<line>\d{1,9})`,
	"FUNC", `(?P<func>[\pL_(][\pL\d_./%~·*$()\[\]-]*)`,
)

// firstLine makes a pattern that any wrapper may precede.
func firstLine(pattern string) func() *regexp.Regexp {
	return compileOnce(`(?:^|[\s"|` + "`" + `])(` + parts.Replace(pattern) + `)$`)
}

func secondLine(pattern string) func() *regexp.Regexp {
	return compileOnce(`^(` + parts.Replace(pattern) + `)$`)
}

// compileOnce spares every command the time to compile patterns that few logs need.
func compileOnce(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
