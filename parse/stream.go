package parse

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"github.com/dejapanic/dejapanic/parse/internal/layout"
	"github.com/dejapanic/dejapanic/parse/internal/logline"
	"github.com/dejapanic/dejapanic/parse/internal/sift"
	"github.com/dejapanic/dejapanic/parse/internal/traceline"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
)

// Lines judges single lines, so that package cut can divide an endless log into crashes.
// It remembers the versions that the log has given. It may change in any release.
type Lines struct{ versions versions }

// NextSign returns where the first sign of a crash in some whole lines starts, or else their length.
func (Lines) NextSign(lines []byte) int { return sift.NextSign(lines) }

// NextVersion returns where some lines first may give a version, or else their length.
func (Lines) NextVersion(lines []byte) int { return sift.NextVersion(lines) }

// NoteVersion remembers any version that an ordinary line gives.
func (s *Lines) NoteVersion(line string) {
	if mayGiveVersion(line) {
		s.versions.read(unwrap.Plain(line))
	}
}

// OwnVersion returns the latest version that a line gives as a program's own, or "". While it stays, so does the version of a crash that repeats.
func (s *Lines) OwnVersion() string {
	for _, c := range slices.Backward(s.versions.claims) {
		if c.starts || c.labelled {
			return c.version
		}
	}
	return ""
}

// Snapshot returns a copy that later lines do not change.
func (s *Lines) Snapshot() *Lines { return &Lines{s.versions.snapshot()} }

// Read is [Read] for a piece of the log. Its crashes may take their version from the lines noted so far.
func (s *Lines) Read(piece []byte) *Report {
	logs := Logs{reader: reader{versions: s.versions.snapshot()}}
	report, _ := logs.readOne(bytes.NewReader(piece)) // reading memory cannot fail
	return report
}

// MayBelong is a quick test of whether a line, taken alone, may be part of a crash.
func (Lines) MayBelong(s string) bool {
	if sift.NextSign(bytesOf(s)) < len(s) || strings.Contains(s, "[signal ") {
		return true
	}
	s = strings.TrimRight(s, "\r\n")
	if isJSON := strings.HasSuffix(s, "}"); !isJSON && isTraceLine(s) {
		return true
	}
	mayQuoteOne := strings.IndexByte(s, '"') >= 0 && containsAny(s, `)"`, `)\`, "created by ", "runtime stack:", " goroutine:")
	return mayQuoteOne && readRecord(s).Kind > logline.Blank
}

// isTraceLine also knows a function's name alone, as loggers write it.
func isTraceLine(s string) bool {
	if traceline.Read(s).Kind != traceline.Other {
		return true
	}
	if strings.IndexByte(s, ' ') >= 0 {
		return false
	}
	line, bare := traceline.ReadSymbol(s)
	return bare && line.Prefix == "" && looksLikeSymbol(line.Name)
}

// bytesOf avoids the copy that a conversion would make. The result must only be read.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func hasSign(s string) bool { return sift.HasSign(bytesOf(s)) }

// ReadLine says what a line is.
func (Lines) ReadLine(s string) logline.Line {
	s = strings.TrimRight(s, " \t\r\n")
	if strings.IndexByte(s, '\x1b') >= 0 {
		s = unwrap.Plain(s)
	}
	signed := hasSign(s)
	if signed && holdsStack(s) {
		return logline.Line{Kind: logline.Stack}
	}
	line := readPlainLine(s, signed)
	if line.Kind == logline.Other && strings.IndexByte(s, '"') >= 0 {
		line = readRecord(s)
	}
	listsFile := strings.HasSuffix(s, `.go",`) // as a list of frames does that has a line for each field
	if line.Kind <= logline.Blank && (signed || listsFile) {
		line.Kind, line.Announces = logline.Mention, sift.Announces(bytesOf(s))
	}
	return line
}

// holdsStack reports whether a line with a sign has several lines of a stack in it.
func holdsStack(s string) bool {
	const shortest = 40
	if len(s) < shortest {
		return false
	}
	if containsAny(s, `":[{"`) {
		return true
	}
	first := strings.Index(s, ".go:")
	if first < 0 {
		return false
	}
	if header, _ := traceline.FindHeader(s[:first]); header.Kind == traceline.Header {
		return true
	}
	// Two locations are too few: one may be where the logger was called.
	return strings.Count(s, ".go:") > 2 || strings.Contains(s, `\n\t`)
}

func readPlainLine(s string, signed bool) logline.Line {
	if traceline.Trim(s) == "" {
		return logline.Line{Kind: logline.Blank}
	}
	line := traceline.Read(s)
	if line.Kind == traceline.Other && signed {
		line, _ = traceline.FindHeader(s)
	}
	switch {
	case line.Kind == traceline.Header && line.Name == "running", line.Kind == traceline.Access && !strings.HasPrefix(line.Name, "Previous"):
		return logline.Line{Kind: logline.Running, Goroutine: line.Number}
	case line.Kind == traceline.Location && (signed || line.Detail != ""):
		return logline.Line{Kind: logline.Frame}
	case line.Kind == traceline.Header, line.Kind == traceline.Access, line.Kind == traceline.Origin, line.Kind == traceline.System:
		return logline.Line{Kind: logline.Waiting, Goroutine: line.Number}
	case holdsHeadline(s) && !strings.Contains(s, "[signal "): // a signal's line only adds to the headline above it
		return logline.Line{Kind: logline.Headline}
	case line.Kind == traceline.Call, line.Kind == traceline.CreatedBy:
		return logline.Line{Kind: logline.Call}
	case signed && layout.StartsFrame(s):
		return logline.Line{Kind: logline.Frame}
	}
	if _, _, isSample := traceline.ReadSample(s); isSample {
		return logline.Line{Kind: logline.Waiting}
	}
	return logline.Line{}
}

func holdsHeadline(s string) bool {
	for i := range headlineForms {
		if at := strings.Index(s, headlineForms[i].start); at >= 0 {
			if _, ok := readHeadline(s[at:]); ok {
				return true
			}
		}
	}
	return false
}

// readRecord finds a crash's line in a field, as in {"log":"main.weigh(0x1)\n"}.
func readRecord(s string) (best logline.Line) {
	for field := range unwrap.Fields(s) {
		if field.Raw != `\n` && !strings.ContainsAny(field.Raw, "(: ") {
			continue
		}
		value := strings.TrimRight(field.Value(), " \r\n")
		line := readPlainLine(value, hasSign(value))
		isCaller := line.Kind == logline.Frame && !strings.ContainsAny(value, " \t") // where the logger was called
		if line.Kind > best.Kind && !isCaller {
			best = line
		}
	}
	return best
}
