//go:build unix

package main

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// shownCommand matches an indented command, with its continued lines. After a prompt, the rest of its block is its output.
var shownCommand = regexp.MustCompile(`(?m)^    ` + commandLine + `$|^    \$ ` + commandLine + `\n((?:\n*    [^$].*\n)*)`)

const commandLine = `((?:[A-Z_]+=(?:\$\(.*?\)|\S+) )*(?:dejapanic|curl|kubectl|echo|cat) (?:.*\\\n)*.*)`

// outputPattern matches what a shown output stands for. Lines may be wrapped, and "..." or "…" stands for any text.
func outputPattern(shown string) *regexp.Regexp {
	pieces := regexp.MustCompile(`(?m)^\s*\.\.\.$|…`).Split(shown, -1)
	for i, piece := range pieces {
		pieces[i] = regexp.QuoteMeta(withoutSpace(piece))
	}
	return regexp.MustCompile(`^` + strings.Join(pieces, `.*`) + `$`)
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func TestShownCommands(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	texts := map[string]string{}
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		texts[filepath.Base(page)] = string(text)
	}
	runShown(t, texts)
}

// runShown runs the commands of each text in turn, and compares any output that is shown.
func runShown(t *testing.T, texts map[string]string) {
	for name, text := range texts {
		commands := shownCommand.FindAllStringSubmatch(text, -1)
		if len(commands) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reader := newReader(t)
			for _, command := range commands {
				out := reader.run(command[1] + command[2])
				if shown := command[3]; command[2] != "" && !outputPattern(shown).MatchString(withoutSpace(out)) {
					t.Errorf("%s printed\n%s\nand the page shows\n%s", command[2], out, shown)
				}
			}
		})
	}
}

// A reader of the docs has a server with three crashes, a GitHub, and some logs in a checkout.
type reader struct {
	t      *testing.T
	dir    string
	env    []string
	server *webtest.Server
	github string
}

func newReader(t *testing.T) reader {
	r := reader{t: t, dir: t.TempDir()}
	crash, github := sample.Text("nil-cover", "v1.1.0"), githubtest.New(t)
	for _, repo := range []*githubtest.Repo{github.Repo(sample.Project), github.Repo("owner/repo")} {
		repo.Issue("It crashes", crash)
		repo.Issue("It crashes again", sample.Text("nil-cover", "v1.2.0"))
	}
	database := filepath.Join(r.dir, "dejapanic.db")
	check(t, os.Rename(storetest.New(t, "sqlite"), database))
	r.server, r.github = webtest.Start(t, web.Config{Database: database, GitHub: github.Config()}), github.URL
	for _, bug := range []string{"nil-author", "nil-cover", "page-index"} {
		r.server.Post(sample.Text(bug, "v1.0.0"), "")
		r.server.Admin("POST", webtest.Project+"/tokens", `{}`).Want(201)
	}
	r.server.Admin("POST", "/projects/"+sample.Project+"/github", "buttons=on").Want(303)
	for name, content := range map[string]string{
		"crash.log": crash, "crash.txt": crash, "test.log": crash, "old.txt": crash, "new.txt": crash, "upstream.log": sample.Text("upstream", "v1.1.0"),
		"logs/1.txt": sample.Text("nil-author", "v1.0.0"), "logs/2.txt": sample.Text("nil-author", "v1.1.0"), "logs/3.txt": crash,
		"hang.txt": sample.Text("lock-order", "v1.1.0"), "later.txt": sample.Text("lock-order", "v1.1.0"), "healthy.txt": sample.Text("audit-deadlock", "v1.1.0"),
		"failed.log":                          "--- FAIL: TestTotal (0.00s)\n    cart_test.go:5: Total() = 7, want 9\nFAIL\nFAIL\texample.com/shop\t0.002s\n",
		"src/README":                          "",
		".config/fish/completions/other.fish": "",
		// The other programs that the examples name.
		"bin/kubectl": "#!/bin/sh\ncat crash.log", "bin/gh": "#!/bin/sh\necho " + githubtest.Token,
		"bin/go": "#!/bin/sh\n", "bin/make": "#!/bin/sh\n", "bin/openssl": "#!/bin/sh\necho 0123456789abcdef",
	} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o700))
	}
	r.checkOut()
	r.env = clientEnv(t, r.server)
	r.env = append(r.env, strings.Replace(r.env[0], "PATH=", "PATH="+r.dir+"/bin:", 1), "HOME="+r.dir, "TOKEN="+webtest.AdminToken,
		"DEJAPANIC_ADDR=127.0.0.1:0", "DEJAPANIC_GITHUB_URL="+github.URL)
	return r
}

// checkOut dates the sample program's commits, so that their hashes are those that the pages show.
func (r reader) checkOut() {
	revisions := sample.Revisions()
	for i := range revisions {
		revisions[i].Date = time.Date(2026, time.December, 31-len(revisions)+i, 0, 0, 0, 0, time.UTC)
	}
	check(r.t, sample.WriteRepository(r.t.Context(), filepath.Join(r.dir, "src/shelf"), revisions))
	git := exec.Command("sh", "-c", "git init --initial-branch=main && git pull --tags src/shelf main")
	git.Dir, git.Env = r.dir, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := git.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, out)
	}
}

var (
	examplePostgres = regexp.MustCompile(`postgres://\S*example\.com\S*`)
	exampleGitHub   = regexp.MustCompile(`https://github\.example\.com`)
)

// run returns what a command prints.
func (r reader) run(shown string) string {
	command := exampleGitHub.ReplaceAllString(strings.ReplaceAll(shown, "https://crashes.example.com", r.server.URL), r.github)
	command = examplePostgres.ReplaceAllStringFunc(command, func(string) string { return "'" + storetest.Blank(r.t, "postgres") + "'" })
	if strings.HasPrefix(command, "curl") {
		if _, err := exec.LookPath("curl"); err != nil {
			storetest.Missing(r.t, err)
		}
		command = strings.NewReplacer("curl -sS --fail-with-body", "curl -sSf", "curl", "curl -sSf").Replace(command)
	}
	if strings.HasSuffix(command, "backup.jsonl.gz") && strings.Contains(command, "restore") {
		command = "dejapanic export backup.jsonl.gz && " + command
	}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = r.dir, r.env
	if !strings.Contains(command, "dejapanic serve") {
		out, err := cmd.CombinedOutput()
		if err != nil {
			r.t.Errorf("%s: %v\n%s", shown, err, out)
		}
		return strings.ReplaceAll(string(out), r.server.URL, "https://crashes.example.com")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	check(r.t, err)
	check(r.t, cmd.Start())
	if first, _ := bufio.NewReader(out).ReadString('\n'); !strings.Contains(first, "is listening on") {
		r.t.Errorf("%s printed %q", shown, first)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // it may have failed and gone
	_, _ = io.Copy(io.Discard, out)                     // until the server, not only its shell, has ended
	_ = cmd.Wait()
	return ""
}

var (
	pageLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	pageHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestLinksInTheManual(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, link := range pageLink.FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			isLinked := func(heading []string) bool {
				return link[2] == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
			}
			if err != nil || link[2] != "" && !slices.ContainsFunc(pageHeading.FindAllStringSubmatch(string(target), -1), isLinked) {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), link[0][1:])
			}
		}
	}
}
