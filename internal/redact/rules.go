package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A rule replaces its pattern's one group.
type rule struct {
	what string
	// hinted looks at text in lower case. The pattern runs only on lines that
	// pass, since regexp is far slower than reading the crash.
	hinted  func(lower string) bool
	pattern *regexp.Regexp
}

const (
	secretName = `(?:password|passwd|passphrase|_pass|secret|token|api[_-]?key|(?:access|secret|private|account)[_-]?key|credentials?|\bsig|signature)`
	quote      = `\\?["']`
	home       = `(?:/home/|/Users/|\\+Users\\+)`
)

var rules = []rule{
	{"password in a URL", holds("://"), regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`)},
	{"token", holds("://"), regexp.MustCompile(`://([\w-]{20,})@`)},
	{"password in a URL", holds("@tcp(", "@unix("), regexp.MustCompile(`\w:([^\s:]+)@(?:tcp|unix)\(`)},
	{"token", holds("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "k_live_", "k_test_", "npm_", "hvs.", "djp_"),
		regexp.MustCompile(`\b((?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|npm_|hvs\.|djp_)[\w-]{16,})`)},
	{"token", holds("sk-"), regexp.MustCompile(`(?:^|[^\w/.-])(sk-[\w-]{20,})`)},
	{"token", holds("eyj"), regexp.MustCompile(`(\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)},
	{"token", holds("hooks.slack.com/"), regexp.MustCompile(`hooks\.slack\.com/\w+/([\w/]+)`)},
	{"key", holds("akia", "asia", "aiza"), regexp.MustCompile(`\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})`)},
	{"header", named("authorization"),
		regexp.MustCompile(`(?i)authorization(?:` + quote + `)?\s*[:=]\s*(?:\[\]string\{|\[)?(?:` + quote + `)?(?:(?:bearer|basic|token|digest) +)?([\w.~+/=-]{6,})`)},
	{"header", named("cookie"), regexp.MustCompile(`(?i)cookie(?:` + quote + `)?\s*:\s*\[?(?:` + quote + `)?([\w.-]+=[^"'\]\\\r\n]+)`)},
	{"token", holds("bearer "), regexp.MustCompile(`(?i)\bbearer ([\w.~+/=-]{16,})`)},

	{"password or key", namesSecret, regexp.MustCompile(`(?i)` + secretName + `(?:` + quote + `)?\s*[:=]\s*` + quote + `([^"'\\\r\n]+)`)},
	{"password or key", namesSecret, regexp.MustCompile(`(?i)` + secretName + ` ?= ?([^\s"'\\&;,)=][^\s"'\\&;,)]*)`)},
	{"password or key", namesSecret, regexp.MustCompile(`(?i)\s--?[\w-]*` + secretName + ` +([^\s"'\\-][^\s"'\\]*)`)},
	// After a colon and a space a value must look generated: "invalid token: expired" is prose.
	{"password or key", namesSecret,
		regexp.MustCompile(`(?i)` + secretName + `: \[?([\w+/!@#$%^*-]*(?:[a-z][\d!@#$%^*]|\d[a-z])[^\s"'\\,;)\]}]*)`)},
	{"password or key", namesSecret, regexp.MustCompile(`(?i)` + secretName + `:\[?([^\s"'\\,;)\[\]{}<:][^\s"'\\,;)\]}]*)`)},
	{"password or key", namesSecret, regexp.MustCompile(`(?i)(?:password|passwd|passphrase): ([^\s"'\\]+)\s*$`)},

	{"e-mail address", holdsAddress, regexp.MustCompile(`(?:^|[^\w./%+-])([\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b`)},
	{HomeDirectory, holds("/home/", "/users/", `\users\`),
		regexp.MustCompile(`(?:^|[^\w./-]|\\[tn]|#011|file://|/mnt/[a-z]|/var|/usr|/export)` + home +
			`((?:[^\s/\\:"',)]+(?: \pL[\pL.'-]*){1,3}[/\\])|[^\s/\\:"',)]+)`)},
}

// A key that was cut short has no END line, so its body is known by its alphabet.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----` +
	`(?:(?:\\[rn]|\s)*(?:[^\n]{0,80} )?[A-Za-z0-9+/=]{20,})*` +
	`(?:(?:(?:[^\n]{0,80}\n){0,2}[^\n]{0,80}?)-----END [A-Z ]*-----)?`)

func holds(hints ...string) func(string) bool {
	return func(lower string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
	}
}

// followed reports whether text holds word with something after it that next accepts.
func followed(text, word string, next func(rest string) bool) bool {
	for {
		var found bool
		if _, text, found = strings.Cut(text, word); !found || text != "" && next(text) {
			return found
		}
	}
}

// named wants a value after the name, which a function or file of that name lacks.
func named(names ...string) func(string) bool {
	return func(lower string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return followed(lower, name, func(rest string) bool { return strings.IndexByte(":= \t\\\"'", rest[0]) >= 0 })
		})
	}
}

var namesSecret = named("password", "passwd", "passphrase", "_pass", "secret", "token", "key", "credential", "credentials", "sig", "signature")

// holdsAddress passes over a module's "@v1.2.3".
func holdsAddress(lower string) bool {
	return followed(lower, "@", func(rest string) bool { return len(rest) > 2 && (rest[0] != 'v' || rest[1] < '0' || rest[1] > '9') })
}
