package brief

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/source"
)

func TestOthersTextStaysText(t *testing.T) {
	const hostile = "``` @kim #12 <img src=x> [a](https://x.example) \x1b[2J"
	commit := source.Commit{Hash: "0123456789", Subject: hostile, Author: strings.TrimPrefix(hostile, "``")}
	b := Brief{
		Title: hostile, Kind: "panic", Message: hostile + "\n```\n# Heading", Notes: []string{hostile},
		History: &source.History{Fix: &source.Fix{Commit: commit, Release: "v1_2*", Reason: "It guards `a.b`."}},
	}
	markdown := b.Markdown()
	if strings.Contains(markdown+strings.Join(b.Text(), ""), "\x1b") || !strings.Contains(markdown, "It guards `a.b`.") {
		t.Errorf("got:\n%s", markdown)
	}
	for i, part := range strings.Split(markdown, "``````") {
		for j, text := range strings.Split(strings.ReplaceAll(part, "\\`", ""), "`") {
			for _, markup := range []string{"@kim", "#12", " <img", " [a]", "https://", "# Heading"} {
				if i%2 == 0 && j%2 == 0 && strings.Contains(text, markup) {
					t.Errorf("%q is outside code in:\n%s", markup, markdown)
				}
			}
		}
	}
}
