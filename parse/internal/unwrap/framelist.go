package unwrap

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// These are the keys under which AWS Lambda, zerolog, Sentry and others give the parts of a frame, the best first.
var (
	fileKeys     = []string{"abs_path", "path", "file", "filename", "source"}
	lineKeys     = []string{"line", "lineno", "lineNumber"}
	functionKeys = []string{"function", "func", "label", "method", "name"}
)

// NoFunction stands for the name of a function that someone has blanked out.
const NoFunction = "_"

// listStart matches the start of a JSON array of objects.
var listStart = regexp.MustCompile(`\[\s*\{\s*"`)

// openFrameLists takes each JSON array of frames out of its record, and puts them below it, one a line.
func openFrameLists(p *page) bool {
	text := p.text
	if !strings.Contains(text, `"line`) || !strings.Contains(text, `.go"`) {
		return false
	}
	var out strings.Builder
	done := 0
	starts := listStart.FindAllStringIndex(text, -1)
	for i, match := range starts {
		// A list of frames holds no other list of objects.
		start, end := match[0], len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		frames, length := readFrameList(text[start:end])
		if len(frames) < 2 {
			continue
		}
		// The rest of the record may hold the message. Another list on its line is in another record.
		rest, _, lineEnds := strings.Cut(text[start+length:end], "\n")
		if !lineEnds && end < len(text) {
			rest = rest[:recordEnd(rest)]
		}
		out.WriteString(text[done:start])
		if strings.HasSuffix(strings.TrimRight(text[done:start], " "), ":") { // the list was a field's value
			out.WriteString(`""`)
		}
		out.WriteString(rest + "\n" + strings.Join(frames, "\n") + "\n")
		done = start + length + len(rest)
	}
	if done > 0 {
		p.text = out.String() + strings.TrimPrefix(text[done:], "\n")
	}
	return done > 0
}

// readFrameList returns the frames that a JSON array starts with, innermost first, and their length in it.
func readFrameList(text string) (frames []string, length int) {
	if !strings.Contains(text, `"line`) {
		return nil, 0
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if _, err := decoder.Token(); err != nil {
		return nil, 0
	}
	outermostFirst := false
	for decoder.More() {
		var object map[string]any
		if decoder.Decode(&object) != nil {
			break // the frames before a cut are still good
		}
		file, line, function := firstOf(object, fileKeys), firstOf(object, lineKeys), firstOf(object, functionKeys)
		if file == "" || line == "" || function == "" {
			break
		}
		if strings.ContainsAny(function, " {<?") || strings.Trim(function, "*.") == "" {
			function = NoFunction
		}
		if module := firstOf(object, []string{"module"}); module != "" { // Sentry's
			function, outermostFirst = module+"."+function, true
		}
		frames = append(frames, file+":"+line+": "+function+"()")
		length = int(decoder.InputOffset())
	}
	if rest := strings.TrimLeft(text[length:], " \t\n"); strings.HasPrefix(rest, "]") {
		length = len(text) - len(rest) + 1
	}
	if outermostFirst {
		slices.Reverse(frames)
	}
	if !slices.ContainsFunc(frames, hasLocation) {
		return nil, 0
	}
	return frames, length
}

func firstOf(object map[string]any, keys []string) string {
	for _, key := range keys {
		if value, ok := object[key]; ok && value != nil {
			return fmt.Sprint(value)
		}
	}
	return ""
}

// locationList matches a stack as go-stack prints it, for log15 and others.
var locationList = regexp.MustCompile(`\[((?:[^\s\[\]"]+\.(?:go|s):\d+ ){2,}[^\s\[\]"]+:\d+)\]`)

// openLocationLists takes each such list out of its record, and puts its locations below it, one a line.
func openLocationLists(lines []string, _ string) (changed bool) {
	for i, s := range lines {
		if strings.Count(s, ".go:") < 2 || !strings.Contains(s, "[") {
			continue
		}
		if m := locationList.FindStringSubmatchIndex(s); m != nil {
			lines[i] = s[:m[0]] + s[m[1]:] + "\n" + strings.ReplaceAll(s[m[2]:m[3]], " ", "\n")
			changed = true
		}
	}
	return changed
}

// dropPrefixInsideList takes a wrapper's prefix off the lines of an indented JSON array, which is no JSON with it.
func dropPrefixInsideList(lines []string, _ string) (changed bool) {
	for i := 1; i < len(lines); i++ {
		prefix, opensObject := strings.CutSuffix(lines[i], " {")
		if !opensObject || !strings.HasSuffix(lines[i-1], "[") || traceline.Trim(prefix) == "" || strings.Contains(prefix, `"`) {
			continue
		}
		for j, s := range lines {
			lines[j] = traceline.Strip(s, traceline.TrimRight(prefix)+" ")
		}
		return true
	}
	return false
}
