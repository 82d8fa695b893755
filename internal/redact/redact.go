// Package redact takes secrets and personal names out of log text.
package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Mark stands where a secret was. It has no spaces or brackets, so that a
// redacted path or message still reads as one.
const Mark = "REDACTED"

// HomeDirectory is what [Text] reports for a user's name in a path.
const HomeDirectory = "home directory"

// A rule replaces the group of its pattern named "secret".
type rule struct {
	what string
	// hints are lower-case; the pattern runs only on lines that hold one,
	// since regexp is far slower than reading the crash.
	hints   []string
	pattern *regexp.Regexp
}

var rules = []rule{
	{"password in a URL", []string{"://"},
		regexp.MustCompile(`://[^\s/:@]*:(?P<secret>[^\s/]+)@`)},
	{"password in a URL", []string{"@tcp(", "@unix("},
		regexp.MustCompile(`\w:(?P<secret>[^\s:]+)@(?:tcp|unix)\(`)},
	{"token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "sk-", "k_live_", "k_test_", "npm_", "hvs.", "djp_"},
		regexp.MustCompile(`\b(?P<secret>(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|[sr]k_(?:live|test)_|npm_|hvs\.|djp_)[\w-]{16,})`)},
	{"token", []string{"eyj"},
		regexp.MustCompile(`(?P<secret>\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)},
	{"token", []string{"hooks.slack.com/"},
		regexp.MustCompile(`hooks\.slack\.com/\w+/(?P<secret>[\w/]+)`)},
	{"key", []string{"akia", "asia", "aiza"},
		regexp.MustCompile(`\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})`)},
	{"header", []string{"authorization"},
		regexp.MustCompile(`(?i)authorization\\?["']?\s*[:=]\s*(?:\[\]string\{|\[)?\\?["']?(?:(?:bearer|basic|token|digest) +)?(?P<secret>[\w.~+/=-]{6,})`)},
	{"header", []string{"cookie"},
		regexp.MustCompile(`(?i)cookie\\?["']?\s*:\s*\[?\\?["']?(?P<secret>[\w.-]+=[^"'\]\\\r\n]+)`)},
	{"token", []string{"bearer "},
		regexp.MustCompile(`(?i)\bbearer (?P<secret>[\w.~+/=-]{16,})`)},
	// After a bare colon a value must look generated: "invalid token: expired" is prose.
	{"password or key", secretNames,
		regexp.MustCompile(`(?i)` + secretName + `\\?["']?\s*[:=]\s*\\?["'](?P<secret>[^"'\\\r\n]+)`)},
	{"password or key", secretNames,
		regexp.MustCompile(`(?i)` + secretName + ` ?= ?(?P<secret>[^\s"'\\&;,)=][^\s"'\\&;,)]*)`)},
	{"password or key", secretNames,
		regexp.MustCompile(`(?i)` + secretName + `: ?\[?(?P<secret>[\w+/!@#$%^*-]*(?:[a-z][\d!@#$%^*]|\d[a-z])[^\s"'\\,;)\]}]*)`)},
	{"e-mail address", []string{"@"},
		regexp.MustCompile(`(?:^|[^\w./%+-])(?P<secret>[\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})(?:$|[^\w/-])`)},
	{HomeDirectory, []string{"/home/", "/users/", `\users\`},
		regexp.MustCompile(`(?:^|[^\w./-]|\\[tn]|#011|file://|/mnt/[a-z]|/var|/usr|/export)(?:/home/|/Users/|\\+Users\\+)(?P<secret>[^\s/\\:"']+(?: \pL[\pL.'-]*){0,3}?)[/\\]`)},
	{HomeDirectory, []string{"/home/", "/users/", `\users\`},
		regexp.MustCompile(`(?:^|[\s"'=:(])(?:/home/|/Users/|\\+Users\\+)(?P<secret>[^\s/\\:"',)]+)`)},
}

const secretName = `(?:password|passwd|\bpass|passphrase|secret|token|api[_-]?key|(?:access|secret|private|account)[_-]?key(?:_id)?|credentials?|\bsig|signature)`

var secretNames = []string{"pass", "secret", "token", "key", "credential", "sig=", "signature"}

// A key cut short has no END line, so its body is known by its alphabet.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:(?:.{0,1000}?){0,1}-----END [A-Z ]*-----|(?:(?:\\[rn]|\s)*(?:[^\n]{0,80} )?[A-Za-z0-9+/=]{20,})*(?:(?:\\[rn]|\s|[A-Za-z0-9+/=])*-----END [A-Z ]*-----)?)`)

// String returns s without its secrets. Redacting twice changes nothing.
func String(s string) string {
	clean, _ := Text(s)
	return clean
}

// Text is like [String], and also names the kinds of thing that it took out.
func Text(s string) (clean string, found []string) {
	if strings.Contains(s, "PRIVATE KEY") {
		if without := privateKey.ReplaceAllLiteralString(s, Mark); without != s {
			s, found = without, append(found, "private key")
		}
	}
	active := rulesFor(strings.ToLower(s))
	if len(active) == 0 {
		return s, found
	}
	var out strings.Builder
	out.Grow(len(s))
	for line := range strings.Lines(s) {
		lower := strings.ToLower(line)
		for _, r := range active {
			if !r.hinted(lower) {
				continue
			}
			if changed := r.apply(line); changed != line {
				line = changed
				if !slices.Contains(found, r.what) {
					found = append(found, r.what)
				}
			}
		}
		out.WriteString(line)
	}
	return out.String(), found
}

func rulesFor(lower string) (active []*rule) {
	for i := range rules {
		if rules[i].hinted(lower) {
			active = append(active, &rules[i])
		}
	}
	return active
}

func (r *rule) hinted(lower string) bool {
	return slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

func (r *rule) apply(line string) string {
	var out strings.Builder
	done := 0
	for _, match := range r.pattern.FindAllStringSubmatchIndex(line, -1) {
		out.WriteString(line[done:match[2]])
		out.WriteString(Mark)
		done = match[3]
	}
	if done == 0 {
		return line
	}
	return out.String() + line[done:]
}
