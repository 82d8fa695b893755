package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A rule replaces the one group of each of its patterns.
type rule struct {
	what string
	// hinted looks at text in lower case. The patterns run only on lines that
	// pass, since regexp is far slower than reading the crash.
	hinted   func(lower string) bool
	patterns []*regexp.Regexp
}

const (
	secretName = `(?:password|passwd|passphrase|_pass|;pwd|secret|token|api[_-]?key|(?:access|secret|private|account)[_-]?key|credentials?|\bsig|signature)`
	quote      = `\\?["']`
	domain     = `(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}`
	home       = `(?:/home/|/Users/|\\+Users\\+)`
)

func newRule(what string, hinted func(string) bool, patterns ...string) rule {
	r := rule{what: what, hinted: hinted}
	for _, pattern := range patterns {
		r.patterns = append(r.patterns, regexp.MustCompile(pattern))
	}
	return r
}

var rules = []rule{
	newRule("password in a URL", holds("://"), `://[^\s/:@]*:([^\s/]+)@`, `://([\w-]{20,})@`,
		// Generated passwords hold slashes, which a port and a path do too.
		`://[\w.-]*:(\d*[A-Za-z+%=][^\s/@]*/[^\s@]*)@`),
	newRule("password in a URL", holds("@tcp(", "@unix("), `\w:([^\s:]+)@(?:tcp|unix)\(`),
	newRule("token", holds("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "k_live_", "k_test_", "npm_", "hvs.", "djp_"),
		`\b((?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|npm_|hvs\.|djp_)[\w-]{16,})`),
	newRule("token", holds("sk-"), `(?:^|[^\w/.-])(sk-[\w-]{20,})`),
	newRule("token", holds("eyj"), `(\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
	newRule("token", holds("hooks.slack.com/"), `hooks\.slack\.com/\w+/([\w/]+)`),
	newRule("key", holds("akia", "asia", "aiza"), `\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})`),
	newRule("header", named("authorization"),
		`(?i)authorization(?:`+quote+`)?\s*[:=]\s*(?:\[\]string\{|\[)?(?:`+quote+`)?(?:(?:bearer|basic|token|digest) +)?([\w.~+/=-]{6,})`),
	newRule("header", named("cookie"), `(?i)cookie(?:`+quote+`)?\s*:\s*\[?(?:`+quote+`)?([\w.-]+=[^"'\]\\\r\n]+)`),
	newRule("token", holds("bearer "), `(?i)\bbearer ([\w.~+/=-]{16,})`),
	newRule("password or key", named("password", "passwd", "passphrase", "_pass", ";pwd", "secret", "token", "key", "credential", "credentials", "sig", "signature"),
		`(?i)`+secretName+`(?:`+quote+`)?\s*[:=]\s*`+quote+`([^"'\\\r\n]+)`,
		`(?i)`+secretName+` ?= ?([^\s"'\\&;,)=][^\s"'\\&;,)]*)`,
		`(?i)`+secretName+`:\[?([^\s"'\\,;)\[\]{}<:][^\s"'\\,;)\]}]*)`,
		`(?i)\s--?[\w-]*`+secretName+` +([^\s"'\\-][^\s"'\\]*)`,
		`(?i)\w_(?:secret|secret_access_key|secret_key|token|password) +([\w+/=-]{20,})`,
		// After a colon and a space a value must look generated, or stand alone: "invalid token: expired" is prose.
		`(?i)`+secretName+`: \[?([\w+/!@#$%^*-]*(?:[a-z][\d!@#$%^*]|\d[a-z])[^\s"'\\,;)\]}]*)`,
		`(?i:`+secretName+`): \[?(\d{12,}|[A-Z]{16,})\b`,
		`(?i)(?:\bx-[\w-]*|private-)`+secretName+`: \[?([\w.~+/=-]{12,})`,
		`(?i)[?&]key=([\w.~%-]{16,})`,
		`(?i)(?:password|passwd|passphrase): ([^\s"'\\]+)\s*$`),
	newRule("e-mail address", holdsAddress, `(?:^|[^\w./%+-])([\w.%+-]+@`+domain+`)\b`,
		// After a slash, as in a subtest, branch or route, unless it is a module and its version.
		`[^/]/([\w.%+-]+@(?:[A-Za-uw-z]|v[A-Za-z])[A-Za-z0-9-]*\.(?:[A-Za-z0-9-]+\.)*[A-Za-z]{2,})\b`),
	newRule("e-mail address", holds("%40"), `[=/]([\w.+-]+%40`+domain+`)\b`),
	homeRule,
}

var homeRule = newRule(HomeDirectory, holds("/home/", "/users/", `\users\`),
	`(?:^|[^\w./-]|\\[tn]|#011|file://|/mnt/\w+|/var|/usr|/export|/data\d*|/nfs|/cygdrive/[a-z])`+home+
		`((?:[^\s/\\:"',)]+(?: \pL[\pL.'-]*){1,3}[/\\])|[^\s/\\:"',)]+)`)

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

// holdsAddress passes over a module's "@v1.2.3".
func holdsAddress(lower string) bool {
	return followed(lower, "@", func(rest string) bool { return len(rest) > 2 && (rest[0] != 'v' || rest[1] < '0' || rest[1] > '9') })
}
