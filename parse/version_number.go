package parse

import (
	"regexp"
	"strings"
)

// mayGiveVersion is a quick test for a line that is far from any crash. A service may have its build's
// number on every line, and finding that is slow, so there it counts only in a start-up line.
func mayGiveVersion(s string) bool {
	start, _ := findVersion(s, 0)
	if start < 0 && (mentionsStart(s) || strings.Contains(s, "Version")) {
		start, _ = findLooseVersion(s)
	}
	return start >= 0
}

// These are the versions that only a label before them shows to be one.
const (
	dateVersion   = `(?:RELEASE\.)?20\d\d-\d\d-\d\d(?:T\d\d-\d\d-\d\dZ|[.-]\d+)?`
	dottedVersion = `v?\d+\.\d+(?:\.\d+\.\d+)?(?:-?[a-z][\w.]*\w|-\d+)?`
	buildNumber   = `(?:(?:build|release)-\d+|[bvr]\d{2,12}|\d{3,12})`
	looseVersion  = dateVersion + `|` + dottedVersion + `|` + buildNumber
	// valueEnd keeps the start of a time, an address or a hash from passing for a version.
	valueEnd = `(?:$|[\s"',;)*}\]` + "`" + `]|\.$|\.\s)`
)

var (
	// labelledVersion has the version as one of its groups. After "build", a date is only when the program was built.
	labelledVersion = regexp.MustCompile(`(?:\b|_)(?:(?:[Vv]ersion|VERSION|[Rr]elease)(?:[^\d=:{}]{0,40}\?)?[\s"'=:*#` + "`" + `]+(` + looseVersion + `)` +
		`|[Bb]uild(?:[ _-]?(?i:number|no))?"?[=:][\s"#]*(` + buildNumber + `))` + valueEnd)
	// looseAnswer matches a line that holds only such a version.
	looseAnswer = regexp.MustCompile(`^\W{0,3}(?:` + looseVersion + `)\W{0,3}$`)
	// component matches the name in "version=billing@0.9.3" or "version=billing/v0.9.3".
	component = regexp.MustCompile(`ersion"?(?:=|":\s?)"?([a-zA-Z][\w-]*[@/])$`)
)

// findLooseVersion returns where a labelled date, build number or short version starts and ends in s.
func findLooseVersion(s string) (start, end int) {
	if !containsAny(s, "ersion", "ERSION", "elease", "uild") {
		return -1, -1
	}
	match := labelledVersion.FindStringSubmatchIndex(s)
	if match == nil {
		return -1, -1
	}
	return max(match[2], match[4]), max(match[3], match[5])
}

// componentStart returns where the version at start begins if a component's name is part of it, and otherwise start.
func componentStart(s string, start int) int {
	const reach = 80
	if !strings.HasSuffix(s[:start], "@") && (!strings.HasSuffix(s[:start], "/") || s[start] != 'v') {
		return start
	}
	if match := component.FindStringSubmatch(s[max(0, start-reach):start]); match != nil {
		return start - len(match[1])
	}
	return start
}

// findVersion returns where the next version number, such as v1.2.3-rc.1, starts and ends in s.
func findVersion(s string, from int) (start, end int) {
	for end = from; ; {
		dot := strings.IndexByte(s[end:], '.')
		if dot < 0 {
			return -1, -1
		}
		start, end = end+dot, end+dot+1
		if start == 0 || end == len(s) || !isDigit(s[start-1]) || !isDigit(s[end]) {
			continue
		}
		for start > 0 && isDigit(s[start-1]) {
			start--
		}
		dots := 1
		for ; end < len(s) && (isDigit(s[end]) || s[end] == '.' && end+1 < len(s) && isDigit(s[end+1])); end++ {
			if s[end] == '.' {
				dots++
			}
		}
		if dots != 2 || end-start > 24 {
			continue
		}
		if start > 0 && s[start-1] == 'v' {
			start--
		}
		if end+1 < len(s) && (s[end] == '-' || s[end] == '+') || hasAnyPrefix(s[end:], dottedStages) {
			suffix := s[end:min(len(s), end+64)]
			end += len(strings.TrimRight(suffix[:len(suffix)-len(strings.TrimLeft(suffix, versionAlphabet))], ".-+"))
		}
		return start, end
	}
}

var dottedStages = []string{".alpha", ".beta", ".rc"}

const versionAlphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-+"

// isVersion reports whether all of s is a version number.
func isVersion(s string) bool {
	start, end := findVersion(s, 0)
	return start == 0 && end == len(s)
}
