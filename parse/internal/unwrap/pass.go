package unwrap

import "strings"

// A pass undoes one thing that happens to a log.
type pass struct {
	name string
	// apply reports whether it changed the page.
	apply func(*page) bool
	// opensLayer marks a pass that uncovers new text, which goes through all the passes again.
	opensLayer bool
	// onlyDamaged marks a pass that an intact traceback is spared.
	onlyDamaged bool
	// example is a mangled form of this traceback, which the pass helps to restore:
	//
	//	goroutine 1 [running]:
	//	main.weigh(0x1)
	//		/src/press.go:46 +0x1d
	example string
	// want is what the example becomes, if it is not that.
	want string
}

// passes run in this order, which is the reverse of a log's way from the
// program through shippers and viewers to a page.
var passes = []pass{
	{
		name: "terminal codes", apply: showOnTerminal,
		example: "\x1b[31mgoroutine 1 [running]:\x1b[0m\r\nmain.weigh(0x1)\r\n\t/src/press.go:46 +0x1d\r\n",
	},
	{
		name: "wrapped message", apply: rejoinHeadline,
		example: "panic: " + strings.Repeat("x", 73) + "\nrest of it\n\ngoroutine 1 [running]:\nmain.weigh(0x1)\n\t/src/press.go:46 +0x1d\n",
	},
	{
		name: "HTML line breaks", apply: decodes(stripMarkup, "<br"), opensLayer: true, onlyDamaged: true,
		example: "goroutine 1 [running]:<br>main.weigh(0x1)<br>&nbsp;/src/press.go:46 +0x1d",
	},
	{
		name: "double spacing", apply: regroups(singleSpace), onlyDamaged: true,
		example: "> goroutine 1 [running]:\n\n> main.weigh(0x1)\n\n> \t/src/press.go:46 +0x1d\n",
	},
	{
		name: "partial lines", apply: regroups(joinPartial), onlyDamaged: true,
		example: "09:00:01Z stderr F goroutine 1 [running]:\n09:00:01Z stderr P main.we\n09:00:01Z stderr F igh(0x1)\n" +
			"09:00:01Z stderr F \t/src/press.go:46 +0x1d\n",
	},
	{
		name: "wrapped lines", apply: regroups(unfold), onlyDamaged: true,
		example: "goroutine 1 [running]:\nmain.weigh(0x1)\n                              /src/press.g\no:46 +0x1d\n",
	},
	{
		name: "a record wrapped between words", apply: regroups(joinWordWrapped), onlyDamaged: true,
		example: `stack="goroutine 1 ` + "\n" + `[running]:\nmain.weigh(0x1)\n\t/src/press.go:46 ` + "\n" + `+0x1d"`,
	},
	{
		name: "paths made links", apply: decodes(stripLinks, "://"), opensLayer: true,
		example: "goroutine 1 [running]:\n[main.weigh](http://main.weigh)(0x1)\n\t/src/<http://press.go:46|press.go:46> +0x1d\n",
	},
	{
		name: "records inside HTML", apply: decodes(stripMarkupAroundRecords, "&"), opensLayer: true,
		example: `{&quot;stack&quot;:&quot;goroutine 1 [running]:\nmain.weigh(0x1)\n\t/src/press.go:46 +0x1d&quot;}`,
	},
	{
		name: "CSV columns", apply: decodes(openColumns, ""), opensLayer: true,
		example: "09:00,goroutine 1 [running]:,web\n09:00,main.weigh(0x1),web\n09:00,\t/src/press.go:46 +0x1d,web\n",
	},
	{
		name: "a list of locations", apply: decodes(openLocationLists, "["), opensLayer: true, onlyDamaged: true,
		example: `stack="[panic.go:443 press.go:46 main.go:14]" code=2`,
		want:    "stack=\"\" code=2\npanic.go:443\npress.go:46\nmain.go:14",
	},
	{
		name: "a record for each line", apply: openLineRecords, opensLayer: true,
		example: `{"log":"goroutine 1 [running]:\n"}` + "\n" + `{"log":"main.weigh(0x1)\n"}` + "\n" + `{"log":"\t/src/press.go:46 +0x1d\n"}`,
	},
	{
		name: "a stack in a field", apply: openStackFields, opensLayer: true,
		example: `level=error stack="goroutine 1 [running]:\nmain.weigh(0x1)\n\t/src/press.go:46 +0x1d" code=2`,
	},
	{
		name: "a prefix inside a list", apply: decodes(dropPrefixInsideList, `.go"`), opensLayer: true, onlyDamaged: true,
		example: "web | [\nweb |  {\nweb |   " + `"path": "press.go"`,
		want:    "[\n {\n  " + `"path": "press.go"`,
	},
	{
		name: "a list of frames", apply: openFrameLists, opensLayer: true,
		example: `{"stack":[{"func":"main.weigh","line":"46","source":"/src/press.go"},{"func":"main.main","line":14,"source":"/src/main.go"}]}`,
		want:    "{\"stack\":\"\"}\n/src/press.go:46: main.weigh()\n/src/main.go:14: main.main()",
	},
	{
		name: "escaped newlines", apply: decodes(unescape, ""), opensLayer: true,
		example: "goroutine 1 [running]:#012main.weigh(0x1)#012#011/src/press.go:46 +0x1d",
	},
	{
		name: "HTML and Markdown", apply: decodes(stripMarkup, ""), opensLayer: true,
		example: "goroutine 1 [running]:\n<b>main.weigh</b>(0x1)\n\t/src/press.go:46 &#43;0x1d\n",
	},
	{
		name: "lines glued together", apply: decodes(separateGlued, "]:"), opensLayer: true, onlyDamaged: true,
		example: "goroutine 1 [running]:main.weigh(0x1)/src/press.go:46 +0x1d",
	},
	{
		name: "quoted colour codes", apply: allowQuotedColours, opensLayer: true,
		example: `said "hi"` + "\ngoroutine 1 [running]:\n" + `\u001b[31mmain.weigh(0x1)\u001b[0m` + "\n\t/src/press.go:46 +0x1d\n",
	},
	{
		name: "grep's line numbers", apply: edits(dropLineNumbers), onlyDamaged: true,
		example: "web.log-7-goroutine 1 [running]:\nweb.log-8-main.weigh(0x1)\nweb.log-9-\t/src/press.go:46 +0x1d\n",
	},
	{
		name: "text after each line", apply: edits(dropSuffix), onlyDamaged: true,
		example: "goroutine 1 [running]: job=web\nmain.weigh(0x1) job=web\n\t/src/press.go:46 +0x1d job=web\n",
	},
	{
		name: "lines run together", apply: separateRunOns,
		example: "goroutine 1 [running]: main.weigh(0x1) /src/press.go:46 +0x1d",
	},
	{
		name: "newest line first", apply: edits(oldestFirst), onlyDamaged: true,
		example: "\t/src/press.go:46 +0x1d\nmain.weigh(0x1)\ngoroutine 1 [running]:\n",
	},
	{
		name: "several sources", apply: edits(separateSources), onlyDamaged: true,
		example: "web | goroutine 1 [running]:\njob | goroutine 1 [running]:\nweb | main.weigh(0x1)\njob | main.pour()\n" +
			"web | \t/src/press.go:46 +0x1d\njob | \t/src/vat.go:7 +0x2\n",
	},
}

// edits makes a pass of a function that changes lines in place.
func edits(edit func(lines []string) bool) func(*page) bool {
	return func(p *page) bool { return edit(p.lines) }
}

// regroups makes a pass of a function that joins or splits lines.
func regroups(regroup func(lines []string) []string) func(*page) bool {
	return func(p *page) bool {
		before := len(p.lines)
		p.lines = regroup(p.lines)
		return len(p.lines) != before
	}
}

// decodes makes a pass of a function that may put newlines into lines. It runs only on text that has the hint.
func decodes(decode func(lines []string, text string) bool, hint string) func(*page) bool {
	return func(p *page) bool {
		if !strings.Contains(p.text, hint) || !decode(p.lines, p.text) {
			return false
		}
		p.text = strings.Join(p.lines, "\n")
		return true
	}
}

// showOnTerminal is the first pass over every layer, and makes its lines.
func showOnTerminal(p *page) bool {
	before := len(p.text)
	if p.text != p.shown {
		p.text = render(p.text, p.quotedColours)
		p.shown = p.text
	}
	p.lines = split(p.text)
	p.intact = isIntact(p.lines)
	return len(p.text) != before
}

func rejoinHeadline(p *page) bool { return p.intact && regroups(unfoldHeadline)(p) }

func separateRunOns(p *page) bool {
	return regroups(func(lines []string) []string { return breakUp(lines, p.intact) })(p)
}

func allowQuotedColours(p *page) bool {
	if p.quotedColours || !hasColourResidue(p.text) {
		return false
	}
	p.quotedColours, p.shown = true, ""
	return true
}
