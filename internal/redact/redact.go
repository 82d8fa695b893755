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
	return Text(s).String()
}

// Strings redacts each of some fields in place.
func Strings(fields ...*string) {
	for _, field := range fields {
		*field = String(*field)
	}
}

// Value returns a named value without its secrets. It takes the name too, since a password is known only by that.
func Value(name, value string) string {
	field := name + `="` + strings.ReplaceAll(value, `"`, "'") + `"`
	if clean := String(field); clean != field {
		return strings.Trim(strings.TrimPrefix(clean, name+"="), `"`)
	}
	return value
}

// Clean is a log's text without its secrets. Only [Text] makes one, and the store takes no other text.
type Clean struct {
	text  string
	kinds []string
}

func (c Clean) String() string { return c.text }

// Kinds names the kinds of thing that were taken out, here or before the text was sent.
func (c Clean) Kinds() []string { return c.kinds }

// Path returns a source file's path as [Text] leaves it in a traceback, only sooner.
func Path(file string) string {
	if strings.LastIndexAny(file, ":=") > len("C") {
		return String(file)
	}
	return apply([]rule{homeRule}, file, new([]string))
}

// Text takes the secrets out of a log.
func Text(s string) Clean { return Below(nil, s) }

// Below is [Text] for a piece of a log, given the lines above it, which may name a secret that stands in the piece.
func Below(above []string, s string) Clean {
	var found []string
	if strings.Contains(s, "PRIVATE KEY") {
		if without := privateKey.ReplaceAllLiteralString(s, Mark); without != s {
			s, found = without, append(found, whatPrivateKey)
		}
	}
	var out strings.Builder
	out.Grow(len(s))
	folders := map[string]string{} // a dump names the same few again and again
	lines := scanner{found: new([]string)}
	for _, line := range above {
		lines.clean(line, "")
	}
	lines.found = &found
	for s != "" {
		line := firstLine(s)
		s = s[len(line):]
		if folder, rest, ok := cutLocation(line); ok {
			if _, seen := folders[folder]; !seen {
				folders[folder] = apply([]rule{homeRule}, folder, &found)
			}
			out.WriteString(folders[folder])
			out.WriteString(rest)
		} else if isCall(line) {
			out.WriteString(line)
		} else if strings.HasPrefix(line, "⋮⋮") { // a kept text's own line stands between two of the log's
			own := scanner{found: &found}
			out.WriteString(own.clean(apply(addressRules, line, &found), ""))
		} else {
			out.WriteString(lines.clean(apply(addressRules, line, &found), firstLine(s)))
		}
	}
	return Clean{out.String(), found}
}

func firstLine(s string) string {
	if end := strings.IndexByte(s, '\n'); end >= 0 {
		return s[:end+1]
	}
	return s
}

func note(found *[]string, what string) {
	if !slices.Contains(*found, what) {
		*found = append(*found, what)
	}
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
	for _, r := range rules {
		if !r.hinted(text) {
			continue
		}
		for _, pattern := range r.patterns {
			matches := slices.DeleteFunc(pattern.FindAllStringSubmatchIndex(text, -1), func(match []int) bool {
				const lookBehind = 20
				return r.except != nil && r.except.MatchString(text[max(0, match[0]-lookBehind):match[3]])
			})
			if len(matches) > 0 {
				text = r.replace(text, matches)
				note(found, r.what)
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
		done = match[3]
		if r.what == HomeDirectory && strings.IndexByte(`/\`, text[done-1]) >= 0 {
			done--
		}
	}
	return out.String() + text[done:]
}
