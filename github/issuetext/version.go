package issuetext

import (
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
	htmlComment   = regexp.MustCompile(`(?s)<!--.*?-->`)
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
		label, answer := line, ""
		if at := versionNumber.FindStringSubmatchIndex(line); at != nil {
			label, answer = line[:at[2]], line[at[2]:]
		}
		named, ours := readLabel(label, own)
		if !ours {
			continue
		}
		if answer == "" {
			answer = answerBelow(below, own)
		}
		if v := VersionIn(answer); v != "" && named {
			return v
		} else if found == "" {
			found = v
		}
	}
	return found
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

// answerBelow returns the line that answers the label above below, or "".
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
		at := versionNumber.FindStringSubmatchIndex(line)
		if at == nil {
			continue
		}
		if _, ours := readLabel("version "+line[:at[2]], own); ours {
			return line[at[2]:]
		}
	}
	return ""
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}
