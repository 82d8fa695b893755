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
	heading             string // a form's heading, whose value is on the next line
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
	// loose says that it is not three numbers, but such as a date or a build's number.
	loose bool
	// asked says that it answers a form's field that names no program, such as "CLI version".
	asked bool
	// alone says that its line, or its field of a form, holds only "version" and its value.
	alone bool
	line  string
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
	fillers = setOf("version ver v is starting started start up running build release gitversion info with the of msg message level main new what which are you using do did use your number affected installed current output stable tool inf dbg")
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
	if containsAny(s, "ownloading ", "go: ") {
		return
	}
	s, heading := v.underHeading(s)
	found := false
	for start, end := findVersion(s, 0); start >= 0; start, end = findVersion(s, end) {
		before := s[:start]
		switch {
		case strings.HasSuffix(before, "go"):
			v.readToolchain(s, "go"+s[start:end])
		case before != "" && (isLetter(before[len(before)-1]) || before[len(before)-1] == '.'):
		case strings.HasSuffix(before, "@") && strings.HasPrefix(s[end:], "/"): // a module's directory
		default:
			c := newClaim(s, componentStart(s, start), end)
			c.asked = !found && heading != "" && !slices.ContainsFunc(namesBefore(heading), func(name string) bool { return !genericNames[name] })
			v.add(c)
			found = true
		}
	}
	if found {
		return
	}
	if start, end := findLooseVersion(s); start >= 0 {
		c := newClaim(s, start, end)
		c.loose, c.labelled, c.doubtful = true, true, false
		c.alone = heading != "" || c.alone && strings.Contains(s, "Version")
		v.add(c)
	}
}

// underHeading returns the heading of the form's field that a line answers, if any, and the two joined as one line.
func (v *versions) underHeading(s string) (line, heading string) {
	heading = v.heading
	v.heading = ""
	if heading == "" && !strings.Contains(s, "ersion") || isLogLine(s) {
		return s, ""
	}
	start, _ := findVersion(s, 0)
	switch {
	case strings.HasPrefix(s, "<!--"):
		v.heading = heading
	case heading != "" && (start >= 0 && start <= maxNameInField || looseAnswer.MatchString(s)):
		return heading + " " + s, heading
	case start < 0 && len(s) < 100 && strings.Contains(s, "ersion"):
		v.heading = strings.Clone(aside.ReplaceAllString(s, ""))
	case strings.HasPrefix(s, "```"), strings.HasPrefix(s, "<"):
		v.heading = heading
	}
	return s, ""
}

var (
	// aside matches what a form's heading adds in brackets, such as the command to run.
	aside = regexp.MustCompile(`\([^)]*\)?`)
	// inUse matches the words with which a person says which version they run.
	inUse = regexp.MustCompile(`(?i)(?:\b(?:I|we)(?:'m|'re| am| are) (?:currently |now |still )?(?:on|using|running)|^(?:\W|\d\.)*(?:using|install(?:ed)?)|\bgit checkout|\b(?:in|on|with) version|^#+(?: .*\b(?:in|on|with|since))?|\bthis is|\bup(?:grad|dat)(?:ed|ing) (?:from \S+ )?to) (?:the )?(?:latest )?(?:version |release )?[(` + "`" + `]?$`)
	// ofAnotherBuild matches a sentence about a version that does not crash.
	ofAnotherBuild = regexp.MustCompile(`(?i)\b(?:work(?:s|ed|ing)|fine|fixed|downgrad|revert|roll(?:ed|ing)? back|available|e\.g\.)`)
	// onlyLabel matches a line's words before a version, if they say nothing else.
	onlyLabel = regexp.MustCompile(`^\W*(?i:version)\W*$`)
)

// newClaim describes the version at s[start:end].
func newClaim(s string, start, end int) claim {
	before, isLog := s[:start], isLogLine(s)
	near := before[max(0, len(before)-64):]
	c := claim{version: s[start:end], line: s, starts: mentionsStart(s) || containsAny(s, "ooting", "aunching"), names: namesBefore(before)}
	c.labelled = containsAny(near, "ersion", "ERSION")
	c.alone = c.labelled && len(s)-end < 4 && onlyLabel.MatchString(withoutLogPrefix(before))
	if !isLog && inUse.MatchString(near) && !namesOtherProgram(c.names) {
		c.labelled, c.names = true, nil
	}
	inPath := strings.HasSuffix(before, "@") || strings.HasSuffix(before, "/")
	prominent := c.version[0] == 'v' && len(s)-end <= 80
	c.doubtful = inPath || !c.labelled && !c.starts && !prominent
	c.field = !isLog && (c.labelled || start <= maxPathInField)
	if !isLog && ofAnotherBuild.MatchString(clauseAround(s, start, end)) {
		return claim{}
	}
	return c
}

// namesOtherProgram reports whether the words before a version name another program, as in "Docker is on version 27.1.0".
func namesOtherProgram(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return otherPrograms[name] && !inUseWords[name] })
}

// inUseWords are in otherPrograms, but also in the phrases that inUse matches.
var inUseWords = setOf("to from latest git")

// clauseAround returns the text around s[start:end], up to the nearest punctuation or "but" on each side.
func clauseAround(s string, start, end int) string {
	from, to := 0, len(s)
	for _, mark := range [...]string{", ", "; ", ". ", " but ", " and "} {
		if i := strings.LastIndex(s[:start], mark); i >= 0 && !strings.HasSuffix(s[:i], "e.g") {
			from = max(from, i)
		}
		if i := strings.Index(s[end:], mark); i >= 0 {
			to = min(to, end+i)
		}
	}
	return s[from:to]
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
	s = s[max(0, len(s)-80):]
	if end := strings.LastIndex(s, ". V"); end >= 0 { // "Version" starts a new sentence
		s = s[end:]
	}
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return r > 'z' || !isLetter(byte(r)) && !isDigit(byte(r)) })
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

// add remembers a claim, unless it cannot be about any program that crashes later.
func (v *versions) add(c claim) {
	ofOther := len(c.names) > 0 && otherPrograms[c.names[0]] && !c.starts && !c.labelled
	if c.version == "" || ofOther || c.doubtful && len(c.names) == 0 {
		return
	}
	c.version, c.line = strings.Clone(c.version), strings.Clone(clip(strings.TrimSpace(strings.ToValidUTF8(c.line, "")), maxContext))
	v.claims = slices.DeleteFunc(v.claims, func(old claim) bool {
		return old.starts == c.starts && old.doubtful == c.doubtful && old.loose == c.loose && slices.Equal(old.names, c.names)
	})
	if len(v.claims) == maxClaims { // a doubtful one goes first, and a start-up line last
		drop := slices.IndexFunc(v.claims, func(old claim) bool { return old.doubtful || old.loose && !old.starts })
		if drop < 0 && (c.doubtful || c.loose && !c.starts) {
			return
		}
		if drop < 0 {
			drop = max(0, slices.IndexFunc(v.claims, func(old claim) bool { return !old.starts }))
		}
		v.claims = slices.Delete(v.claims, drop, drop+1)
	}
	v.claims = append(v.claims, c)
}
