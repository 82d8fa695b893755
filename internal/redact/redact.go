// Package redact takes secrets and personal names out of log text.
package redact

import (
	"slices"
	"strings"
)

// Mark stands where a secret was. It has no spaces or brackets, so that a
// redacted path or message still reads as one.
const Mark = "REDACTED"

// HomeDirectory is what [Text] reports for a user's name in a path.
const HomeDirectory = "home directory"

// String returns s without its secrets. Redacting twice changes nothing.
func String(s string) string {
	if s == "" {
		return ""
	}
	clean, _ := Text(s)
	return clean
}

// Path returns a source file's path as [Text] leaves it in a traceback, only sooner.
func Path(file string) string {
	if strings.LastIndexAny(file, ":=") > len("C") {
		return String(file)
	}
	return apply([]rule{homeRule}, file, new([]string))
}

// Text is like [String], and also names the kinds of thing that it took out,
// here or before the text was sent.
func Text(s string) (clean string, found []string) {
	if strings.Contains(s, "PRIVATE KEY") {
		if without := privateKey.ReplaceAllLiteralString(s, Mark); without != s {
			s, found = without, append(found, "private key")
		}
	}
	var out strings.Builder
	out.Grow(len(s))
	folders := map[string]string{} // a dump names the same few again and again
	for line := range strings.Lines(s) {
		if folder, rest, ok := cutLocation(line); ok {
			if _, seen := folders[folder]; !seen {
				folders[folder] = apply([]rule{homeRule}, folder, &found)
			}
			out.WriteString(folders[folder])
			out.WriteString(rest)
		} else if isCall(line) {
			out.WriteString(line)
		} else {
			out.WriteString(apply(rules, line, &found))
		}
	}
	return out.String(), found
}

// isCall knows a traceback's line for a function. It is left alone, since grouping rests on it.
func isCall(line string) bool {
	name := strings.TrimRight(line, "0123456789abcdefx{}?,._ )\r\n")
	return strings.HasSuffix(name, "(") && strings.Contains(name, ".") && !strings.ContainsAny(name, " :=@\"")
}

// cutLocation splits a traceback's line for a file after its folder.
func cutLocation(line string) (folder, rest string, ok bool) {
	path, numbers, ok := strings.Cut(line, ".go:")
	end := strings.LastIndexByte(path, '/') + 1
	if !ok || line[0] != '\t' || strings.ContainsAny(path[end:], " :=@\\") || strings.LastIndexAny(path, ":=") > len("\tC") ||
		strings.TrimLeft(numbers, "0123456789abcdefx+ps= \r\n") != "" {
		return "", "", false
	}
	return line[:end], line[end:], true
}

func apply(rules []rule, text string, found *[]string) string {
	lower := strings.ToLower(text)
	for _, r := range rules {
		if !r.hinted(lower) {
			continue
		}
		for _, pattern := range r.patterns {
			matches := pattern.FindAllStringSubmatchIndex(text, -1)
			if matches == nil {
				continue
			}
			if text = r.replace(text, matches); !slices.Contains(*found, r.what) {
				*found = append(*found, r.what)
			}
		}
	}
	return text
}

func (r rule) replace(text string, matches [][]int) string {
	var out strings.Builder
	done := 0
	for _, match := range matches {
		out.WriteString(text[done:match[2]])
		out.WriteString(Mark)
		// A name with spaces is known by the slash after it, which is no part of it.
		if done = match[3]; r.what == HomeDirectory && strings.IndexByte(`/\`, text[done-1]) >= 0 {
			done--
		}
	}
	return out.String() + text[done:]
}
