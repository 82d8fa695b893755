package issuetext

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/internal/version"
)

const (
	// A template's field has a short label, and its answer follows within a few lines.
	maxLabel, maxAnswerLines = 160, 4
	maxVersion               = 80
)

var (
	versionNumber = regexp.MustCompile(`(?:^|[^\w./@-]|\w-)([vV]?\d+\.\d+(?:\.\w+)*(?:-[0-9A-Za-z][\w.-]*)?)`)
	// otherVersion matches a component's version, a date or a build's number. Each counts only as all of an answer.
	otherVersion = regexp.MustCompile(`(?:^|[\s:=*"` + "`" + `])([a-z][\w-]*(?:@v?|/v)\d+\.\d+\.\d+|RELEASE\.20\d\d-[\dT-]+Z|20\d\d-\d\d-\d\d|build-\d+|\d{3,12})[\s*".` + "`" + `]*$`)
	htmlComment  = regexp.MustCompile(`(?s)<!--.*?-->`)
	// An aside, such as (e.g. 1.2.3), is neither label nor answer.
	aside = regexp.MustCompile(`\([^)]*\)|\[e\.g[^\]]*\]`)
	// labelWords may stand in a label without making it the version of something else.
	labelWords = strings.Fields(`version versions what which of the are you is was were do did does have using use used running run
		i m am my your this that it on in with at a an output paste please provide affected installed current exact number s app application
		program cli binary server client library module package release tag or and commit hash sha information info details still also same
		build buildinfo happens seen occurs occurred bug issue crash here too`)
)

// VersionIn returns the first version in a line, or "".
func VersionIn(text string) string {
	m := versionNumber.FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	if v := strings.TrimRight(m[1], ".-"); len(v) <= maxVersion && version.Valid(v) {
		return version.Canonical(v)
	}
	return ""
}

// StatedVersion returns the version that an issue template's field gives for the
// repository's own program. A label that names the program wins over a bare one.
func StatedVersion(body, repo string) (found string) {
	if !strings.Contains(body, "ersion") && !strings.Contains(body, "ERSION") {
		return ""
	}
	if strings.Contains(body, "<!--") {
		body = htmlComment.ReplaceAllString(body, "")
	}
	own := words(path.Base(repo))
	for below := body; below != ""; {
		var line string
		line, below, _ = strings.Cut(below, "\n")
		if !strings.Contains(line, "ersion") && !strings.Contains(line, "ERSION") || strings.HasPrefix(line, ">") {
			continue
		}
		line = aside.ReplaceAllString(line, "")
		label, answer := cutVersion(line)
		named, ours := readLabel(label, own)
		if !ours {
			continue
		}
		if label == line {
			answer = answerBelow(below, own)
		}
		if answer != "" && named {
			return answer
		}
		found = cmp.Or(found, answer)
	}
	return found
}

// cutVersion returns a line's first version and the text before it. With no version, that is the whole line.
func cutVersion(line string) (before, found string) {
	if at := versionNumber.FindStringSubmatchIndex(line); at != nil {
		return line[:at[2]], VersionIn(line[at[2]:])
	}
	if at := otherVersion.FindStringSubmatchIndex(line); at != nil && at[3]-at[2] <= maxVersion {
		return line[:at[2]], line[at[2]:at[3]]
	}
	return line, ""
}

// readLabel reports whether a label names the program, and whether it asks for its version.
func readLabel(label string, own []string) (named, ours bool) {
	if len(label) > maxLabel {
		return false, false
	}
	all := words(label)
	for _, word := range all {
		switch {
		case word == "go" && slices.ContainsFunc(own, func(part string) bool { return !slices.Contains(all, part) }):
			return false, false // the toolchain's, though the repository is called go-something
		case slices.Contains(own, word):
			named = true
		case !slices.Contains(labelWords, word):
			return false, false
		}
	}
	return named, slices.Contains(all, "version") || slices.Contains(all, "versions")
}

// answerBelow returns the version in the first lines below a label, or "".
func answerBelow(below string, own []string) string {
	seen := 0
	for line := range strings.Lines(below) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "$ ") || strings.HasPrefix(line, "<") {
			continue
		}
		seen++
		if seen > maxAnswerLines || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "**") {
			break
		}
		before, found := cutVersion(line)
		if _, ours := readLabel("version "+before, own); ours && found != "" {
			return found
		}
	}
	return ""
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}
