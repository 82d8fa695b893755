package parse_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A stage says where on a log's way a form arises. A stack of forms goes through the stages in order.
type stage int

const (
	atSource  stage = iota // the program's own output
	inShipper              // may be applied several times
	inViewer
	inPaste
	inFile
)

// A form is a mangling that loses nothing of a crash's message or frames.
type form struct {
	name  string
	stage stage
	apply func(string) string
}

func linesOf(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func eachLine(change func(i int, line string) string) func(string) string {
	return func(text string) string {
		lines := linesOf(text)
		for i, line := range lines {
			lines[i] = change(i, line)
		}
		return strings.Join(lines, "\n") + "\n"
	}
}

// template wraps each line. CLOCK and COUNT vary, and the line is LINE, or JSON when quoted.
func template(layout string) func(string) string {
	return eachLine(func(i int, line string) string { return fill(layout, i, line) })
}

func whole(layout string) func(string) string {
	return func(text string) string { return fill(layout, 0, text) }
}

func fill(layout string, i int, line string) string {
	return strings.NewReplacer(
		"CLOCK", fmt.Sprintf("09:%02d:%02d", i/60%60, i%60), "COUNT", strconv.Itoa(7+i*3),
		"JSONLINE", quote(line+"\n"), "JSON", quote(line), "QUOTED", strconv.Quote(line), "LINE", line,
	).Replace(layout)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func replace(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func then(steps ...func(string) string) func(string) string {
	return func(text string) string {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}
}

func pieces(line string, width int) (pieces []string) {
	runes := []rune(line)
	for ; len(runes) > width; runes = runes[width:] {
		pieces = append(pieces, string(runes[:width]))
	}
	return append(pieces, string(runes))
}

// unseen matches what takes no room on a terminal.
var unseen = regexp.MustCompile("\x1b\\[[0-9;]*.|\x1b_.*?\a|\ufeff|.*\r")

func fold(width int) func(string) string {
	shown := func(text string) string { return unseen.ReplaceAllString(text, "") }
	return then(shown, replace("\t", "        "), eachLine(func(_ int, line string) string { return strings.Join(pieces(line, width), "\n") }))
}

// inPieces writes a long line as several records, the last of which has another layout.
func inPieces(more, last string) func(string) string {
	return eachLine(func(i int, line string) string {
		records := pieces(unseen.ReplaceAllString(line, ""), 50)
		for j, piece := range records[:len(records)-1] {
			records[j] = fill(more, i, piece)
		}
		records[len(records)-1] = fill(last, i, records[len(records)-1])
		return strings.Join(records, "\n")
	})
}

func between(every int, noise string) func(string) string {
	return eachLine(func(i int, line string) string {
		if i > 3 && i%every == 0 {
			return fill(noise, i, "") + "\n" + line
		}
		return line
	})
}

func newestFirst(text string) string {
	lines := linesOf(text)
	slices.Reverse(lines)
	return strings.Join(lines, "\n") + "\n"
}

func csvExport(text string) string {
	var out strings.Builder
	w := csv.NewWriter(&out)
	for i, line := range linesOf(text) {
		_ = w.Write([]string{fill("2031-05-06 CLOCK", i, ""), line, "web/7"})
	}
	w.Flush()
	return "time,message,stream\n" + out.String()
}

func lokiResponse(text string) string {
	values := template(`["193581000000COUNT",JSON],`)(text)
	return `{"data":{"result":[{"stream":{"job":"web"},"values":[` + strings.TrimSuffix(strings.ReplaceAll(values, "\n", ""), ",") + "]}]}}\n"
}

func utf16LE(text string) string {
	bytes := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		bytes = append(bytes, byte(unit), byte(unit>>8))
	}
	return string(bytes)
}

var pathLine = regexp.MustCompile(`(?m)^(\t|      )(\S+:\d+)`)

func underDirectory(dir string) func(string) string {
	return func(text string) string { return pathLine.ReplaceAllString(text, "${1}"+dir+"${2}") }
}

var forms = []form{
	{"Windows paths with spaces", atSource, underDirectory("D:/Mes Données/new code/")},
	{"macOS paths with spaces", atSource, underDirectory("/Volumes/Big Disk/go/src/")},
	{"other log lines between", atSource, between(3, "2031/05/06 CLOCK sent COUNT rows to db.Flush()")},
	{"JSON log lines between", atSource, between(4, `{"level":"info","caller":"web/log.go:31","msg":"served in COUNTms"}`)},
	{"colour", atSource, template("\x1b[1;31mLINE\x1b[0m")},
	{"progress bar", atSource, replace("panic: ", "\r 10%\r 80%\r\x1b[Kpanic: ", "fatal error: ", "[==>  ] 40%fatal error: ")},
	{"tabs as spaces", atSource, replace("\t", "    ")},
	{"tabs lost", atSource, eachLine(func(_ int, line string) string { return strings.TrimSpace(line) })},
	{"blank lines lost", atSource, replace("\n\n", "\n")},

	{"GitHub Actions", inShipper, then(template("2031-05-06TCLOCK.COUNTZ LINE"), replace("\n2031-05-06T09:00:05", "\n\ufeff2031-05-06T09:00:05"))},
	{"GitLab", inShipper, template("2031-05-06TCLOCK.123456Z 01E LINE")},
	{"Jenkins", inShipper, template("[2031-05-06TCLOCK.123Z] LINE")},
	{"Azure Pipelines", inShipper, template("2031-05-06TCLOCK.1234567Z ##[error]LINE")},
	{"gh run view", inShipper, template("test (ubuntu, 1.24)\tRun tests\t2031-05-06TCLOCK.1Z LINE")},
	{"Buildkite", inShipper, template("\x1b_bk;t=1935810000COUNT\aLINE")},
	{"BuildKit", inShipper, template("#12 COUNT.41 LINE")},
	{"journald", inShipper, template("May 06 CLOCK mill orchard[412]: LINE")},
	{"dmesg clock", inShipper, eachLine(func(i int, line string) string { return fmt.Sprintf("[%5d.104211] orchard[412]: %s", 995+i, line) })},
	{"syslog", inShipper, then(replace("\t", "#011"), template("May  6 CLOCK mill orchard: LINE"))},
	{"CRI", inShipper, template("2031-05-06TCLOCK.1+02:00 stderr F LINE")},
	{"kubectl --prefix --timestamps", inShipper, template("[pod/web-6d4b/app] 2031-05-06TCLOCK.COUNTZ LINE")},
	{"stern", inShipper, template("\x1b[32mweb-6d4b\x1b[0m \x1b[35mapp\x1b[0m LINE")},
	{"compose", inShipper, then(template("web-1  | LINE"), between(5, "db-1   | checkpoint COUNT complete"))},
	{"Heroku", inShipper, template("2031-05-06TCLOCK.1+00:00 app[web.1]: LINE")},
	{"glued tag", inShipper, template("[web]LINE")},
	{"hclog", inShipper, template("2031-05-06TCLOCK.1Z [DEBUG] provider.orchard_v3.1.0: LINE")},
	{"klog", inShipper, template("E0506 CLOCK.000001      17 run.go:88] LINE")},
	{"t.Log", inShipper, template("    run_test.go:41: LINE")},
	{"logcat", inShipper, template("05-06 CLOCK.120  4127  4151 E Go      : LINE")},
	{"Docker json-file", inShipper, template(`{"log":JSONLINE,"stream":"stderr"}`)},
	{"journalctl -o json", inShipper, template(`{"_PID":"412","MESSAGE":JSON,"__CURSOR":"s=1;i=COUNT"}`)},
	{"go test -json", inShipper, template(`{"Action":"output","Package":"example.org/orchard","Output":JSONLINE}`)},
	{"logfmt", inShipper, template(`time=2031-05-06TCLOCKZ level=warn msg=QUOTED source=child`)},
	{"one JSON field", inShipper, whole(`{"level":"error","msg":"child failed","output":JSON,"code":2}` + "\n")},
	{"one logfmt field", inShipper, whole(`level=error msg="child failed" stderr=QUOTED code=2` + "\n")},

	{"CRI, in pieces", inViewer, inPieces("2031-05-06TCLOCK.1Z stderr P LINE", "2031-05-06TCLOCK.1Z stderr F LINE")},
	{"Docker json-file, in pieces", inViewer, inPieces(`{"log":JSON,"stream":"stderr"}`, `{"log":JSONLINE,"stream":"stderr"}`)},
	{"CloudWatch events", inViewer, template("    {\n        \"timestamp\": 193581COUNT,\n        \"message\": JSON,\n        \"ingestionTime\": 1\n    },")},
	{"CSV export", inViewer, csvExport},
	{"Loki response", inViewer, lokiResponse},
	{"Loki response, newest first", inViewer, then(newestFirst, lokiResponse)},
	{"fields after the line", inViewer, template("LINE  job=web pod=web-6d4b")},
	{"table", inViewer, template("| 2031-05-06 CLOCK | LINE | web |")},
	{"box", inViewer, eachLine(func(_ int, line string) string { return fmt.Sprintf("│ %-150s │", line) })},
	{"line numbers", inViewer, eachLine(func(i int, line string) string { return fmt.Sprintf("%4d\t%s", i+1, line) })},
	{"grep -n", inViewer, template("logs/web.log-COUNT-LINE")},
	{"newest first", inViewer, newestFirst},
	{"wrapped at 60", inViewer, fold(60)},
	{"wrapped at 80", inViewer, fold(80)},
	{"wrapped at 113", inViewer, fold(113)},
	{"colour codes as text", inViewer, template("^[[31mLINE^[[0m")},
	{"JUnit", inViewer, func(text string) string {
		return `<testcase name="x"><failure message="Failed">` + replace("\n", "&#xA;", "\t", "&#x9;")(html.EscapeString(text)) + "</failure></testcase>\n"
	}},

	{"quote", inPaste, template("> LINE")},
	{"indented", inPaste, template("    LINE")},
	{"double spaced", inPaste, replace("\n", "\n\n")},
	{"issue template", inPaste, whole("### What happened?\n\nIt panics.\n\n<details><summary>Log</summary>\n\n```console\nLINE```\n\n</details>\n\n### Anything else?\n")},
	{"HTML", inPaste, func(text string) string {
		return "<p>" + replace("\n", "<br>\n", "\t", "&nbsp;&nbsp;")(html.EscapeString(text)) + "</p>"
	}},
	{"asterisks eaten", inPaste, replace("(*", "(")},
	{"non-breaking spaces", inPaste, replace(" ", "\u00a0")},

	{"CRLF", inFile, replace("\n", "\r\n")},
	{"CR", inFile, replace("\n", "\r")},
	{"BOM", inFile, whole("\ufeffLINE")},
	{"UTF-16", inFile, then(replace("\n", "\r\n"), utf16LE)},
	{"no last newline", inFile, func(text string) string { return strings.TrimSuffix(text, "\n") }},
}

// flattenings lose the line ends inside a message, and are tried alone.
var flattenings = []form{
	{name: "one line", apply: func(text string) string { return strings.Join(strings.Fields(text), " ") }},
	{name: "one line with tabs", apply: replace("\n", " ")},
	{name: "one line in a field", apply: then(replace("\n", " "), whole(`{"level":"error","output":JSON}`))},
	{name: "escaped, unquoted", apply: replace("\n", `\n`, "\t", `\t`)},
	{name: "syslog, one record", apply: then(replace("\n", "#012", "\t", "#011"), whole("May  6 CLOCK mill orchard: LINE"))},
	{name: "workflow annotation", apply: then(replace("\n", "%0A"), whole("::error::LINE"))},
	{name: "Markdown escapes", apply: replace("*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`)},
}
