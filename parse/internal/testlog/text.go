package testlog

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

// textState is the place in go test's text.
type textState struct {
	// running is the test that -v has last announced.
	running []byte
	// listed holds the failed tests that the lines are under, the outermost first.
	listed []listedTest
	// summarised is the package of the entry in gotestsum's summary that is being read.
	summarised string
	// compiling is the package that the compiler's errors are about.
	compiling string
	seenLine  bool
}

type listedTest struct {
	indent int
	name   []byte
}

var (
	colour = regexp.MustCompile(`\x1b\[[\d;]*[mK]`)

	packageLine  = regexp.MustCompile(`^(ok|FAIL)\s+(\S+)\s+(\[(?:build|setup) failed\]|\(cached\)|[\d.]+s)`)
	summaryLine  = regexp.MustCompile(`^=== FAIL: (\S+) (\S*) (?:\(re-run (\d+)\) )?\(`)
	doneLine     = regexp.MustCompile(`^DONE (\d+) runs, `)
	compileError = regexp.MustCompile(`^\S+\.go:\d+:\d+: `)
)

func (l *Log) readLine(line []byte) {
	line = plain(line)
	if len(line) == 0 {
		return
	}
	if line[0] == '{' && l.readEvent(line) {
		return
	}
	r, t := l.runOf(nil), &l.text
	indent := 0
	for indent < len(line) && (line[indent] == ' ' || line[indent] == '\t') {
		indent++
	}
	text := line[indent:]
	if !t.seenLine { // it starts in the middle of a test's output, whose name is lost
		t.seenLine, r.unsure = true, indent > 0
	}
	switch {
	case hasPrefix(text, "--- ") && l.readResult(r, text, indent):
	case indent > 0:
		l.print(r, t.owner(indent), line, false)
	case hasPrefix(line, "=== "):
		l.readAnnouncement(line)
	default:
		l.readPackageLine(r, line)
	}
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// plain takes off colours, and a CI runner's prefix.
func plain(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = colour.ReplaceAll(line, nil)
	}
	if len(line) == 0 || line[0] == ' ' || line[0] == '{' {
		return line
	}
	return withoutTime(line)
}

// withoutTime takes off what a CI runner puts before each line: a time in UTC, perhaps after the job and the step.
func withoutTime(line []byte) []byte {
	const shortest, longest = len("2006-01-02T15:04:05"), len("\uFEFF2006-01-02T15:04:05.999999999")
	end := bytes.IndexByte(line, 'Z')
	if end < shortest || !hasPrefix(line[end:], "Z ") {
		return line
	}
	stamp := line[:end]
	if end > longest {
		stamp = stamp[bytes.LastIndexByte(stamp, '\t')+1:]
	}
	if t := bytes.IndexByte(stamp, 'T'); len(stamp) > longest || t < len("2006-01-02") || stamp[t-3] != '-' {
		return line
	}
	return bytes.TrimPrefix(line[end+len("Z "):], []byte("##[error]"))
}

// owner returns the test that a line with some indent belongs to.
func (t *textState) owner(indent int) []byte {
	for i := len(t.listed) - 1; i >= 0; i-- {
		if t.listed[i].indent < indent {
			return t.listed[i].name
		}
	}
	return t.running
}

// readResult reads "--- FAIL: TestName (0.00s)" and its like.
func (l *Log) readResult(r *run, text []byte, indent int) bool {
	const nameStart = len("--- FAIL: ")
	if len(text) < nameStart || string(text[nameStart-2:nameStart]) != ": " {
		return false
	}
	verdict, name := text[len("--- "):nameStart-2], text[nameStart:]
	if end := bytes.IndexByte(name, ' '); end >= 0 {
		name = name[:end]
	}
	// An indented result that is no subtest's is another program's, which a test has logged.
	if len(name) == 0 || len(name) > maxName || indent > 0 && bytes.IndexByte(name, '/') < 0 {
		return false
	}
	t := &l.text
	for len(t.listed) > 0 && t.listed[len(t.listed)-1].indent >= indent {
		t.listed = t.listed[:len(t.listed)-1]
	}
	switch string(verdict) {
	case "FAIL":
		l.fail(r, name)
		t.listed = append(t.listed, listedTest{indent, bytes.Clone(name)})
	case "PASS":
		l.pass(r, name)
	case "SKIP":
		l.forget(r, name)
	default:
		return false
	}
	if t.summarised == "" {
		t.running = t.running[:0]
	}
	return true
}

// readAnnouncement reads -v's "=== RUN   TestName", and the headings of gotestsum's summary.
func (l *Log) readAnnouncement(line []byte) {
	t := &l.text
	word, name, _ := bytes.Cut(line[len("=== "):], []byte(" "))
	t.listed = t.listed[:0]
	switch string(word) {
	case "RUN", "CONT", "NAME":
		name = bytes.TrimSpace(name)
		t.running = append(t.running[:0], name[:min(len(name), maxName)]...)
	case "Failed", "Skipped", "Errors", "SKIP:":
		l.endText("", false)
	case "FAIL:":
		l.endText("", false)
		if m := summaryLine.FindSubmatch(line); m != nil && len(m[1])+len(m[2]) <= 2*maxName {
			t.summarised, t.running = string(m[1]), append(t.running, m[2]...)
			test := l.fail(l.runOf(nil), m[2])
			test.attempt, _ = strconv.Atoi(string(m[3])) // the first run is 0
			test.summarised = true
		}
	}
}

// readPackageLine reads a line that no test has indented.
func (l *Log) readPackageLine(r *run, line []byte) {
	switch {
	case string(line) == "PASS", string(line) == "FAIL":
		r.finished = true
		return
	case hasPrefix(line, "ok"), hasPrefix(line, "FAIL"):
		if m := packageLine.FindSubmatch(line); m != nil && len(m[2]) <= maxName {
			l.endPackage(r, string(m[2]), string(m[1]) == "ok", m[3][0] == '[')
			return
		}
	case hasPrefix(line, "DONE "):
		l.readDone(line)
		return
	}
	l.unread = l.unread || bytes.Contains(line, []byte("FAIL: "))
	l.readCompilerLine(line)
	l.print(r, nil, line, false)
}

func (l *Log) endPackage(r *run, pkg string, passed, build bool) {
	if !passed && (build || len(r.failed) == 0) {
		l.fail(r, nil).build = build
	}
	l.endText(pkg, passed)
}

// endText ends a package's text, or an entry of gotestsum's summary.
func (l *Log) endText(pkg string, passed bool) {
	t := &l.text
	if pkg == "" {
		pkg = t.summarised
	}
	l.endRun("", pkg, passed)
	t.running, t.listed, t.summarised = t.running[:0], t.listed[:0], ""
}

// readDone reads gotestsum's last line. It runs a test again until that passes, and lists only the attempts that failed.
func (l *Log) readDone(line []byte) {
	l.endText("", false)
	if m := doneLine.FindSubmatch(line); m != nil {
		runs, _ := strconv.Atoi(string(m[1]))
		for _, test := range l.failed {
			test.retried = test.name != "" && test.attempt < runs-1
		}
	}
}

func (l *Log) readCompilerLine(line []byte) {
	t := &l.text
	if pkg, ok := bytes.CutPrefix(line, []byte("# ")); ok && len(pkg) <= 2*maxName {
		t.compiling, _, _ = strings.Cut(strings.Trim(string(pkg), "[]"), " ")
		return
	}
	if space := bytes.IndexByte(line, ' '); space < 1 || line[space-1] != ':' || len(l.compileErrors) > maxPackages {
		return
	}
	if l.compileErrors[t.compiling] == "" && compileError.Match(line) {
		l.compileErrors[t.compiling] = string(line[:min(len(line), 2*maxName)])
		if l.compileErrors[""] == "" {
			l.compileErrors[""] = l.compileErrors[t.compiling]
		}
	}
}
