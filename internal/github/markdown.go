package github

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// GitHub refuses a body of over 65,536 characters.
	maxDumpBytes = 30_000
	// GitHub refuses an address of about 8 KB, and encodes it once more for a visitor who has to sign in.
	maxFormURL    = 5000
	maxTitleBytes = 200
)

// fenced returns text as a code block that nothing in it can close. In one, GitHub sees no mention or reference.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// code returns a short value as a code span.
func code(text string) string {
	return "`" + strings.Map(func(r rune) rune {
		if r == '`' || !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text) + "`"
}

// defuse breaks up mentions and references in a title, which cannot be fenced.
var defuse = strings.NewReplacer("@", "@\u200b", "#", "#\u200b", "GH-", "GH-\u200b", "gh-", "gh-\u200b", "://", ":\u200b//", "\n", " ", "\r", " ")

// signOff links to the cluster, if those who read the issue can open it.
func (s *Service) signOff(p *store.Project, c *store.Cluster, repoPrivate bool) string {
	if s.config.BaseURL == "" || !p.Public && !repoPrivate {
		return ""
	}
	return fmt.Sprintf("\n\n[See it in dejapanic](%s/clusters/%d)", s.config.BaseURL, c.ID)
}

func fixOf(c *store.Cluster) string {
	versions := make([]string, len(c.FixedIn))
	for i, v := range c.FixedIn {
		versions[i] = code(v)
	}
	if len(versions) > 0 {
		return "fixed in " + strings.Join(versions, " and ")
	}
	if c.FixCommit != "" {
		return "fixed by " + c.FixCommit
	}
	return ""
}

// duplicateComment holds no count and no text from a dump, so no report can change it or speak through it.
func (s *Service) duplicateComment(p *store.Project, c *store.Cluster, original *store.Issue) string {
	text := fmt.Sprintf("This looks like the same crash as #%d.", original.Number)
	if fix := fixOf(c); fix != "" && c.Status == store.StatusResolved {
		text += " That was " + fix + ". If your build has the fix, please say so here."
	}
	return text + s.signOff(p, c, original.Private)
}

const retraction = "This was taken for the same crash as an older issue, but no longer is."

func (s *Service) regressionComment(p *store.Project, c *store.Cluster, issue *store.Issue, version string) string {
	text := "Reopened: this crash is back in a build that has the fix"
	if version != "" {
		text += ", " + code(version)
	}
	if fix := fixOf(c); fix != "" {
		text += ". It was " + fix
	}
	return text + "." + s.signOff(p, c, issue.Private)
}

// Draft is an issue that is yet to be filed.
type Draft struct {
	Title, Body string
	// FormURL opens GitHub's own form, filled in with as much of it as fits.
	FormURL string
}

// Draft words an issue about a crash, which belongs to c unless that is nil.
func (s *Service) Draft(p *store.Project, c *store.Cluster, title string, crash *parse.Crash) Draft {
	failing := *crash
	if crash.Kind != parse.KindDeadlock && crash.Kind != parse.KindDump { // in a hang, every goroutine matters
		failing.Goroutines = crash.Goroutines[:min(len(crash.Goroutines), 1)]
	}
	dump := failing.Dump()
	body := func(limit int) string {
		text := "### What I did\n\n\n\n"
		if crash.Version != "" {
			text += "### Version\n\n" + code(cut(crash.Version, maxVersion)) + "\n\n"
		}
		text += "### The crash\n\n" + fenced(cut(dump, limit))
		if c != nil {
			text += s.signOff(p, c, false)
		}
		return text
	}
	d := Draft{Title: cut(defuse.Replace(title), maxTitleBytes), Body: body(maxDumpBytes)}
	for limit := min(len(dump), maxFormURL); d.FormURL == "" || len(d.FormURL) > maxFormURL && limit > 0; limit = limit * 9 / 10 {
		d.FormURL = s.Site.Web.JoinPath(p.Name, "issues/new").String() + "?" + url.Values{"title": {d.Title}, "body": {body(limit)}}.Encode()
	}
	return d
}

// cut shortens text, at the end of a line if it can.
func cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	text = text[:maxBytes]
	if at := strings.LastIndexByte(text, '\n'); at > 0 {
		return text[:at]
	}
	return strings.ToValidUTF8(text, "")
}
