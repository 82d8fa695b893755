package parse

import (
	"regexp"
	"slices"
	"strings"
)

// maxClaims is how many programs' versions are remembered from one log.
const maxClaims = 24

// These are how far into its line a version may stand, after a program's name or its module's path.
const (
	maxNameInField = 32
	maxPathInField = 64
)

// versions holds what a log has said so far about versions.
type versions struct {
	claims              []claim // the latest last
	goVersion, os, arch string
	label               string // a form's heading, whose value is on the next line
}

// A claim is a line that gives the version of something.
type claim struct {
	version  string
	names    []string // the words that may say of what, in lower case
	starts   bool     // the line says that it is starting
	field    bool     // it is no log's line, but such as an issue template's field
	labelled bool     // the word "version" comes before it
	// doubtful says that only the program's full name before the number can show it to be its version.
	doubtful bool
	line     string
}

func (v versions) snapshot() versions {
	v.claims = slices.Clone(v.claims)
	return v
}

func mentionsStart(s string) bool {
	return containsAny(s, "tarting", "tarted", "STARTING") && !strings.Contains(s, "request")
}

var (
	platformPair = regexp.MustCompile(`\b(linux|darwin|windows|freebsd|openbsd|netbsd|android)[/_-](amd64|arm64|arm|386|ppc64le|s390x|riscv64)\b`)
	// fillers may stand between a name and its version.
	fillers = setOf("version ver v is starting started start up running build release gitversion info with the of msg message level main new what which are you using do did use your")
	// otherPrograms are things whose versions often show in another program's log.
	otherPrograms = setOf(`go golang goversion toolchain runtime os kernel linux ubuntu debian alpine macos darwin windows runner image git
		api protocol schema grpc http tls sdk client cluster latest available to from
		kubernetes docker containerd postgres postgresql mysql mysqld mariadb redis mongodb nginx node npm python java systemd gcc`)
	// genericNames are words that a program uses for itself in place of its name.
	genericNames = setOf("app application server service daemon agent worker controller manager operator binary program cli")
)

// read notes any version that a line of the log gives.
func (v *versions) read(s string) {
	s = s[:min(len(s), 2048)]
	label := v.label
	v.label = ""
	if !hasVersionNumber(s) {
		if strings.HasPrefix(s, "```") {
			v.label = label
		} else if len(s) < 100 && containsAny(s, "ersion") && !isLogLine(s) {
			v.label = strings.Clone(s)
		}
		return
	}
	if containsAny(s, "ownloading ", "go: ") {
		return
	}
	if start, _ := findVersion(s, 0); label != "" && start <= maxNameInField && !isLogLine(s) {
		s = label + " " + s
	}
	for start, end := findVersion(s, 0); start >= 0; start, end = findVersion(s, end) {
		before := s[:start]
		if strings.HasSuffix(before, "go") {
			v.readToolchain(s, "go"+s[start:end])
			continue
		}
		if before != "" && (isLetter(before[len(before)-1]) || before[len(before)-1] == '.') {
			continue
		}
		c := claim{version: s[start:end], starts: mentionsStart(s), names: namesBefore(before)}
		labelled := containsAny(before[max(0, len(before)-64):], "ersion", "ERSION")
		inPath := strings.HasSuffix(before, "@") || strings.HasSuffix(before, "/")
		prominent := c.version[0] == 'v' && len(s)-end <= 80
		c.doubtful = inPath || !labelled && !c.starts && !prominent
		c.field = !isLogLine(s) && (labelled || start <= maxPathInField)
		c.labelled = labelled
		ofOther := len(c.names) > 0 && otherPrograms[c.names[0]] && !c.starts && !labelled
		if ofOther || c.doubtful && len(c.names) == 0 {
			continue
		}
		c.version, c.line = strings.Clone(c.version), strings.Clone(clip(strings.TrimSpace(strings.ToValidUTF8(s, "")), maxContext))
		v.add(c)
	}
}

func (v *versions) readToolchain(s, goVersion string) {
	v.goVersion = strings.Clone(goVersion)
	if match := platformPair.FindStringSubmatch(s); match != nil {
		v.os, v.arch = strings.Clone(match[1]), strings.Clone(match[2])
	}
}

// maxNames is the words in a name like terraform-provider-google-beta.
const maxNames = 4

// namesBefore returns the last few words of s that are no fillers, the nearest first.
func namesBefore(s string) (names []string) {
	words := strings.FieldsFunc(strings.ToLower(s[max(0, len(s)-80):]), func(r rune) bool { return r > 'z' || !isLetter(byte(r)) && !isDigit(byte(r)) })
	for _, word := range slices.Backward(words) {
		if isDigit(word[0]) || len(names) == maxNames {
			break
		}
		word = strings.TrimSuffix(word, "version")
		if len(word) > 1 && !fillers[word] {
			names = append(names, word)
		}
	}
	return names
}

func (v *versions) add(c claim) {
	v.claims = slices.DeleteFunc(v.claims, func(old claim) bool {
		return old.starts == c.starts && old.doubtful == c.doubtful && slices.Equal(old.names, c.names)
	})
	if len(v.claims) == maxClaims { // a doubtful one goes first, and a start-up line last
		drop := slices.IndexFunc(v.claims, func(old claim) bool { return old.doubtful })
		if drop < 0 && c.doubtful {
			return
		}
		if drop < 0 {
			drop = max(0, slices.IndexFunc(v.claims, func(old claim) bool { return !old.starts }))
		}
		v.claims = slices.Delete(v.claims, drop, drop+1)
	}
	v.claims = append(v.claims, c)
}
