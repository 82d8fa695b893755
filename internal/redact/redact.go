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
				folders[folder] = applyRules(folder, &found)
			}
			out.WriteString(folders[folder])
			out.WriteString(rest)
		} else if isCall(line) {
			out.WriteString(line)
		} else {
			out.WriteString(applyRules(line, &found))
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
	if !ok || line[0] != '\t' || strings.ContainsAny(path[end:], " :=@\\") || strings.TrimLeft(numbers, "0123456789abcdefx+ps= \r\n") != "" {
		return "", "", false
	}
	return line[:end], line[end:], true
}

func applyRules(text string, found *[]string) string {
	lower := strings.ToLower(text)
	for _, r := range rules {
		if !r.hinted(lower) {
			continue
		}
		var matched bool
		if text, matched = r.apply(text); matched && !slices.Contains(*found, r.what) {
			*found = append(*found, r.what)
		}
	}
	return text
}

func (r rule) apply(line string) (clean string, matched bool) {
	var out strings.Builder
	done := 0
	for _, match := range r.pattern.FindAllStringSubmatchIndex(line, -1) {
		out.WriteString(line[done:match[2]])
		out.WriteString(Mark)
		// A name with spaces is known by the slash after it, which is no part of it.
		if done = match[3]; r.what == HomeDirectory && strings.IndexByte(`/\`, line[done-1]) >= 0 {
			done--
		}
	}
	if done == 0 {
		return line, false
	}
	return out.String() + line[done:], true
}
