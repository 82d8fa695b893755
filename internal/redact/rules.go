package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A rule finds secrets that are known by the address or path around them. It replaces the one group of each of its patterns.
type rule struct {
	what string
	// The patterns run only on lines that hinted passes, since regexp is far slower than reading the crash.
	hinted   func(line string) bool
	patterns []*regexp.Regexp
	// except, if set, knows a match that is no secret by the text up to its end.
	except *regexp.Regexp
}

const (
	domain = `(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}`
	home   = `(?:/home/|/Users/|\\+Users\\+)`
	// JSON may write a slash as \/.
	scheme = `:\\?/\\?/`
)

func newRule(what string, hinted func(string) bool, patterns ...string) rule {
	r := rule{what: what, hinted: hinted}
	for _, pattern := range patterns {
		r.patterns = append(r.patterns, regexp.MustCompile(pattern))
	}
	return r
}

// but adds what a rule leaves alone.
func (r rule) but(pattern string) rule {
	r.except = regexp.MustCompile(pattern)
	return r
}

var addressRules = []rule{
	newRule("password in a URL", func(line string) bool { return holds("://", `:\/`)(line) && strings.Contains(line, "@") },
		scheme+`[^\s/:@]*:([^\s/]+)@`, scheme+`([\w-]{20,})@`,
		// Generated passwords hold slashes, which a port and a path do too.
		`://[\w.-]*:(\d*[A-Za-z+%=][^\s/@]*/[^\s@]*)@`),
	newRule("password in a URL", holds("%3A%2F%2F", "%3a%2f%2f"), `(?i)%3A%2F%2F[\w.-]*%3A([^\s&]+)%40`),
	// MySQL's driver takes user:password@tcp(host)/db, and user:password@/db.
	newRule("password in a URL", holds("@tcp(", "@tcp6(", "@unix(", "@/", "@("), `\w:([^\s:/][^\s:]*)@(?:tcp6?\(|unix\(|\(|/)`),
	// An address with no scheme, as in "address app:X@db:5432".
	newRule("password in a URL", holdsAddress, `(?:^|[\s"'=(])[\w.-]+:([^\s:/@"'][^\s/"']*)@[\w.-]+(?::\d|/|[\s"')]|$)`).but(`(?:^|\W)(?:mailto|sip|to|from|user|e?mail):[^:]*$|@sha256`),
	// Oracle's drivers take user/password@host:port.
	newRule("password in a URL", holdsAddress, `(?:^|[\s"'=(])\w+/([^\s:/@"']+)@[A-Za-z][\w.-]*:\d{4}/`),
	// A token in a user's place, as NATS takes it. Few names mix digits into both cases.
	newRule("token", holdsAddress, scheme+`(\w*(?:\d[a-z]*[A-Z]\w*\d|[A-Z]\d[a-z]+[A-Z])\w*)@`),
	// Commands that take a password with no name.
	newRule("password or key", holds(" -u ", " --user", " -U "), `\s(?:-[uU]|--user|--proxy-user)[ =]["']?[^\s:"']+:([^\s"']+)`).but(`\d+:\d+$`),
	newRule("password or key", holds(" -p", " -a ", " -w "),
		`\b(?:mysql\w*|mariadb\w*)\s(?:[^\n|;]{0,200}?\s)?-p["']?([^\s"']+)`,
		`\b(?:sshpass|login|mongo\w*|htpasswd)\s(?:[^\n|;]{0,200}?\s)?-p ["']?([^\s"']+)`,
		`\b(?:redis-cli\s(?:[^\n|;]{0,200}?\s)?-a|ldap\w+\s(?:[^\n|;]{0,200}?\s)?-w) ["']?([^\s"']+)`),
	newRule("token", holds("hooks.slack.com/"), `hooks\.slack\.com/\w+/([\w/]+)`),
	newRule("token", holds("/api/webhooks/"), `/api/webhooks/\d+/([\w-]{20,})`),
	newRule("token", holds("api.telegram.org/bot"), `api\.telegram\.org/bot(\d+:[\w-]{20,})`),
	newRule("e-mail address", holdsAddress, `(?:^|[^\w./%+-])([\w.%+-]+@`+domain+`)\b`,
		// After a slash, as in a subtest, branch or route, unless it is a module and its version.
		`[^/]/([\w.%+-]+@(?:[A-Za-uw-z]|v[A-Za-z])[A-Za-z0-9-]*\.(?:[A-Za-z0-9-]+\.)*[A-Za-z]{2,})\b`).
		but(`@(?:openssh\.com|libssh\.org)$|\bgit@[\w.-]+$|@[\w.-]+\.(?:service|socket|timer|png)$`), // SSH's algorithms and remotes, systemd's units
	newRule("e-mail address", holds("%40"), `[=/]([\w.+-]+%40`+domain+`)\b`),
	homeRule,
}

var homeRule = newRule(HomeDirectory, holds("/home/", "/Users/", `\Users\`),
	`(?:^|[^\w./-]|\\[tn]|#011|file://|/mnt/\w+|/var|/usr|/export|/data\d*|/nfs|/cygdrive/[a-z])`+home+
													`((?:[^\s/\\:"',)]+(?: \pL[\pL.'-]*){1,3}[/\\])|[^\s/\\:"',)]+)`).
	but(`(?:GET|HEAD|POST|PUT|PATCH|DELETE) "?/(?:home|Users)/[^/]*/?$|/Users/[\d{:][\d\w-]*}?$`) // a route, as SCIM's are

// A key that was cut short has no END line, so its body is known by its alphabet.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----` +
	`(?:(?:\\[rn]|\s)*(?:[^\n]{0,80} )?[A-Za-z0-9+/=]{20,})*` +
	`(?:(?:(?:[^\n]{0,80}\n){0,2}[^\n]{0,80}?)-----END [A-Z ]*-----)?`)

func holds(hints ...string) func(string) bool {
	return func(line string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(line, hint) })
	}
}

// holdsAddress passes over a module's "@v1.2.3".
func holdsAddress(line string) bool {
	for {
		var found bool
		_, line, found = strings.Cut(line, "@")
		if !found || len(line) > 2 && (line[0] != 'v' || !isDigit(line[1])) {
			return found
		}
	}
}
