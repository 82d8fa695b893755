package writing

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// GitHub refuses a body of over 65,536 characters.
	maxDumpBytes = 30_000
	// GitHub refuses an address of about 8 KB, and encodes it once more for a visitor who has to sign in.
	maxFormURL      = 5000
	maxTitleBytes   = 200
	maxVersionBytes = 80
)

// fenced returns text as a code block that nothing in it can close. In one, GitHub sees no mention or reference.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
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
func defuse(title string) string { return phrase.Unlinked(strings.Join(strings.Fields(title), " ")) }

// signOff links to the cluster, if those who read the issue can open it.
func (w *Writer) signOff(p *store.Project, c *triage.Cluster, repoPrivate bool) string {
	if w.BaseURL == "" || !p.Public && !repoPrivate {
		return ""
	}
	return fmt.Sprintf("\n\n[See it in dejapanic](%s/clusters/%d)", w.BaseURL, c.ID)
}

func fixOf(c *triage.Cluster) string {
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
func (w *Writer) duplicateComment(p *store.Project, c *triage.Cluster, original *triage.Issue) string {
	text := fmt.Sprintf("This looks like the same crash as #%d.", original.Number)
	if fix := fixOf(c); fix != "" && c.Status == triage.StatusResolved {
		text += " That was " + fix + ". If your build has the fix, please say so here."
	}
	return text + w.signOff(p, c, original.Private)
}

const retraction = "This was taken for the same crash as an older issue, but no longer is."

func (w *Writer) regressionComment(p *store.Project, c *triage.Cluster, issue *triage.Issue, version string) string {
	text := "Reopened: this crash is back in a build that has the fix"
	if version != "" {
		text += ", " + code(version)
	}
	if fix := fixOf(c); fix != "" {
		text += ". It was " + fix
	}
	return text + "." + w.signOff(p, c, issue.Private)
}
