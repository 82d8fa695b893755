package testlog

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Reason is why a test failed, and where. The message's first line stands alone.
type Reason struct {
	Message string
	File    string // without its directory
	Line    int
}

// RaceMessage is what package testing fails a test with for a data race.
const RaceMessage = "race detected during execution of test"

const maxMessage = 2 << 10

var (
	// An entry starts with the line that logged it, and its later lines are indented further.
	entryStart = regexp.MustCompile(`^(\s+)(\S+\.go):(\d+): ?(.*)`)
	// Without -json, or before Go 1.27, go test prints t.Log and t.Error alike, so only the words tell them apart.
	failureWords = regexp.MustCompile(`(?i)\b(want|expect|unexpect|mismatch|fail|error|should|must|timed out|race detected|not equal)|!=`)
	testifyField = regexp.MustCompile(`(?m)^\s*(Error|Messages): *\t(.*)(?:\n *\t *\t(.*))?`)
	inputLine    = regexp.MustCompile(`Failing input written to (\S+)`)
	compilerLine = regexp.MustCompile(`^(\S+\.go):(\d+):\d+: (.*)`)
)

// testReason picks the entry that failed a test: the last that reads like a failure, or else the last.
func testReason(output string) Reason {
	all := entries(output)
	if len(all) == 0 {
		return Reason{Message: "failed without a message"}
	}
	chosen := all[len(all)-1]
	for _, entry := range slices.Backward(all) {
		// Loggers that write to the test go on during its clean-up.
		if strings.HasSuffix(entry.File, "_test.go") && failureWords.MatchString(entry.Message) {
			chosen = entry
			break
		}
	}
	chosen.Message = clip(withHeadline(chosen.Message))
	return chosen
}

func entries(output string) (all []Reason) {
	indent := ""
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if more, deeper := strings.CutPrefix(line, indent+"    "); deeper && indent != "" {
			if last := &all[len(all)-1]; len(last.Message) < maxMessage {
				last.Message += "\n" + more
			}
		} else if m := entryStart.FindStringSubmatch(line); m != nil {
			number, _ := strconv.Atoi(m[3]) // one too large is no line
			indent, all = m[1], append(all, Reason{Message: m[4], File: baseName(m[2]), Line: number})
		} else {
			indent = ""
		}
	}
	return all
}

// withHeadline gives a message a first line that names the failure. What follows a colon there, as a diff does, is values.
func withHeadline(message string) string {
	if !strings.Contains(message, "Error Trace:") {
		first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
		return strings.TrimSpace(strings.TrimRight(first, ": ") + "\n" + rest)
	}
	_, details, _ := strings.Cut(message, "\tError: ")
	details, _, _ = strings.Cut(details, "\n\tTest: ")
	var words []string
	for _, m := range testifyField.FindAllStringSubmatch(message, 2) {
		words = append(words, strings.TrimRight(m[2], ": "))
		if strings.HasSuffix(m[2], "error:") {
			words = append(words, strings.TrimSpace(m[3]))
		}
	}
	return strings.Join(words, ": ") + "\n" + strings.Join(trimmedLines(details)[1:], "\n")
}

func trimmedLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines
}

// packageReason takes the last words of a package in which no test failed.
func packageReason(output string) Reason {
	lines := slices.DeleteFunc(trimmedLines(output), func(line string) bool { return line == "" || strings.HasPrefix(line, "FAIL") })
	reason := Reason{Message: "the package failed outside any test"}
	if len(lines) > 0 {
		reason.Message = clip(reason.Message + "\n" + strings.Join(lines[max(0, len(lines)-3):], "\n"))
	}
	return reason
}

func buildReason(firstError string) Reason {
	m := compilerLine.FindStringSubmatch(firstError)
	if m == nil {
		return Reason{Message: "build failed"}
	}
	line, _ := strconv.Atoi(m[2])
	return Reason{Message: "build failed: " + m[3], File: baseName(m[1]), Line: line}
}

func fuzzInput(output string) string {
	if m := inputLine.FindStringSubmatch(output); m != nil && len(m[1]) <= maxName {
		return strings.ReplaceAll(m[1], `\`, "/")
	}
	return ""
}

func baseName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }

func clip(message string) string {
	return strings.ToValidUTF8(strings.TrimSpace(message[:min(len(message), maxMessage)]), "")
}
