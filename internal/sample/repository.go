package sample

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed testdata/shelf.txtar testdata/releases
var program embed.FS

// Revision is the program after one change.
type Revision struct {
	Subject string
	// Tag is set for the last change of a release.
	Tag   string
	Files *txtar.Archive
	// Date is when it was committed. By default the revisions are a day apart, and end today.
	Date time.Time
}

// Revisions returns the program's history: its releases, and a fix that is in none yet.
func Revisions() []Revision {
	text := readProgram("shelf.txtar")
	revisions := []Revision{{Subject: "Start the shelf", Tag: "v1.0.0", Files: txtar.Parse([]byte(text))}}
	for _, version := range []string{"v1.1.0", "v1.2.0", "v2.0.0", ""} {
		for _, change := range strings.Split("\n"+readProgram("releases/"+cmp.Or(version, "unreleased")+".txt"), "\n# ")[1:] {
			subject, script, _ := strings.Cut(change, "\n")
			if edited := edit(text, script); edited != text {
				text = edited
				revisions = append(revisions, Revision{Subject: strings.TrimSuffix(subject, "."), Files: txtar.Parse([]byte(text))})
			}
		}
		revisions[len(revisions)-1].Tag = version
	}
	return revisions
}

func readProgram(name string) string {
	text, err := program.ReadFile("testdata/" + name)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// edit replaces each "-" line of a script, in every file and path, by the "+" lines after it.
func edit(text, script string) string {
	for _, step := range strings.Split("\n"+script, "\n-")[1:] {
		lines := strings.Split(step, "\n")
		var added []string
		for _, line := range lines[1:] {
			if rest, ok := strings.CutPrefix(line, "+"); ok {
				added = append(added, rest)
			}
		}
		if !strings.Contains(text, lines[0]) {
			panic(fmt.Sprintf("the sample program lacks %q", lines[0]))
		}
		text = strings.ReplaceAll(text, lines[0], strings.Join(added, "\n"))
	}
	return text
}

// WriteRepository makes dir a bare git repository whose branch main has the
// revisions. Written again, it has only the new ones.
func WriteRepository(ctx context.Context, dir string, revisions []Revision) error {
	var stream bytes.Buffer
	data := func(text []byte) { fmt.Fprintf(&stream, "data %d\n%s\n", len(text), text) }
	const day = 24 * time.Hour
	start := time.Now().Truncate(day).Add(-time.Duration(len(revisions)) * day)
	for i, r := range revisions {
		date := cmp.Or(r.Date, start.Add(time.Duration(i)*day))
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\ncommitter Robin Page <robin@example.com> %d +0000\n", i+1, date.Unix())
		data([]byte(r.Subject))
		stream.WriteString("deleteall\n")
		for _, f := range r.Files.Files {
			fmt.Fprintf(&stream, "M 100644 inline %s\n", f.Name)
			data(f.Data)
		}
		if r.Tag != "" {
			fmt.Fprintf(&stream, "reset refs/tags/%s\nfrom :%d\n", r.Tag, i+1)
		}
	}
	for _, args := range [][]string{{"init", "--quiet", "--bare", "--initial-branch=main"}, {"fast-import", "--quiet", "--force"}} {
		git := exec.CommandContext(ctx, "git", append([]string{"--git-dir=" + dir}, args...)...)
		git.Env, git.Stdin = []string{"PATH=" + os.Getenv("PATH")}, bytes.NewReader(stream.Bytes())
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args[0], err, out)
		}
	}
	return nil
}
